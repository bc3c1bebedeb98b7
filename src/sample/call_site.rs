//! Which frames of a stack say why a thread waited, or woke another.

/// Whether a user frame only passes a request on to the kernel. `object` is its binary's short name.
pub(crate) fn is_plumbing(object: &str, function: Option<&str>) -> bool {
    const LIBRARIES: [&str; 8] =
        ["libc.", "libc-", "libpthread", "ld-", "librt", "libstdc++", "libc++", "[vdso]"];
    // The first are reserved for C libraries, which a static program has inside it.
    const FUNCTIONS: [&str; 6] = ["__", "std::", "<std::", "core::", "runtime.", "syscall."];
    LIBRARIES.iter().any(|name| object.starts_with(name))
        || function.is_some_and(|name| FUNCTIONS.iter().any(|start| name.starts_with(start)))
}

/// Whether a kernel function is on every way off a CPU.
pub(crate) fn is_scheduler(function: &str) -> bool {
    function.contains("schedule") || function.starts_with("perf_") || function.contains("_resched")
}

/// Why a thread is in the kernel. `functions` are the kernel's, outermost first.
pub(crate) fn kernel_entry<'a>(mut functions: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    // A system call's own function may have jumped to one of the later ones.
    const PREFIXES: [&str; 9] = [
        "__x64_sys_",
        "__arm64_sys_",
        "__ia32_sys_",
        "__ia32_compat_sys_",
        "__do_sys_",
        "__se_sys_",
        "ksys_",
        "__sys_",
        "do_sys_",
    ];
    functions.find_map(|function| match function {
        "handle_mm_fault" | "do_user_addr_fault" | "do_page_fault" => Some("page fault"),
        _ => PREFIXES.iter().find_map(|prefix| function.strip_prefix(prefix)?.split('.').next()),
    })
}

/// Whether a kernel function is on many ways to a wake-up, and so says nothing of its cause.
pub(super) fn is_waking(function: &str) -> bool {
    const PARTS: [&str; 9] = [
        "wake_up",
        "wake_function",
        "pollwake",
        "ep_poll_callback",
        "ttwu",
        "perf_",
        "traceiter",
        "sock_def_",
        "kick_pool",
    ];
    function == "complete" || PARTS.iter().any(|part| function.contains(part))
}

/// Whether a soft interrupt did the work of the thread that it ran in, as when that sends to a
/// local socket. `functions` are the kernel's, innermost first.
pub(super) fn is_threads_own_work<'a>(functions: impl Iterator<Item = &'a str>) -> bool {
    let mut before_interrupt = functions.take_while(|function| !function.contains("irq_exit"));
    before_interrupt.any(|function| function.contains("local_bh_enable"))
}
