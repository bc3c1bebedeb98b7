//! One frame's registers, and the steps that turn them into its caller's.

use gimli::{Encoding, EndianSlice, EvaluationResult, Format, LittleEndian, Value};
use prec_kernel_abi::attr::Attr;
use prec_kernel_abi::sample::Sample;

use super::ends::ShortStack;
use super::isa::{Isa, REGISTERS, Sampled};
use super::rule::{FrameAddress, General, Plain, Recovery, Saved, followed};

/// An expression can loop.
const MAX_OPERATIONS: u32 = 256;
/// A frame pointer that is further up than a whole stack is some other value.
const MAX_FRAME: u64 = 8 << 20;

/// An error is the reason why the stack ends here.
pub(super) type Step<T = ()> = Result<T, ShortStack>;

#[derive(Clone)]
pub(super) struct FrameState<'a> {
    isa: Isa,
    pub pc: u64,
    /// `pc` follows a call. Otherwise the thread was interrupted there.
    pub is_return: bool,
    values: [u64; REGISTERS],
    /// A bit for each of `values` that holds, and one for each that was saved beyond the copy.
    known: u32,
    cut: u32,
    /// On aarch64, a frame record does not tell how large its frame is.
    stack_pointer_is_guess: bool,
    pub copy: &'a [u8],
    copy_start: u64,
    /// Why the copy goes no further.
    end_of_copy: ShortStack,
}

impl<'a> FrameState<'a> {
    /// Gives `None` if the program counter was not sampled.
    pub fn innermost(isa: Isa, sample: &Sample<'a>, attr: &Attr) -> Option<Self> {
        /// A record has room for a little less than 64 KiB.
        const NEARLY_LARGEST: usize = 62 << 10;
        let (mut mask, copy) = (attr.sample_regs_user, sample.user_stack);
        let (mut values, mut known, mut pc) = ([0; REGISTERS], 0, None);
        for value in sample.user_registers.values {
            match isa.sampled(mask.trailing_zeros()) {
                Sampled::Register(register) => {
                    values[usize::from(register)] = value.get();
                    known |= 1 << register;
                }
                Sampled::ProgramCounter => pc = Some(value.get()),
                Sampled::Other => {}
            }
            mask &= mask.wrapping_sub(1);
        }
        Some(Self {
            isa,
            pc: pc?,
            is_return: false,
            known,
            cut: 0,
            stack_pointer_is_guess: false,
            copy,
            copy_start: values[usize::from(isa.stack_pointer())],
            end_of_copy: match copy.len() {
                NEARLY_LARGEST.. => ShortStack::CutAtLimit,
                size if size < attr.sample_stack_user as usize => ShortStack::CutAtGap,
                _ => ShortStack::Cut,
            },
            values,
        })
    }

    #[inline]
    pub fn get(&self, register: u8) -> Step<u64> {
        match (self.known >> register & 1, self.cut >> register & 1) {
            (1, _) => Ok(self.values[usize::from(register) % REGISTERS]),
            (_, 1) => Err(self.end_of_copy),
            _ => Err(ShortStack::Broken),
        }
    }

    #[inline]
    fn set(&mut self, register: u8, value: Step<u64>) {
        let bit = 1 << register;
        match value {
            Ok(value) => {
                self.values[usize::from(register) % REGISTERS] = value;
                self.known |= bit;
            }
            Err(end) => {
                self.known &= !bit;
                self.cut = self.cut & !bit | u32::from(end != ShortStack::Broken) << register;
            }
        }
    }

    #[inline]
    pub fn word_at(&self, address: u64) -> Step<u64> {
        let offset = address.checked_sub(self.copy_start).ok_or(ShortStack::Broken)?;
        let bytes = self.copy.get(offset as usize..).and_then(<[u8]>::first_chunk);
        bytes.map(|bytes| u64::from_le_bytes(*bytes)).ok_or(self.end_of_copy)
    }

    /// The word that lies this many words above the stack pointer.
    pub fn pushed_word(&self, pushed: u64) -> Step<u64> {
        self.word_at(self.get(self.isa.stack_pointer())?.wrapping_add(8 * pushed))
    }

    /// In an epilogue, tables still name the slots of registers that have been popped.
    #[inline]
    fn restore(&mut self, register: u8, address: u64) {
        if address >= self.copy_start {
            self.set(register, self.word_at(address));
        }
    }

    /// Completes a step, once the return address is in its register.
    #[inline]
    fn leave(&mut self, stack_pointer: u64) -> Step {
        let (own, link) = (self.isa.stack_pointer(), self.isa.return_address());
        let before = self.get(own)?;
        // Only a function that was interrupted can have no frame.
        if stack_pointer < before || stack_pointer == before && self.is_return {
            return Err(ShortStack::Broken);
        }
        (self.pc, self.is_return, self.stack_pointer_is_guess) = (self.get(link)?, true, false);
        self.set(own, Ok(stack_pointer));
        self.set(link, Err(ShortStack::Broken));
        Ok(())
    }

    #[inline]
    pub fn follow_plain(&mut self, rule: &Plain) -> Step {
        let mut address = self.get(rule.base)?.wrapping_add_signed(rule.offset.into());
        let frame_pointer = self.isa.frame_pointer();
        if self.stack_pointer_is_guess
            && rule.base == self.isa.stack_pointer()
            && let Some(record) = rule.slot_of(frame_pointer)
        {
            address = self.get(frame_pointer)?.wrapping_add_signed(-i64::from(record));
        }
        for &Saved { register, offset } in rule.saved() {
            self.restore(register, address.wrapping_add_signed(offset.into()));
        }
        self.leave(address)
    }

    pub fn follow_general(&mut self, rule: &General) -> Step {
        let callee = self.clone();
        let address = match &rule.frame_address {
            FrameAddress::Offset(base, offset) => callee.get(*base)?.wrapping_add_signed(*offset),
            FrameAddress::Expression(code) => callee.evaluate(code, None)?,
        };
        for &(register, ref recovery) in &rule.registers {
            match recovery {
                Recovery::Lost => self.set(register, Err(ShortStack::Broken)),
                Recovery::At(offset) => {
                    self.restore(register, address.wrapping_add_signed(*offset))
                }
                Recovery::Is(offset) => {
                    self.set(register, Ok(address.wrapping_add_signed(*offset)))
                }
                Recovery::In(other) => self.set(register, callee.get(*other)),
                Recovery::AtExpression(code) => match callee.evaluate(code, Some(address)) {
                    Ok(slot) => self.restore(register, slot),
                    failure => self.set(register, failure),
                },
                Recovery::IsExpression(code) => {
                    self.set(register, callee.evaluate(code, Some(address)))
                }
            }
        }
        // Code that switches stacks, such as `longjmp`, says where the caller's is.
        let own = self.isa.stack_pointer();
        let is_explicit = rule.registers.iter().any(|(register, _)| *register == own);
        let stack_pointer = if is_explicit { self.get(own)? } else { address };
        self.set(own, callee.get(own));
        self.leave(stack_pointer)?;
        self.is_return = !rule.is_signal;
        Ok(())
    }

    /// Takes the registers that the kernel saved when it delivered a signal.
    pub fn leave_signal(&mut self) -> Step {
        let (context, own) = (self.isa.signal_context(), self.isa.stack_pointer());
        let signal_frame = self.get(own)?;
        let stack_field =
            |offset| self.word_at(signal_frame.wrapping_add(context.signal_stack + offset));
        let (start, size) = (stack_field(0)?, stack_field(16)?);
        let signal_stack = start..start.saturating_add(size);
        let mut slot = signal_frame.wrapping_add(context.start);
        for &register in context.registers {
            self.set(register, self.word_at(slot));
            slot = slot.wrapping_add(8);
        }
        (self.pc, self.is_return, self.stack_pointer_is_guess) =
            (self.word_at(slot)?, false, false);
        let interrupted = self.get(own)?;
        if signal_stack.contains(&signal_frame) && !signal_stack.contains(&interrupted) {
            self.end_of_copy = ShortStack::SignalStack;
        }
        if interrupted <= slot {
            // The thread's own stack lies below the handler's, so none of it was copied.
            (self.copy, self.copy_start) = (&[], 0);
        }
        Ok(())
    }

    /// The address of the frame record that the frame pointer leads to, if it can be one.
    pub fn frame_record(&self) -> Step<u64> {
        let record = self.get(self.isa.frame_pointer())?;
        let distance = record.wrapping_sub(self.get(self.isa.stack_pointer())?);
        if distance < MAX_FRAME && record % 8 == 0 { Ok(record) } else { Err(ShortStack::Broken) }
    }

    pub fn follow_frame_pointer(&mut self) -> Step {
        let record = self.frame_record()?;
        self.restore(self.isa.frame_pointer(), record);
        self.restore(self.isa.return_address(), record.wrapping_add(8));
        self.leave(record.wrapping_add(16))?;
        self.stack_pointer_is_guess = self.isa == Isa::Aarch64;
        Ok(())
    }

    /// The return addresses in the frame records of 32-bit x86 code. A whole chain ends with zero.
    pub fn narrow_callers(&self) -> impl Iterator<Item = Step<u64>> {
        let mut next = self.get(self.isa.frame_pointer()).map(|it| it as u32);
        let mut floor = self.copy_start;
        std::iter::from_fn(move || {
            let record = Some(next).filter(|it| *it != Ok(0))?.map(u64::from).and_then(|at| {
                let is_near = at.wrapping_sub(floor) < MAX_FRAME && at % 4 == 0;
                floor = at + 8;
                if is_near { self.word_at(at) } else { Err(ShortStack::Unsupported) }
            });
            next = Ok(record.unwrap_or(0) as u32);
            Some(record.map(|record| record >> 32))
        })
    }

    /// Goes on in a caller that somebody else has found. No other register is known there.
    pub fn enter_caller(&mut self, pc: u64, stack_pointer: u64, frame_pointer: u64) -> Step {
        (self.known, self.cut) = (self.known & 1 << self.isa.stack_pointer(), 0);
        self.set(self.isa.frame_pointer(), Ok(frame_pointer));
        self.set(self.isa.return_address(), Ok(pc));
        self.leave(stack_pointer)
    }

    /// Leaves x86-64 code that has pushed this many words since it was called.
    pub fn pop_return_address(&mut self, pushed: u64) -> Step {
        let slot = self.get(self.isa.stack_pointer())?.wrapping_add(8 * pushed);
        self.restore(self.isa.return_address(), slot);
        self.leave(slot.wrapping_add(8))
    }

    /// Leaves aarch64 code that still has its caller in the link register.
    pub fn follow_link_register(&mut self, may_have_frame: bool) -> Step {
        self.leave(self.get(self.isa.stack_pointer())?)?;
        self.stack_pointer_is_guess = may_have_frame;
        Ok(())
    }

    fn evaluate(&self, code: &[u8], initial: Option<u64>) -> Step<u64> {
        let encoding = Encoding { address_size: 8, format: Format::Dwarf32, version: 4 };
        let mut machine = gimli::Evaluation::new(EndianSlice::new(code, LittleEndian), encoding);
        machine.set_max_iterations(MAX_OPERATIONS);
        initial.into_iter().for_each(|value| machine.set_initial_value(value));
        let mut state = machine.evaluate();
        loop {
            state = match state.map_err(|_| ShortStack::Broken)? {
                EvaluationResult::Complete => break,
                EvaluationResult::RequiresRegister { register, .. } => {
                    let register = followed(register).ok_or(ShortStack::Broken)?;
                    // On x86-64 that column is the instruction pointer, which a PLT's rule uses.
                    let is_pc = self.isa == Isa::X86_64 && register == self.isa.return_address();
                    let value = if is_pc { self.pc } else { self.get(register)? };
                    machine.resume_with_register(Value::Generic(value))
                }
                EvaluationResult::RequiresMemory { address, size: size @ 1..=8, .. } => {
                    let value = self.word_at(address)? & u64::MAX >> (64 - 8 * size);
                    machine.resume_with_memory(Value::Generic(value))
                }
                _ => return Err(ShortStack::Broken),
            };
        }
        let value = machine.value_result().and_then(|value| value.to_u64(u64::MAX).ok());
        value.ok_or(ShortStack::Broken)
    }
}
