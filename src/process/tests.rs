use prec_kernel_abi::record::misc;
use prec_kernel_abi::side_band::{Comm, FileId, Mmap, SideBand, Task};
use proptest::prelude::*;

use super::*;

const MIB: u64 = 1 << 20;

impl Processes {
    fn mmap(&mut self, time: u64, pid: i32, range: std::ops::Range<u64>, offset: u64, path: &str) {
        let mmap = Mmap {
            cpu_mode: if pid == -1 { misc::KERNEL } else { misc::USER },
            executable: true,
            pid,
            tid: pid,
            start: range.start,
            length: range.end - range.start,
            file_offset: offset,
            file: FileId::None,
            protection: 0,
            flags: 0,
            path: path.as_bytes(),
        };
        self.apply(time, &SideBand::Mmap(mmap));
    }

    fn comm(&mut self, time: u64, pid: i32, name: &str, exec: bool) {
        self.apply(time, &SideBand::Comm(Comm { pid, tid: pid, exec, name: name.as_bytes() }));
    }

    fn spawn(&mut self, time: u64, parent: i32, [pid, tid]: [i32; 2], synthetic: bool) {
        let task = Task { pid, tid, parent_pid: parent, parent_tid: parent, time };
        self.apply(time, &SideBand::Fork { task, synthetic });
    }

    fn exit(&mut self, time: u64, pid: i32, tid: i32) {
        self.apply(time, &SideBand::Exit(Task { pid, tid, parent_pid: 1, parent_tid: 1, time }));
    }

    fn name(&self, time: u64, tid: i32) -> String {
        String::from_utf8(self.at(tid, tid, time).name.to_vec()).unwrap()
    }

    fn place(&self, time: u64, pid: i32, address: u64) -> String {
        let snapshot = self.at(pid, pid, time);
        let space = if pid == -1 { snapshot.kernel } else { snapshot.user };
        space.find(address).map_or("nothing".into(), |mapping| {
            let name = String::from_utf8(mapping.object.short_name()).unwrap();
            format!("{name}+{}", mapping.offset_of(address))
        })
    }
}

#[test]
fn fork_inherits_and_exec_starts_afresh_even_if_records_repeat() {
    let mut all = Processes::default();
    all.comm(0, 1, "shell", false);
    all.mmap(0, 1, 100..200, 0, "/bin/sh");
    (10..12).for_each(|time| all.spawn(time, 1, [2, 2], false));
    all.mmap(15, 1, 300..400, 0, "/late.so");
    (20..22).for_each(|time| all.comm(time, 2, "cc", true));
    (30..32).for_each(|time| all.mmap(time, 2, 150..250, 1000, "/bin/cc"));

    assert_eq!([9, 19, 20].map(|time| all.name(time, 2)), [":2", "shell", "cc"]);
    assert_eq!([19, 25, 30].map(|time| all.place(time, 2, 160)), ["sh+60", "nothing", "cc+1010"]);
    assert_eq!([all.place(19, 2, 300), all.place(40, 2, 110)], ["nothing"; 2]);
    assert_eq!(all.place(40, 1, 160), "sh+60");
    let last = all.at(2, 2, 40);
    assert_eq!(&*last.user.find_before_exec(110).unwrap().object.path, b"/bin/sh");
    assert!(last.during.contains(30) && !last.during.contains(29));
    assert_eq!(all.name(5, 0), "swapper");
}

#[test]
fn a_reused_pid_keeps_nothing_and_a_made_up_fork_inherits_no_mappings() {
    let mut all = Processes::default();
    all.mmap(0, 1, 500..600, 0, "/init");
    all.spawn(0, 1, [2, 2], true);
    all.comm(0, 2, "first", false);
    all.mmap(0, 2, 100..200, 0, "/first");
    all.spawn(0, 1, [2, 2], true);
    all.exit(10, 2, 2);
    all.spawn(20, 1, [2, 2], false);
    assert_eq!([all.place(11, 2, 100), all.place(11, 2, 500)], ["first+0", "nothing"]);
    assert_eq!([all.place(20, 2, 100), all.place(20, 2, 500)], ["nothing", "init+0"]);
    assert_eq!([all.name(11, 2), all.name(20, 2)], ["first", ":2"]);
}

#[test]
fn without_times_both_sides_of_an_exec_resolve() {
    let mut all = Processes::default();
    all.mmap(0, 1, 100..200, 0, "/old");
    all.comm(0, 1, "new", true);
    all.mmap(0, 1, 300..400, 0, "/new");
    assert_eq!([all.place(0, 1, 100), all.place(0, 1, 300)], ["old+0", "new+0"]);
}

#[test]
fn moved_code_stays_with_its_file_but_a_jit_can_replace_a_closed_library() {
    let mut all = Processes::default();
    all.mmap(1, 1, 1000..2000, 0, "/program");
    all.mmap(2, 1, 3000..4000, 0, "/closed.so");
    all.mmap(3, 1, MIB..9 * MIB, 0, "/big.so");
    for range in [1200..1400, 3200..3400, 2 * MIB..4 * MIB] {
        all.mmap(4, 1, range, 0, "//anon");
    }
    let places = [1300, 3300, 2 * MIB].map(|address| all.place(5, 1, address));
    assert_eq!(places, ["program+300", "[JIT] tid 1+3300", "big.so+1048576"]);

    // As /proc shows code that has moved already.
    all.mmap(0, 2, MIB..2 * MIB, 0, "/head");
    all.mmap(0, 2, 2 * MIB..4 * MIB, 0, "/anon_hugepage (deleted)");
    all.mmap(0, 2, 8 * MIB..10 * MIB, 0, "//anon");
    all.mmap(0, 2, 10 * MIB..11 * MIB, 2 * MIB + 7, "/tail");
    assert_eq!([all.place(1, 2, 2 * MIB), all.place(1, 2, 8 * MIB)], ["head+1048576", "tail+7"]);
}

#[test]
fn modules_lie_over_the_kernel() {
    let mut all = Processes::default();
    all.mmap(0, -1, 500..600, 0, "/lib/modules/snd-hda.ko.xz");
    all.mmap(0, -1, 100..900, 100, "[kernel.kallsyms]_text");
    let places = [50, 200, 510].map(|address| all.place(1, -1, address));
    assert_eq!(places, ["nothing", "[kernel.kallsyms]+200", "[snd_hda]+10"]);
}

#[test]
fn forgetting_leaves_only_what_lives() {
    let mut all = Processes::default();
    all.mmap(0, 1, 100..200, 0, "/init");
    for pid in 10..1000 {
        let time = pid as u64 * 10;
        all.spawn(time, 1, [pid, pid], false);
        all.spawn(time + 1, pid, [pid, pid + 5000], false);
        all.comm(time + 2, pid, "short", true);
        all.mmap(time + 3, pid, 100..200, 0, &format!("/short{pid}"));
        all.mmap(time + 3, 1, 300..400, 0, &format!("/plugin{pid}"));
        all.exit(time + 4, pid, pid);
    }
    // A process outlives its first thread.
    all.spawn(9995, 1, [1, 2], false);
    all.exit(9996, 1, 1);
    all.forget_before(10_000);
    assert_eq!(all.sizes(), (1, 1, 2));
    assert_eq!([all.place(10_000, 1, 100), all.place(10_000, 1, 300)], ["init+0", "plugin999+0"]);
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(48))]

    #[test]
    fn the_latest_mapping_of_an_address_wins(
        ranges in prop::collection::vec((0..60u64, 0..20u64), 1..50),
        // A large address space keeps its newest mappings in another way.
        others in prop_oneof![Just(0u64), 500..540u64],
    ) {
        let mut all = Processes::default();
        (0..others).for_each(|other| all.mmap(0, 1, 100 + other..101 + other, 0, "/other"));
        for (time, &(start, length)) in ranges.iter().enumerate() {
            all.mmap(time as u64, 1, start..start + length, 5, &format!("/{time}"));
        }
        for (time, address) in (0..ranges.len()).flat_map(|time| (0..80).map(move |a| (time, a))) {
            let covers = |&(start, length): &(u64, u64)| (start..start + length).contains(&address);
            let expected = ranges[..=time].iter().rposition(covers).map_or("nothing".into(), |index| {
                format!("{index}+{}", address - ranges[index].0 + 5)
            });
            prop_assert_eq!(all.place(time as u64, 1, address), expected);
        }
        let space = all.at(1, 1, u64::MAX).user;
        let mut found: Vec<_> = (0..80).map(|it| space.find(it).map(|it| it.object.id)).collect();
        found.dedup();
        let listed = space.mappings().filter(|it| it.start < 100).map(|it| it.object.id);
        prop_assert_eq!(listed.collect::<Vec<_>>(), found.into_iter().flatten().collect::<Vec<_>>());
    }
}
