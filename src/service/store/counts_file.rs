//! A build's counts: zstd frames of text, each a summary and then a line for each address.

use std::fmt;
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::path::Path;

use zstd::zstd_safe::{
    CCtx, CParameter, DCtx, MAGICNUMBER, ResetDirective, find_frame_compressed_size,
};

use super::Summary;
use crate::bolt::{Branch, Counts, OUTSIDE, Taken};
use crate::error::{Error, ErrorKind, Result};
use crate::sys::mapped_file;

const MAGIC: [u8; 4] = MAGICNUMBER.to_le_bytes();
/// In the byte after the magic number.
const HAS_CHECKSUM: u8 = 1 << 2;
const MAX_LINE: u64 = 256 << 10;

#[derive(Debug, Default)]
pub(super) struct CountsFile {
    /// Of all whole frames.
    pub summary: Option<Summary>,
    pub first_frame: u64,
    /// The bytes that are in no whole frame, apart from `unfinished`.
    pub damaged: usize,
    /// The bytes of a last frame that lacks its end.
    pub unfinished: usize,
}

impl CountsFile {
    pub fn damage(&self, path: &Path) -> Error {
        let (fault, size) = (
            if self.damaged > 0 { "damaged" } else { "cut short" },
            self.damaged + self.unfinished,
        );
        let cause = format!(
            "{} is {fault}: the samples in {size} of its bytes are left out",
            path.display()
        );
        Error::new(ErrorKind::InvalidData, cause)
    }
}

/// Adds every whole frame to `counts`. A file that is not there has none.
pub(super) fn read(path: &Path, counts: Option<&mut Counts>) -> Result<CountsFile> {
    let mut bytes = Vec::new();
    match mapped_file::open_regular(path).and_then(|mut file| file.read_to_end(&mut bytes)) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => {
            Err(Error::file("read", path, error))
        }
        _ => Ok(parse(&bytes, counts)),
    }
}

fn parse(mut rest: &[u8], mut sum: Option<&mut Counts>) -> CountsFile {
    let (mut contents, mut context) = (CountsFile::default(), DCtx::create());
    while !rest.is_empty() {
        let size = find_frame_compressed_size(rest).ok();
        let frame = size.and_then(|size| decode(&rest[..size], sum.is_some(), &mut context));
        if let Some((size, (summary, counts))) = size.zip(frame) {
            match &mut sum {
                // The first frame is the large one.
                Some(sum) if sum.samples == 0 => **sum = counts,
                Some(sum) => sum.merge(&counts),
                None => {}
            }
            if contents.summary.is_none() {
                contents.first_frame = size as u64;
            }
            contents.summary.get_or_insert_default().merge(summary);
            rest = &rest[size..];
            continue;
        }
        let next = rest[1..].windows(MAGIC.len()).position(|it| it == MAGIC).map(|at| at + 1);
        let starts_well = rest.iter().zip(MAGIC).all(|(&byte, wanted)| byte == wanted);
        let skipped = next.unwrap_or(rest.len());
        if next.is_none() && size.is_none() && starts_well {
            contents.unfinished = skipped;
        } else {
            contents.damaged += skipped;
        }
        rest = &rest[skipped..];
    }
    contents
}

fn decode(
    frame: &[u8],
    with_counts: bool,
    context: &mut DCtx<'static>,
) -> Option<(Summary, Counts)> {
    // Every frame is written with a checksum, so one that claims to have none is damaged.
    frame.get(MAGIC.len()).filter(|&flags| flags & HAS_CHECKSUM != 0)?;
    context.reset(ResetDirective::SessionOnly).ok()?;
    let mut text = BufReader::new(zstd::Decoder::with_context(frame, context));
    let mut line = String::new();
    text.by_ref().take(MAX_LINE).read_line(&mut line).ok()?;
    let summary: Summary = serde_json::from_str(&line).ok()?;
    let (events, Summary { samples, branch_samples, .. }) = (summary.events.clone(), &summary);
    let mut counts =
        Counts { events, samples: *samples, branch_samples: *branch_samples, ..Counts::default() };
    // Only the frame's end has the checksum, so it is read to there in any case.
    if !with_counts {
        io::copy(&mut text, &mut io::sink()).ok()?;
    }
    loop {
        line.clear();
        if text.by_ref().take(MAX_LINE).read_line(&mut line).ok()? == 0 {
            return (summary.samples > 0).then_some((summary, counts));
        }
        add_line(&line, &mut counts)?;
    }
}

fn add_line(line: &str, counts: &mut Counts) -> Option<()> {
    let offset =
        |text| if text == "-" { Some(OUTSIDE) } else { u64::from_str_radix(text, 16).ok() };
    let mut fields = line.split_ascii_whitespace();
    match std::array::from_fn::<_, 7, _>(|_| fields.next().unwrap_or("")) {
        ["A", at, count, "", ..] => {
            let sum = counts.addresses.entry(offset(at)?).or_default();
            *sum = sum.saturating_add(count.parse().ok()?);
        }
        ["B", from, to, until, count, mispredicts, ""] => {
            let branch = Branch { from: offset(from)?, to: offset(to)?, until: offset(until)? };
            let taken =
                Taken { count: count.parse().ok()?, mispredicts: mispredicts.parse().ok()? };
            counts.branches.entry(branch).or_default().add(taken);
        }
        _ => return None,
    }
    Some(())
}

struct Offset(u64);

impl fmt::Display for Offset {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.0 == OUTSIDE { f.write_str("-") } else { write!(f, "{:x}", self.0) }
    }
}

/// Keeps zstd's tables from one frame to the next.
pub(super) struct FrameEncoder(CCtx<'static>);

impl FrameEncoder {
    pub fn new() -> Self {
        Self(CCtx::create())
    }

    pub fn frame(&mut self, summary: &Summary, counts: &Counts) -> io::Result<Vec<u8>> {
        let failure = |code| io::Error::other(zstd::zstd_safe::get_error_name(code));
        self.0.reset(ResetDirective::SessionOnly).map_err(failure)?;
        for parameter in [CParameter::CompressionLevel(1), CParameter::ChecksumFlag(true)] {
            self.0.set_parameter(parameter).map_err(failure)?;
        }
        let mut text = BufWriter::new(zstd::Encoder::with_context(Vec::new(), &mut self.0));
        serde_json::to_writer(&mut text, summary)?;
        writeln!(text)?;
        let mut addresses: Vec<_> = counts.addresses.iter().collect();
        addresses.sort_unstable();
        for (&offset, count) in addresses {
            writeln!(text, "A {} {count}", Offset(offset))?;
        }
        let mut branches: Vec<_> = counts.branches.iter().collect();
        branches.sort_unstable_by_key(|(branch, _)| **branch);
        for (branch, Taken { count, mispredicts }) in branches {
            let [from, to, until] = [branch.from, branch.to, branch.until].map(Offset);
            writeln!(text, "B {from} {to} {until} {count} {mispredicts}")?;
        }
        text.into_inner().map_err(io::IntoInnerError::into_error)?.finish()
    }

    /// Gives the file's new size. A failure leaves it as it was.
    pub fn append(&mut self, path: &Path, summary: &Summary, counts: &Counts) -> io::Result<u64> {
        let frame = self.frame(summary, counts)?;
        let mut file = File::options().append(true).create(true).open(path)?;
        let size = file.metadata()?.len();
        file.write_all(&frame).inspect_err(|_| {
            // If this fails too, readers skip the piece.
            let _ = if size == 0 { std::fs::remove_file(path) } else { file.set_len(size) };
        })?;
        Ok(size + frame.len() as u64)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// Frames of 1, 2 and 4 samples, so that a sum says which were read.
    fn frames() -> [Vec<u8>; 3] {
        [1, 2, 4].map(|samples| {
            let counts =
                Counts { addresses: [(7, samples)].into_iter().collect(), ..Counts::default() };
            FrameEncoder::new().frame(&Summary { samples, ..Summary::default() }, &counts).unwrap()
        })
    }

    fn read(bytes: &[u8]) -> (u64, CountsFile) {
        let mut counts = Counts::default();
        let contents = parse(bytes, Some(&mut counts));
        assert_eq!(counts.addresses.values().sum::<u64>(), counts.samples);
        assert_eq!(parse(bytes, None).summary, contents.summary);
        (counts.samples, contents)
    }

    #[test]
    fn the_text_of_version_1_stays_as_it_is() {
        let text = r#"{"paths":["/a"],"at_path":true,"first_seen":1,"last_seen":2,"events":["cycles:u"],"samples":3,"branch_samples":3}
A 1f 3
B 10 2a 30 12 4
B - 10 - 1 0
"#;
        let mut counts = Counts::default();
        let mut encoder = zstd::Encoder::new(Vec::new(), 1).unwrap();
        encoder.include_checksum(true).unwrap();
        encoder.write_all(text.as_bytes()).unwrap();
        let contents = parse(&encoder.finish().unwrap(), Some(&mut counts));
        let branch = Branch { from: 0x10, to: 0x2a, until: 0x30 };
        assert_eq!(counts.branches[&branch], Taken { count: 12, mispredicts: 4 });
        let frame = FrameEncoder::new().frame(&contents.summary.unwrap(), &counts).unwrap();
        assert_eq!(zstd::decode_all(&frame[..]).unwrap(), text.as_bytes());
    }

    #[test]
    fn a_frame_cut_at_any_byte_costs_only_itself() {
        let [first, second, third] = frames();
        for kept in 1..second.len() {
            let (samples, contents) = read(&[&first, &second[..kept]].concat());
            assert_eq!((samples, contents.damaged, contents.unfinished), (1, 0, kept));
            let (samples, contents) = read(&[&first, &second[..kept], &third].concat());
            assert_eq!((samples, contents.damaged, contents.unfinished), (5, kept, 0));
        }
    }

    #[test]
    fn a_flipped_bit_never_gives_wrong_counts() {
        let [first, second, third] = frames();
        for bit in 0..8 * second.len() {
            let mut changed = second.clone();
            changed[bit / 8] ^= 1 << (bit % 8);
            let (samples, contents) = read(&[&first[..], &changed, &third].concat());
            assert_eq!(samples, if contents.damaged > 0 { 5 } else { 7 }, "bit {bit}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_counts_read_back(
            addresses in prop::collection::vec(any::<(u64, u64)>(), 0..5),
            branches in prop::collection::vec((any::<bool>(), any::<[u64; 5]>()), 0..5),
        ) {
            let branch = |(enters, [from, to, until, count, mispredicts]): (bool, [u64; 5])| {
                let from = if enters { OUTSIDE } else { from };
                (Branch { from, to, until }, Taken { count, mispredicts })
            };
            let (addresses, branches) = (addresses.into_iter(), branches.into_iter().map(branch));
            let counts =
                Counts { addresses: addresses.collect(), branches: branches.collect(), ..Counts::default() };
            let summary = Summary { samples: 1, ..Summary::default() };
            let mut found = Counts::default();
            parse(&FrameEncoder::new().frame(&summary, &counts).unwrap(), Some(&mut found));
            prop_assert_eq!((found.addresses, found.branches), (counts.addresses, counts.branches));
        }

        #[test]
        fn junk_between_frames_is_counted_and_costs_no_frame(
            junk in prop::collection::vec(any::<u8>(), 1..40),
            starts_as_a_frame: bool,
        ) {
            let [first, second, _] = frames();
            let junk = [if starts_as_a_frame { &MAGIC[..] } else { &[] }, &junk].concat();
            let (samples, contents) = read(&[&first[..], &junk, &second].concat());
            prop_assert_eq!((samples, contents.damaged), (3, junk.len()));
        }

        #[test]
        fn a_line_is_taken_only_with_all_its_fields(
            kind in "[ABC]",
            fields in prop::collection::vec("[0-9]{1,3}", 0..8),
        ) {
            let is_whole = matches!((kind.as_str(), fields.len()), ("A", 2) | ("B", 5));
            let line = format!("{kind} {}\n", fields.join(" "));
            prop_assert_eq!(add_line(&line, &mut Counts::default()).is_some(), is_whole);
        }
    }
}
