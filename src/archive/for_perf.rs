//! A tree of links into an archive, laid out as `perf --symfs` expects. prec does not read it.

use std::io;
use std::path::Path;

use super::Contents;
use crate::binary::archive::member;
use crate::binary::directory::Directory;
use crate::binary::paths::{build_id_path, under};

const ROOT: &str = "symfs";
const CACHE: &str = "symfs/.debug";
const DEBUG_ROOT: &str = "symfs/usr/lib/debug";

pub(super) fn link(directory: &Directory, contents: &Contents) -> io::Result<()> {
    let link = |path: &Path, target: &Path| {
        use io::ErrorKind::*;
        match directory.link(path, target) {
            // Two builds at one path, a path that cannot be made here, or a file system with no
            // links. perf then goes by the build id, or does without.
            Err(error) => match error.kind() {
                AlreadyExists | InvalidInput | InvalidFilename | NotADirectory => Ok(()),
                PermissionDenied | Unsupported => Ok(()),
                _ => Err(error),
            },
            Ok(()) => Ok(()),
        }
    };
    for member in contents.members.values() {
        if let Some(id) = &member.build_id {
            link(&build_id_path(CACHE.as_ref(), id), &member.folder.path())?;
        }
    }
    // perf needs these if the file, or the recording, has no build id.
    for (path, member) in &contents.members {
        for object in contents.objects[path].iter().filter(|object| object.is_absolute()) {
            let binary = member.folder.path().join(member::BINARY);
            if [member::BINARY, member::JIT_MAP].contains(&member.name.as_str()) {
                link(&under(ROOT.as_ref(), object), path)?;
            } else if member.name == member::DEBUG[0] && contents.members.contains_key(&binary) {
                link(&under(DEBUG_ROOT.as_ref(), object).with_added_extension("debug"), path)?;
            }
        }
    }
    Ok(())
}
