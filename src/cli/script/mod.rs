//! `prec script`: each sample as text, in time order, as `perf script` prints it.

use super::read::InputArgs;
use crate::error::{Error, ErrorKind, Result};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    input: InputArgs,
}

pub(super) fn run(args: &Args) -> Result<()> {
    args.input.open()?;
    Err(Error::new(ErrorKind::Unsupported, "this release cannot print samples as text"))
}
