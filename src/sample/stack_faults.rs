//! A quick look at some of a recording's stacks, to say whether most are of little use.

use prec_kernel_abi::attr::Flags;
use prec_kernel_abi::record::{Record, record_type};

use super::address::Mode;
use super::attributed::Sample;
use super::attributor::{Attributor, Pass};
use super::frame::StackFrame;
use super::machine::Machine;
use super::symbols::Symbols;
use crate::data::read::{ChunkBuffer, Recording};
use crate::error::Result;

/// The chunks that are read, evenly spread.
const CHUNKS: usize = 4;
/// About as many samples as are looked at in each. Every recording pays for this.
const SAMPLES_IN_A_CHUNK: usize = 250;
/// Fewer stacks than this say nothing.
pub(crate) const FEWEST_STACKS: u64 = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum StackFault {
    Broken,
    UnnamedCode,
}

/// What is wrong with more than half of the stacks that reach user code, if anything is.
pub(crate) fn common_fault(recording: &Recording, machine: &Machine) -> Result<Option<StackFault>> {
    let (events, chunks) = (recording.events(), recording.chunks());
    let mut attributor = Attributor::new(Pass { callers: true, ..Pass::new(machine) }, events);
    let (mut symbols, mut buffer) = (Symbols::new(machine), ChunkBuffer::default());
    let (mut stacks, mut faults) = (0, Vec::new());
    let mut judge = |sample: &Sample<'_, '_>| {
        let user = sample.call_chain().filter(|address| address.mode == Mode::User);
        let frames: Vec<_> = user.map(|address| sample.frame(address)).collect();
        if frames.is_empty() || sample.attr.flags.contains(Flags::EXCLUDE_CALLCHAIN_USER) {
            return;
        }
        stacks += 1;
        let is_unnamed = |frame: &StackFrame| {
            matches!(frame, StackFrame::Jit(..)) && symbols.name(*frame, sample.time()).is_none()
        };
        // A walk by frame pointers always ends in a stray word, so only its start tells.
        let has_no_caller = matches!(frames.get(1), None | Some(StackFrame::Unmapped(_)));
        if frames.iter().any(is_unnamed) {
            faults.push(StackFault::UnnamedCode);
        } else if sample.end().map_or(has_no_caller, |end| end.name() == "[broken]") {
            faults.push(StackFault::Broken);
        }
    };
    for chunk in chunks.iter().step_by(chunks.len().div_ceil(CHUNKS).max(1)) {
        let (mut count, mut index) = (0, 0);
        let is_sample = |record: Record| record.header.record_type == record_type::SAMPLE;
        recording.read_records(chunk, &mut buffer, |it| count += usize::from(is_sample(it)))?;
        let step = (count / SAMPLES_IN_A_CHUNK).max(1);
        recording.read_records(chunk, &mut buffer, |record| {
            index += usize::from(is_sample(record));
            if is_sample(record) && index % step == 0 {
                attributor.attribute(record, events.index_of(record), |_, _| 0, &mut judge);
            }
        })?;
    }
    let unnamed = faults.iter().filter(|&&it| it == StackFault::UnnamedCode).count();
    let most =
        if 2 * unnamed > faults.len() { StackFault::UnnamedCode } else { StackFault::Broken };
    Ok((stacks >= FEWEST_STACKS && 2 * faults.len() as u64 > stacks).then_some(most))
}
