use std::process::ExitCode;
pub(super) const EXAMPLES: &str = "";
#[derive(Debug, clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    target: super::target::TargetArgs,
}
pub(super) fn run(_: Args) -> crate::Result<ExitCode> {
    Err(crate::Error::usage("recording is not built yet"))
}
