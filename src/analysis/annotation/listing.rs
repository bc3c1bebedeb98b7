//! One function's instructions, each with its source line.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::decode::{Decoded, Target, decode};
use super::sources::{Line, Sources};
use crate::error::{Error, ErrorKind, Result};
use crate::process::ObjectKind;
use crate::profile::Frame;
use crate::sample::Machine;
use crate::symbols::{Body, Table};
use crate::units::size_text;

/// A symbol without a size can seem to span a whole file.
const MAX_SIZE: u64 = 4 << 20;

#[derive(Debug, Default)]
pub(crate) struct Listing {
    /// In the order of their addresses, with no gaps.
    pub instructions: Vec<Instruction>,
    pub warnings: Vec<Error>,
    /// The offset after the last instruction.
    end: u64,
}

#[derive(Debug)]
pub(crate) struct Instruction {
    /// As a [`Frame`] has it.
    pub offset: u64,
    /// As its file has it, and so as objdump shows it.
    pub address: u64,
    /// It may hold a callee's name, and so any character.
    pub text: String,
    /// The index of the instruction that it jumps to.
    pub jump: Option<usize>,
    /// The number by which jumps name it.
    pub label: Option<usize>,
    /// Neighbours of one line share it.
    pub line: Option<Arc<Line>>,
}

impl Instruction {
    pub fn label_name(&self) -> Option<String> {
        self.label.map(|number| format!(".L{number}"))
    }
}

impl Listing {
    /// The function that holds a frame's address. It reads the debug information of that function
    /// alone. An error's cause speaks of the function as "it".
    pub fn of(machine: &Machine, frame: &Frame, sources: &mut Sources) -> Result<Self> {
        let table = frame.object.as_ref().and_then(|object| machine.table_of(object.id));
        let unsupported = |cause: String| Error::new(ErrorKind::Unsupported, cause);
        let table = table.ok_or_else(|| unsupported("no file holds its code".into()))?;
        // A module's table goes by addresses, and its frames by the distance from its start.
        let module = frame.object.as_ref().filter(|object| object.kind == ObjectKind::Module);
        let base = module.map_or(0, |object| object.start);
        let body = table.body(frame.offset.wrapping_add(base), frame.function())?;
        let size = body.bytes.len() as u64;
        if size > MAX_SIZE {
            return Err(unsupported(format!("it is past the limit of {}", size_text(MAX_SIZE))));
        }
        let decoded = decode(body.architecture, &body.bytes, body.address).ok_or_else(|| {
            unsupported(format!("its code is {:?}, not x86 or aarch64", body.architecture))
        })?;
        let mut instructions = link(&decoded, &body, &table);
        let (mut frames_before, mut line) = (Vec::new(), None);
        for instruction in &mut instructions {
            let frames = table.frames(instruction.offset, body.time);
            if frames != frames_before {
                line = sources.line(&frames, body.built, machine.symbolizer.finder()).map(Arc::new);
                frames_before = frames;
            }
            instruction.line = line.clone();
            instruction.offset = instruction.offset.wrapping_sub(base);
        }
        let warnings = sources.warnings(instructions.iter().filter_map(|it| it.line.as_deref()));
        Ok(Self { instructions, warnings, end: body.start.wrapping_sub(base).saturating_add(size) })
    }

    /// The instruction that holds an offset. A kernel patches its code, so that a sample can fall
    /// inside one.
    pub fn index_of(&self, offset: u64) -> Option<usize> {
        let after = self.instructions.partition_point(|it| it.offset <= offset);
        after.checked_sub(1).filter(|_| offset < self.end)
    }
}

/// Labels the targets of jumps, and names all others.
fn link(decoded: &[Decoded], body: &Body, table: &Table) -> Vec<Instruction> {
    let offset_of = |address: u64| address.wrapping_sub(body.address).wrapping_add(body.start);
    let blank_in = |it: &Decoded| {
        let (at, name) =
            body.blanks.get(body.blanks.partition_point(|blank| blank.0 < it.address))?;
        (at - it.address < it.size).then_some(name)
    };
    let jump_of = |it: &Decoded| match it.target? {
        Target::Jump(to) if blank_in(it).is_none() => {
            decoded.binary_search_by_key(&to, |it| it.address).ok()
        }
        _ => None,
    };
    let targets = Vec::from_iter(BTreeSet::from_iter(decoded.iter().filter_map(jump_of)));
    let label_of = |index: usize| targets.binary_search(&index).ok().map(|at| at + 1);
    let name_of = |address: u64| match table.function(offset_of(address), body.time) {
        Some(function) => match offset_of(address).wrapping_sub(function.start) {
            0 => function.name.to_owned(),
            distance => format!("{}+{distance:#x}", function.name),
        },
        None => format!("{address:#x}"),
    };
    let instruction = |(index, it): (usize, &Decoded)| {
        let jump = jump_of(it);
        let comment = |name: &str| format!("  # {name}");
        let rest = match (jump.and_then(label_of), it.target) {
            (Some(label), _) => Some(format!(".L{label}")),
            (_, Some(Target::Jump(to) | Target::Call(to))) => {
                Some(blank_in(it).map_or_else(|| name_of(to), String::clone))
            }
            _ if blank_in(it).is_some() => blank_in(it).map(|name| comment(name)),
            (_, Some(Target::Slot(at))) => table.callee_in_slot(at).map(|name| comment(&name)),
            (None, None) => None,
        };
        let text =
            rest.map_or_else(|| it.text.trim_end().to_owned(), |rest| it.text.clone() + &rest);
        let (offset, label) = (offset_of(it.address), label_of(index));
        Instruction { offset, address: it.address, text, jump, label, line: None }
    };
    decoded.iter().enumerate().map(instruction).collect()
}
