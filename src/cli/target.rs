//! The flags that choose what to record or count.

use super::values::{self, Ids};
use crate::error::{Error, Result};
use crate::record::target::{Target, Tasks};
use crate::sys::{CpuMap, host};

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Target")]
pub(super) struct TargetArgs {
    /// Everything that runs, on every online CPU
    #[arg(short, long, conflicts_with_all = ["pid", "tid", "uid"])]
    all_cpus: bool,

    /// Only these CPUs, such as 0,2-3; alone, it implies -a
    #[arg(short = 'C', long, value_name = "CPUS")]
    cpu: Vec<CpuMap>,

    /// Every thread of these processes, and those they start later
    #[arg(short, long, value_name = "PIDS", value_parser = values::ids)]
    pid: Vec<Ids>,

    /// Exactly these threads
    #[arg(short, long, value_name = "TIDS", value_parser = values::ids)]
    tid: Vec<Ids>,

    /// Every process of this user, by name or number
    #[arg(short, long, value_name = "USER", conflicts_with_all = ["pid", "tid"])]
    uid: Option<String>,

    /// Do not follow new threads and child processes
    #[arg(short = 'i', long, overrides_with = "inherit")]
    no_inherit: bool,

    /// Follow new threads and child processes, also with -t
    #[arg(long)]
    inherit: bool,
}

impl TargetArgs {
    /// With no flag, the target is the command, or like perf's the whole system if there is none.
    pub fn target(&self, has_command: bool) -> Result<Target> {
        let ids = |lists: &[Ids]| lists.iter().flat_map(|list| list.0.iter().copied()).collect();
        let tasks = if let Some(user) = &self.uid {
            Tasks::User(host::user_id(user).ok_or_else(|| {
                Error::usage(format!("there is no user `{user}`"))
                    .remedy("give a name from `getent passwd`, or a number")
            })?)
        } else if !self.pid.is_empty() || !self.tid.is_empty() {
            Tasks::Named { pids: ids(&self.pid), tids: ids(&self.tid) }
        } else if self.all_cpus || !self.cpu.is_empty() || !has_command {
            Tasks::All
        } else {
            Tasks::Command
        };
        Ok(Target {
            tasks,
            cpus: (!self.cpu.is_empty()).then(|| self.cpu.iter().flat_map(CpuMap::iter).collect()),
            inherit: (self.inherit || self.no_inherit).then_some(self.inherit),
        })
    }
}
