//! The C expressions in a `print fmt`, with their constant parts worked out.

use super::field::RawField;
use super::integer::{Integer, Operator, Type};
use super::token::Token;

/// It bounds the stack that parsing and evaluating take.
const MAX_DEPTH: usize = 160;

/// Names that old kernels leave in their formats, in the order of their values.
const ENUMERATIONS: [&str; 3] = [
    "false true",
    "HRTIMER_NORESTART HRTIMER_RESTART",
    "HI_SOFTIRQ TIMER_SOFTIRQ NET_TX_SOFTIRQ NET_RX_SOFTIRQ BLOCK_SOFTIRQ IRQ_POLL_SOFTIRQ \
     TASKLET_SOFTIRQ SCHED_SOFTIRQ HRTIMER_SOFTIRQ RCU_SOFTIRQ",
];

type Operand = Box<Expression>;
type ValueNames = Vec<(u64, Vec<u8>)>;

/// A `usize` is an index of the format's fields.
#[derive(Debug)]
pub(super) enum Expression {
    Number(Integer),
    Text(Vec<u8>),
    /// A variable or a constant of the kernel's, whose value is not in the recording.
    Unknown,
    Field(usize),
    Element(usize, Operand),
    Length(usize),
    Cast(Type, Operand),
    Binary(Operator, Operand, Operand),
    Choice(Operand, Operand, Operand),
    Flags {
        value: Operand,
        separator: Vec<u8>,
        names: ValueNames,
    },
    Symbolic {
        value: Operand,
        names: ValueNames,
    },
    Hex {
        bytes: Operand,
        length: Operand,
        separator: &'static [u8],
    },
    Array {
        bytes: Operand,
        count: Option<Operand>,
        size: Operand,
    },
    Bitmask(usize),
}

impl Expression {
    /// Whether its value depends on no field but this one.
    pub fn reads_only(&self, field: usize) -> bool {
        let all = |operands: &[&Operand]| operands.iter().all(|it| it.reads_only(field));
        match self {
            Self::Number(_) | Self::Text(_) | Self::Unknown => true,
            Self::Field(own) | Self::Length(own) | Self::Bitmask(own) => *own == field,
            Self::Element(own, index) => *own == field && all(&[index]),
            Self::Cast(_, value) | Self::Flags { value, .. } | Self::Symbolic { value, .. } => {
                all(&[value])
            }
            Self::Binary(_, left, right) => all(&[left, right]),
            Self::Choice(condition, yes, no) => all(&[condition, yes, no]),
            Self::Hex { bytes, length, .. } => all(&[bytes, length]),
            Self::Array { bytes, count, size } => {
                all(&[bytes, size]) && count.iter().all(|it| it.reads_only(field))
            }
        }
    }
}

pub(super) struct ExpressionParser<'a> {
    tokens: &'a [Token<'a>],
    fields: &'a [RawField],
    long_size: usize,
    depth: usize,
}

impl<'a> ExpressionParser<'a> {
    /// Reads expressions with commas between them, to the end.
    pub fn list(
        tokens: &'a [Token<'a>],
        fields: &'a [RawField],
        long_size: usize,
    ) -> Option<Vec<Expression>> {
        let mut this = Self { tokens, fields, long_size, depth: 0 };
        let mut list = vec![this.expression()?];
        while this.skip(",") {
            list.push(this.expression()?);
        }
        this.tokens.is_empty().then_some(list)
    }

    fn expression(&mut self) -> Option<Expression> {
        let condition = self.binary(0)?;
        if !self.skip("?") {
            return Some(condition);
        }
        let yes = self.deeper(Self::expression)?;
        self.expect(":")?;
        let no = self.deeper(Self::expression)?;
        Some(match condition {
            Expression::Number(Integer { bits: 0, .. }) => no,
            Expression::Number(_) => yes,
            _ => Expression::Choice(condition.into(), yes.into(), no.into()),
        })
    }

    /// Takes the operators that bind more tightly than `floor`.
    fn binary(&mut self, floor: u8) -> Option<Expression> {
        let (mut left, depth) = (self.deeper(Self::unary)?, self.depth);
        while let [Token::Symbol(symbol), rest @ ..] = self.tokens
            && let Some((operator, level)) = Operator::parse(symbol).filter(|it| it.1 > floor)
        {
            self.tokens = rest;
            left = combine(operator, left, self.binary(level)?);
            self.depth += usize::from(!matches!(left, Expression::Number(_)));
        }
        self.depth = depth;
        Some(left)
    }

    fn unary(&mut self) -> Option<Expression> {
        let with = |this: &mut Self, operator, left| {
            Some(combine(operator, constant(left), this.deeper(Self::unary)?))
        };
        match self.tokens.split_off_first()? {
            Token::Number(number) => Some(Expression::Number(*number)),
            Token::Text(text) => Some(Expression::Text(text.clone())),
            Token::Symbol("-") => with(self, Operator::Subtract, 0),
            Token::Symbol("+") => with(self, Operator::Add, 0),
            Token::Symbol("!") => with(self, Operator::Equal, 0),
            Token::Symbol("~") => with(self, Operator::BitXor, -1),
            // A field stands for its bytes wherever an address is wanted.
            Token::Symbol("&") => Some(Expression::Field(self.field_of_record()?)),
            Token::Symbol("(") => self.after_parenthesis(),
            Token::Symbol(_) => None,
            Token::Name("REC") => self.member(),
            Token::Name(name) if self.skip("(") => {
                let call = self.call(name)?;
                self.expect(")").map(|()| call)
            }
            Token::Name(name) => {
                let position = |list: &&str| list.split(' ').position(|it| it == *name);
                let known = ENUMERATIONS.iter().find_map(position);
                Some(known.map_or(Expression::Unknown, |it| constant(it as i64)))
            }
        }
    }

    fn after_parenthesis(&mut self) -> Option<Expression> {
        if let [Token::Name("REC"), Token::Symbol(")"), rest @ ..] = self.tokens {
            self.tokens = rest;
            return self.member();
        }
        let (target, rest) = self.type_name();
        let is_cast = rest.len() < self.tokens.len()
            && match rest {
                [Token::Symbol(")"), Token::Symbol("-" | "+" | "&"), ..] => target.is_some(),
                [Token::Symbol(")"), Token::Symbol(next), ..] => matches!(*next, "(" | "~" | "!"),
                [Token::Symbol(")"), _, ..] => true,
                _ => false,
            };
        if !is_cast {
            let inner = self.expression()?;
            self.expect(")")?;
            return self.indexed(inner);
        }
        self.tokens = &rest[1..];
        Some(match (target, self.deeper(Self::unary)?) {
            (Some(target), Expression::Number(it)) => Expression::Number(target.convert(it.bits)),
            (None, operand) | (_, operand @ (Expression::Unknown | Expression::Text(_))) => operand,
            (_, Expression::Field(index)) if self.fields[index].is_array() => {
                Expression::Field(index)
            }
            (Some(target), operand) => Expression::Cast(target, operand.into()),
        })
    }

    /// The integer or pointer type that the next words and stars name, and what follows them.
    fn type_name(&self) -> (Option<Type>, &'a [Token<'a>]) {
        let word = |token: &Token<'a>| if let Token::Name(it) = token { Some(*it) } else { None };
        let words: Vec<_> = self.tokens.iter().map_while(word).collect();
        let rest = &self.tokens[words.len()..];
        match rest.iter().take_while(|token| **token == Token::Symbol("*")).count() {
            0 => (Type::named(&words, self.long_size), rest),
            stars => (Some(Type { size: self.long_size, is_signed: false }), &rest[stars..]),
        }
    }

    fn member(&mut self) -> Option<Expression> {
        self.expect("->")?;
        let field = self.field()?;
        self.indexed(Expression::Field(field))
    }

    fn indexed(&mut self, array: Expression) -> Option<Expression> {
        match array {
            Expression::Field(field) if self.skip("[") => {
                let index = self.expression()?;
                self.expect("]").map(|()| Expression::Element(field, index.into()))
            }
            other => Some(other),
        }
    }

    /// Reads a function's arguments, up to the closing parenthesis.
    fn call(&mut self, name: &str) -> Option<Expression> {
        let name = name.replace("__get_rel_", "__get_");
        Some(match name.as_str() {
            "sizeof" => {
                let target;
                (target, self.tokens) = self.type_name();
                constant(target?.size as i64)
            }
            "__get_str" | "__get_dynamic_array" | "__get_sockaddr" => {
                Expression::Field(self.field()?)
            }
            "__get_dynamic_array_len" => Expression::Length(self.field()?),
            "__get_bitmask" | "__get_cpumask" => Expression::Bitmask(self.field()?),
            "__builtin_expect" => *(self.operand()?, self.next_operand()?).0,
            "__print_flags" | "__print_flags_u64" => {
                let value = self.operand()?;
                let Expression::Text(separator) = *self.next_operand()? else { return None };
                Expression::Flags { value, separator, names: self.names()? }
            }
            "__print_symbolic" | "__print_symbolic_u64" => {
                Expression::Symbolic { value: self.operand()?, names: self.names()? }
            }
            "__print_hex" | "__print_hex_str" => Expression::Hex {
                bytes: self.operand()?,
                length: self.next_operand()?,
                separator: if name == "__print_hex" { b" " } else { b"" },
            },
            "__print_array" => Expression::Array {
                bytes: self.operand()?,
                count: Some(self.next_operand()?),
                size: self.next_operand()?,
            },
            "__print_dynamic_array" => Expression::Array {
                bytes: Expression::Field(self.field()?).into(),
                count: None,
                size: self.next_operand()?,
            },
            _ => return None,
        })
    }

    /// Reads `, { value, "name" }` again and again. One whose value is unknown is left out, as is
    /// the one with no name that ends some lists.
    fn names(&mut self) -> Option<ValueNames> {
        let mut names = Vec::new();
        while self.skip(",") && self.skip("{") {
            if self.skip("}") {
                continue;
            }
            if let (Expression::Number(value), Expression::Text(name)) =
                (self.expression()?, *self.next_operand()?)
            {
                names.push((value.bits, name));
            }
            self.expect("}")?;
        }
        Some(names)
    }

    fn operand(&mut self) -> Option<Operand> {
        self.expression().map(Box::new)
    }

    fn next_operand(&mut self) -> Option<Operand> {
        self.expect(",")?;
        self.operand()
    }

    fn field_of_record(&mut self) -> Option<usize> {
        if let Expression::Field(index) = self.deeper(Self::unary)? { Some(index) } else { None }
    }

    fn field(&mut self) -> Option<usize> {
        let Token::Name(name) = self.tokens.split_off_first()? else { return None };
        self.fields.iter().position(|field| field.name == *name)
    }

    fn deeper(&mut self, parse: fn(&mut Self) -> Option<Expression>) -> Option<Expression> {
        self.depth += 1;
        let parsed = if self.depth <= MAX_DEPTH { parse(self) } else { None };
        self.depth -= 1;
        parsed
    }

    fn skip(&mut self, symbol: &str) -> bool {
        self.tokens.first() == Some(&Token::Symbol(symbol))
            && self.tokens.split_off_first().is_some()
    }

    fn expect(&mut self, symbol: &str) -> Option<()> {
        self.skip(symbol).then_some(())
    }
}

fn constant(value: i64) -> Expression {
    Expression::Number(Integer::signed(value))
}

fn combine(operator: Operator, left: Expression, right: Expression) -> Expression {
    if let (Expression::Number(left), Expression::Number(right)) = (&left, &right)
        && let Some(value) = operator.apply(*left, *right)
    {
        return Expression::Number(value);
    }
    Expression::Binary(operator, left.into(), right.into())
}
