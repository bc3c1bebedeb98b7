//! Man pages and shell completions, made from the flags' definitions.

use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Command;
use clap_complete::Shell;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, bold, roman};

use super::help;
use crate::error::{Error, Result};

#[derive(Debug, clap::Args)]
#[group(id = "manual")]
pub(super) struct Args {
    /// The directory to write to
    directory: PathBuf,
}

pub(super) fn run(args: &Args, prec: &Command) -> Result<ExitCode> {
    write(prec, &args.directory)
        .map_err(|error| Error::file("write to", &args.directory, error))?;
    Ok(ExitCode::SUCCESS)
}

fn write(prec: &Command, directory: &Path) -> io::Result<()> {
    let completions = directory.join("completions");
    std::fs::create_dir_all(&completions)?;
    let mut paged = prec.clone().disable_help_subcommand(true);
    paged.build();
    write_pages(&paged, directory)?;
    for shell in [Shell::Bash, Shell::Fish, Shell::Zsh] {
        clap_complete::generate_to(shell, &mut prec.clone(), "prec", &completions)?;
    }
    Ok(())
}

fn write_pages(command: &Command, directory: &Path) -> io::Result<()> {
    let man = Man::new(command.clone());
    std::fs::write(directory.join(man.get_filename()), page(command, &man)?)?;
    let mut subcommands = command.get_subcommands().filter(|it| !it.is_hide_set());
    subcommands.try_for_each(|subcommand| write_pages(subcommand, directory))
}

/// A page in the order of the help: examples, subcommands, flags.
fn page(command: &Command, man: &Man) -> io::Result<String> {
    let name = command.get_display_name().unwrap_or(command.get_name());
    let mut body = Vec::new();
    man.render_name_section(&mut body)?;
    man.render_synopsis_section(&mut body)?;
    man.render_description_section(&mut body)?;
    examples(command).to_writer(&mut body)?;
    if command.has_subcommands() {
        man.render_subcommands_section(&mut body)?;
    }
    man.render_options_section(&mut body)?;
    see_also(name).to_writer(&mut body)?;

    // Each section comes with the same definitions in front; the page needs them once.
    let definitions = Roff::new().render();
    let body = String::from_utf8_lossy(&body).replace(&definitions, "");
    let (title, version) = (name.to_uppercase(), env!("CARGO_PKG_VERSION"));
    Ok(format!("{definitions}.TH {title} 1 \"\" \"prec {version}\" \"prec manual\"\n{body}"))
}

fn examples(command: &Command) -> Roff {
    let mut roff = Roff::new();
    roff.control("SH", ["EXAMPLES"]);
    for (line, purpose) in help::examples(command) {
        roff.control(if purpose.is_empty() { "PP" } else { "TP" }, []).text([bold(line)]);
        if !purpose.is_empty() {
            roff.text([roman(purpose)]);
        }
    }
    roff
}

fn see_also(name: &str) -> Roff {
    let other = if name == "prec" { "perf" } else { "prec" };
    let mut roff = Roff::new();
    roff.control("SH", ["SEE ALSO"]).text([bold(other), roman("(1)")]).control("PP", []);
    roff.text([roman("The whole manual is in /usr/share/doc/prec, or in docs/ of the source.")]);
    roff
}
