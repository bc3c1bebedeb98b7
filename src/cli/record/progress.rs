//! What the user sees of a recording: notices, the live line, and the summary.

use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::time::Instant;

use crate::cli::message;
use crate::event;
use crate::record::text::{self, totals};
use crate::record::update::{Counts, Update};
use crate::record::{Ending, Summary};

const ERASE_LINE: &str = "\r\x1b[K";

pub(super) struct Progress {
    quiet: bool,
    verbose: bool,
    started: Option<Instant>,
    line_is_shown: bool,
}

impl Progress {
    pub fn new(quiet: bool, verbose: bool) -> Self {
        Self { quiet, verbose, started: None, line_is_shown: false }
    }

    pub fn has_started(&self) -> bool {
        self.started.is_some()
    }

    pub fn show(&mut self, update: Update) {
        match update {
            Update::Notice(text) => self.note(text),
            Update::Detail(text) if self.verbose => self.note(text),
            Update::Attribute { name, attr } if self.verbose => {
                self.note(&format!("attribute {name}: {}", event::attribute_text(attr)))
            }
            Update::Detail(_) | Update::Attribute { .. } => {}
            Update::Started => {
                self.started = Some(Instant::now());
                self.show(Update::Detail("recording"));
            }
            Update::Failed(summary) => self.summarise(summary),
            Update::Progress { counts, bytes } => self.draw_line(counts, bytes),
            Update::Piece { path, counts, bytes } => {
                self.note(&format!("{} in {}", totals(counts, bytes), shown(path)))
            }
        }
    }

    pub fn note(&mut self, text: &str) {
        if !self.quiet {
            self.erase_line();
            message::note(text);
        }
    }

    fn draw_line(&mut self, counts: Counts, bytes: u64) {
        let stderr = io::stderr();
        // From the background, it would scribble over whatever the user is doing.
        let in_foreground = || {
            rustix::termios::tcgetpgrp(&stderr)
                .ok()
                .is_none_or(|group| group == rustix::process::getpgrp())
        };
        if self.quiet
            || !stderr.is_terminal()
            || !in_foreground()
            || std::env::var_os("TERM").is_some_and(|term| term == "dumb")
        {
            return;
        }
        let seconds = self.started.map_or(0, |started| started.elapsed().as_secs());
        let mut line =
            format!("prec: {}:{:02} {}", seconds / 60, seconds % 60, totals(counts, bytes));
        if let Ok(width @ 1..) = rustix::termios::tcgetwinsize(&stderr).map(|size| size.ws_col) {
            line.truncate(usize::from(width) - 1);
        }
        // The cursor goes back to the margin, so that the command's output starts there.
        let _ = (&stderr).write_all(format!("{ERASE_LINE}{line}\r").as_bytes());
        self.line_is_shown = true;
    }

    pub fn erase_line(&mut self) {
        if std::mem::take(&mut self.line_is_shown) {
            let _ = io::stderr().write_all(ERASE_LINE.as_bytes());
        }
    }

    pub fn summarise(&mut self, summary: &Summary) {
        self.erase_line();
        let &Summary { counts, bytes, pieces, .. } = summary;
        if summary.ending == Ending::MaxSize {
            self.note("the recording has reached --max-size");
        }
        let pieces = if pieces > 1 { format!("{pieces} pieces, the last ") } else { String::new() };
        self.note(&format!("{} in {pieces}{}", totals(counts, bytes), shown(&summary.path)));
        // Even -q does not hide that a recording has holes.
        text::losses(counts).iter().for_each(message::warning);
        summary.stage_warning.iter().for_each(|text| self.note(text));
    }
}

fn shown(path: &Path) -> String {
    format!("{}{}", path.display(), if path.is_dir() { "/" } else { "" })
}
