//! Links into an archive, and files of stored names, laid out as `perf --symfs` expects. prec does not read it.

use std::io::{self, Write};
use std::path::Path;

use super::Contents;
use crate::binary::archive::member;
use crate::binary::directory::Directory;
use crate::binary::paths::{build_id_path, under};

const ROOT: &str = "symfs";
const CACHE: &str = "symfs/.debug";
const DEBUG_ROOT: &str = "symfs/usr/lib/debug";

pub(super) fn link(directory: &Directory, contents: &Contents) -> io::Result<()> {
    let if_possible = |outcome: io::Result<()>| {
        use io::ErrorKind::*;
        match outcome {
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
    let link = |path: &Path, target: &Path| if_possible(directory.link(path, target));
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
    // These come last, so that a real file wins its path.
    for (path, bytes) in &contents.for_perf.files {
        match directory.create(&under(ROOT.as_ref(), path)) {
            Ok(mut file) => file.write_all(bytes)?,
            Err(error) => if_possible(Err(error))?,
        }
    }
    Ok(())
}
