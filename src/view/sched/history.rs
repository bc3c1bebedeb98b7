//! The lines of `sched timehist`.

use std::io::{self, Write};

use super::cells::{self, THREAD_WIDTH, milliseconds, padding};
use crate::analysis::sched::{Details, Line, Moment, Stay, Thread};
use crate::tracepoint::Digits;
use crate::view::script::text::Text;

/// The room that the three times take in a line that has none.
const TIMES_WIDTH: usize = 34;

#[derive(Clone, Copy)]
pub(crate) struct Layout {
    /// How many CPUs there are, if lines know theirs.
    pub cpus: Option<u32>,
    pub marks_cpus: bool,
    pub states: bool,
    pub next: bool,
    pub wake_ups: bool,
    pub migrations: bool,
    pub callers: bool,
}

pub(crate) struct Lines<'d> {
    layout: Layout,
    details: &'d Details,
    text: Vec<u8>,
}

impl<'d> Lines<'d> {
    pub fn new(layout: Layout, details: &'d Details) -> Self {
        Self { layout, details, text: Vec::new() }
    }

    /// The width of the CPUs' marks, which in perf is one more than they need.
    fn marks(&self) -> Option<usize> {
        self.layout.cpus.filter(|_| self.layout.marks_cpus).map(|cpus| cpus as usize + 1)
    }

    pub fn write_heading(&self, out: &mut impl Write) -> io::Result<()> {
        let marks = self.marks().unwrap_or(0);
        let digits: String = (0..marks).map(|cpu| format!("{:x}", cpu % 16)).collect();
        let rule = |width| "-".repeat(width);
        let (wide, narrow) = (rule(THREAD_WIDTH), rule(9));
        for [time, cpu, mark, task, wait, delay, run, state] in [
            ["time", "cpu", &digits, "task name", "wait time", "sch delay", "run time", "state"],
            ["", "", "", "[tid/pid]", "(msec)", "(msec)", "(msec)", ""],
            [&rule(15), &rule(6), &rule(marks), &wide, &narrow, &narrow, &narrow, &rule(5)],
        ] {
            write!(out, "{time:>15} {cpu:>6} ")?;
            if marks > 0 {
                write!(out, " {mark:marks$} ")?;
            }
            write!(out, " {task:THREAD_WIDTH$}  {wait:>9}  {delay:>9}  {run:>9}")?;
            if self.layout.states {
                write!(out, "  {state:5}")?;
            }
            writeln!(out)?;
        }
        Ok(())
    }

    pub fn write(&mut self, out: &mut impl Write, moment: Moment, line: Line) -> io::Result<()> {
        let (time, cpu) = moment;
        self.text.clear();
        self.text.seconds(8, time, false).add(" ");
        match line {
            Line::Left { thread, stay, run_time, sampled } => {
                self.place(cpu, if thread.is_idle() { b'i' } else { b's' }, 1);
                self.thread_column(thread, false);
                for time in [stay.wait, stay.delay, run_time] {
                    milliseconds(&mut self.text, 6, time);
                }
                self.departure(thread, &stay, sampled);
            }
            Line::Woke { by, woken } if self.layout.wake_ups => {
                self.place(cpu, b' ', 1);
                self.thread_column(by, true);
                self.text.spaces(TIMES_WIDTH).add("awakened: ");
                cells::thread(&mut self.text, woken, self.details.name(moment));
            }
            Line::Moved { by, moved, from, to } if self.layout.migrations => {
                self.place(cpu, b'm', 2);
                self.thread_column(by, true);
                self.text.spaces(TIMES_WIDTH).add("migrated: ");
                cells::thread(&mut self.text, moved, None);
                self.text.add(" cpu ").number(from).add(" => ").number(to);
            }
            Line::Lost { count } => {
                self.text
                    .add("lost ")
                    .add(&*Digits::decimal(count))
                    .add(" events on cpu ")
                    .number(cpu);
            }
            Line::Woke { .. } | Line::Moved { .. } => return Ok(()),
        }
        out.write_all(self.text.add("\n"))
    }

    /// The CPU's number, and its mark between two margins.
    fn place(&mut self, cpu: u32, mark: u8, margin: usize) {
        match self.layout.cpus {
            Some(_) => {
                self.text.add("[").add(&*Digits::decimal(cpu.into()).zero_padded(4)).add("] ")
            }
            None => self.text.add("[----] "),
        };
        if let Some(marks) = self.marks() {
            let after = marks.saturating_sub(cpu as usize + 1);
            self.text.spaces(margin + cpu as usize).add([mark]).spaces(after + margin);
        }
    }

    /// perf has another name for the idle task where it acts on a thread.
    fn thread_column(&mut self, thread: &Thread, acts: bool) {
        let start = self.text.add(" ").len();
        if acts && thread.is_idle() {
            self.text.add("swapper");
        } else {
            cells::thread(&mut self.text, thread, None);
        }
        self.fill_from(start);
        self.text.add(" ");
    }

    fn fill_from(&mut self, start: usize) {
        let count = padding(&self.text[start..], THREAD_WIDTH);
        self.text.spaces(count);
    }

    /// In which state a thread left, for which other, and through which functions.
    fn departure(&mut self, thread: &Thread, stay: &Stay, sampled: Moment) {
        let Layout { states, next, wake_ups, callers, .. } = self.layout;
        if states {
            self.text.spaces(5).add([if thread.is_idle() { b'I' } else { stay.left_as }]).add(" ");
        }
        if next {
            let start = self.text.add(" ").len();
            if let Some(tid) = stay.next {
                let name = self.details.name(sampled).unwrap_or_default();
                self.text.add("next: ").name(name).add("[").number(tid).add("]");
            }
            self.fill_from(start);
        } else if wake_ups {
            self.text.spaces(2 + THREAD_WIDTH);
        }
        if callers && !thread.is_idle() {
            self.text.spaces(2).name(self.details.callers(sampled).unwrap_or_default());
        }
    }
}
