//! How threads and lengths of time are written.

use crate::analysis::sched::Thread;
use crate::tracepoint::Digits;
use crate::view::script::text::Text;

/// The least width of a thread's column.
pub(super) const THREAD_WIDTH: usize = 30;

/// Appends `name[tid/pid]`. `name` stands in if no record has named the thread.
pub(super) fn thread(out: &mut Vec<u8>, thread: &Thread, name: Option<&[u8]>) {
    if thread.is_idle() {
        return out.extend_from_slice(b"<idle>");
    }
    match thread.name.as_deref().or(name) {
        Some(name) => out.name(name),
        None => out.name(thread.name_or_id()),
    };
    out.add("[").number(thread.tid);
    if let Some(pid) = thread.pid.filter(|&pid| pid != thread.tid) {
        out.add("/").number(pid);
    }
    out.add("]");
}

/// The spaces that fill a column of `width` which holds `text`.
pub(super) fn padding(text: &[u8], width: usize) -> usize {
    // The later bytes of a character take no room.
    width.saturating_sub(text.iter().filter(|&&byte| byte & 0xc0 != 0x80).count())
}

/// Appends milliseconds, cut off at the microsecond, and a space. `width` is that of the whole ones.
pub(super) fn milliseconds(out: &mut Vec<u8>, width: usize, nanoseconds: u64) {
    let microseconds = nanoseconds / 1000;
    out.right(width, &Digits::decimal(microseconds / 1000)).add(".");
    out.add(&*Digits::decimal(microseconds % 1000).zero_padded(3)).add(" ");
}
