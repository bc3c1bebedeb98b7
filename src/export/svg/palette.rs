//! Colours. All are light enough for dark text.

use std::fmt;

use crate::export::code::Category;
use crate::export::tree::Node;
use crate::sample::schedule::State;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Colour([u8; 3]);

/// A function's name picks one of the shades between the two.
type Range = [Colour; 2];

const SHADES: u32 = 12;
const USER: Range = [Colour([0xf7, 0x7f, 0x55]), Colour([0xfb, 0xc0, 0x4a])];
const KERNEL: Range = [Colour([0xb9, 0x9c, 0xf0]), Colour([0xdc, 0xaf, 0xee])];
const JIT: Range = [Colour([0x6c, 0xc9, 0x8a]), Colour([0xb0, 0xdc, 0x72])];
const LANGUAGE: Range = [Colour([0x4f, 0xc9, 0xb8]), Colour([0x8f, 0xe0, 0xc0])];
const BLOCKED: Range = [Colour([0x6a, 0xb0, 0xf0]), Colour([0x86, 0xd8, 0xe6])];
const RUNNABLE: Range = [Colour([0xf4, 0x7c, 0xa8]), Colour([0xf8, 0xa8, 0xc4])];
const OTHER: Colour = Colour([0xcd, 0xd1, 0xd7]);
const WHITE: Colour = Colour([0xff; 3]);
const UNCHANGED: Colour = Colour([0xe2, 0xe2, 0xe2]);
const GREW: Colour = Colour([0xf8, 0x5a, 0x50]);
const SHRANK: Colour = Colour([0x4c, 0x96, 0xf5]);

impl Colour {
    fn towards(self, other: Self, part: f64) -> Self {
        let mix = |from: u8, to: u8| f64::from(from) + (f64::from(to) - f64::from(from)) * part;
        Self([0, 1, 2].map(|channel| mix(self.0[channel], other.0[channel]).round() as u8))
    }
}

impl fmt::Display for Colour {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{:02x}{:02x}{:02x}", self.0[0], self.0[1], self.0[2])
    }
}

/// What the legend calls a frame's kind, and its colours.
fn kind(node: &Node, is_off_cpu: bool) -> (&'static str, Range) {
    match node.category {
        Category::Other => ("other", [OTHER; 2]),
        Category::User if is_off_cpu => ("user, blocked", BLOCKED),
        Category::User => ("user", USER),
        Category::Kernel => ("kernel", KERNEL),
        Category::Jit => ("JIT", JIT),
        Category::Language(language) => (language.name(), LANGUAGE),
        Category::Wait(State::Runnable) => ("waiting for a CPU", RUNNABLE),
        Category::Wait(_) => ("blocked", BLOCKED),
    }
}

/// A function has the same colour in every graph.
pub(super) fn of_code(node: &Node, name: &str, is_off_cpu: bool) -> Colour {
    let (_, [from, to]) = kind(node, is_off_cpu);
    let shade = crc32fast::hash(name.as_bytes()) % SHADES;
    paler_if(node.is_inlined, from.towards(to, f64::from(shade) / f64::from(SHADES - 1)))
}

/// `change` is from -1 to 1.
pub(super) fn of_change(change: f64) -> Colour {
    let strength = (change.abs() * f64::from(SHADES)).round() / f64::from(SHADES);
    UNCHANGED.towards(if change > 0.0 { GREW } else { SHRANK }, strength)
}

pub(super) const CHANGE_LEGEND: [(&str, Colour); 3] =
    [("smaller share", SHRANK), ("same", UNCHANGED), ("larger share", GREW)];

pub(super) fn legend_entry(node: &Node, is_off_cpu: bool) -> (&'static str, Colour) {
    let (name, [from, to]) = kind(node, is_off_cpu);
    (
        if node.is_inlined { "inlined" } else { name },
        paler_if(node.is_inlined, from.towards(to, 0.5)),
    )
}

fn paler_if(is_inlined: bool, colour: Colour) -> Colour {
    if is_inlined { colour.towards(WHITE, 0.45) } else { colour }
}
