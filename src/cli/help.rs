//! The shape of every help page: the task first, as examples, and the flags after it.

use clap::Command;

const TEMPLATE: &str = "{about}{after-help}\n\n{usage-heading} {usage}\n\n{all-args}";
const HEADING: &str = "Examples:";

/// In the order of use: record, look, hand on, optimise, and then the small tools.
const ORDER: &[&str] = &[
    "record",
    "report",
    "export",
    "annotate",
    "top",
    "stat",
    "diff",
    "script",
    "sched",
    "archive",
    "bolt",
    "optimize",
    "service",
    "info",
    "convert",
    "evlist",
    "buildid-list",
    "list",
    "doctor",
    "version",
];

/// The examples of the commands that set no `after_help` of their own. Two spaces or more
/// part a command from what it is for.
fn examples_of(path: &str) -> Option<&'static str> {
    Some(match path {
        "prec" => {
            "
  prec -g -- ./program args        record a command, with call graphs
  prec -p 21483,21485              record running processes, until they exit
  prec -a -M -o dir/               record the whole system, until Ctrl-C
  prec report                      see where the time went
  prec export -o flame.svg         draw a flame graph
  prec top                         watch the hottest functions, live
  prec doctor                      find out what you may record here
  prec help report                 more on one subcommand"
        }
        "prec archive" => {
            "
  prec archive -o profile/              perf.data, with its binaries and symbols
  prec archive -i dir/ -z -o smaller/   another recording, compressed"
        }
        "prec info" => {
            "
  prec info                  what perf.data holds, and whether it lost anything
  prec info -i dir/ --json   another recording, for a program"
        }
        "prec convert" => {
            "
  prec convert -i dir/ -o one.data           a directory as one file
  prec convert -z -o small.data              perf.data, compressed
  prec convert --time 0%-50% -o half.data    its first half"
        }
        "prec evlist" => {
            "
  prec evlist      the events of perf.data
  prec evlist -v   each with its attribute"
        }
        "prec buildid-list" => {
            "
  prec buildid-list                the binaries that perf.data has samples in
  prec buildid-list -i ./program   the build id of one binary"
        }
        "prec list" => {
            "
  prec list hw sw       hardware and software events
  prec list 'sched:*'   the scheduler's tracepoints"
        }
        "prec doctor" => {
            "
  prec doctor          each limit, with its remedy
  prec doctor --json   the same, for a program"
        }
        "prec version" => {
            "
  prec version                   the version
  prec version --build-options   also the optional parts"
        }
        "prec sched" => {
            "
  prec sched record -- ./program args   record the scheduler while a command runs
  prec sched latency                    how long each task waited for a CPU
  prec sched timehist -w                each stay on a CPU, and each wake-up"
        }
        "prec sched record" => {
            "
  prec sched record -- ./program args   the whole system, while a command runs
  prec sched record -g -p 21483         one process, with the stacks at which it waits"
        }
        "prec sched latency" => {
            "
  prec sched record -- sleep 1   make a recording
  prec sched latency             a row for each name, the longest average delay first
  prec sched latency -p -s max   a row for each thread, the longest delay first
  prec sched latency --json      for a program"
        }
        "prec sched timehist" => {
            "
  prec sched record -- sleep 1      make a recording
  prec sched timehist               a line each time that a thread leaves a CPU
  prec sched timehist -wM --state   also wake-ups, migrations, and why each thread left
  prec sched timehist -s            only each thread's totals"
        }
        "prec service run" => {
            "
  prec service run --store store/                            with the defaults
  prec service run --config /etc/prec/service.toml --check   check the settings"
        }
        "prec service status" => {
            "
  prec service status          the hottest binaries, and what each lacks
  prec service status --json   all of them, for a program"
        }
        "prec service export" => {
            "
  prec service export --out-dir profiles/             every binary's profile
  prec service export -b server --out-dir profiles/   one binary's"
        }
        _ => return None,
    })
}

/// Gives `prec` and all its subcommands their examples, layout and order.
pub(super) fn arrange(prec: Command) -> Command {
    let place = |name: &str| ORDER.iter().position(|&it| it == name).unwrap_or(ORDER.len());
    lead_with_examples(prec, "prec").mut_subcommands(|subcommand| {
        let place = place(subcommand.get_name());
        subcommand.display_order(place)
    })
}

fn lead_with_examples(mut command: Command, path: &str) -> Command {
    if let Some(lines) = examples_of(path) {
        command = command.after_help(format!("{HEADING}{lines}"));
    }
    command.help_template(TEMPLATE).mut_subcommands(|subcommand| {
        let path = format!("{path} {}", subcommand.get_name());
        lead_with_examples(subcommand, &path)
    })
}

/// Each example of an arranged command: its line, and what it is for, which may be empty.
pub(super) fn examples(command: &Command) -> Vec<(String, String)> {
    let text = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    let lines = text.lines().skip_while(|line| *line != HEADING).skip(1).map(str::trim);
    let split = |line: &str| {
        let (example, purpose) = line.split_once("  ").unwrap_or((line, ""));
        (example.to_owned(), purpose.trim().to_owned())
    };
    lines.take_while(|line| !line.is_empty()).map(split).collect()
}
