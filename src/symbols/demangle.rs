//! Names as their programmers wrote them.

use std::borrow::Cow;

/// Rust without hashes, and C++ without parameters or return type. Other names pass through.
pub(super) fn demangle(raw: &[u8]) -> Cow<'_, str> {
    let name = String::from_utf8_lossy(raw);
    rust(&name).or_else(|| cpp(&name)).map_or(name, Cow::Owned)
}

fn rust(name: &str) -> Option<String> {
    // Rust's older mangling is also valid C++. Only its hash tells them apart.
    let has_hash = || {
        let hash =
            name.rmatch_indices("17h").filter_map(|(at, _)| name.as_bytes().get(at + 3..at + 20));
        hash.into_iter()
            .any(|hash| hash[16] == b'E' && hash[..16].iter().all(u8::is_ascii_hexdigit))
    };
    let is_rust = name.starts_with("_R") || (name.starts_with("_ZN") && has_hash());
    is_rust.then(|| Some(format!("{:#}", rustc_demangle::try_demangle(name).ok()?)))?
}

fn cpp(name: &str) -> Option<String> {
    // Without the prefix, a C function called `f` would be read as the type `float`.
    name.strip_prefix("_Z")?;
    // Like the parameters, suffixes such as `.cold` and `@@GLIBCXX_3.4` are left out.
    let name = name.split(['.', '@']).next()?;
    let options = cpp_demangle::DemangleOptions::new().no_params().no_return_type();
    cpp_demangle::Symbol::new(name).ok()?.demangle_with_options(&options).ok()
}
