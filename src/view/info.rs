//! What a recording holds, and what it lost, as text or JSON.

use std::io::{self, Write};

use prec_kernel_abi::feature::bit;
use serde_json::{Value, json};

use crate::data::read::{Layout, Recording, Tally};
use crate::escape::{printable, printable_path};
use crate::units::size_text;

pub(crate) struct Info<'a> {
    pub recording: &'a Recording,
    pub tally: Tally,
}

impl Info<'_> {
    fn layout(&self) -> &'static str {
        match self.recording.layout() {
            Layout::File => "file",
            Layout::Directory => "directory",
            Layout::Pipe => "pipe",
        }
    }

    fn compression(&self) -> Option<&'static str> {
        self.recording.files().iter().any(|file| file.compressed).then_some("zstd")
    }

    fn wrapper(&self) -> Option<&'static str> {
        self.recording.files()[0].wrapper
    }

    fn seconds(&self) -> f64 {
        self.tally.span.map_or(0.0, |(first, last)| (last - first) as f64 / 1e9)
    }

    fn bytes(&self) -> u64 {
        self.recording.files().iter().map(|file| file.size).sum()
    }

    /// The name and the samples of each event that is there to be sampled.
    fn events(&self) -> impl Iterator<Item = (&str, u64)> {
        let events = self.recording.events();
        (self.tally.samples_by_event.iter().enumerate())
            .filter(|&(index, &samples)| samples > 0 || !events.is_tracking(index))
            .map(|(index, &samples)| (events[index].name.as_str(), samples))
    }

    pub fn json(&self) -> Value {
        let Self { recording, tally } = self;
        let (features, skipped) = (recording.features(), recording.skipped());
        let events = self.events().map(|(name, samples)| json!({"name": name, "samples": samples}));
        let files = recording.files().iter().zip(&tally.samples_by_file).map(|(file, samples)| {
            json!({"path": file.path.to_string_lossy(), "samples": samples, "bytes": file.size})
        });
        json!({
            "path": recording.path().to_string_lossy(),
            "layout": self.layout(),
            "format_version": recording.format_version(),
            "compression": self.compression(),
            "file_compression": self.wrapper(),
            "bytes": self.bytes(),
            "complete": recording.is_complete(),
            "samples": tally.samples(),
            "lost": tally.lost_samples,
            "discarded": tally.discarded_samples,
            "unwritten": tally.unwritten_samples,
            "lost_side_band": tally.lost_side_band,
            "throttles": tally.throttles,
            "duration_seconds": self.seconds(),
            "events": Value::from_iter(events),
            "files": Value::from_iter(files),
            "host": {
                "name": features.string(bit::HOSTNAME),
                "kernel": features.string(bit::OSRELEASE),
                "arch": features.string(bit::ARCH),
                "cpu": features.string(bit::CPUDESC),
            },
            "command": features.command_line(),
            "skipped": {
                "records": skipped.records,
                "features": skipped.features,
                "payloads": skipped.payloads,
                "samples": tally.unreadable_samples,
            },
            "warnings": Value::from_iter(recording.warnings()),
        })
    }

    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let Self { recording, tally } = self;
        let (features, skipped) = (recording.features(), recording.skipped());
        let list = |parts: &[Option<String>]| {
            parts.iter().flatten().cloned().collect::<Vec<_>>().join(", ")
        };
        let counted = |count: u64, what: &str| (count > 0).then(|| format!("{count} {what}"));
        let format = [
            Some(self.layout().to_owned()),
            Some(size_text(self.bytes())),
            recording.format_version().map(|version| format!("prec format {version}")),
            self.compression().map(|method| format!("{method} records")),
            self.wrapper().map(|method| format!("{method} file")),
        ];
        let host =
            [bit::HOSTNAME, bit::OSRELEASE, bit::ARCH, bit::CPUDESC].map(|it| features.string(it));
        let lost = [
            Some(format!("{} samples", tally.lost_samples)),
            counted(tally.discarded_samples, "more discarded by the kernel"),
            counted(tally.unwritten_samples, "more not written"),
            counted(tally.lost_side_band, "side-band records"),
        ];
        let skipped = [
            counted(skipped.records, "unknown records"),
            counted(skipped.features, "unknown features"),
            counted(skipped.payloads, "hardware trace payloads"),
            counted(tally.unreadable_samples, "unreadable samples"),
        ];
        for (key, value) in [
            ("recording", recording.path().display().to_string()),
            ("format", list(&format)),
            ("host", list(&host)),
            ("command", features.command_line().unwrap_or_default().join(" ")),
            ("complete", if recording.is_complete() { "yes" } else { "no" }.to_owned()),
            ("duration", format!("{:.3} s", self.seconds())),
            ("samples", tally.samples().to_string()),
            ("lost", list(&lost)),
            ("throttles", tally.throttles.to_string()),
            ("skipped", list(&skipped)),
        ] {
            if !value.is_empty() {
                writeln!(out, "{key:<10} {}", printable(&value))?;
            }
        }
        writeln!(out, "\n{:>10}  event", "samples")?;
        for (name, samples) in self.events() {
            writeln!(out, "{samples:>10}  {}", printable(name))?;
        }
        writeln!(out, "\n{:>10}  {:>10}  file", "samples", "size")?;
        for (file, samples) in recording.files().iter().zip(&tally.samples_by_file) {
            let path = printable_path(&file.path);
            writeln!(out, "{samples:>10}  {:>10}  {path}", size_text(file.size))?;
        }
        Ok(())
    }
}
