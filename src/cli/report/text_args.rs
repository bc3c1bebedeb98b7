//! The flags that lay out a report's text, or print something else in its place.

use std::io::Write;

use crate::analysis::keys::SortKey;
use crate::analysis::tasks::task_tree;
use crate::cli::output::to_stdout;
use crate::cli::{sort_keys, values};
use crate::data::read::Recording;
use crate::error::{Error, Result};
use crate::view::report::{Field, Figure, Figures, Style, write_tasks};
use crate::view::script;

/// The flags, and the groups of them, that have no meaning if there are no rows.
const ABOUT_ROWS: [&str; 17] = [
    "RowArgs",
    "WeightArgs",
    "FilterArgs",
    "ZoomArgs",
    "fields",
    "field_separator",
    "hierarchy",
    "group",
    "json",
    "children",
    "call_graph",
    "inverted",
    "inline",
    "show_nr_samples",
    "show_total_period",
    "percent_limit",
    "percentage",
];

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Text")]
#[command(group = clap::ArgGroup::new("alone").conflicts_with_all(ABOUT_ROWS))]
pub(super) struct TextArgs {
    /// The columns, in order: overhead, overhead_children, latency, latency_children, sample,
    /// period, or a sort key; with + in front, they are added to the usual ones
    #[arg(short = 'F', long, value_name = "FIELD,…", value_parser = fields)]
    #[arg(conflicts_with_all = ["json", "hierarchy"])]
    fields: Option<FieldList>,
    /// Put this between columns, in place of padding; in a name, it becomes a dot
    #[arg(short = 't', long, value_name = "SEP", value_parser = separator)]
    #[arg(allow_hyphen_values = true, conflicts_with_all = ["json", "hierarchy"])]
    field_separator: Option<String>,
    /// Print only the rows: no comments and no warnings
    #[arg(short, long)]
    pub quiet: bool,
    /// Nest the rows, with a level for each sort key
    #[arg(short = 'H', long, conflicts_with_all = ["json", "children"])]
    pub hierarchy: bool,
    /// Put the events of a group side by side; all events, if there are no groups
    #[arg(long, overrides_with = "no_group", conflicts_with = "json")]
    pub group: bool,
    /// Give each event a section [default]
    #[arg(long)]
    no_group: bool,
    /// Start with a description of the recording
    #[arg(long, conflicts_with = "json")]
    header: bool,
    /// Print only that description
    #[arg(long, group = "alone")]
    header_only: bool,
    /// Print only the threads, each under the one that started it
    #[arg(long, alias = "task", group = "alone")]
    tasks: bool,
    /// Print only the number of records of each type, and of each event's samples
    #[arg(long, group = "alone")]
    stats: bool,
    /// Print only the records, in time order, each with its bytes
    #[arg(short = 'D', long, group = "alone")]
    dump_raw_trace: bool,
}

#[derive(Clone, Debug)]
struct FieldList {
    fields: Vec<Field>,
    is_whole: bool,
}

impl TextArgs {
    /// Each flag that the browser cannot honour, and whether it is given.
    pub fn flags(&self) -> [(bool, &'static str); 9] {
        [
            (self.fields.is_some(), "-F"),
            (self.field_separator.is_some(), "-t"),
            (self.hierarchy, "--hierarchy"),
            (self.group, "--group"),
            (self.header, "--header"),
            (self.header_only, "--header-only"),
            (self.tasks, "--tasks"),
            (self.stats, "--stats"),
            (self.dump_raw_trace, "-D"),
        ]
    }

    /// Prints what needs no profile, and says whether that is all.
    pub fn print_alone(&self, recording: &Recording) -> Result<bool> {
        let is_all = self.header_only || self.tasks || self.stats || self.dump_raw_trace;
        if is_all {
            to_stdout(|out| {
                out.write_all(&self.header(recording))?;
                if self.tasks {
                    write_tasks(out, &task_tree(recording))?;
                }
                if self.stats {
                    script::count_records(recording, out)?;
                }
                if self.dump_raw_trace { script::dump(recording, out) } else { Ok(()) }
            })?;
        }
        Ok(is_all)
    }

    /// It is empty unless it is asked for.
    pub fn header(&self, recording: &Recording) -> Vec<u8> {
        if self.header || self.header_only { script::header_text(recording) } else { Vec::new() }
    }

    fn fields(&self) -> &[Field] {
        self.fields.as_ref().map_or(&[], |list| &list.fields)
    }

    /// Whether -F lists all columns, and does not add to the usual ones.
    pub fn has_all_fields(&self) -> bool {
        self.fields.as_ref().is_some_and(|list| list.is_whole)
    }

    pub fn keys(&self) -> Vec<SortKey> {
        let key = |field: &Field| if let Field::Key(key) = *field { Some(key) } else { None };
        self.fields().iter().filter_map(key).collect()
    }

    /// Those that -F lists.
    pub fn figures(&self) -> impl Iterator<Item = Figure> {
        self.fields()
            .iter()
            .filter_map(|it| if let Field::Figure(it) = *it { Some(it) } else { None })
    }

    /// Whether these flags need children, or have no place for them.
    pub fn children(&self) -> Option<bool> {
        let is_listed =
            self.figures().any(|it| matches!(it, Figure::Children | Figure::ChildrenLatency));
        (is_listed || self.hierarchy || self.has_all_fields()).then_some(is_listed)
    }

    pub fn style(&self, figures: Figures) -> Style<'_> {
        Style {
            figures,
            fields: self.fields(),
            has_all_fields: self.has_all_fields(),
            separator: self.field_separator.as_deref(),
            is_quiet: self.quiet,
        }
    }
}

fn fields(list: &str) -> Result<FieldList> {
    let field = |name: &str| match name.trim_start_matches('+') {
        "overhead" => Ok(Field::Figure(Figure::Own)),
        "overhead_children" => Ok(Field::Figure(Figure::Children)),
        "latency" => Ok(Field::Figure(Figure::Latency)),
        "latency_children" => Ok(Field::Figure(Figure::ChildrenLatency)),
        "sample" | "samples" => Ok(Field::Figure(Figure::Samples)),
        "period" => Ok(Field::Figure(Figure::Period)),
        name => sort_keys::named(name).map(Field::Key),
    };
    let fields = values::items(list).map(field).collect::<Result<Vec<_>>>()?;
    if fields.is_empty() {
        return Err(Error::usage("the list is empty").remedy("write one such as overhead,sym"));
    }
    Ok(FieldList { fields, is_whole: !list.starts_with('+') })
}

fn separator(text: &str) -> Result<String> {
    if text.is_empty() || text == "." {
        return Err(Error::usage("it cannot part columns").remedy("choose one such as ,"));
    }
    Ok(text.into())
}
