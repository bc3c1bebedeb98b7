//! Telling the sink what the kernel does not: the things that were there before the events.

use std::sync::Mutex;

use prec_kernel_abi::attr::Flags;
use prec_kernel_abi::side_band::{Comm, SideBand};

use super::Session;
use super::prepare::Watched;
use crate::error::Result;
use crate::record::context;
use crate::record::update::{Observer, Update};
use crate::sys::poison::IgnorePoison;
use crate::sys::procfs;

impl Session {
    pub(super) fn describe_start(&self, observer: &mut Observer) -> Result<()> {
        let (encoder, synthesis, mut records) = (&self.encoder, self.capture.synthesis, Vec::new());
        let samples_kernel =
            self.plan.events().any(|event| !event.attr.flags.contains(Flags::EXCLUDE_KERNEL));
        if !context::describe_kernel(encoder, &mut records) && samples_kernel {
            observer(Update::Notice(
                "kernel addresses are hidden, so kernel samples will have no names; run as root with `sysctl kernel.kptr_restrict=0`",
            ));
        }
        if samples_kernel && synthesis.bpf_programs {
            context::describe_bpf_programs(encoder, &mut records);
        }
        if let Watched::Command { pid, name } = &self.scope {
            // Events start a moment before the exec renames the process.
            let pid = *pid as i32;
            encoder.push(&SideBand::Comm(Comm { pid, tid: pid, exec: false, name }), &mut records);
        }
        let tracker = &self.tracker;
        let write = |records: Vec<u8>| tracker.ask(move |tracker| tracker.write(&records)).wait();
        write(records)?;
        if synthesis.at_end { Ok(()) } else { self.describe_running(&write) }
    }

    /// The records that a sink gets last, if the description was put off until then.
    pub(super) fn describe_end(&self) -> Result<Vec<u8>> {
        let all = Mutex::new(Vec::new());
        if self.capture.synthesis.at_end {
            self.describe_running(&|records| {
                all.lock().ignore_poison().extend(records);
                Ok(())
            })?;
        }
        Ok(all.into_inner().ignore_poison())
    }

    fn describe_running(&self, write: &(impl Fn(Vec<u8>) -> Result<()> + Sync)) -> Result<()> {
        let (encoder, synthesis) = (&self.encoder, self.capture.synthesis);
        if synthesis.cgroups && encoder.attr.flags.contains(Flags::CGROUP) {
            let mut records = Vec::new();
            context::describe_cgroups(encoder, &mut records)?;
            write(records)?;
        }
        let pids = match &self.scope {
            Watched::System(_) if synthesis.threads => procfs::processes(),
            Watched::Attached(running) if synthesis.threads => running.processes(),
            _ => return Ok(()),
        };
        context::describe_processes(&pids, encoder, synthesis.mappings, write)
    }
}
