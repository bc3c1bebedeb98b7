//! Call chains whose user frames come in a later record.

use prec_kernel_abi::attr::{Attr, Flags, SampleType};
use prec_kernel_abi::record::{self, misc, record_type};
use prec_kernel_abi::sample::context::{KERNEL, USER_DEFERRED};
use proptest::prelude::*;
use zerocopy::IntoBytes;

use crate::made_up::Stream;
use crate::properties::runner;
use crate::support::{Scratch, compile};

const CHAINED: u64 = 13;
const IN_KERNEL: u64 = 0xffff_ffff_8100_0010;
const UNJOINED: &str = "samples whose deferred user frames never arrived";

fn deferring() -> Stream {
    let flags = Flags::DEFER_CALLCHAIN | Flags::DEFER_OUTPUT;
    Stream::new()
        .event(Attr { flags, sample_type: SampleType::CALLCHAIN, ..Stream::clock() }, CHAINED)
}

impl Stream {
    fn waiting(mut self, tid: u64, time: u64, cookie: u64) -> Self {
        let chain = [KERNEL, IN_KERNEL, USER_DEFERRED, cookie];
        let fields = [CHAINED, IN_KERNEL, tid << 32 | 7, time, chain.len() as u64];
        record::encode(record_type::SAMPLE, misc::KERNEL, &mut self.0, |out| {
            out.extend_from_slice([&fields[..], &chain].concat().as_bytes());
        });
        self
    }

    fn user_frames(self, tid: u64, cookie: u64, frames: &[u64]) -> Self {
        let body = [&[cookie, frames.len() as u64], frames, &[tid << 32 | 7, 1 << 30, CHAINED]];
        self.record(record_type::CALLCHAIN_DEFERRED, body.concat().as_bytes())
    }
}

/// Each sample's addresses, from the output of `script -F ip`.
fn chains(text: &str) -> Vec<Vec<u64>> {
    let address = |word| u64::from_str_radix(word, 16).unwrap();
    let chains = text.split("\n\n").map(|it| Vec::from_iter(it.split_whitespace().map(address)));
    chains.filter(|chain| !chain.is_empty()).collect()
}

#[test]
#[ignore = "needs scripts/test"]
fn every_reader_and_every_copy_has_the_whole_chains() {
    let scratch = (deferring().waiting(7, 1, 5).waiting(8, 2, 5).waiting(7, 3, 5).waiting(7, 4, 6))
        .user_frames(8, 5, &[0x80])
        .user_frames(7, 5, &[0x70, 0x71])
        .saved();
    let [seven, eight] = [vec![IN_KERNEL, 0x70, 0x71], vec![IN_KERNEL, 0x80]];
    let expected = [seven.clone(), eight, seven, vec![IN_KERNEL]];
    for reader in ["info", "script", "report", "export -o out.folded", "convert -o copy"] {
        let said = scratch.run(&format!("prec {reader}")).success().says(&format!("{UNJOINED}: 1"));
        assert!(!said.stderr.contains("unknown types"), "{said:?}");
    }
    let depths = scratch.sh("awk -F';' '{ print NF }' out.folded | sort -u");
    assert_eq!(depths, "1\n2\n3\n");
    assert_eq!(chains(&scratch.sh("prec script -F ip")), expected);
    for flags in ["", "-z", "-M", "-M -z"] {
        scratch.sh(&format!("prec convert {flags} -o copy"));
        for reader in ["prec", "perf"] {
            let text = scratch.sh(&format!("{reader} script -F ip -i copy"));
            assert_eq!(chains(&text), expected, "{reader} {flags}");
        }
    }
}

#[test]
#[ignore = "needs scripts/test"]
fn frames_find_their_samples_by_thread_and_cookie_in_any_order() {
    let keys = || prop::collection::vec((7..10u64, 0..4u64), 1..12);
    let property = |(samples, arrived, early): (Vec<_>, Vec<_>, usize)| {
        let frames = |(tid, cookie): (u64, u64)| vec![tid << 8 | cookie; cookie as usize];
        let add =
            |stream: Stream, &key: &(u64, u64)| stream.user_frames(key.0, key.1, &frames(key));
        let (before, after) = arrived.split_at(early.min(arrived.len()));
        let stream = (1..)
            .zip(&samples)
            .fold(before.iter().fold(deferring(), add), |stream, (time, &(tid, cookie))| {
                stream.waiting(tid, time, cookie)
            });
        let ended = after.iter().fold(stream, add).saved().run("prec script -F ip").success();
        let chain = |key| {
            let user = if arrived.contains(key) { frames(*key) } else { Vec::new() };
            [vec![IN_KERNEL], user].concat()
        };
        prop_assert_eq!(chains(&ended.stdout), Vec::from_iter(samples.iter().map(chain)));
        let missing = samples.iter().filter(|key| !arrived.contains(key)).count();
        prop_assert_eq!(ended.stderr.contains(&format!("{UNJOINED}: {missing}\n")), missing > 0);
        Ok(())
    };
    runner(15).run(&(keys(), keys(), 0..12usize), property).unwrap();
}

#[test]
fn a_chain_too_long_for_a_record_loses_its_outermost_frames() {
    let frames = Vec::from_iter(1..=8185);
    let scratch = deferring().waiting(7, 1, 5).user_frames(7, 5, &frames).saved();
    let text = scratch.sh("prec convert -o copy && prec script -F ip --max-stack 9000 -i copy");
    assert_eq!(chains(&text)[0][1..], frames[..8182]);
}

/// Before Linux 6.19 the chains are recorded whole, and must look the same.
#[test]
#[ignore = "needs scripts/test"]
fn the_kernels_own_deferred_chains_reach_the_program() {
    let scratch = Scratch::new().with_workload("puppet");
    let library = compile("defer_chains.c", &["-shared", "-fPIC"]);
    let recorder = scratch.run(&format!(
        "LD_PRELOAD='{}' prec -g -e cpu-clock:k -F 5000 ./puppet touch 100000",
        library.display()
    ));
    let release = scratch.sh("uname -r");
    let version = Vec::from_iter(release.split(['.', '-']).take(2).map(|it| it.parse().unwrap()));
    let has_unwinder = cfg!(target_arch = "x86_64") && version >= vec![6, 19];
    assert!(recorder.success().stderr.contains("deferred\n") || !has_unwinder);
    scratch.sh("prec convert -o copy");
    for reader in ["prec script", "perf script -i copy"] {
        let text = scratch.sh(&format!("{reader} -F ip,sym"));
        let in_fault = |chain: &&str| chain.contains("handle_mm_fault");
        let faults: Vec<_> = text.split("\n\n").filter(in_fault).collect();
        let touches = faults.iter().filter(|chain| chain.contains("touch_pages")).count();
        assert!(touches * 2 > faults.len(), "{reader}: {touches} of {}", faults.len());
    }
}
