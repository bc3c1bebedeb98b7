//! Source files.

use std::io::{self, Read};
use std::path::Path;
use std::time::SystemTime;

use crate::escape::printable_path;
use crate::sys::mapped_file::open_regular;
use crate::units::size_text;
use crate::{Error, Result};

const MAX_SIZE: u64 = 64 << 20;

pub(crate) struct SourceFile {
    pub lines: Vec<String>,
    pub modified: Option<SystemTime>,
    /// Whether bytes were replaced, since they were not UTF-8.
    pub is_lossy: bool,
}

impl SourceFile {
    pub fn read(path: &Path) -> Result<Self> {
        let read = || {
            let (file, mut bytes) = (open_regular(path)?, Vec::new());
            let metadata = file.metadata()?;
            if metadata.len() > MAX_SIZE {
                let limit = size_text(MAX_SIZE);
                return Err(io::Error::other(format!("it is past the limit of {limit}")));
            }
            file.take(metadata.len()).read_to_end(&mut bytes)?;
            let (text, _, is_lossy) = encoding_rs::UTF_8.decode(&bytes);
            // C compilers take a lone carriage return for the end of a line too.
            let lines = text.lines().flat_map(|line| line.split('\r')).map(str::to_owned).collect();
            Ok(Self { lines, modified: metadata.modified().ok(), is_lossy })
        };
        read().map_err(|error| Error::io(format_args!("read {}", printable_path(path)), error))
    }
}
