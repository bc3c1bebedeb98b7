//! Which objects a recording's samples lead to.

use prec_kernel_abi::attr::{Attr, SampleType};
use rayon::prelude::*;

use crate::data::read::Recording;
use crate::error::Result;
use crate::process::ObjectKind;
use crate::profile::Retention;
use crate::sample::{Machine, Pass};

/// Loads the table of each object that any reader may ask for, and no other.
pub(super) fn load_tables(
    recording: &Recording,
    machine: &Machine,
    progress: impl Fn(u64) + Sync,
) -> Result<()> {
    Retention { callers: true, functions: true, ..Retention::default() }
        .run(recording, machine, progress)?;
    // A profile has folded these away.
    let interpreters =
        machine.processes.objects().filter(|it| machine.processes.names.is_folded(it));
    interpreters
        .filter(|it| !machine.has_only_stored_names(it))
        .for_each(|it| _ = machine.table(it));
    let has_others = |attr: &Attr| {
        let has = |field| attr.sample_type.contains(field);
        has(SampleType::BRANCH_STACK)
            || has(SampleType::ADDR)
            || (has(SampleType::CALLCHAIN) && attr.precise_ip() > 0)
    };
    if recording.events().iter().any(|event| has_others(&event.attr)) {
        load_for_other_addresses(recording, machine)?;
    }
    Ok(())
}

/// `script` and `bolt` also name the ends of branches, the data that was accessed, and the place
/// of the interrupt, which a precise `ip` replaces in a profile.
fn load_for_other_addresses(recording: &Recording, machine: &Machine) -> Result<()> {
    let pass = Pass { callers: true, ..Pass::new(machine) };
    let objects = pass.hits(
        recording,
        |sample, hits| {
            let ends = sample.fields.branches.iter().flat_map(|it| [it.from.get(), it.to.get()]);
            let interrupted = sample.call_chain().next().map(|it| it.value);
            for address in ends.chain([sample.fields.addr]).chain(interrupted) {
                // Heaps and stacks have no symbols to miss.
                let mapping = sample.frame_anywhere(address).mapping();
                hits.add(
                    mapping.filter(|it| it.executable || it.object.kind != ObjectKind::Anonymous),
                );
            }
        },
        |_| (),
    )?;
    objects.par_iter().for_each(|object| _ = machine.table(object));
    Ok(())
}
