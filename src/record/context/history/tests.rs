use prec_kernel_abi::attr::{Attr, SampleType};
use prec_kernel_abi::sample::SampleId;
use prec_kernel_abi::side_band::FileId;

use super::*;

fn mmap(pid: i32, path: &str) -> SideBand<'_> {
    let (cpu_mode, file, path) = (misc::USER, FileId::None, path.as_bytes());
    let (start, length, file_offset, protection, flags) = (0x1000, 0x1000, 0, 0, 0);
    SideBand::Mmap(Mmap {
        cpu_mode,
        executable: true,
        pid,
        tid: pid,
        start,
        length,
        file_offset,
        file,
        protection,
        flags,
        path,
    })
}

fn task(pid: i32, parent: i32) -> Task {
    Task { pid, parent_pid: parent, tid: pid, parent_tid: parent, time: 0 }
}

fn name(pid: i32, exec: bool) -> SideBand<'static> {
    SideBand::Comm(Comm { pid, tid: pid, exec, name: b"parent" })
}

#[test]
fn a_child_keeps_its_parents_context_and_the_dead_are_forgotten() {
    let attr = Attr { sample_type: SampleType::TIME, ..Attr::dummy() };
    let mut history = History::new(Encoder { attr, id: 1 });
    let fork = |synthetic| SideBand::Fork { task: task(2, 1), synthetic };
    let exit = |pid| SideBand::Exit(task(pid, 0));
    let events =
        [name(1, true), mmap(1, "/unloaded"), mmap(1, "/loaded"), fork(false), exit(1), exit(2)];
    // Rings are drained in any order.
    for (time, record) in events.iter().enumerate().rev() {
        let mut bytes = Vec::new();
        record.encode(
            &SampleId { time: time as u64, ..SampleId::default() },
            attr.sample_type,
            &mut bytes,
        );
        history.add(&bytes);
    }
    history.fold_until(4);
    let replay = history.replay();
    let records: Vec<_> =
        Records::new(&replay).filter_map(|record| decode(record.bytes())).collect();
    assert_eq!(records, [fork(true), name(2, false), mmap(2, "/loaded"), exit(2)]);
    history.fold_until(5);
    assert!(history.replay().is_empty());
}

fn new_history() -> History {
    History::new(Encoder { attr: Attr { sample_type: SampleType::TIME, ..Attr::dummy() }, id: 1 })
}

#[test]
fn no_call_folds_more_than_its_share() {
    let (mut history, mut record) = (new_history(), Vec::new());
    history.encoder.push_at(1, &mmap(1, "//anon"), &mut record);
    let held = 10 * FOLD_STEP;
    for added in 1..2 * held {
        history.add(&record);
        history.limit(held * record.len());
        assert_eq!(history.recent.len(), added.min(held));
    }
    history.fold_until(1);
    for left in (0..10).rev() {
        assert_eq!(history.recent.len(), left * FOLD_STEP);
        history.add(&[]);
    }
    assert_eq!(Records::new(&history.replay()).count(), 1);
}

#[test]
fn generated_kernel_functions_are_kept_until_they_are_freed() {
    let mut history = new_history();
    let symbol =
        |start, unregistered| Ksymbol { start, length: 8, kind: 1, unregistered, name: b"f" };
    let mut records = Vec::new();
    for symbol in [symbol(16, false), symbol(32, false), symbol(16, true)] {
        symbol.encode(&SampleId::default(), SampleType::TIME, &mut records);
    }
    history.add(&records);
    history.fold_until(0);
    let replay = history.replay();
    assert_eq!(
        Vec::from_iter(Records::new(&replay).map(Ksymbol::decode)),
        [Some(symbol(32, false))]
    );
}
