//! The few sequences of machine code that say something about a stack.

use super::isa::Isa;

/// A place in a binary's code.
#[derive(Clone, Copy)]
pub(super) struct Instructions<'a> {
    pub isa: Isa,
    pub before: &'a [u8],
    pub after: &'a [u8],
}

impl Instructions<'_> {
    /// Whether a call ends here. On x86-64, the end of another instruction can look like one.
    pub fn follow_call(self) -> bool {
        const DIRECT_CALL_SIZE: usize = 5;
        let last =
            |size: usize| self.before.len().checked_sub(size).map(|start| &self.before[start..]);
        match self.isa {
            Isa::X86_64 => {
                last(DIRECT_CALL_SIZE).is_some_and(|code| code[0] == 0xe8)
                    || (2..=7).any(|size| last(size).and_then(indirect_call_size) == Some(size))
            }
            Isa::Aarch64 => self.before.last_chunk().is_some_and(|code| {
                // `bl`, or `blr` with or without authentication.
                let code = u32::from_le_bytes(*code);
                self.before.len().is_multiple_of(4)
                    && (code >> 26 == 0b10_0101 || code & 0xfeff_f000 == 0xd63f_0000)
            }),
        }
    }

    /// Whether this is a call of `rt_sigreturn`, which a signal handler returns to. A thread that
    /// was interrupted can also be further on in it.
    pub fn are_signal_trampoline(self, is_return: bool) -> bool {
        let (code, stops): (&[u8], _) = match self.isa {
            Isa::X86_64 => (&[0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05], [0, 7, 9]),
            Isa::Aarch64 => (&[0x68, 0x11, 0x80, 0xd2, 0x01, 0, 0, 0xd4], [0, 4, 8]),
        };
        stops[..if is_return { 1 } else { stops.len() }].iter().any(|&stop| {
            self.before.ends_with(&code[..stop]) && self.after.starts_with(&code[stop..])
        })
    }

    /// Whether this is where glibc's `makecontext` has a fiber return to.
    pub fn end_fiber(self) -> bool {
        match self.isa {
            // `mov %rbx, %rsp`, and then the next context is loaded or popped.
            Isa::X86_64 => matches!(
                self.after,
                [0x48, 0x89, 0xdc, 0x48, 0x8b, 0x3c, 0x24, ..] | [0x48, 0x89, 0xdc, 0x5f, ..]
            ),
            // `mov x0, x19` and `cbnz`, which may come after a `nop` or a `bti`.
            Isa::Aarch64 => matches!(
                self.after,
                [0xe0, 0x03, 0x13, 0xaa, _, _, _, 0xb5, ..]
                    | [_, _, 0x03, 0xd5, 0xe0, 0x03, 0x13, 0xaa, _, _, _, 0xb5, ..]
            ),
        }
    }

    /// Whether musl's `clone` has just called a new thread's function.
    pub fn follow_thread_start(self) -> bool {
        // `xor %ebp, %ebp; pop %rdi; call *%r9`
        self.isa == Isa::X86_64 && self.before.ends_with(&[0x31, 0xed, 0x5f, 0x41, 0xff, 0xd1])
    }

    /// Whether the frame pointer is cleared here, as it is first thing in a program.
    pub fn clear_frame_pointer(self) -> bool {
        match self.isa {
            Isa::X86_64 => matches!(self.after, [0x48, 0x31, 0xed, ..] | [0x31, 0xed, ..]),
            Isa::Aarch64 => self.after.starts_with(&[0x1d, 0, 0x80, 0xd2]),
        }
    }
}

/// The size of x86-64's `call *OPERAND`, if `code` starts with one.
fn indirect_call_size(code: &[u8]) -> Option<usize> {
    let [0xff, operand, rest @ ..] = code else { return None };
    let (mode, operation, register) = (operand >> 6, operand >> 3 & 7, operand & 7);
    let has_index = mode != 3 && register == 4;
    let base = if has_index { rest.first()? & 7 } else { register };
    let displacement = match (mode, base) {
        (1, _) => 1,
        (2, _) | (0, 5) => 4,
        _ => 0,
    };
    (operation == 2).then_some(2 + usize::from(has_index) + displacement)
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    /// Whether each instruction counts as a call, once the real assembler has encoded it.
    fn are_calls(isa: Isa, tools: &str, instructions: &str) -> Vec<bool> {
        let directory = tempfile::tempdir().unwrap();
        let is_call = |instruction| {
            let line = format!(
                "echo '{instruction}' | {tools}as -o o && {tools}objcopy -O binary -j .text o code && cat code"
            );
            let code = Command::new("sh")
                .args(["-c", &line])
                .current_dir(&directory)
                .output()
                .unwrap()
                .stdout;
            assert!(!code.is_empty(), "{instruction}");
            Instructions { isa, before: &code, after: &[] }.follow_call()
        };
        instructions.split('|').map(is_call).collect()
    }

    #[cfg(target_arch = "x86_64")]
    #[test]
    fn every_call_of_x86_is_known() {
        let calls = "call .|call *%rax|call *%r12|call *(%rbx)|call *(%rsp)|call *8(%rbp)|call *8(%r12)\
            |call *999(%rax)|call *999(%rip)|call *999(,%rax,8)|call *999(%r8,%r9,8)|notrack call *%rdx";
        assert_eq!(are_calls(Isa::X86_64, "", calls), [true; 12]);
        let others = "ret|jmp *%rax|jmp *999(%rip)|push (%rax)|call *%rax; nop|syscall";
        assert_eq!(are_calls(Isa::X86_64, "", others), [false; 6]);
    }

    #[test]
    #[ignore = "needs scripts/test"]
    fn every_call_of_aarch64_is_known() {
        let are_calls = |code| are_calls(Isa::Aarch64, "aarch64-linux-gnu-", code);
        let calls = "bl .|blr x3|.arch armv8.3-a; blraa x1, x2|.arch armv8.3-a; blrabz x1";
        assert_eq!(are_calls(calls), [true; 4]);
        assert_eq!(are_calls("b .|br x3|ret|nop"), [false; 4]);
    }
}
