//! Events that need treatment of their own, known by the names that their PMU has in sysfs.

use prec_kernel_abi::attr::Attr;
use prec_kernel_abi::attr::event_type::{BREAKPOINT, HARDWARE, HW_CACHE, RAW};

use super::argument::Argument;
use super::pmu::Pmu;
use super::syntax::Term;
use super::{Event, generic, terms};

/// The Arm architecture's names for generic events. The first that a PMU has is taken.
const ARM_NAMES: &[(&str, &[&str])] = &[
    ("cycles", &["cpu_cycles", "cycles"]),
    ("instructions", &["inst_retired", "instructions"]),
    ("cache-references", &["l1d_cache"]),
    ("cache-misses", &["l1d_cache_refill"]),
    ("branches", &["pc_write_retired", "br_retired"]),
    ("branch-misses", &["br_mis_pred"]),
    ("bus-cycles", &["bus_cycles"]),
    ("stalled-cycles-frontend", &["stall_frontend"]),
    ("stalled-cycles-backend", &["stall_backend"]),
    ("L1-dcache-loads", &["l1d_cache"]),
    ("L1-dcache-load-misses", &["l1d_cache_refill"]),
    ("L1-icache-loads", &["l1i_cache"]),
    ("L1-icache-load-misses", &["l1i_cache_refill"]),
    ("LLC-loads", &["ll_cache_rd"]),
    ("LLC-load-misses", &["ll_cache_miss_rd"]),
    ("dTLB-loads", &["l1d_tlb"]),
    ("dTLB-load-misses", &["l1d_tlb_refill"]),
    ("iTLB-loads", &["l1i_tlb"]),
    ("iTLB-load-misses", &["l1i_tlb_refill"]),
    ("branch-loads", &["br_pred"]),
    ("branch-load-misses", &["br_mis_pred"]),
];

fn config_of(pmu: &Pmu, alias: &str) -> Option<u64> {
    let (mut event, term) = (Event::default(), Term { key: alias, value: None });
    pmu.alias(alias)?;
    terms::apply(&mut event, &[term], Some(pmu), Argument(alias)).ok()?;
    Some(event.attr.config)
}

/// The same event for a kernel that takes no PMU's type in a generic event, such as 6.1 on Arm.
/// On a given CPU, the kernel finds the PMU itself. Otherwise it would pick one of them for the
/// whole thread, so the PMU's own code is needed.
pub(super) fn without_pmu_type(attr: &Attr, has_cpu: bool) -> Option<Attr> {
    let (pmu_type, config) = ((attr.config >> 32) as u32, attr.config & u64::from(u32::MAX));
    if !matches!(attr.event_type, HARDWARE | HW_CACHE) || pmu_type == 0 {
        return None;
    }
    if has_cpu {
        return Some(Attr { config, ..*attr });
    }
    let plain = Some(Attr::new(attr.event_type, config));
    let (_, aliases) = ARM_NAMES.iter().find(|it| generic::find(it.0).map(|it| it.1) == plain)?;
    let pmu = Pmu::of_type(pmu_type)?;
    let config = aliases.iter().find_map(|alias| config_of(pmu, alias))?;
    Some(Attr { event_type: pmu_type, config, ..*attr })
}

impl Event {
    fn own_pmu(&self) -> Option<&'static Pmu> {
        let event_type = Some(self.attr.event_type).filter(|&it| it == RAW || it > BREAKPOINT);
        Pmu::of_type(event_type?)
    }

    fn is_one_of(&self, aliases: &[&str]) -> bool {
        let is = |pmu, alias| config_of(pmu, alias) == Some(self.attr.config);
        self.own_pmu().is_some_and(|pmu| aliases.iter().any(|alias| is(pmu, alias)))
    }

    /// Whether it leads a group on Intel only because a member needs it in front.
    pub fn is_auxiliary(&self) -> bool {
        self.is_one_of(&["slots", "mem-loads-aux"])
    }

    /// Whether it is a share of Intel's `slots`, which has no counter and cannot take samples.
    pub fn is_share_of_slots(&self) -> bool {
        matches!(self.attr.config.to_le_bytes(), [0, 0x80..=0x87, 0, 0, 0, 0, 0, 0])
            && self.own_pmu().is_some_and(|pmu| pmu.alias("slots").is_some())
    }

    /// Whether it works only with precision.
    pub fn samples_memory(&self) -> bool {
        self.is_one_of(&["mem-loads", "mem-stores"])
    }

    /// Whether it names one of AMD's two PMUs for instruction-based sampling.
    pub fn is_ibs(&self) -> bool {
        self.own_pmu().is_some_and(|pmu| pmu.name.starts_with("ibs_"))
    }
}
