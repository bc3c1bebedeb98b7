//! As much of the BPF instruction set (RFC 9669) as prec's programs need.

use std::os::fd::{AsFd, AsRawFd};

/// A call takes `R1` to `R5`, destroys them, and returns `R0`. `Stack` is the frame pointer.
#[derive(Clone, Copy)]
#[rustfmt::skip]
pub(crate) enum Register { R0, R1, R2, R3, R4, R5, R6, R7, R8, R9, Stack }

#[derive(Clone, Copy)]
pub(crate) enum Operation {
    Add = 0x00,
    Multiply = 0x20,
    Or = 0x40,
    And = 0x50,
    ShiftLeft = 0x60,
    ShiftRight = 0x70,
    Xor = 0xa0,
    Move = 0xb0,
}

/// Without sign.
#[derive(Clone, Copy)]
pub(crate) enum Condition {
    Equal = 0x10,
    Above = 0x20,
    Unequal = 0x50,
    Below = 0xa0,
    AtMost = 0xb0,
}

#[derive(Clone, Copy)]
pub(crate) enum Size {
    U32 = 0x00,
    U16 = 0x08,
    U8 = 0x10,
    U64 = 0x18,
}

/// Of `enum bpf_func_id`.
#[derive(Clone, Copy)]
pub(crate) enum Helper {
    MapLookupElem = 1,
    MapUpdateElem = 2,
    MapDeleteElem = 3,
    KtimeGetNs = 5,
    GetCurrentPidTgid = 14,
    PerfEventOutput = 25,
    GetCurrentTask = 35,
    ProbeReadUser = 112,
    GetNsCurrentPidTgid = 120,
    RingbufOutput = 130,
    RingbufQuery = 134,
    GetCurrentTaskBtf = 158,
    TaskPtRegs = 175,
    Loop = 181,
}

/// A register, or a number that is extended with its sign.
pub(crate) trait Operand {
    /// The opcode's source bit, the source register, and the immediate value.
    fn parts(self) -> (u8, u8, i32);
}

impl Operand for Register {
    fn parts(self) -> (u8, u8, i32) {
        (8, self as u8, 0)
    }
}

impl Operand for i32 {
    fn parts(self) -> (u8, u8, i32) {
        (0, 0, self)
    }
}

#[derive(Default)]
pub(crate) struct Assembler {
    pub instructions: Vec<u64>,
    /// Where each function starts.
    pub functions: Vec<u32>,
}

/// An instruction that waits for the address of a function.
pub(crate) struct Reference(usize);

impl Assembler {
    fn emit(&mut self, opcode: u8, to: Register, offset: i16, (bit, from, value): (u8, u8, i32)) {
        let low = u64::from(opcode | bit) | u64::from(to as u8 | from << 4) << 8;
        self.instructions
            .push(low | u64::from(offset as u16) << 16 | u64::from(value as u32) << 32);
    }

    pub fn apply(&mut self, operation: Operation, to: Register, operand: impl Operand) {
        self.emit(0x07 | operation as u8, to, 0, operand.parts());
    }

    pub fn set(&mut self, to: Register, operand: impl Operand) {
        self.apply(Operation::Move, to, operand);
    }

    pub fn set_sum(&mut self, to: Register, base: Register, offset: i16) {
        self.set(to, base);
        self.apply(Operation::Add, to, i32::from(offset));
    }

    fn set_wide_as(&mut self, kind: u8, to: Register, value: u64) {
        self.emit(0x18, to, 0, (0, kind, value as i32));
        self.instructions.push(value >> 32 << 32);
    }

    pub fn set_wide(&mut self, to: Register, value: u64) {
        self.set_wide_as(0, to, value);
    }

    pub fn set_map(&mut self, to: Register, map: impl AsFd) {
        self.set_wide_as(1, to, map.as_fd().as_raw_fd() as u64);
    }

    pub fn set_function(&mut self, to: Register) -> Reference {
        self.set_wide_as(4, to, 0);
        Reference(self.instructions.len() - 2)
    }

    pub fn start_function(&mut self, reference: Option<Reference>) {
        let start = self.instructions.len();
        if let Some(Reference(at)) = reference {
            self.instructions[at] |= ((start - at - 1) as u64) << 32;
        }
        self.functions.push(start as u32);
    }

    pub fn load(&mut self, size: Size, to: Register, base: Register, offset: i16) {
        self.emit(0x61 | size as u8, to, offset, (0, base as u8, 0));
    }

    pub fn store(&mut self, base: Register, offset: i16, operand: impl Operand) {
        let (bit, from, value) = operand.parts();
        self.emit(0x62 | Size::U64 as u8 | bit >> 3, base, offset, (0, from, value));
    }

    /// Adds to the 64 bits at the address in `base`.
    pub fn add_atomically(&mut self, base: Register, addend: Register) {
        self.emit(0xc3 | Size::U64 as u8, base, 0, (0, addend as u8, 0));
    }

    pub fn call(&mut self, helper: Helper) {
        self.emit(0x85, Register::R0, 0, (helper as i32).parts());
    }

    pub fn exit(&mut self, result: i32) {
        self.set(Register::R0, result);
        self.emit(0x95, Register::R0, 0, 0.parts());
    }

    pub fn unless(
        &mut self,
        left: Register,
        condition: Condition,
        right: impl Operand,
        body: impl FnOnce(&mut Self),
    ) {
        let jump = self.instructions.len();
        self.emit(0x05 | condition as u8, left, 0, right.parts());
        body(self);
        self.instructions[jump] |= ((self.instructions.len() - jump - 1) as u64) << 16;
    }
}
