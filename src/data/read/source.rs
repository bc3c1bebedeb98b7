//! From a path or a stream to bytes in memory. Streams go through a temporary file, so that
//! they take no heap and can be read in parallel.

use std::fs::File;
use std::io::{self, BufWriter, IsTerminal, Read, Seek, Write};
use std::ops::Deref;
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};

use prec_kernel_abi::file::MAGIC;
use rayon::prelude::*;

use super::messages::{damaged, invalid, label};
use crate::error::{Error, ErrorKind, Result};
use crate::sys::mapped_file;

const GZIP_MAGIC: &[u8] = &[0x1f, 0x8b];
const ZSTD_MAGIC: &[u8] = &[0x28, 0xb5, 0x2f, 0xfd];
/// How much of a foreign file is looked at to say what it is.
const SNIFF_SIZE: u64 = 4096;
const COPY_SIZE: usize = 256 << 10;

/// A mapped file. An empty one cannot be mapped.
#[derive(Debug)]
pub(super) struct MappedBytes(Option<memmap2::Mmap>);

impl MappedBytes {
    fn map(file: &File) -> io::Result<Self> {
        Ok(Self(if file.metadata()?.len() == 0 { None } else { Some(mapped_file::map(file)?) }))
    }

    pub fn release(&self) {
        /// Other threads cannot change the address space while a piece is released.
        const PIECE_SIZE: usize = 8 << 20;
        let Some(map) = &self.0 else { return };
        (0..map.len()).into_par_iter().step_by(PIECE_SIZE).for_each(|start| {
            mapped_file::release(map, start..map.len().min(start + PIECE_SIZE));
        });
    }
}

impl Deref for MappedBytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        self.0.as_deref().unwrap_or_default()
    }
}

/// A temporary file that has no name, so that nothing is left behind on any exit.
pub(super) struct Spill(BufWriter<File>);

impl Spill {
    pub fn new() -> Result<Self> {
        Ok(Self(BufWriter::with_capacity(COPY_SIZE, tempfile::tempfile().map_err(Self::failure)?)))
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.0.write_all(bytes).map_err(Self::failure)
    }

    pub fn into_bytes(mut self) -> Result<MappedBytes> {
        self.0.flush().and_then(|()| MappedBytes::map(self.0.get_ref())).map_err(Self::failure)
    }

    fn failure(error: io::Error) -> Error {
        Error::file("write a temporary file in", &std::env::temp_dir(), error)
            .remedy("set TMPDIR to a directory with room for the uncompressed recording")
    }
}

/// A file that holds records.
#[derive(Debug)]
pub(crate) struct DataFile {
    pub path: PathBuf,
    /// Its size as stored.
    pub size: u64,
    /// `gzip` or `zstd`, if it was compressed as a whole.
    pub wrapper: Option<&'static str>,
    /// It holds compressed records.
    pub compressed: bool,
    pub(super) bytes: MappedBytes,
}

impl DataFile {
    fn new(path: &Path, bytes: MappedBytes) -> Self {
        let size = bytes.len() as u64;
        Self { path: PathBuf::from(path), size, wrapper: None, compressed: false, bytes }
    }
}

/// Maps a `data.N`.
pub(super) fn load_ring(path: &Path) -> Result<DataFile> {
    let bytes = mapped_file::open_regular(path).and_then(|file| MappedBytes::map(&file));
    Ok(DataFile::new(path, bytes.map_err(|error| Error::file("read", path, error))?))
}

/// Loads the file that starts with the magic number. Says in `cuts` if its compression ends early.
pub(super) fn load(path: &Path, cuts: &mut Vec<String>) -> Result<DataFile> {
    let failure = |error| Error::io(format_args!("read {}", label(path)), error);
    let opened = if path == "-" {
        io::stdin().as_fd().try_clone_to_owned().map(File::from)
    } else {
        File::open(path)
    };
    let mut file = opened.map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => failure(error).remedy("name the recording with -i"),
        _ => failure(error),
    })?;
    if file.is_terminal() {
        return Err(invalid(path, "is a terminal").remedy("pipe a recording in, or name a file"));
    }
    let mappable = file.metadata().map_err(failure)?.is_file()
        && file.stream_position().is_ok_and(|position| position == 0);
    let head = read_up_to(&mut file, MAGIC.len() as u64).map_err(failure)?;
    if head == MAGIC
        && mappable
        && let Ok(bytes) = MappedBytes::map(&file)
    {
        return Ok(DataFile::new(path, bytes));
    }

    let mut stored = head.as_slice().chain(file).take(u64::MAX);
    let (wrapper, stream): (_, Box<dyn Read>) = if head.starts_with(GZIP_MAGIC) {
        (Some("gzip"), Box::new(flate2::read::MultiGzDecoder::new(&mut stored)))
    } else if is_zstd(&head) {
        (Some("zstd"), Box::new(zstd::Decoder::new(&mut stored).map_err(failure)?))
    } else {
        (None, Box::new(&mut stored))
    };
    let (bytes, stopped) = spill(path, stream)?;
    match (stopped, wrapper) {
        (None, _) => {}
        (Some(error), None) => return Err(failure(error)),
        (Some(error), Some(name)) if error.kind() == io::ErrorKind::UnexpectedEof => {
            cuts.push(format!("the {name} stream of {} ends early", label(path)));
        }
        (Some(error), Some(name)) => {
            return Err(damaged(path, format_args!("{name} says: {error}")));
        }
    }
    if bytes.is_empty() {
        return Err(invalid(path, "is cut off before its header").remedy("copy it again"));
    }
    Ok(DataFile { size: u64::MAX - stored.limit(), wrapper, ..DataFile::new(path, bytes) })
}

/// A zstd file may start with a skippable frame, as pzstd's do.
fn is_zstd(head: &[u8]) -> bool {
    head.starts_with(ZSTD_MAGIC) || matches!(head, [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..])
}

fn read_up_to(stream: impl Read, size: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    stream.take(size).read_to_end(&mut bytes).map(|_| bytes)
}

/// Copies a stream, unless it starts wrongly. Also gives the failure that ended it early.
fn spill(path: &Path, mut stream: impl Read) -> Result<(MappedBytes, Option<io::Error>)> {
    let mut head = match read_up_to(&mut stream, MAGIC.len() as u64) {
        Ok(head) => head,
        Err(error) => return Ok((MappedBytes(None), Some(error))),
    };
    if head != MAGIC {
        // One read: a pipe that stays open must not hold up the refusal.
        let mut more = [0; SNIFF_SIZE as usize];
        let size = stream.read(&mut more).unwrap_or(0);
        head.extend_from_slice(&more[..size]);
        return Err(foreign(path, &head));
    }
    let mut spill = Spill::new()?;
    spill.write(&head)?;
    let mut buffer = vec![0; COPY_SIZE];
    let stopped = loop {
        match stream.read(&mut buffer) {
            Ok(0) => break None,
            Ok(size) => spill.write(&buffer[..size])?,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => break Some(error),
        }
    };
    Ok((spill.into_bytes()?, stopped))
}

/// Says what a file is that does not start with the magic number.
fn foreign(path: &Path, head: &[u8]) -> Error {
    const WANTED: &str = "name what `prec record` or `perf record` wrote";
    const UNPACK: &str = "unpack it first; only one layer of gzip or zstd is read directly";
    let unsupported =
        |what, remedy| invalid(path, what).with_kind(ErrorKind::Unsupported).remedy(remedy);
    let (what, remedy) = match head {
        [] => ("is empty", "check that the recorder started, and had room to write"),
        _ if head.starts_with(b"2ELIFREP") || head.starts_with(b"ELIFFREP") => {
            return unsupported("is a big-endian recording", "read it with stock perf");
        }
        _ if head.starts_with(b"PERFFILE") => {
            return unsupported("has the format of perf before 3.4", "read it with stock perf");
        }
        _ if MAGIC.starts_with(head) => ("is cut off inside its header", "copy it again"),
        _ if head.starts_with(b"\x7fELF") => ("is an ELF file, not a recording", WANTED),
        _ if head.get(257..262) == Some(b"ustar") => ("is a tar archive", UNPACK),
        [b'P', b'K', 3, 4, ..] => ("is a zip archive", UNPACK),
        [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => ("is compressed with xz", UNPACK),
        [b'B', b'Z', b'h', b'1'..=b'9', ..] => ("is compressed with bzip2", UNPACK),
        _ if head.starts_with(GZIP_MAGIC) || is_zstd(head) => ("is compressed twice", UNPACK),
        _ if !is_text(head) => ("is not a recording: it does not start with PERFILE2", WANTED),
        _ if is_script_output(head) => ("is text from `perf script`, not a recording", WANTED),
        _ => ("is a text file, not a recording", WANTED),
    };
    invalid(path, what).remedy(remedy)
}

fn is_text(head: &[u8]) -> bool {
    head.iter().all(|&byte| byte >= b' ' || byte.is_ascii_whitespace() || byte == 0x1b)
}

/// Looks for `perf script`'s header, or a time stamp such as `1234.567890:` after a task.
fn is_script_output(head: &[u8]) -> bool {
    let digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let is_time = |word: &str| {
        let parts = word.strip_suffix(':').and_then(|time| time.split_once('.'));
        parts.is_some_and(|(whole, fraction)| {
            digits(whole) && digits(fraction) && fraction.len() >= 6
        })
    };
    let text = String::from_utf8_lossy(head);
    text.starts_with("# ========\n# captured on")
        || text.lines().any(|line| line.split_whitespace().skip(1).any(is_time))
}
