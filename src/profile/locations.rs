//! Code addresses, numbered so that all processes share one number for the same code.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::sample::{Address, Machine, Memo, Mode, Sample, StackFrame, Symbols};

/// What makes two addresses the same code.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Code {
    /// An object's id, or 0 for none.
    pub object: u64,
    pub offset: u64,
    pub mode: Mode,
    pub is_return: bool,
    /// Tells apart the functions that a JIT put there in turn.
    occupant: u64,
}

/// Some code, and one place and time at which it was.
#[derive(Clone, Copy)]
pub(super) struct Location<'a> {
    pub code: Code,
    pub frame: StackFrame<'a>,
    pub time: u64,
}

/// An address, the version of its address space, and the mode that its sample was taken in.
type Question = (Address, u64, Mode);

pub(super) struct Locations<'a> {
    pub list: Vec<Location<'a>>,
    ids: FxHashMap<Code, u32>,
    /// Only callers. Sampled addresses are many, and would push them out.
    recent: Memo<Option<(Question, u32)>>,
    pub symbols: Symbols<'a>,
    /// Counts the answers that held only for their sample's time.
    pub fleeting_answers: u64,
}

impl<'a> Locations<'a> {
    pub fn new(machine: &'a Machine) -> Self {
        let (list, ids) = Default::default();
        Self {
            list,
            ids,
            recent: Memo::new(13),
            symbols: Symbols::new(machine),
            fleeting_answers: 0,
        }
    }

    pub fn free_cache(&mut self) {
        self.recent.clear();
    }

    #[inline]
    pub fn id(&mut self, address: Address, is_caller: bool, sample: &Sample<'_, 'a>) -> u32 {
        let question = (address, sample.version_of(address), sample.mode);
        if is_caller
            && let Some((asked, id)) = *self.recent.slot((address.value, question.1))
            && asked == question
        {
            return id;
        }
        let (frame, time) = (sample.frame(address), sample.time());
        let is_fleeting = self.symbols.changes_over_time(frame);
        let occupant = is_fleeting.then(|| self.symbols.name(frame, time)).flatten();
        let occupant = occupant.map_or(0, |name| FxBuildHasher.hash_one(name));
        let ((object, offset), Address { value, mode, is_return }) = (frame.code(), address);
        let code = Code { object, offset, mode, is_return, occupant };
        let id = *self.ids.entry(code).or_insert_with(|| {
            self.list.push(Location { code, frame, time });
            self.list.len() as u32 - 1
        });
        if is_fleeting {
            // The earliest is the same however samples are shared among threads.
            let earliest = &mut self.list[id as usize].time;
            *earliest = time.min(*earliest);
            self.fleeting_answers += 1;
        } else if is_caller {
            *self.recent.slot_to_fill((value, question.1)) = Some((question, id));
        }
        id
    }
}
