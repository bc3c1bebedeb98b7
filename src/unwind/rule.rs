//! How to get from the registers at one address to those of the caller.

use std::sync::Arc;

use gimli::{CfaRule, RegisterRule, UnwindExpression, UnwindTableRow};

use super::isa::{Isa, REGISTERS};

/// aarch64 has this many registers that a function must preserve.
const MAX_SAVED: usize = 12;

#[derive(Clone, Debug)]
pub(super) enum Rule {
    /// What compilers emit for nearly all code.
    Plain(Plain),
    General(Arc<General>),
    /// The entry point of a program or a thread.
    Outermost,
    /// The code that the outermost function of a fiber returns to, although it made no call.
    FiberEnd,
    /// The code that a signal handler returns to.
    Trampoline,
    /// Code with no frame of its own and no tables, such as a PLT entry.
    Stub,
    /// Go code that may run on another stack than its caller. With `has_record`, the frame pointer
    /// leads to that.
    StackSwitch {
        has_record: bool,
    },
    /// Code that no table describes.
    Undescribed,
    /// No code is mapped there.
    Unmapped,
}

/// What is known of an address.
#[derive(Clone)]
pub(super) struct Site {
    pub rule: Rule,
    /// Known only for a return address whose code can be read.
    pub follows_call: Option<bool>,
    /// Other code can take its place, with no new mapping.
    pub is_generated: bool,
    /// Known only for a return address.
    pub is_go: bool,
}

impl From<Rule> for Site {
    fn from(rule: Rule) -> Self {
        Self { rule, follows_call: None, is_generated: false, is_go: false }
    }
}

impl Site {
    /// Whether its code shows that functions return here.
    pub fn is_returned_to(&self) -> bool {
        self.follows_call == Some(true) || matches!(self.rule, Rule::Trampoline | Rule::FiberEnd)
    }

    /// The same, or its code cannot be read.
    pub fn may_be_returned_to(&self) -> bool {
        self.is_returned_to() || self.follows_call.is_none() && !matches!(self.rule, Rule::Unmapped)
    }
}

/// The frame's address (CFA) is a register plus an offset, and registers are saved near it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Plain {
    pub base: u8,
    pub offset: i32,
    count: u8,
    saved: [Saved; MAX_SAVED],
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Saved {
    pub register: u8,
    /// From the frame's address.
    pub offset: i16,
}

#[derive(Debug)]
pub(super) struct General {
    pub frame_address: FrameAddress,
    pub registers: Vec<(u8, Recovery)>,
    /// The caller was interrupted, and made no call.
    pub is_signal: bool,
}

#[derive(Debug)]
pub(super) enum FrameAddress {
    Offset(u8, i64),
    Expression(Box<[u8]>),
}

#[derive(Debug)]
pub(super) enum Recovery {
    Lost,
    /// Stored at this offset from the frame's address.
    At(i64),
    Is(i64),
    In(u8),
    AtExpression(Box<[u8]>),
    IsExpression(Box<[u8]>),
}

impl Plain {
    #[inline]
    pub fn saved(&self) -> &[Saved] {
        &self.saved[..self.count.into()]
    }

    pub fn slot_of(&self, register: u8) -> Option<i16> {
        self.saved().iter().find(|it| it.register == register).map(|it| it.offset)
    }

    fn of(general: &General) -> Option<Self> {
        let FrameAddress::Offset(base, offset) = general.frame_address else { return None };
        let mut this =
            Self { base, offset: offset.try_into().ok()?, count: 0, saved: Default::default() };
        for (register, recovery) in &general.registers {
            let &Recovery::At(offset) = recovery else { return None };
            *this.saved.get_mut(usize::from(this.count))? =
                Saved { register: *register, offset: offset.try_into().ok()? };
            this.count += 1;
        }
        (!general.is_signal).then_some(this)
    }
}

impl Rule {
    /// `section` holds the row's expressions. Gives `None` for a row that makes no sense.
    pub fn of_row(
        isa: Isa,
        row: &UnwindTableRow<usize>,
        return_column: gimli::Register,
        is_signal: bool,
        section: &[u8],
    ) -> Option<Self> {
        if row.register(return_column) == Some(RegisterRule::Undefined) {
            return Some(Self::Outermost);
        }
        let code =
            |it: &UnwindExpression<usize>| Some(section.get(it.offset..)?.get(..it.length)?.into());
        let frame_address = match row.cfa() {
            CfaRule::RegisterAndOffset { register, offset } => {
                FrameAddress::Offset(followed(*register)?, *offset)
            }
            CfaRule::Expression(expression) => FrameAddress::Expression(code(expression)?),
        };
        let mut registers = Vec::new();
        if return_column.0 != u16::from(isa.return_address())
            && row.register(return_column).is_none()
        {
            registers.push((isa.return_address(), Recovery::In(followed(return_column)?)));
        }
        for (column, rule) in row.registers() {
            let register = if *column == return_column {
                Some(isa.return_address())
            } else {
                followed(*column)
            };
            let recovery = match rule {
                RegisterRule::SameValue => continue,
                RegisterRule::Offset(offset) => Recovery::At(*offset),
                RegisterRule::ValOffset(offset) => Recovery::Is(*offset),
                RegisterRule::Register(other) => {
                    followed(*other).map_or(Recovery::Lost, Recovery::In)
                }
                RegisterRule::Expression(it) => Recovery::AtExpression(code(it)?),
                RegisterRule::ValExpression(it) => Recovery::IsExpression(code(it)?),
                _ => Recovery::Lost,
            };
            registers.extend(register.map(|register| (register, recovery)));
        }
        Some(General { frame_address, registers, is_signal }.into())
    }
}

impl From<General> for Rule {
    fn from(general: General) -> Self {
        Plain::of(&general).map_or_else(|| Self::General(Arc::new(general)), Self::Plain)
    }
}

/// Vector registers and the like never lead to a caller.
pub(super) fn followed(register: gimli::Register) -> Option<u8> {
    (usize::from(register.0) < REGISTERS).then_some(register.0 as u8)
}
