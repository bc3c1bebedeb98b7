//! Sets of CPUs.

use std::fmt;
use std::str::FromStr;

use super::value_file;
use crate::error::{Error, ErrorKind, Result};

pub(super) const SYSFS_CPUS: &str = "/sys/devices/system/cpu";

/// Above any kernel's `NR_CPUS`; it keeps a mistyped range from filling memory.
const MAX_CPU: u32 = 65_535;

/// A sorted set of CPU numbers, written as the kernel writes one.
///
/// ```
/// let cpus: prec::CpuMap = "3, 0,2-3,".parse()?;
/// assert_eq!(cpus.iter().collect::<Vec<_>>(), [0, 2, 3]);
/// assert_eq!(cpus.to_string(), "0,2-3");
/// # Ok::<(), prec::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CpuMap(Vec<u32>);

impl CpuMap {
    /// The CPUs that are online now.
    pub fn online() -> Result<Self> {
        Self::from_sysfs("online")
    }

    /// The CPUs that are in the machine, online or not.
    pub(crate) fn present() -> Result<Self> {
        Self::from_sysfs("present")
    }

    /// The CPUs that the machine could ever have.
    pub(crate) fn possible() -> Result<Self> {
        Self::from_sysfs("possible")
    }

    fn from_sysfs(name: &str) -> Result<Self> {
        let path = format!("{SYSFS_CPUS}/{name}");
        value_file::read(&path).filter(|cpus: &Self| !cpus.is_empty()).ok_or_else(|| {
            Error::new(ErrorKind::NotFound, format!("cannot read the list of CPUs from {path}"))
                .remedy("mount sysfs: `mount -t sysfs sysfs /sys`")
        })
    }

    /// The CPU numbers, lowest first.
    pub fn iter(&self) -> impl Iterator<Item = u32> {
        self.0.iter().copied()
    }

    /// Whether `cpu` is in the set.
    pub fn contains(&self, cpu: u32) -> bool {
        self.0.binary_search(&cpu).is_ok()
    }

    /// The number of CPUs.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there are no CPUs.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl FromIterator<u32> for CpuMap {
    fn from_iter<I: IntoIterator<Item = u32>>(cpus: I) -> Self {
        let mut cpus: Vec<_> = cpus.into_iter().collect();
        cpus.sort_unstable();
        cpus.dedup();
        Self(cpus)
    }
}

impl FromStr for CpuMap {
    type Err = Error;

    fn from_str(list: &str) -> Result<Self> {
        let range = |item: &str| {
            let (first, last) = item.split_once('-').unwrap_or((item, item));
            let (first, last) = (first.trim().parse().ok()?, last.trim().parse().ok()?);
            (first <= last && last <= MAX_CPU).then_some(first..=last)
        };
        let items = list.split(',').map(str::trim).filter(|item| !item.is_empty());
        let ranges = items.map(|item| {
            range(item).ok_or_else(|| {
                Error::usage(format!("`{item}` is not a CPU number or a rising range"))
                    .remedy("write a list such as 0,2-3")
            })
        });
        Ok(ranges.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }
}

impl fmt::Display for CpuMap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, run) in self.0.chunk_by(|a, b| a + 1 == *b).enumerate() {
            write!(f, "{}{}", if index > 0 { "," } else { "" }, run[0])?;
            if let [_, .., last] = run {
                write!(f, "-{last}")?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn lists_are_sorted_and_merged() {
        for (typed, canonical) in [("0", "0"), ("5,1 - 3,2,", "1-3,5"), (" 7, 6 ", "6-7"), ("", "")]
        {
            assert_eq!(typed.parse::<CpuMap>().unwrap().to_string(), canonical);
        }
    }

    #[test]
    fn a_bad_item_is_named() {
        for item in ["x", "3-1", "-1", "1-", "0-4000000000", "1.5"] {
            let error = format!("0,{item}").parse::<CpuMap>().unwrap_err();
            assert!(error.to_string().contains(&format!("`{item}`")), "{error}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_list_is_the_union_of_its_ranges(ranges in prop::collection::vec((0..40u32, 0..5u32), 0..6)) {
            let text: String = ranges.iter().map(|(first, more)| format!("{first}-{},", first + more)).collect();
            let cpus: CpuMap = text.parse().unwrap();
            let is_listed = |cpu: &u32| ranges.iter().any(|&(at, more)| (at..=at + more).contains(cpu));
            prop_assert!(cpus.iter().eq((0..50).filter(is_listed)));
            prop_assert_eq!(cpus.to_string().parse::<CpuMap>().unwrap(), cpus);
        }
    }
}
