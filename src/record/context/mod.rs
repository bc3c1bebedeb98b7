//! What was there before the recording began, as made-up side-band records with time zero.

mod bpf;
mod build_ids;
mod encoder;
mod history;
mod kernel;
mod processes;
mod recovery;

use std::os::unix::ffi::OsStrExt;

use prec_kernel_abi::side_band::SideBand;

pub(super) use self::bpf::describe_bpf_programs;
pub(super) use self::build_ids::BuildIds;
pub(super) use self::encoder::Encoder;
pub(super) use self::history::History;
pub(super) use self::kernel::describe_kernel;
pub(super) use self::processes::describe_processes;
pub(super) use self::recovery::{Recovery, Tracked};
use crate::error::Result;
use crate::sys::cgroup;

pub(super) fn describe_cgroups(encoder: &Encoder, out: &mut Vec<u8>) -> Result<()> {
    for (id, path) in cgroup::all()? {
        encoder.push(&SideBand::Cgroup { id, path: path.as_os_str().as_bytes() }, out);
    }
    Ok(())
}
