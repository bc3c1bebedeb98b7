//! Everything that differs between x86-64 and aarch64.

pub(crate) use native::*;

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
compile_error!("prec supports x86-64 and aarch64");

/// The registers that can be sampled, as a mask for an attribute.
pub(crate) fn all_registers() -> u64 {
    REGISTERS.iter().fold(0, |mask, (_, bit)| mask | 1 << bit)
}

#[cfg(target_arch = "x86_64")]
mod native {
    use prec_kernel_abi::attr::SampleType;

    use crate::sys::value_file::field;

    /// Names and bits from `asm/perf_regs.h`. A 64-bit kernel refuses DS, ES, FS and GS.
    #[rustfmt::skip]
    pub(crate) const REGISTERS: &[(&str, u8)] = &[
        ("ax", 0), ("bx", 1), ("cx", 2), ("dx", 3), ("si", 4), ("di", 5), ("bp", 6), ("sp", 7),
        ("ip", 8), ("flags", 9), ("cs", 10), ("ss", 11), ("r8", 16), ("r9", 17), ("r10", 18),
        ("r11", 19), ("r12", 20), ("r13", 21), ("r14", 22), ("r15", 23),
    ];
    /// The user registers that go with a frame-pointer call chain.
    pub(crate) const FRAME_POINTER_REGISTERS: u64 = 0;
    /// The stack and instruction pointers, without which nothing unwinds.
    pub(crate) const UNWIND_REGISTERS: u64 = 1 << 7 | 1 << 8;
    /// The stack pointer's offset in the kernel's `struct pt_regs`.
    #[cfg(feature = "symbols")]
    pub(crate) const SAVED_STACK_POINTER: i16 = 152;
    /// The form of a sample's weight: here it holds several latencies.
    pub(crate) const WEIGHT_FIELD: SampleType = SampleType::WEIGHT_STRUCT;
    /// The first symbol of the kernel's text in /proc/kallsyms.
    pub(crate) const KERNEL_TEXT_SYMBOLS: &[&str] = &["_text"];

    /// The processor's name and perf's identifier for it, from its entry in /proc/cpuinfo.
    pub(crate) fn describe_cpu(cpuinfo: &str) -> (Option<String>, Option<String>) {
        let parts = ["vendor_id", "cpu family", "model", "stepping"].map(|key| field(cpuinfo, key));
        let id = parts.into_iter().collect::<Option<Vec<_>>>().map(|parts| parts.join(","));
        (field(cpuinfo, "model name").map(str::to_owned), id)
    }
}

#[cfg(target_arch = "aarch64")]
mod native {
    use prec_kernel_abi::attr::SampleType;

    use crate::sys::cpu_map::SYSFS_CPUS;
    use crate::sys::value_file;

    /// Names and bits from `asm/perf_regs.h`.
    #[rustfmt::skip]
    pub(crate) const REGISTERS: &[(&str, u8)] = &[
        ("x0", 0), ("x1", 1), ("x2", 2), ("x3", 3), ("x4", 4), ("x5", 5), ("x6", 6), ("x7", 7),
        ("x8", 8), ("x9", 9), ("x10", 10), ("x11", 11), ("x12", 12), ("x13", 13), ("x14", 14),
        ("x15", 15), ("x16", 16), ("x17", 17), ("x18", 18), ("x19", 19), ("x20", 20), ("x21", 21),
        ("x22", 22), ("x23", 23), ("x24", 24), ("x25", 25), ("x26", 26), ("x27", 27), ("x28", 28),
        ("x29", 29), ("lr", 30), ("sp", 31), ("pc", 32),
    ];
    /// A leaf function's caller is only in the link register.
    pub(crate) const FRAME_POINTER_REGISTERS: u64 = 1 << 30;
    /// The stack and instruction pointers, without which nothing unwinds.
    pub(crate) const UNWIND_REGISTERS: u64 = 1 << 31 | 1 << 32;
    /// The stack pointer's offset in the kernel's `struct pt_regs`.
    #[cfg(feature = "symbols")]
    pub(crate) const SAVED_STACK_POINTER: i16 = 248;
    /// The form of a sample's weight.
    pub(crate) const WEIGHT_FIELD: SampleType = SampleType::WEIGHT;
    /// The first symbol of the kernel's text in /proc/kallsyms; some kernels list no `_text`.
    pub(crate) const KERNEL_TEXT_SYMBOLS: &[&str] = &["_text", "_stext"];

    /// The processor's name and perf's identifier for it, from its entry in /proc/cpuinfo.
    pub(crate) fn describe_cpu(cpuinfo: &str) -> (Option<String>, Option<String>) {
        // The entry is that of the first online CPU, and only those show their registers.
        let id = value_file::field(cpuinfo, "processor").and_then(|cpu| {
            value_file::read(format!("{SYSFS_CPUS}/cpu{cpu}/regs/identification/midr_el1"))
        });
        (value_file::field(cpuinfo, "model name").map(str::to_owned), id)
    }
}
