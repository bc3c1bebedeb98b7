//! The tree of threads, in the layout of `perf report --tasks`.

use std::io::{self, Write};

use crate::analysis::tasks::TaskLine;
use crate::escape::printable;

/// Without a bound, the text of a chain of forks would grow with the square of its length.
const MAX_INDENT: usize = 100;

pub(crate) fn write_tasks(out: &mut impl Write, tasks: &[TaskLine]) -> io::Result<()> {
    writeln!(out, "#      pid      tid     ppid  comm")?;
    tasks.iter().try_for_each(|TaskLine { pid, tid, parent, name, depth, .. }| {
        let (parent, indent) = (parent.unwrap_or(-1), MAX_INDENT.min(*depth));
        writeln!(out, "  {pid:8} {tid:8} {parent:8} |{:indent$}{}", "", printable(name))
    })
}
