//! `prec doctor`.

mod self_test;

use std::io::Write;

use serde_json::json;

use crate::cli::output::{print_json, to_stdout};
use crate::doctor::{self, Finding};
use crate::error::{Error, Result};
use crate::sys::{host, limits};

#[derive(Debug, clap::Args)]
#[group(id = "doctor")]
pub(in crate::cli) struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,

    /// Record a workload with a known profile in each mode that works here, and check the results
    #[arg(long)]
    self_test: bool,

    /// Be the program that --self-test records
    #[arg(long, hide = true, exclusive = true)]
    workload: Option<String>,
}

pub(super) fn run(args: &Args) -> Result<()> {
    if let Some(request) = &args.workload {
        return print_json(&doctor::run_workload(request)?);
    }
    if args.self_test {
        return self_test::run(args.json);
    }
    if args.json {
        let checks = doctor::findings().map(|(name, finding)| {
            let (ok, detail, fix) = (finding.is_ok(), detail(&finding), remedy(&finding));
            json!({"name": name, "ok": ok, "detail": detail, "fix": fix})
        });
        return print_json(&json!({
            "kernel": host::kernel_release(),
            "uid": rustix::process::geteuid().as_raw(),
            "perf_event_paranoid": limits::kernel_setting("perf_event_paranoid"),
            "checks": checks.collect::<Vec<_>>(),
        }));
    }
    to_stdout(|out| {
        for (name, finding) in doctor::findings() {
            let verdict = if finding.is_ok() { "ok" } else { "no" };
            writeln!(out, "{verdict:<4}{:<18}{}", name.replace('_', " "), detail(&finding))?;
            remedy(&finding).iter().try_for_each(|fix| writeln!(out, "{:22}fix: {fix}", ""))?;
        }
        Ok(())
    })
}

fn detail(finding: &Finding) -> &str {
    finding.as_deref().unwrap_or_else(Error::cause)
}

fn remedy(finding: &Finding) -> Option<&str> {
    finding.as_ref().err()?.remedy_text()
}
