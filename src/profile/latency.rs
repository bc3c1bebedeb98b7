//! Latency: a sample's period, shared among the threads that were running then.

/// The name of the label that has their number.
pub(crate) const PARALLELISM: &str = "parallelism";

/// Whether a profile has it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Latency {
    #[default]
    None,
    /// Each event comes a second time, weighed by it. These follow all the others.
    Beside,
    /// It takes the place of periods.
    Instead,
}

/// The time decides which way it is rounded, so that sums are right even for periods of 1.
#[inline]
pub(super) fn share(period: u64, threads: u32, time: u64) -> u64 {
    const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
    let threads = u64::from(threads);
    let lot = ((time.wrapping_mul(GOLDEN_RATIO) >> 32) * threads) >> 32;
    period / threads + u64::from(lot < period % threads)
}

#[test]
fn shares_of_small_periods_add_up() {
    for step in [1, 1000, 250_000, 1 << 20] {
        let sum: u64 = (0..3000).map(|index| share(1, 3, index * step)).sum();
        assert!((980..1020).contains(&sum), "{sum} with {step}");
    }
    assert_eq!([share(9, 3, 5), share(u64::MAX, 1, 5)], [3, u64::MAX]);
}
