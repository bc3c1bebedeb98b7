//! The BPF programs that follow a target's threads, and that take a probe's hits.
//!
//! A thread is a member if a map has its id, which prec puts there, or the address of its task,
//! which these programs put there. The value is its slot, doubled, plus one if its children belong
//! too. Addresses need no knowledge of the kernel's structures, and hold in every pid namespace.

use crate::sys::bpf::assembler::Condition::*;
use crate::sys::bpf::assembler::Operation::*;
use crate::sys::bpf::assembler::Register::*;
use crate::sys::bpf::assembler::Size::*;
use crate::sys::bpf::assembler::{Assembler, Helper};
use crate::sys::bpf::objects::Map;

/// Places on the stack.
const KEY: i16 = -8;
const VALUE: i16 = -16;

pub(super) struct Roster {
    pub map: Map,
    /// prec's pid namespace, unless that is the first one.
    pub namespace: Option<(u64, u64)>,
    /// An id counts only once its thread has executed a program.
    pub waits_for_exec: bool,
}

/// Starts a program, which keeps its context in `R6`.
fn program(body: impl FnOnce(&mut Assembler)) -> Vec<u64> {
    let mut a = Assembler::default();
    a.set(R6, R1);
    body(&mut a);
    a.exit(0);
    a.instructions
}

fn call_with_key(a: &mut Assembler, helper: Helper, map: &Map) {
    a.set_map(R1, map);
    a.set_sum(R2, Stack, KEY);
    a.call(helper);
}

/// Leaves the address of the value in `R0`, or ends the program.
fn require_value(a: &mut Assembler, map: &Map) {
    call_with_key(a, Helper::MapLookupElem, map);
    a.unless(R0, Unequal, 0, |a| a.exit(0));
}

fn key_from_task(a: &mut Assembler) {
    a.call(Helper::GetCurrentTask);
    a.store(Stack, KEY, R0);
}

/// The argument of a raw tracepoint.
fn key_from_argument(a: &mut Assembler, index: i16) {
    a.load(U64, R0, R6, 8 * index);
    a.store(Stack, KEY, R0);
}

impl Roster {
    fn key_from_id(&self, a: &mut Assembler) {
        if let Some((device, inode)) = self.namespace {
            // It gives zeros for a thread of another namespace.
            a.set_wide(R1, device);
            a.set_wide(R2, inode);
            a.set_sum(R3, Stack, KEY);
            a.set(R4, 8);
            a.call(Helper::GetNsCurrentPidTgid);
        } else {
            a.call(Helper::GetCurrentPidTgid);
            a.store(Stack, KEY, R0);
        }
        a.load(U32, R0, Stack, KEY);
        a.store(Stack, KEY, R0);
    }

    /// Leaves the address of the running thread's value in `R0`, or 0.
    fn find(&self, a: &mut Assembler) {
        key_from_task(a);
        call_with_key(a, Helper::MapLookupElem, &self.map);
        if !self.waits_for_exec {
            a.unless(R0, Unequal, 0, |a| {
                self.key_from_id(a);
                call_with_key(a, Helper::MapLookupElem, &self.map);
            });
        }
    }

    /// Gives the key the value in `R7`.
    fn admit(&self, a: &mut Assembler) {
        a.store(Stack, VALUE, R7);
        a.set_sum(R3, Stack, VALUE);
        a.set(R4, 0);
        call_with_key(a, Helper::MapUpdateElem, &self.map);
    }

    fn remove(&self, a: &mut Assembler) {
        call_with_key(a, Helper::MapDeleteElem, &self.map);
    }

    /// The programs that keep the map true, each with its tracepoint.
    pub fn hooks(&self) -> [(&'static std::ffi::CStr, Vec<u64>); 4] {
        let free = program(|a| {
            key_from_argument(a, 0);
            self.remove(a);
        });
        let exit = program(|a| {
            self.key_from_id(a);
            self.remove(a);
        });
        let exec = program(|a| {
            // A thread that executes takes over its process's id. The argument is its old one.
            match self.namespace {
                None => key_from_argument(a, 1),
                Some(_) => self.key_from_id(a),
            }
            require_value(a, &self.map);
            a.load(U64, R7, R0, 0);
            self.remove(a);
            key_from_task(a);
            self.admit(a);
        });
        let fork = program(|a| {
            self.find(a);
            a.set(R7, 0);
            a.unless(R0, Equal, 0, |a| a.load(U64, R7, R0, 0));
            key_from_argument(a, 1);
            a.set(R0, R7);
            a.apply(And, R0, 1);
            a.unless(R0, Unequal, 0, |a| {
                self.remove(a);
                a.exit(0);
            });
            self.admit(a);
        });
        [
            (c"sched_process_free", free),
            (c"sched_process_exit", exit),
            (c"sched_process_exec", exec),
            (c"sched_process_fork", fork),
        ]
    }
}

/// Ends the program unless the thread is a member, whose slot it leaves in `R7`.
fn require_member(a: &mut Assembler, roster: Option<&Roster>) {
    let Some(roster) = roster else { return a.set(R7, 0) };
    roster.find(a);
    a.unless(R0, Unequal, 0, |a| a.exit(0));
    a.load(U64, R7, R0, 0);
    a.apply(ShiftRight, R7, 1);
}

/// Adds a hit to its slot of `counts`, while the value in `switch` is not 0.
pub(super) fn counting(roster: Option<&Roster>, switch: &Map, counts: &Map) -> Vec<u64> {
    program(|a| {
        require_member(a, roster);
        a.store(Stack, KEY, 0);
        require_value(a, switch);
        a.load(U64, R0, R0, 0);
        a.unless(R0, Unequal, 0, |a| a.exit(0));
        a.store(Stack, KEY, R7);
        require_value(a, counts);
        // A uprobe's program can be preempted by another on its CPU.
        a.set(R1, 1);
        a.add_atomically(R0, R1);
    })
}

/// Has the CPU's event in `outputs` take a sample for every `period` hits, which `counts` counts.
pub(super) fn sampling(
    roster: Option<&Roster>,
    period: u64,
    counts: &Map,
    outputs: &Map,
) -> Vec<u64> {
    const THIS_CPU: u64 = 0xffff_ffff;
    program(|a| {
        require_member(a, roster);
        a.store(Stack, KEY, 0);
        if period > 1 {
            require_value(a, counts);
            a.load(U64, R1, R0, 0);
            a.apply(Add, R1, 1);
            a.store(R0, 0, R1);
            a.set_wide(R2, period - 1);
            a.unless(R1, Above, R2, |a| a.exit(0));
            a.store(R0, 0, 0);
        }
        a.set(R1, R6);
        a.set_map(R2, outputs);
        a.set_wide(R3, THIS_CPU);
        a.set_sum(R4, Stack, KEY);
        a.set(R5, 0);
        a.call(Helper::PerfEventOutput);
    })
}
