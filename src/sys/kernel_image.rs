//! Where the running kernel and its modules are in memory.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};

use super::value_file::hex;
use super::{arch, host};

/// The start of the kernel's text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Text {
    pub symbol: &'static str,
    pub address: u64,
}

/// `None` if this user may not see kernel addresses.
pub(crate) fn text() -> Option<Text> {
    find_text(BufReader::new(File::open("/proc/kallsyms").ok()?))
}

/// Reads only as far as the start of the text: the whole list takes the kernel tens of
/// milliseconds to print.
fn find_text(kallsyms: impl BufRead) -> Option<Text> {
    for line in kallsyms.lines() {
        let line = line.ok()?;
        let (address, name) = (hex(line.split(' ').next()?)?, line.rsplit(' ').next()?);
        if let Some(&symbol) = arch::KERNEL_TEXT_SYMBOLS.iter().find(|&&symbol| symbol == name) {
            return (address != 0).then_some(Text { symbol, address });
        }
    }
    None
}

/// How far the kernel's image reaches from the start of its text, if this user may see that.
/// kallsyms would have to be read whole to tell.
pub(crate) fn size() -> Option<u64> {
    size_in(&fs::read_to_string("/proc/iomem").ok()?)
}

fn size_in(iomem: &str) -> Option<u64> {
    /// On arm64, the text starts with a header that is not listed.
    const HEADER: u64 = 64 << 10;
    let mut parts = iomem.lines().filter_map(|line| {
        let (start, end) = line.trim_start().split_once(" : Kernel ")?.0.split_once('-')?;
        Some(hex(start)?..hex(end)?)
    });
    let size = parts.next()?.start.abs_diff(parts.next_back()?.end);
    (size > 0).then_some(size + 1 + HEADER)
}

/// The kernel's ELF notes, which hold its build id.
pub(crate) fn notes() -> Vec<u8> {
    fs::read("/sys/kernel/notes").unwrap_or_default()
}

/// A loaded module.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Module {
    pub name: String,
    pub address: u64,
    pub size: u64,
    /// The file that it was most likely loaded from.
    pub path: Option<String>,
}

impl Module {
    pub fn notes(&self) -> Vec<u8> {
        fs::read(format!("/sys/module/{}/notes/.note.gnu.build-id", self.name)).unwrap_or_default()
    }
}

/// The modules whose addresses this user may see, lowest first.
pub(crate) fn modules() -> Vec<Module> {
    let mut modules = parse_modules(&fs::read_to_string("/proc/modules").unwrap_or_default());
    if !modules.is_empty() {
        let root = format!("/lib/modules/{}", host::kernel_release());
        let index = fs::read_to_string(format!("{root}/modules.dep")).unwrap_or_default();
        find_files(&mut modules, &root, &index);
    }
    modules
}

fn parse_modules(list: &str) -> Vec<Module> {
    let parse = |line: &str| {
        let mut fields = line.split(' ');
        let (name, size) = (fields.next()?.to_owned(), fields.next()?.parse().ok()?);
        let address = hex(fields.nth(3)?).filter(|&address| address != 0)?;
        Some(Module { name, address, size, path: None })
    };
    let mut modules: Vec<_> = list.lines().filter_map(parse).collect();
    modules.sort_by_key(|module| module.address);
    // Since Linux 6.4 the size also counts data that lies elsewhere.
    for next in 1..modules.len() {
        let room = modules[next].address - modules[next - 1].address;
        modules[next - 1].size = modules[next - 1].size.min(room);
    }
    modules
}

fn find_files(modules: &mut [Module], root: &str, index: &str) {
    let files = index.lines().filter_map(|line| {
        let path = line.split_once(':')?.0;
        Some((path.rsplit('/').next()?.split_once(".ko")?.0.replace('-', "_"), path))
    });
    let files: std::collections::HashMap<_, _> = files.collect();
    for module in modules {
        module.path = files.get(&module.name).map(|path| format!("{root}/{path}"));
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn hidden_addresses_give_no_text() {
        let visible = "0000000000000000 A fixed_percpu_data\nffffffff81000000 T _text\n";
        let text = Text { symbol: "_text", address: 0xffff_ffff_8100_0000 };
        assert_eq!(find_text(visible.as_bytes()), Some(text));
        assert_eq!(find_text("0000000000000000 T _text\n".as_bytes()), None);
    }

    #[test]
    fn the_image_spans_its_parts_unless_they_are_hidden() {
        let visible = "00100000-bfffffff : System RAM\n  01000000-01ffffff : Kernel code\n  \
                       03000000-03ffffff : Kernel bss\n";
        assert_eq!(size_in(visible), Some(0x301_0000));
        assert_eq!(size_in("  00-00 : Kernel code\n  00-00 : Kernel bss\n"), None);
    }

    #[test]
    fn modules_are_sorted_kept_apart_and_matched_to_files() {
        let mut modules = parse_modules(
            "snd_pcm 8192 1 a,b, Live 0xffffffffc0002000 (OE)\n\
             xfs 65536 0 - Live 0xffffffffc0001000\n\
             hidden 4096 0 - Live 0x0000000000000000\n",
        );
        find_files(&mut modules, "/m", "kernel/sound/snd-pcm.ko.xz: kernel/snd.ko.xz\n");
        let found: Vec<_> =
            modules.iter().map(|m| (m.name.as_str(), m.size, m.path.as_deref())).collect();
        assert_eq!(
            found,
            [("xfs", 4096, None), ("snd_pcm", 8192, Some("/m/kernel/sound/snd-pcm.ko.xz"))]
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn modules_never_overlap(list in "(m [0-9]{1,4} 0 - Live 0x[0-9a-f]{1,3}\n|[m0x ]{0,9}\n){0,8}") {
            let modules = parse_modules(&list);
            let is_listed = |line: &&str| line.contains("Live") && !line.trim_end_matches('0').ends_with('x');
            prop_assert_eq!(modules.len(), list.lines().filter(is_listed).count());
            prop_assert!(modules.is_sorted_by(|a, b| a.address + a.size <= b.address));
        }

        #[test]
        fn any_list_gives_a_place_in_the_kernel_or_none(
            text in "( {0,2}[0f]{1,12}(-[0f]{1,12} : Kernel (code|bss)| T _s?text| é|)\n){0,5}",
        ) {
            prop_assert!(size_in(&text).is_none_or(|_| text.matches("Kernel").count() >= 2));
            let is_listed = |it: Text| text.contains(&format!("{:x} T {}", it.address, it.symbol));
            prop_assert!(find_text(text.as_bytes()).is_none_or(is_listed));
        }
    }
}
