//! The sequences of x86-64 code with which HotSpot builds and removes frames.

use std::ops::Range;

/// DWARF's numbers.
pub(super) const RAX: u8 = 0;
pub(super) const RBX: u8 = 3;
pub(super) const RDI: u8 = 5;
pub(super) const RBP: u8 = 6;
pub(super) const RSP: u8 = 7;
pub(super) const R11: u8 = 11;
pub(super) const R13: u8 = 13;

/// `push %rbp; mov %rsp, %rbp`
const ENTER: [u8; 4] = [0x55, 0x48, 0x8b, 0xec];
/// Checks of the class and of the stack's size come before a frame is built, and take no more.
const MAX_PROLOGUE: usize = 256;

fn find(code: &[u8], pattern: &[u8]) -> Option<usize> {
    code.windows(pattern.len()).position(|it| it == pattern)
}

/// Code at which the interpreter enters a method.
pub(super) struct MethodEntry {
    /// It runs on its caller's frame pointer.
    pub frameless: Range<u64>,
    /// From here on, the return address is in `rax`, while the locals are pushed.
    pub popped: u64,
}

impl MethodEntry {
    /// `start` is the address of `code`. The entries of some intrinsics never build a frame.
    pub fn of(code: &[u8], start: u64) -> Self {
        // `push %rax`, the frame, and `push %r13`.
        let built = find(code, &[0x50, 0x55, 0x48, 0x8b, 0xec, 0x41, 0x55]).map(|it| it + 5);
        // `pop %rax; lea -8(%rsp,%rcx,8), %r14`
        let popped = find(code, &[0x58, 0x4c, 0x8d, 0x74, 0xcc, 0xf8]).map(|it| it + 1);
        let address = |offset: Option<usize>| start + offset.unwrap_or(code.len()) as u64;
        Self { frameless: start..address(built), popped: address(popped) }
    }
}

/// How much of a frame there is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Extent {
    /// The bytes between the stack pointer and the return address.
    pub below: u64,
    /// The caller's `rbp` is just below the return address. Otherwise it is still in the register.
    pub has_saved_pointer: bool,
}

impl Extent {
    pub const NONE: Self = Self::pushed(0);

    pub const fn pushed(below: u64) -> Self {
        Self { below, has_saved_pointer: false }
    }

    pub fn whole(frame_size: u64) -> Self {
        Self { below: frame_size.saturating_sub(8), has_saved_pointer: frame_size >= 16 }
    }
}

/// Where the interpreter has the caller of a frame that it has just removed.
pub(super) struct Exit {
    /// `None` while it is on top of the stack.
    pub return_address: Option<u8>,
    pub stack_pointer: u8,
}

/// A place in a blob.
#[derive(Clone, Copy)]
pub(super) struct Code<'a> {
    pc: u64,
    before: &'a [u8],
    after: &'a [u8],
}

impl<'a> Code<'a> {
    pub fn new(bytes: &'a [u8], start: u64, pc: u64) -> Self {
        let parts = bytes.split_at_checked(pc.wrapping_sub(start) as usize);
        let (before, after) = parts.unwrap_or_default();
        Self { pc, before, after }
    }

    /// The target of the call that ends here, if the code holds it.
    pub fn callee(self) -> Option<u64> {
        match *self.before {
            // `mov $target, %r10; call *%r10`
            [.., 0x49, 0xba, a, b, c, d, e, f, g, h, 0x41, 0xff, 0xd2] => {
                Some(u64::from_le_bytes([a, b, c, d, e, f, g, h]))
            }
            [.., 0xe8, a, b, c, d] => {
                Some(self.pc.wrapping_add_signed(i32::from_le_bytes([a, b, c, d]).into()))
            }
            _ => None,
        }
    }

    pub fn follows_call(self) -> bool {
        matches!(self.before, [.., 0xe8, _, _, _, _] | [.., 0xff, 0xd0..=0xd7])
    }

    /// The frame of an interrupted method whose entry is here, unless `pc` is past its prologue.
    pub fn in_prologue(self, pc: u64, frame_size: u64) -> Option<Extent> {
        let offset = pc.saturating_sub(self.pc) as usize;
        if offset == 0 || frame_size == 0 {
            return Some(Extent::NONE);
        }
        let code = &self.after[..self.after.len().min(MAX_PROLOGUE)];
        // `mov %rbp, N(%rsp)` comes second where the frame is small.
        if let [0x48, 0x89, 0x6c | 0xac, 0x24, ..] = code.get(offset..)?
            && (offset == 7 || matches!(code[..offset], [.., 0x48, 0x81, 0xec, _, _, _, _]))
        {
            return Some(Extent::pushed(frame_size - 8));
        }
        // The first `sub $N, %rsp`, and what comes just before it.
        let lowers = code.windows(3).position(|it| matches!(it, [0x48, 0x81 | 0x83, 0xec]))?;
        let pushes = match &code[..lowers] {
            earlier if earlier.ends_with(&ENTER) => lowers - ENTER.len(),
            [.., 0x55] => lowers - 1,
            // A jump has replaced the prologue of code that is out of date.
            [0xe9, ..] => return None,
            _ => lowers,
        };
        (offset <= lowers).then(|| if offset <= pushes { Extent::NONE } else { Extent::whole(16) })
    }

    /// The frame of an interrupted method that is about to return.
    pub fn in_epilogue(self) -> Option<Extent> {
        match (self.before, self.after) {
            (_, [0x5d, ..]) => Some(Extent::whole(16)),
            // `ret`, and before it the poll: `cmp N(%r15), %rsp; ja`.
            (_, [0xc3, ..] | [0x49, 0x3b, 0x67 | 0xa7, ..])
            | ([.., 0x49, 0x3b, 0xa7, _, _, _, _] | [.., 0x49, 0x3b, 0x67, _], [0x0f, 0x87, ..])
            // `add $N, %rsp; pop %rbp`, before a jump that passes an exception on.
            | ([.., 0x48, 0x83, 0xc4, _, 0x5d] | [.., 0x48, 0x81, 0xc4, _, _, _, _, 0x5d], _)
            // A native method's `leave`, and then `cmp $0, N(%r15); jne`.
            | ([.., 0xc9], [0x49, 0x81 | 0x83, 0x7f, 0x08, ..])
            | ([.., 0xc9, 0x49, 0x83, 0x7f, 0x08, 0] | [.., 0xc9, 0x49, 0x81, 0x7f, 0x08, 0, 0, 0, 0], _) => {
                Some(Extent::NONE)
            }
            _ => None,
        }
    }

    /// The bytes that the next instructions pop, which lie below the method's frame.
    pub fn popped(self) -> u64 {
        let (mut code, mut bytes) = (self.after, 0);
        while bytes < 64
            && let [0x58..=0x5b | 0x5e | 0x5f, rest @ ..] | [0x41, 0x58..=0x5f, rest @ ..] = code
        {
            (code, bytes) = (rest, bytes + 8);
        }
        bytes
    }

    /// For the interpreter, between its `leave` and the jump to the caller.
    pub fn in_exit(self) -> Option<Exit> {
        let recent = &self.before[self.before.len().saturating_sub(40)..];
        let (return_address, stack_pointer) = match (self.before, self.after) {
            // `leave; pop %r13; mov %rbx, %rsp; …; jmp *%r13`
            ([.., 0xc9], [0x41, 0x5d, 0x48, 0x8b, 0xe3, ..]) => (None, RBX),
            ([.., 0xc9, 0x41, 0x5d], [0x48, 0x8b, 0xe3, ..]) => (Some(R13), RBX),
            // A native method has `leave; pop %rdi; mov %r11, %rsp; jmp *%rdi`.
            ([.., 0xc9], [0x5f, 0x49, 0x8b, 0xe3, ..]) => (None, R11),
            ([.., 0xc9, 0x5f], [0x49, 0x8b, 0xe3, ..]) => (Some(RDI), R11),
            ([.., 0xc9, 0x5f, 0x49, 0x8b, 0xe3], _) => (Some(RDI), RSP),
            _ => {
                let since = &recent[find(recent, &[0xc9, 0x41, 0x5d, 0x48, 0x8b, 0xe3])?..];
                find(since, &[0x41, 0xff, 0xe5]).is_none().then_some((Some(R13), RSP))?
            }
        };
        Some(Exit { return_address, stack_pointer })
    }

    /// Whether an adapter has the return address in `rax`: `and $-16, %rsp; push %rax`.
    pub fn aligns_stack(self) -> bool {
        self.after.starts_with(&[0x48, 0x83, 0xe4, 0xf0, 0x50])
            || self.before.ends_with(&[0x48, 0x83, 0xe4, 0xf0]) && self.after.starts_with(&[0x50])
    }

    /// Whether an adapter has put its caller's stack pointer in `r13`, for the interpreter.
    pub fn has_kept_stack_pointer(self) -> bool {
        // `pop %rax; mov %rsp, %r13`, or `lea 8(%rsp), %r13`.
        let forms: [&[u8]; 2] = [&[0x58, 0x4c, 0x8b, 0xec], &[0x4c, 0x8d, 0x6c, 0x24, 0x08]];
        forms.iter().any(|form| find(self.before, form).is_some())
    }
}
