//! `prec service status`.

use std::path::PathBuf;

use crate::cli::message;
use crate::cli::output::{print_json, to_stdout};
use crate::error::Result;
use crate::escape::printable_lines;
use crate::service::{Status, default_store};
use crate::view::service;

const USUAL_ROWS: usize = 25;

#[derive(Debug, clap::Args)]
pub(in crate::cli) struct Args {
    /// The store to look at [default: /var/lib/prec]
    #[arg(long, value_name = "DIR")]
    store: Option<PathBuf>,
    /// List every binary, not only the first 25
    #[arg(long)]
    all: bool,
    /// Print JSON, with every binary
    #[arg(long)]
    json: bool,
}

pub(super) fn run(args: &Args) -> Result<()> {
    let directory = args.store.clone().unwrap_or_else(default_store);
    let status = Status::read(&directory, &|error| message::warning(printable_lines(error)))?;
    if args.json {
        return print_json(&service::json(&status));
    }
    let limit = if args.all { usize::MAX } else { USUAL_ROWS };
    to_stdout(|out| Ok(service::write(&status, out, limit)?))
}
