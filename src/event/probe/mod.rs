//! Probes on functions and on USDT sites, through the kernel's `uprobe` and `kprobe` PMUs.
//!
//! Such an event cannot be inherited. At each fork, the kernel would read the pointer to the path
//! again in the program's memory, and check the program's privileges, and the fork would fail. Each
//! event also takes tens of milliseconds to close. So a site has one event for the whole machine,
//! with a BPF program that counts or samples the hits of the target's threads.

mod armed;
mod members;
mod programs;
mod spec;

pub(crate) use armed::{ArmedProbe, Delivery};
pub(crate) use members::{Members, Seed};
pub(crate) use spec::{Located, Probe, ProbeKind, ProbeSite};
