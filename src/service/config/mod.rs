//! The configuration file.

mod units;

use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;
use serde_json::json;

use crate::error::{Error, ErrorKind, Result};
use crate::escape::printable_json;
use crate::sys::mapped_file;

/// dist/service.toml explains each key.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Config {
    #[serde(deserialize_with = "units::path")]
    pub store: Option<PathBuf>,
    #[serde(deserialize_with = "units::time")]
    pub window: Duration,
    #[serde(deserialize_with = "units::time")]
    pub interval: Duration,
    #[serde(deserialize_with = "units::positive")]
    pub frequency: u64,
    #[serde(deserialize_with = "units::cgroups")]
    pub cgroups: Vec<String>,
    #[serde(deserialize_with = "units::size")]
    pub max_size: u64,
    #[serde(deserialize_with = "units::time")]
    pub max_age: Duration,
    #[serde(deserialize_with = "units::positive")]
    pub keep_builds: u64,
    pub copy_binaries: bool,
    #[serde(deserialize_with = "units::positive")]
    pub min_samples: u64,
    #[serde(deserialize_with = "units::paths")]
    pub optimize: Vec<PathBuf>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            store: None,
            window: Duration::from_secs(10),
            interval: Duration::from_secs(127),
            frequency: 997,
            cgroups: Vec::new(),
            max_size: 1 << 30,
            max_age: Duration::from_secs(30 * 86_400),
            keep_builds: 2,
            copy_binaries: true,
            min_samples: 10_000,
            optimize: Vec::new(),
        }
    }
}

impl Config {
    pub fn read(path: &Path) -> Result<Self> {
        let mut bytes = Vec::new();
        // A pipe could not be read again at a reload.
        let read = mapped_file::open_regular(path).and_then(|mut it| it.read_to_end(&mut bytes));
        read.map_err(|error| {
            Error::file("read", path, error)
                .with_kind(ErrorKind::Usage)
                .remedy("name a TOML file, or leave out --config to use the defaults")
        })?;
        Self::parse(&bytes).map_err(|Fault { offset, cause, remedy }| {
            let line = 1 + bytes.iter().take(offset).filter(|&&byte| byte == b'\n').count();
            Error::usage(format!("{}, line {line}: {cause}", path.display())).remedy(remedy)
        })
    }

    /// A file that gives these settings.
    pub fn to_toml(&self, store: &Path) -> String {
        let store = std::path::absolute(store).unwrap_or_else(|_| store.to_owned());
        let time = |time: Duration| {
            let units =
                [("d", 86_400_000), ("h", 3_600_000), ("m", 60_000), ("s", 1000), ("ms", 1)];
            units::spell(time.as_millis() as u64, &units)
        };
        let sizes = [("T", 1 << 40), ("G", 1 << 30), ("M", 1 << 20), ("K", 1 << 10)];
        let settings = [
            ("store", json!(store.to_string_lossy())),
            ("window", json!(time(self.window))),
            ("interval", json!(time(self.interval))),
            ("frequency", json!(self.frequency)),
            ("cgroups", json!(self.cgroups)),
            ("max_size", json!(units::spell(self.max_size, &sizes))),
            ("max_age", json!(time(self.max_age))),
            ("keep_builds", json!(self.keep_builds)),
            ("copy_binaries", json!(self.copy_binaries)),
            ("min_samples", json!(self.min_samples)),
            ("optimize", json!(self.optimize)),
        ];
        // JSON's strings and lists are also TOML's, once every control code is escaped.
        let text: String = settings.map(|(key, value)| format!("{key} = {value}\n")).concat();
        printable_json(&text).into_owned()
    }

    fn parse(bytes: &[u8]) -> Result<Self, Fault> {
        let text = str::from_utf8(bytes).map_err(|error| error.valid_up_to());
        let text = text.and_then(|text| text.find('\0').map_or(Ok(text), Err));
        let text = text.map_err(|offset| Fault {
            offset,
            cause: "this is not UTF-8 text".to_owned(),
            remedy: "save the file as UTF-8, which TOML requires",
        })?;
        let this: Self = toml::from_str(text).map_err(|error| Fault::of_toml(text, &error))?;
        if this.window > this.interval {
            let keys = toml::de::DeTable::parse(text).map(toml::Spanned::into_inner);
            let mut keys = keys.iter().flatten().map(|(key, _)| key);
            let key = keys.rfind(|key| ["window", "interval"].contains(&&**key.get_ref()));
            return Err(Fault {
                offset: key.map_or(0, |key| key.span().start),
                cause: format!(
                    "a window of {:?} does not fit in an interval of {:?}",
                    this.window, this.interval
                ),
                remedy: "shorten `window`, or lengthen `interval`",
            });
        }
        Ok(this)
    }
}

#[derive(Debug)]
struct Fault {
    offset: usize,
    cause: String,
    remedy: &'static str,
}

impl Fault {
    fn of_toml(text: &str, error: &toml::de::Error) -> Self {
        let offset = error.span().map_or(0, |span| span.start);
        let (before, after) = text.split_at_checked(offset).unwrap_or((text, ""));
        let start = before.rfind('\n').map_or(0, |at| at + 1);
        let line = text[start..before.len() + after.find('\n').unwrap_or(after.len())].trim_end();
        // Such characters look right in an editor, so the parser's own words would not help.
        let remedy = if line.contains('\r') {
            "save the file with LF or CRLF line ends"
        } else if line.contains(|c: char| c.is_whitespace() && !c.is_ascii()) {
            "replace its no-break or wide spaces with plain ones"
        } else if line.contains(['“', '”', '‘', '’']) {
            "replace its curly quotes with straight ones"
        } else {
            "write `key = value`, with times, sizes and paths in quotes, and lists in [ ]"
        };
        let (cause, line) =
            (error.message().replace("unknown field", "unknown key"), printable(line));
        Self { offset, cause: format!("{cause}\n  | {line}"), remedy }
    }
}

/// The start of a line, with escapes for what cannot be seen.
fn printable(line: &str) -> String {
    let shown = |c: char| match c {
        '"' | '\'' | '\\' => c.to_string(),
        _ => c.escape_debug().to_string(),
    };
    line.chars().take(100).map(shown).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn parse(text: &str) -> Config {
        Config::parse(text.as_bytes()).unwrap()
    }

    #[test]
    fn the_sample_file_shows_the_defaults() {
        let sample = concat!(env!("CARGO_MANIFEST_DIR"), "/dist/service.toml");
        let sample = std::fs::read_to_string(sample).unwrap();
        assert_eq!(parse(&sample), Config::default());
        let keys = sample.lines().filter(|line| !line.starts_with("# "));
        let keys: Vec<_> = keys.filter_map(|line| line.strip_prefix('#')).collect();
        let store = Some("/var/lib/prec".into());
        assert_eq!(parse(&keys.join("\n")), Config { store, ..Config::default() });
        assert_eq!(Config::default().to_toml("/var/lib/prec".as_ref()), keys.join("\n") + "\n");
    }

    #[test]
    fn units_may_be_spelled_in_the_usual_ways() {
        for size in ["1.5G", "1536m", "1536 MiB", " 1.5 gb "] {
            assert_eq!(parse(&format!("max_size = '{size}'")).max_size, 3 << 29);
        }
        for time in ["90s", "1.5m", "1.5 min", "90000ms"] {
            assert_eq!(parse(&format!("window = '{time}'")).window, Duration::from_secs(90));
        }
        assert_eq!(parse("\u{feff}# Windows\r\nfrequency = 1_000\r\n").frequency, 1000);
    }

    #[test]
    fn no_cgroup_is_sampled_twice() {
        let config = parse("cgroups = ['a/b/', 'a-b', '/a', 'c//d', './c/d', 'a/e']");
        assert_eq!(config.cgroups, ["/a", "/a-b", "/c/d"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_settings_read_back(
            window in 1..1u64 << 40,
            max_size in 64u64 << 10..1 << 50,
            path in "/(?s:.){0,8}",
        ) {
            let (window, store) = (Duration::from_millis(window), Some("/store".into()));
            let optimize = vec![path.into()];
            let config =
                Config { store, window, interval: window, max_size, optimize, ..Config::default() };
            prop_assert_eq!(parse(&config.to_toml("/store".as_ref())), config);
        }

        #[test]
        fn any_text_gives_settings_or_a_place_in_it(
            text in r#"((window|interval|max_size|cgroups|é) ?= ?[\['"“]{0,2}[-0-9.]{0,4}[smK/é]?[\]'"]{0,2}[\r\n]){1,3}"#,
        ) {
            match Config::parse(text.as_bytes()) {
                Ok(config) => prop_assert!(!config.window.is_zero() && config.window <= config.interval),
                Err(fault) => prop_assert!(fault.offset <= text.len() && !fault.cause.is_empty()),
            }
        }
    }
}
