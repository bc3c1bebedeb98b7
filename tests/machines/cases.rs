//! Recording and counting on each model.

use crate::bench::Check::{self, *};
use crate::bench::Perf::{self, *};
use crate::bench::{Case, check};
use crate::models::*;

const fn case(perf: Perf, line: &'static str, checks: &'static [Check]) -> Case {
    Case { line, checks, perf }
}

const PRECISION: &str = "precise_ip";
const SKID: &str = "older than its copy of the stack";
const CLOCK: &str = "recording cpu-clock instead";

#[test]
#[rustfmt::skip]
fn sapphire_rapids() {
    check(SAPPHIRE_RAPIDS, &[
        case(Right, "record ./hop", &[Samples(1), Stored(PRECISION, &["3"])]),
        case(Right, "nobody record ./hop", &[Stored(PRECISION, &["3"]), Says("user space only")]),
        case(Differs, "record --call-graph dwarf ./hop", &[Stored(PRECISION, &["0"]), Omits(SKID)]),
        case(Differs, "record -e cycles:P --call-graph dwarf ./hop", &[Samples(1), Stored(PRECISION, &["0"])]),
        case(Right, "record -e cycles:pp --call-graph dwarf ./hop", &[Stored(PRECISION, &["2"]), Says(SKID)]),
        case(Right, "record -d --call-graph dwarf ./hop", &[Stored(PRECISION, &["3"]), Says(SKID)]),
        case(Right, "record -b ./hop", &[Samples(1), Stored(PRECISION, &["3"])]),
        case(Right, "record -e '{cycles:P,branches:P}' ./hop", &[Samples(2), Stored(PRECISION, &["2", "3"])]),
        case(Differs, "record -e '{cycles:P,branches:ppp}' ./hop", &[Stored(PRECISION, &["2", "3"])]),
        case(Right, "record -e '{cycles:ppp,branches:ppp}' ./hop", &[Fails, Says("add branches:ppp to its group")]),
        case(Differs, "record -e '{cycles,branches}:Sp' ./hop", &[Samples(2), Stored(PRECISION, &["0", "1"])]),
        case(Right, "record -d -e '{cpu/mem-loads-aux/,cpu/mem-loads/P}' ./hop", &[Stored(PRECISION, &["0", "2"])]),
        case(Right, "record -d -e '{cpu/mem-loads-aux/,cpu/mem-loads/pp}:S' ./hop", &[Stored("sample_period", &["0", "4000"]), Stored(PRECISION, &["0", "2"])]),
        case(Right, "record -d -e cpu/mem-loads/pp ./hop", &[Fails, Says("{mem-loads-aux,mem-loads:P}")]),
        case(Right, "record -e '{slots,cycles,topdown-retiring}:S' ./hop", &[Samples(3)]),
        case(Right, "record -e '{slots,topdown-retiring}' ./hop", &[Fails, Says("{slots,cycles,topdown-retiring}:S")]),
        case(Right, "nobody stat -e '{slots,topdown-retiring}' ./hop", &[Counts(2)]),
        case(Differs, "stat -e cycles:pp ./hop", &[Counts(1)]),
        case(Differs, "record -e intel_pt//u ./hop", &[Fails, Says("intel_pt is a hardware trace")]),
        case(Differs, "stat -e 8:0 ./hop", &[Fails, Says("intel_pt is a hardware trace")]),
        case(Right, "stat -a -e power/energy-pkg/ ./hop", &[Counts(1)]),
        case(Right, "stat -C 1 -e power/energy-pkg/ ./hop", &[Counts(1)]),
    ]);
}

#[test]
#[rustfmt::skip]
fn alder_lake() {
    check(ALDER_LAKE, &[
        case(Right, "record ./hop", &[Samples(1), Stored(PRECISION, &["3", "3"])]),
        case(Differs, "record --call-graph dwarf ./hop", &[Samples(1), Stored(PRECISION, &["0", "0"])]),
        case(Differs, "record -e '{cycles,instructions}:S' ./hop", &[Samples(2)]),
        case(Right, "record --switch-events ./hop", &[Samples(1), Switches]),
        case(Differs, "record --switch-events -e cpu_core/cycles/ ./hop", &[SamplesOn(0), Switches]),
        case(Right, "record -C 1 -e r1a8 ./hop", &[SamplesOn(1)]),
        case(Differs, "record -C 1 -e cpu_core/cycles/ ./hop", &[Fails, Says("runs only on CPUs 0")]),
        case(Differs, "record -a -e cycles,instructions -G /,$name ./hop", &[Samples(1)]),
        case(Right, "stat -e cycles ./hop", &[CountsBoth]),
        case(Differs, "stat -a -e cycles,instructions -G /,$name ./hop", &[CountsBoth]),
        case(Differs, "nobody stat --topdown ./hop", &[Counts(9)]),
    ]);
}

#[test]
#[rustfmt::skip]
fn zen_4_with_linux_6_1() {
    check(ZEN_4_OLD, &[
        case(Right, "record ./hop", &[Samples(1), Stored(PRECISION, &["0"])]),
        case(Right, "record -a ./hop", &[Samples(1)]),
        case(Right, "record -a -e cycles:pp ./hop", &[Samples(1), Stored(PRECISION, &["2"])]),
        case(Differs, "record -a -b ./hop", &[Stored(PRECISION, &["0"])]),
        case(Differs, "record -a -b -e cycles:p ./hop", &[Fails, Says("such samples have no branches")]),
        case(Right, "record -a -e cycles:P -G / ./hop", &[Samples(1), Stored(PRECISION, &["0"])]),
        case(Differs, "record -a -e '{cycles:P,instructions}' ./hop", &[Samples(2)]),
        case(Right, "record -e cycles:p ./hop", &[Fails, Says("also needs -a")]),
    ]);
}

#[test]
#[rustfmt::skip]
fn zen_4_with_linux_6_12() {
    check(ZEN_4, &[
        case(Right, "record ./hop", &[Samples(1)]),
        case(Right, "record -e cycles:pp ./hop", &[Samples(1), Stored(PRECISION, &["2"])]),
        case(Right, "nobody record ./hop", &[Samples(1), Stored(PRECISION, &["0"])]),
        case(Right, "record -b ./hop", &[Stored(PRECISION, &["0"])]),
        case(Right, "record --call-graph lbr ./hop", &[Fails, Says("no branch stacks")]),
        case(Differs, "record -e '{cycles,instructions}:S' ./hop thread", &[Samples(2), Omits("do not follow")]),
        case(Right, "nobody record -e cycles:S ./hop thread", &[Samples(1), Omits("do not follow")]),
    ]);
}

#[test]
#[rustfmt::skip]
fn graviton() {
    check(GRAVITON, &[
        case(Right, "record ./hop", &[Samples(1), Stored("type", &["0"])]),
        case(Right, "record -e cycles:p --call-graph dwarf ./hop", &[Samples(1), Omits(SKID)]),
        case(Right, "record -e '{cycles,instructions}:S' ./hop", &[Samples(2), Says("do not follow new threads")]),
        case(Right, "record -b ./hop", &[Fails, Says("no branch stacks")]),
        case(Right, "record -e cycles:I ./hop", &[Fails, Says("cannot leave out idle time")]),
        case(Differs, "record -e arm_spe// ./hop", &[Fails, Says("arm_spe_0 is a hardware trace")]),
        case(Right, "stat -e cycles,armv8_pmuv3_0/inst_retired/,branches ./hop", &[Counts(2)]),
    ]);
}

#[rustfmt::skip]
const ON_BOTH_KINDS_OF_CORE: [Case; 4] = [
    case(Right, "record ./hop", &[Samples(1), Omits(CLOCK)]),
    case(Right, "nobody record -e '{cycles,instructions}' ./hop", &[Samples(2)]),
    case(Differs, "stat -e instructions ./hop", &[CountsBoth]),
    case(Differs, "stat -a -e cycles:k ./hop", &[CountsBoth]),
];

#[test]
fn big_little_with_linux_6_1() {
    check(BIG_LITTLE_OLD, &ON_BOTH_KINDS_OF_CORE);
}

#[test]
fn cache_events_on_big_little_with_linux_6_1() {
    check(BIG_LITTLE_OLD, &[case(Differs, "stat -e L1-dcache-loads ./hop", &[CountsBoth])]);
}

#[test]
fn big_little_with_linux_6_12() {
    check(BIG_LITTLE, &ON_BOTH_KINDS_OF_CORE);
}

#[test]
#[rustfmt::skip]
fn apple_m1() {
    check(APPLE_M1, &[
        case(Right, "record ./hop", &[Samples(1), Omits(CLOCK)]),
        case(Differs, "record -e cycles:k ./hop", &[Stored("exclude_guest", &["1", "1"])]),
        case(Right, "record -e cycles:GP ./hop", &[Fails, Says("cannot count in guests")]),
        case(Differs, "stat -e instructions ./hop", &[CountsBoth]),
    ]);
}

#[test]
#[rustfmt::skip]
fn guest_with_part_of_a_pmu() {
    check(PARTIAL_PMU, &[
        case(Right, "record ./hop", &[Samples(1), Stored("type", &["0"]), Stored(PRECISION, &["0"])]),
        case(Right, "record -e cycles:p ./hop", &[Fails, Says("does not have that precision")]),
        case(Right, "record -b ./hop", &[Fails, Says("no branch stacks")]),
        case(Differs, "stat -e '{cycles,cache-misses,instructions}' ./hop", &[Counts(2)]),
    ]);
}

#[test]
#[rustfmt::skip]
fn guest_with_no_pmu() {
    check(NO_PMU, &[
        case(Right, "record -e cycles:p ./hop", &[Samples(1), Stored("type", &["1"]), Says(CLOCK)]),
    ]);
}

#[test]
#[rustfmt::skip]
fn two_kinds_of_core_with_no_events() {
    check(IDLE_HYBRID, &[
        case(Differs, "record --per-thread ./hop", &[Samples(1), Stored("type", &["1"]), Says(CLOCK)]),
    ]);
}
