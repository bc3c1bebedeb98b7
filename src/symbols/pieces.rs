//! The files behind the tables that were loaded, for an archive to keep.

use std::path::PathBuf;

use prec_kernel_abi::side_band::BuildId;

use crate::binary::archive::ObjectFolder;
use crate::binary::bytes::Bytes;

/// Something that an object's symbols come from, or lack.
pub(crate) enum Piece {
    File(Member),
    /// A part of /proc/kallsyms, with the addresses that it had when it was recorded.
    KernelLines(Vec<u8>),
    ModuleLines {
        name: String,
        lines: Vec<u8>,
    },
    /// `object` is safe for a terminal.
    Missing {
        object: String,
        what: MissingPart,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum MissingPart {
    /// With the reason.
    Symbols(String),
    JitMap,
    /// The object is stripped, and has at most the names that it exports.
    SymbolTable,
    Lines,
    Supplement,
    SplitUnits,
}

/// A file of an archive.
pub(crate) struct Member {
    pub folder: ObjectFolder,
    pub name: String,
    pub bytes: Bytes,
    /// The recorded path of the object that it belongs to.
    pub object: PathBuf,
    pub build_id: Option<BuildId>,
    /// False for a debug file that stands in for its binary.
    pub has_code: bool,
}
