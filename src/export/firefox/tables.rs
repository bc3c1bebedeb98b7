//! The tables that all threads share: strings, libraries, functions, frames and stacks.

use std::borrow::Cow;

use prec_kernel_abi::side_band::BuildId;
use rayon::prelude::*;
use serde_json::json;

use super::categories::{CATEGORIES, OFF_CPU, RUNNABLE, category_index};
use crate::export::code::{Category, name_of};
use crate::export::json::Json;
use crate::export::selection::Selection;
use crate::profile::{Event, Frame, Interner, Measure};

const LIBRARY_RESOURCE: &str = "1";

#[derive(PartialEq, Eq, Hash)]
struct Library<'a> {
    path: &'a str,
    name: &'a str,
    name_index: u32,
    build_id: Option<BuildId>,
}

#[derive(PartialEq, Eq, Hash)]
struct Function {
    name: u32,
    library: Option<u32>,
    file: Option<u32>,
}

/// It has no address, which only the binary could give a meaning to. That joins the many
/// addresses of a line, and their stacks.
#[derive(PartialEq, Eq, Hash)]
struct Line {
    function: u32,
    line: Option<u32>,
    category: u32,
    inline_depth: usize,
    /// The function that it was inlined into, or its own.
    symbol: Option<u32>,
}

pub(super) struct Tables<'a> {
    strings: Vec<Cow<'a, str>>,
    libraries: Vec<Library<'a>>,
    files: Vec<u32>,
    /// A library and a name.
    symbols: Vec<(u32, u32)>,
    functions: Vec<Function>,
    lines: Vec<Line>,
    /// A caller's stack and a line.
    stacks: Vec<(Option<u32>, u32)>,
    /// By event, and then by the index of one of its stacks.
    pub stack_of: Vec<Vec<u32>>,
    /// Indices of strings, by event.
    pub event_names: Vec<u32>,
    pub loss_name: u32,
    /// Those of the states, from `RUNNABLE` on, if the profile has waits.
    pub wait_names: Vec<u32>,
    /// By frame.
    line_of: Vec<u32>,
}

#[derive(Default)]
struct Builder<'a> {
    strings: Interner<Cow<'a, str>>,
    libraries: Interner<Library<'a>>,
    files: Interner<u32>,
    symbols: Interner<(u32, u32)>,
    functions: Interner<Function>,
    lines: Interner<Line>,
}

impl<'a> Builder<'a> {
    /// `frames` are those of one address.
    fn add(&mut self, frames: &'a [Frame], line_of: &mut Vec<u32>) {
        let outer = &frames[frames.len() - 1];
        let library = outer.object.as_deref().map(|object| {
            let (path, name, build_id) = (&*object.path, &*object.short, object.build_id);
            let name_index = self.strings.id(name.into());
            self.libraries.id(Library { path, name, name_index, build_id })
        });
        let symbol = library.map(|it| self.symbols.id((it, self.strings.id(name_of(outer)))));
        let category = category_index(Category::of(outer));
        for (frame, inline_depth) in frames.iter().zip((0..frames.len()).rev()) {
            let file = frame.file().map(|file| self.files.id(self.strings.id(file.into())));
            let name = self.strings.id(name_of(frame));
            let (function, line) =
                (self.functions.id(Function { name, library, file }), frame.line);
            line_of.push(self.lines.id(Line { function, line, category, inline_depth, symbol }));
        }
    }

    /// A sample has its innermost frame's category. This frame also lets a user drop blocked
    /// time, or focus on it.
    fn off_cpu(&mut self) -> u32 {
        let name = self.strings.id("[off-cpu]".into());
        let function = self.functions.id(Function { name, library: None, file: None });
        let line = Line { function, line: None, category: OFF_CPU, inline_depth: 0, symbol: None };
        self.lines.id(line)
    }
}

impl<'a> Tables<'a> {
    pub fn of(selection: &Selection<'a>) -> Self {
        let (mut builder, mut line_of) = (Builder::default(), Vec::new());
        for frames in selection.profile.frames().split_inclusive(|frame| !frame.inlined) {
            builder.add(frames, &mut line_of);
        }
        let (mut paths, mut event_names) = (Vec::new(), Vec::new());
        for event in &selection.events {
            let innermost = (event.measure == Measure::OffCpu).then(|| builder.off_cpu());
            paths.par_extend(event.stacks().par_iter().with_min_len(256).map(|stack| {
                let lines = stack.frames.iter().rev().map(|&frame| line_of[frame as usize]);
                lines.chain(innermost).collect()
            }));
            event_names.push(builder.strings.id(event.label.clone().into()));
        }
        let (stacks, ends) = join_paths(&paths);
        let mut ends = ends.into_iter();
        let own_ends = |event: &&Event| ends.by_ref().take(event.stacks().len()).collect();
        let stack_of = selection.events.iter().map(own_ends).collect();
        let waits = CATEGORIES[RUNNABLE as usize..].iter();
        let waits = waits.filter(|_| selection.profile.threads.is_some());
        Self {
            wait_names: waits.map(|it| builder.strings.id(it.0.into())).collect(),
            line_of,
            loss_name: builder.strings.id("Lost samples".into()),
            strings: builder.strings.into_values(),
            libraries: builder.libraries.into_values(),
            files: builder.files.into_values(),
            symbols: builder.symbols.into_values(),
            functions: builder.functions.into_values(),
            lines: builder.lines.into_values(),
            stacks,
            stack_of,
            event_names,
        }
    }

    /// The index of the string that is a frame's name.
    pub fn name_of(&self, frame: u32) -> u32 {
        self.functions[self.lines[self.line_of[frame as usize] as usize].function as usize].name
    }

    pub fn write(&self, selection: &Selection, json: &mut Json) {
        let arch = selection.profile.facts.architecture.as_deref().unwrap_or_default();
        json.column("libs", &self.libraries, |json, &Library { path, name, build_id, .. }| {
            json.value(&json!({
                "arch": arch, "name": name, "path": path, "debugName": name, "debugPath": path,
                "breakpadId": breakpad_id(build_id), "codeId": build_id.map(|id| id.to_string()),
            }))
        });
        json.key("shared").object(|json| {
            json.column("stringArray", &self.strings, |json, text| json.string(text));
            self.write_places(json);
            self.write_code(json);
        });
    }

    fn write_places(&self, json: &mut Json) {
        let Self { libraries, files, symbols, .. } = self;
        json.key("resourceTable").object(|json| {
            json.column("lib", 0..libraries.len(), Json::integer)
                .column("name", libraries, |json, it| json.integer(it.name_index))
                .constants(libraries.len(), &[("host", "null"), ("type", LIBRARY_RESOURCE)]);
        });
        json.key("sources").object(|json| {
            let unused = [
                ("id", "null"),
                ("startLine", "1"),
                ("startColumn", "1"),
                ("sourceMapURL", "null"),
                ("content", "null"),
            ];
            json.column("filename", files.iter().copied(), Json::integer)
                .constants(files.len(), &unused);
        });
        json.key("sourceLocationTable").object(|json| {
            json.constants(0, &[("source", "0"), ("line", "0"), ("column", "0")]);
        });
        json.key("nativeSymbols").object(|json| {
            json.column("libIndex", symbols, |json, it| json.integer(it.0))
                .column("name", symbols, |json, it| json.integer(it.1))
                .constants(symbols.len(), &[("address", "0"), ("functionSize", "null")]);
        });
    }

    fn write_code(&self, json: &mut Json) {
        let Self { functions, lines, stacks, .. } = self;
        json.key("funcTable").object(|json| {
            let unused = [
                ("isJS", "false"),
                ("relevantForJS", "false"),
                ("lineNumber", "null"),
                ("columnNumber", "null"),
                ("originalLocation", "null"),
            ];
            json.column("name", functions, |json, it| json.integer(it.name))
                .column("resource", functions, |json, it| {
                    json.integer(it.library.map_or(-1, i64::from))
                })
                .column("source", functions, |json, it| json.optional(it.file))
                .constants(functions.len(), &unused);
        });
        json.key("frameTable").object(|json| {
            let unused = [
                ("address", "-1"),
                ("subcategory", "0"),
                ("innerWindowID", "0"),
                ("column", "null"),
                ("originalLocation", "null"),
            ];
            json.column("func", lines, |json, it| json.integer(it.function))
                .column("line", lines, |json, it| json.optional(it.line))
                .column("category", lines, |json, it| json.integer(it.category))
                .column("inlineDepth", lines, |json, it| json.integer(it.inline_depth.min(255)))
                .column("nativeSymbol", lines, |json, it| json.optional(it.symbol))
                .constants(lines.len(), &unused);
        });
        json.key("stackTable").object(|json| {
            let offsets = stacks.iter().zip(0..).map(|(it, index)| index - it.0.unwrap_or(index));
            json.column("frame", stacks, |json, it| json.integer(it.1))
                .column("prefixOffset", offsets, Json::integer)
                .constants(stacks.len(), &[]);
        });
    }
}

/// The table of stacks for paths of lines, and the stack in which each path ends. Once they are
/// sorted, all that is new in one follows what it shares with the one before.
fn join_paths(paths: &[Box<[u32]>]) -> (Vec<(Option<u32>, u32)>, Vec<u32>) {
    let mut sorted: Vec<_> = paths.iter().map(|path| &**path).zip(0..paths.len()).collect();
    sorted.par_sort_unstable();
    let (mut stacks, mut ends) = (Vec::new(), vec![0; paths.len()]);
    let (mut open, mut previous) = (Vec::new(), &[][..]);
    for (path, index) in sorted {
        open.truncate(path.iter().zip(previous).take_while(|(a, b)| a == b).count());
        for &line in &path[open.len()..] {
            stacks.push((open.last().copied(), line));
            open.push(stacks.len() as u32 - 1);
        }
        (ends[index], previous) = (open.last().copied().unwrap_or(0), path);
    }
    (stacks, ends)
}

/// The first 16 bytes as a little-endian GUID, and an age of 0.
fn breakpad_id(id: Option<BuildId>) -> String {
    let bytes = id.as_ref().map_or(&[][..], BuildId::as_bytes);
    let order = [3, 2, 1, 0, 5, 4, 7, 6].into_iter().chain(8..16);
    order.map(|at| format!("{:02X}", bytes.get(at).unwrap_or(&0))).collect::<String>() + "0"
}
