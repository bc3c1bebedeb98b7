//! The PMUs that sysfs describes.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use prec_kernel_abi::attr::Attr;
use prec_kernel_abi::attr::event_type::{HARDWARE, HW_CACHE};

use super::{Event, Unit, glob};
use crate::sys::{CpuMap, host, value_file};

pub(super) const SYSFS_PMUS: &str = "/sys/bus/event_source/devices";

#[derive(Debug)]
pub(super) struct Pmu {
    pub name: String,
    pub event_type: u32,
    /// The CPUs that it is part of, where not all have the same PMU.
    pub cores: Option<CpuMap>,
    /// The CPUs through which an uncore PMU is read.
    readers: Option<CpuMap>,
    directory: PathBuf,
}

/// An event that a PMU has a name for.
#[derive(Debug)]
pub(super) struct Alias {
    pub name: String,
    /// Terms, such as `event=0x3c,umask=0x01`.
    pub definition: String,
    pub unit: Option<Unit>,
}

/// The bits of an attribute that a term fills.
#[derive(Debug)]
pub(super) struct Field {
    /// 0 for `config`, 1 for `config1`, and so on.
    word: usize,
    mask: u64,
}

/// The names in a directory, in the kernel's order.
pub(super) fn entries(directory: &Path) -> impl Iterator<Item = String> + use<> {
    let entries = fs::read_dir(directory).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().into_string().ok())
}

impl Pmu {
    /// Every PMU under `root`, in the order of their types.
    pub fn all(root: &Path) -> Vec<Self> {
        let load = |name: String| {
            let directory = root.join(&name);
            Some(Self {
                name,
                event_type: value_file::read(directory.join("type"))?,
                cores: value_file::read(directory.join("cpus")),
                readers: value_file::read(directory.join("cpumask")),
                directory,
            })
        };
        let mut pmus: Vec<_> = entries(root).filter_map(load).collect();
        pmus.sort_by_key(|pmu| pmu.event_type);
        pmus
    }

    /// This machine's PMU with that type. Its CPUs are those at the first call.
    pub fn of_type(event_type: u32) -> Option<&'static Self> {
        static ALL: LazyLock<Vec<Pmu>> = LazyLock::new(|| Pmu::all(Path::new(SYSFS_PMUS)));
        ALL.iter().find(|pmu| pmu.event_type == event_type)
    }

    /// Whether it writes a trace instead of samples. sysfs has no mark for that.
    pub fn is_trace(&self) -> bool {
        const TRACES: [&str; 5] = ["intel_pt", "intel_bts", "cs_etm", "arm_spe", "hisi_ptt"];
        TRACES.iter().any(|family| self.name.starts_with(family))
    }

    pub fn is_core(&self) -> bool {
        self.name == "cpu" || self.cores.is_some()
    }

    /// Whether `pattern` names this among others: `imc` stands for `uncore_imc_0`, `uncore_imc_1`….
    pub fn is_one_of(&self, pattern: &str) -> bool {
        let family = self.name.trim_end_matches(|c: char| c.is_ascii_digit()).trim_end_matches('_');
        [self.name.as_str(), family].into_iter().any(|name| {
            glob::matches(pattern, name)
                || glob::matches(pattern, name.trim_start_matches("uncore_"))
        })
    }

    /// Makes `event` one of this PMU's.
    pub fn adopt(&self, event: &mut Event) {
        if matches!(event.attr.event_type, HARDWARE | HW_CACHE) {
            event.attr.config |= u64::from(self.event_type) << 32;
        } else {
            event.attr.event_type = self.event_type;
        }
        self.confine(event);
    }

    /// Keeps `event` to this PMU's CPUs.
    pub fn confine(&self, event: &mut Event) {
        event.cpus = self.cores.clone().or_else(|| self.readers.clone());
        event.pmu = event.cpus.is_some().then(|| self.name.clone());
        event.uncore = self.cores.is_none() && self.readers.is_some();
    }

    pub fn alias_names(&self) -> impl Iterator<Item = String> + use<> {
        const PROPERTIES: [&str; 4] = [".scale", ".unit", ".per-pkg", ".snapshot"];
        entries(&self.directory.join("events"))
            .filter(|name| !PROPERTIES.iter().any(|suffix| name.ends_with(suffix)))
    }

    pub fn alias(&self, name: &str) -> Option<Alias> {
        let name = self.alias_names().find(|known| known.eq_ignore_ascii_case(name))?;
        let file = |suffix| self.directory.join(format!("events/{name}{suffix}"));
        let unit = match (value_file::read(file(".unit")), value_file::read(file(".scale"))) {
            (None, None) => None,
            (name, scale) => {
                Some(Unit { name: name.unwrap_or_default(), scale: scale.unwrap_or(1.0) })
            }
        };
        Some(Alias { definition: value_file::read(file(""))?, name, unit })
    }

    pub fn field_names(&self) -> impl Iterator<Item = String> + use<> {
        entries(&self.directory.join("format"))
    }

    pub fn field(&self, name: &str) -> Option<Field> {
        let name = self.field_names().find(|known| known.eq_ignore_ascii_case(name))?;
        let format: String = value_file::read(self.directory.join("format").join(name))?;
        let (word, bits) = format.split_once(':')?;
        // Bits are listed in the same syntax as CPUs.
        let bits: CpuMap = bits.parse().ok()?;
        let mask = bits.iter().try_fold(0, |mask, bit| Some(mask | 1u64.checked_shl(bit)?))?;
        Some(Field { mask, ..Field::whole(word)? })
    }
}

impl Event {
    /// An uncore PMU lists one CPU for each package, die or core that it serves, but takes any
    /// other CPU of that part too. This picks one of `chosen` for each part that has some.
    pub fn read_through(&mut self, chosen: &CpuMap) {
        let Some(readers) = self.cpus.as_ref().filter(|_| self.uncore) else { return };
        let stand_in = |reader| {
            let topology = host::cpu_topology(reader);
            let parts = [topology.package_cpus, topology.die_cpus, topology.core_cpus];
            let mut parts = parts.into_iter().filter_map(|list| list?.parse::<CpuMap>().ok());
            let own =
                parts.find(|part| readers.iter().filter(|&cpu| part.contains(cpu)).count() == 1);
            own?.iter().find(|&cpu| chosen.contains(cpu))
        };
        let choose = |cpu| if chosen.contains(cpu) { cpu } else { stand_in(cpu).unwrap_or(cpu) };
        self.cpus = Some(readers.iter().map(choose).collect());
    }
}

impl Field {
    pub const WORDS: [&str; 5] = ["config", "config1", "config2", "config3", "config4"];

    /// All of `config`, `config1`, and so on.
    pub fn whole(name: &str) -> Option<Self> {
        let word = Self::WORDS.iter().position(|word| word.eq_ignore_ascii_case(name))?;
        Some(Self { word, mask: u64::MAX })
    }

    pub fn maximum(&self) -> u64 {
        u64::MAX.unbounded_shr(self.mask.count_zeros())
    }

    /// Spreads the bits of `value` over the field, lowest first.
    pub fn set(&self, attr: &mut Attr, value: u64) {
        let Attr { config, config1, config2, config3, config4, .. } = attr;
        let positions = (0..64).filter(|bit| self.mask >> bit & 1 == 1);
        let spread: u64 = positions.enumerate().map(|(from, to)| (value >> from & 1) << to).sum();
        if let Some(word) = [config, config1, config2, config3, config4].into_iter().nth(self.word)
        {
            *word = *word & !self.mask | spread;
        }
    }
}
