//! The PMUs of each machine, as its sysfs shows them.

use std::fs;

use crate::support::Scratch;

type Files = &'static [(&'static str, &'static str)];

#[derive(Clone, Copy)]
struct Pmu {
    name: &'static str,
    /// The function of pmu_model.c that answers for it.
    driver: &'static str,
    event_type: u32,
    cpus: Cpus,
    format: Files,
    events: &'static [Files],
}

#[derive(Clone, Copy)]
enum Cpus {
    /// It has no file for them.
    Unlisted,
    All,
    First,
    Others,
    /// It serves a package, and lists the first CPU.
    Package,
}

#[derive(Clone, Copy)]
pub struct Model {
    pub name: &'static str,
    /// The minor version of Linux 6.
    linux: u32,
    processor: Processor,
    pmus: &'static [Pmu],
}

/// What perf calls it, and what libpfm4 does. Both would otherwise ask the host's.
#[derive(Clone, Copy)]
struct Processor(&'static str, &'static str);

const XEON: Processor = Processor("GenuineIntel-6-8F-8", "spr");
const HYBRID_CORE: Processor = Processor("GenuineIntel-6-97-2", "unknown");
const EPYC: Processor = Processor("AuthenticAMD-25-11-1", "amd64_fam19h_zen4");
/// Built for x86, neither has Arm's tables.
const ARM: Processor = Processor("0x00000000410fd0c0", "unknown");

const X86_FORMAT: Files = &[
    ("event", "config:0-7"),
    ("umask", "config:8-15"),
    ("edge", "config:18"),
    ("inv", "config:23"),
    ("cmask", "config:24-31"),
    ("ldlat", "config1:0-15"),
];
const INTEL_EVENTS: Files = &[
    ("cpu-cycles", "event=0x3c"),
    ("instructions", "event=0xc0"),
    ("branch-instructions", "event=0xc4"),
    ("branch-misses", "event=0xc5"),
];
const GOLDEN_COVE_EVENTS: Files = &[
    ("slots", "event=0x00,umask=0x4"),
    ("topdown-retiring", "event=0x00,umask=0x80"),
    ("topdown-bad-spec", "event=0x00,umask=0x81"),
    ("topdown-fe-bound", "event=0x00,umask=0x82"),
    ("topdown-be-bound", "event=0x00,umask=0x83"),
    ("mem-loads", "event=0xcd,umask=0x1,ldlat=3"),
    ("mem-loads-aux", "event=0x03,umask=0x82"),
    ("mem-stores", "event=0xcd,umask=0x2"),
];
const GRACEMONT_EVENTS: Files = &[
    ("topdown-retiring", "event=0xc2,umask=0x0"),
    ("topdown-bad-spec", "event=0x73,umask=0x0"),
    ("topdown-fe-bound", "event=0x71,umask=0x0"),
    ("topdown-be-bound", "event=0x74,umask=0x0"),
    ("mem-loads", "event=0xd0,umask=0x5,ldlat=3"),
    ("mem-stores", "event=0xd0,umask=0x6"),
];
const ARMV8_EVENTS: Files = &[
    ("cpu_cycles", "event=0x0011"),
    ("inst_retired", "event=0x0008"),
    ("l1d_cache", "event=0x0004"),
    ("l1d_cache_refill", "event=0x0003"),
    ("br_mis_pred", "event=0x0010"),
    ("bus_cycles", "event=0x001d"),
    ("stall_frontend", "event=0x0023"),
    ("stall_backend", "event=0x0024"),
];

const fn plain(name: &'static str, driver: &'static str, event_type: u32) -> Pmu {
    Pmu { name, driver, event_type, cpus: Cpus::Unlisted, format: &[], events: &[] }
}

const fn armv8(name: &'static str, event_type: u32, cpus: Cpus) -> Pmu {
    let format = &[("event", "config:0-15")];
    Pmu { cpus, format, events: &[ARMV8_EVENTS], ..plain(name, "armv8", event_type) }
}

const fn apple(name: &'static str, event_type: u32, cpus: Cpus) -> Pmu {
    let events: &[Files] = &[&[("cycles", "event=0x02"), ("instructions", "event=0x8c")]];
    Pmu { cpus, format: &[("event", "config:0-7")], events, ..plain(name, "apple", event_type) }
}

const X86: Pmu =
    Pmu { format: X86_FORMAT, events: &[INTEL_EVENTS], ..plain("cpu", "intel_guest", 4) };
const GOLDEN_COVE: Pmu =
    Pmu { driver: "golden_cove", events: &[INTEL_EVENTS, GOLDEN_COVE_EVENTS], ..X86 };
const LARGE_CORES: Pmu = Pmu { name: "cpu_core", cpus: Cpus::First, ..GOLDEN_COVE };
const SMALL_CORES: Pmu = Pmu {
    cpus: Cpus::Others,
    format: X86_FORMAT,
    events: &[INTEL_EVENTS, GRACEMONT_EVENTS],
    ..plain("cpu_atom", "gracemont", 10)
};
const POWER: Pmu = Pmu {
    cpus: Cpus::Package,
    format: &[("event", "config:0-7")],
    events: &[&[("energy-pkg", "event=0x02")]],
    ..plain("power", "rapl", 13)
};
const INTEL_PT: Pmu =
    Pmu { format: &[("pt", "config:0"), ("branch", "config:13")], ..plain("intel_pt", "trace", 8) };

pub const SAPPHIRE_RAPIDS: Model = Model {
    name: "Sapphire Rapids",
    linux: 1,
    processor: XEON,
    pmus: &[GOLDEN_COVE, INTEL_PT, POWER],
};
pub const ALDER_LAKE: Model = Model {
    name: "Alder Lake",
    linux: 1,
    processor: HYBRID_CORE,
    pmus: &[LARGE_CORES, SMALL_CORES, INTEL_PT, POWER],
};
pub const ZEN_4_OLD: Model = Model {
    name: "Zen 4, Linux 6.1",
    linux: 1,
    processor: EPYC,
    pmus: &[
        Pmu { driver: "zen4", events: &[&[("cpu-cycles", "event=0x76")]], ..X86 },
        plain("ibs_op", "ibs", 11),
    ],
};
pub const ZEN_4: Model = Model { name: "Zen 4, Linux 6.12", linux: 12, ..ZEN_4_OLD };
pub const GRAVITON: Model = Model {
    name: "Graviton",
    linux: 1,
    processor: ARM,
    pmus: &[armv8("armv8_pmuv3_0", 8, Cpus::All), plain("arm_spe_0", "trace", 9)],
};
pub const BIG_LITTLE_OLD: Model = Model {
    name: "big.LITTLE, Linux 6.1",
    linux: 1,
    processor: ARM,
    pmus: &[armv8("armv8_cortex_a55", 8, Cpus::First), armv8("armv8_cortex_a76", 9, Cpus::Others)],
};
pub const BIG_LITTLE: Model = Model { name: "big.LITTLE, Linux 6.12", linux: 12, ..BIG_LITTLE_OLD };
pub const APPLE_M1: Model = Model {
    name: "Apple M1",
    linux: 12,
    processor: ARM,
    pmus: &[
        apple("apple_icestorm_pmu", 8, Cpus::First),
        apple("apple_firestorm_pmu", 9, Cpus::Others),
    ],
};
pub const PARTIAL_PMU: Model =
    Model { name: "a guest with part of a PMU", linux: 1, processor: XEON, pmus: &[X86] };
pub const NO_PMU: Model =
    Model { name: "a guest with no PMU", linux: 1, processor: XEON, pmus: &[] };
pub const IDLE_HYBRID: Model = Model {
    name: "two kinds of core with no events",
    linux: 1,
    processor: HYBRID_CORE,
    pmus: &[Pmu { driver: "broken", ..LARGE_CORES }, Pmu { driver: "broken", ..SMALL_CORES }],
};

impl Model {
    /// Puts its sysfs tree in `pmus`, and gives the variables that describe it to the library.
    pub fn write(&self, scratch: &Scratch) -> String {
        let last = fs::read_to_string("/sys/devices/system/cpu/present").unwrap();
        let last = last.trim().rsplit(['-', ',']).next().unwrap();
        let built_in =
            [plain("software", "", 1), plain("tracepoint", "", 2), plain("breakpoint", "", 5)];
        for pmu in self.pmus.iter().chain(&built_in) {
            let write = |file: &str, text: &str| {
                let path = scratch.path(&format!("pmus/{}/{file}", pmu.name));
                fs::create_dir_all(path.parent().unwrap()).unwrap();
                fs::write(path, format!("{text}\n")).unwrap();
            };
            write("type", &pmu.event_type.to_string());
            match pmu.cpus {
                Cpus::Unlisted => {}
                Cpus::All => write("cpus", &format!("0-{last}")),
                Cpus::First => write("cpus", "0"),
                Cpus::Others => write("cpus", &format!("1-{last}")),
                Cpus::Package => write("cpumask", "0"),
            }
            pmu.format.iter().for_each(|(name, bits)| write(&format!("format/{name}"), bits));
            pmu.events
                .concat()
                .iter()
                .for_each(|(name, terms)| write(&format!("events/{name}"), terms));
        }
        let describe = |pmu: &Pmu| {
            let cpu = match pmu.cpus {
                Cpus::First => 0,
                Cpus::Others => 1,
                _ => -1,
            };
            format!("{}:{}:{cpu}", pmu.driver, pmu.event_type)
        };
        let pmus: Vec<_> = self.pmus.iter().map(describe).collect();
        let (linux, pmus, Processor(id, table)) = (self.linux, pmus.join(" "), self.processor);
        format!("MODEL_LINUX={linux} MODEL_PMUS='{pmus}' PERF_CPUID={id} LIBPFM_FORCE_PMU={table}")
    }
}
