//! Firefox Profiler's processed format. Later releases of the profiler upgrade it as they load it.

mod categories;
mod fields;
mod layout;
mod meta;
mod tables;
mod thread;
mod tracks;

use std::io::{self, Write};

use rayon::prelude::*;

use self::fields::MarkerFields;
use self::layout::Layout;
use self::tables::Tables;
use self::thread::Context;
use self::tracks::Tracks;
use super::job::Job;
use super::json::Json;

pub(super) fn write(job: &Job, out: &mut dyn Write) -> io::Result<()> {
    let selection = job.selection;
    let layout = Layout::of(selection);
    let (tables, tracks) = rayon::join(|| Tables::of(selection), || Tracks::of(job, &layout));
    let fields = MarkerFields::of(selection);
    let context = Context::new(selection, &layout, &tables, &tracks, &fields);
    let (head, threads) = rayon::join(
        || {
            let mut json = Json::default();
            json.raw("{").key("meta").value(&meta::describe(job, &layout, &tracks, &fields));
            tables.write(selection, &mut json);
            json.key("threads").raw("[");
            json
        },
        || {
            let threads = tracks.list.par_iter().with_max_len(1);
            threads.map(|track| context.thread(track)).collect::<Vec<_>>()
        },
    );
    out.write_all(&head.0)?;
    for (index, thread) in threads.into_iter().enumerate() {
        out.write_all(if index == 0 { b"" } else { b"," })?;
        out.write_all(&thread.0)?;
    }
    out.write_all(b"]}\n")
}
