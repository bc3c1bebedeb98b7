//! Firefox Profiler's processed format. Later releases of the profiler upgrade it as they load it.

mod layout;
mod meta;
mod tables;
mod thread;
mod tracks;

use std::io::{self, Write};

use rayon::prelude::*;

use self::layout::Layout;
use self::tables::Tables;
use self::thread::Context;
use self::tracks::Tracks;
use super::code::Category;
use super::job::Job;
use super::json::Json;

/// Names and colours. The first grey one is the profiler's default.
const CATEGORIES: [(&str, &str); 7] = [
    ("Other", "grey"),
    ("User", "yellow"),
    ("Kernel", "orange"),
    ("JIT", "green"),
    ("Off-CPU", "lightblue"),
    ("Tracepoint", "purple"),
    ("Loss", "red"),
];
const OFF_CPU: u32 = 4;
const TRACEPOINT: u32 = 5;
const LOSS: u32 = 6;

fn category_index(category: Category) -> u32 {
    match category {
        Category::Other => 0,
        Category::User => 1,
        Category::Kernel => 2,
        Category::Jit => 3,
    }
}

pub(super) fn write(job: &Job, out: &mut dyn Write) -> io::Result<()> {
    let chosen = job.chosen;
    let layout = Layout::of(chosen);
    let (tables, tracks) = rayon::join(|| Tables::of(chosen), || Tracks::of(job, &layout));
    let context = Context::new(chosen, &layout, &tables, &tracks);
    let (head, threads) = rayon::join(
        || {
            let mut json = Json::default();
            json.raw("{").key("meta").value(&meta::describe(job, &layout, &tracks));
            tables.write(chosen, &mut json);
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
