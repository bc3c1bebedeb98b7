//! C's integers. All arithmetic has 64 bits; only casts and conversions narrow.

use super::Digits;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Integer {
    pub bits: u64,
    pub is_signed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Type {
    /// From 1 to 8 bytes.
    pub size: usize,
    pub is_signed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Operator {
    Or,
    And,
    BitOr,
    BitXor,
    BitAnd,
    Equal,
    NotEqual,
    Less,
    AtMost,
    Greater,
    AtLeast,
    ShiftLeft,
    ShiftRight,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

impl Type {
    /// The type that some words name, if they are C's or the kernel's words for an integer.
    pub fn named(words: &[&str], long_size: usize) -> Option<Self> {
        let count = |word| words.iter().filter(|&&it| it == word).count();
        let last = words.last()?.trim_start_matches('_');
        let fixed =
            last.strip_suffix("_t").unwrap_or(last).replace("uint", "u").replace("int", "s");
        if let Some((sign @ ("u" | "s"), bits)) = fixed.split_at_checked(1)
            && let Ok(bits @ (8 | 16 | 32 | 64)) = bits.parse::<usize>()
        {
            return Some(Self { size: bits / 8, is_signed: sign == "s" });
        }
        let size = match last {
            _ if count("long") > 1 => 8,
            _ if count("long") + count("size_t") + count("ssize_t") > 0 => long_size,
            _ if count("short") > 0 => 2,
            "char" | "bool" => 1,
            "int" | "unsigned" | "signed" | "pid_t" => 4,
            _ => return None,
        };
        Some(Self { size, is_signed: count("unsigned") + count("size_t") + count("bool") == 0 })
    }

    #[inline]
    pub fn convert(self, bits: u64) -> Integer {
        let unused = 64 - 8 * self.size as u32;
        let bits = bits << unused;
        let bits = if self.is_signed { (bits as i64 >> unused) as u64 } else { bits >> unused };
        // What is narrower than an `int` becomes one.
        Integer { bits, is_signed: self.is_signed || self.size < 4 }
    }

    #[inline]
    pub fn read(self, bytes: &[u8]) -> Option<Integer> {
        // `convert` drops the excess, and a copy of a size that is not constant is a slow call.
        let word = bytes.first_chunk().copied().or_else(|| {
            let own = bytes.get(..self.size)?;
            Some(std::array::from_fn(|index| own.get(index).copied().unwrap_or(0)))
        })?;
        Some(self.convert(u64::from_le_bytes(word)))
    }
}

impl Integer {
    pub const fn signed(value: i64) -> Self {
        Self { bits: value as u64, is_signed: true }
    }

    pub fn digits(self) -> Digits {
        if self.is_signed { Digits::signed(self.bits as i64) } else { Digits::decimal(self.bits) }
    }
}

impl Operator {
    /// The operator with this symbol, and how tightly it binds.
    pub fn parse(symbol: &str) -> Option<(Self, u8)> {
        Some(match symbol {
            "||" => (Self::Or, 1),
            "&&" => (Self::And, 2),
            "|" => (Self::BitOr, 3),
            "^" => (Self::BitXor, 4),
            "&" => (Self::BitAnd, 5),
            "==" => (Self::Equal, 6),
            "!=" => (Self::NotEqual, 6),
            "<" => (Self::Less, 7),
            "<=" => (Self::AtMost, 7),
            ">" => (Self::Greater, 7),
            ">=" => (Self::AtLeast, 7),
            "<<" => (Self::ShiftLeft, 8),
            ">>" => (Self::ShiftRight, 8),
            "+" => (Self::Add, 9),
            "-" => (Self::Subtract, 9),
            "*" => (Self::Multiply, 10),
            "/" => (Self::Divide, 10),
            "%" => (Self::Remainder, 10),
            _ => return None,
        })
    }

    /// Gives `None` for what C leaves undefined, such as a division by zero.
    pub fn apply(self, left: Integer, right: Integer) -> Option<Integer> {
        let is_shift = matches!(self, Self::ShiftLeft | Self::ShiftRight);
        let is_signed = left.is_signed && (right.is_signed || is_shift);
        let widen = |it: Integer| if is_signed { (it.bits as i64).into() } else { it.bits.into() };
        let (a, b): (i128, i128) = (widen(left), widen(right));
        let truth = |holds: bool| Some(Integer::signed(holds.into()));
        let value = match self {
            Self::Or => return truth(a != 0 || b != 0),
            Self::And => return truth(a != 0 && b != 0),
            Self::Equal => return truth(a == b),
            Self::NotEqual => return truth(a != b),
            Self::Less => return truth(a < b),
            Self::AtMost => return truth(a <= b),
            Self::Greater => return truth(a > b),
            Self::AtLeast => return truth(a >= b),
            Self::BitOr => a | b,
            Self::BitXor => a ^ b,
            Self::BitAnd => a & b,
            Self::ShiftLeft => a.checked_shl(b.try_into().ok()?)?,
            Self::ShiftRight => a.checked_shr(b.try_into().ok()?)?,
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a.wrapping_mul(b),
            Self::Divide => a.checked_div(b)?,
            Self::Remainder => a.checked_rem(b)?,
        };
        Some(Integer { bits: value as u64, is_signed })
    }
}
