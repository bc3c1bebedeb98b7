//! What a static binary must do differently.
//!
//! A shared library would bring the machine's own C library with it, which crashes the program
//! unless it is the very release that the program was linked with.

/// Only the last step of the build differs, so `cfg` cannot tell.
pub(crate) fn is_static() -> bool {
    // SAFETY: these two entries give the program's own headers, which stay mapped.
    let headers: &[libc::Elf64_Phdr] = unsafe {
        let start = std::ptr::with_exposed_provenance(libc::getauxval(libc::AT_PHDR) as usize);
        std::slice::from_raw_parts(start, libc::getauxval(libc::AT_PHNUM) as usize)
    };
    headers.iter().all(|header| header.p_type != libc::PT_INTERP)
}

/// Has a static binary find users and hosts without the plugins that `/etc/nsswitch.conf` names.
/// Call it before any thread starts.
#[cfg(feature = "cli")]
pub(crate) fn keep_libraries_out() {
    #[cfg(target_env = "gnu")]
    if is_static() {
        use std::ffi::{c_char, c_int};
        unsafe extern "C" {
            fn __nss_configure_lookup(database: *const c_char, sources: *const c_char) -> c_int;
        }
        for (database, sources) in [(c"passwd", c"files"), (c"hosts", c"files dns")] {
            // SAFETY: `nss.h` declares it so, and both arguments are C strings.
            unsafe { __nss_configure_lookup(database.as_ptr(), sources.as_ptr()) };
        }
    }
}
