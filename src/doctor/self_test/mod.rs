//! Records a workload with a known profile in each mode that the machine offers, and checks it.

mod judge;
mod modes;
mod recording;
mod workload;

use judge::CheckResult;
use modes::{Expectation, RecordingMode};
use recording::TestRecorder;
pub(crate) use workload::run_workload;

use crate::error::{Error, ErrorKind, Result};
use crate::event::catalogue;
use crate::sys::{host, limits};

/// What a bug report needs. Nothing in it names a host or a user.
#[derive(Debug)]
pub(crate) struct SelfTest {
    pub kernel: String,
    pub architecture: String,
    pub processor: String,
    pub pmus: Vec<String>,
    pub paranoid: Option<i64>,
    pub modes: Vec<TestedMode>,
}

#[derive(Debug)]
pub(crate) struct TestedMode {
    pub name: String,
    /// The error says why the machine does not offer the mode.
    pub checks: Result<Vec<CheckResult>>,
}

impl SelfTest {
    pub fn run() -> Result<Self> {
        let recorder = TestRecorder::new()?;
        let (name, id) = host::processor();
        Ok(Self {
            kernel: host::kernel_release(),
            architecture: host::architecture(),
            processor: [name, id].into_iter().flatten().collect::<Vec<_>>().join("; "),
            pmus: catalogue::core_types().into_iter().map(|cores| cores.pmu).collect(),
            paranoid: limits::kernel_setting("perf_event_paranoid"),
            modes: modes::all().into_iter().map(|mode| test(mode, &recorder)).collect(),
        })
    }

    /// An error if a result was wrong, or if there is none.
    pub fn outcome(&self) -> Result<()> {
        let is_wrong = |mode: &&TestedMode| mode.checks.iter().flatten().any(|it| !it.is_right);
        let wrong: Vec<_> = self.modes.iter().filter(is_wrong).map(|mode| &*mode.name).collect();
        if !wrong.is_empty() {
            let cause = format!("the results are wrong here in these modes: {}", wrong.join(", "));
            return Err(Error::new(ErrorKind::Other, cause)
                .remedy("avoid them on this machine, and paste the table into a bug report"));
        }
        if self.modes.iter().all(|mode| mode.checks.is_err()) {
            return Err(Error::new(ErrorKind::Unsupported, "nothing can be recorded here")
                .remedy("`prec doctor` says how to lift each limit"));
        }
        Ok(())
    }
}

fn test(
    RecordingMode { name, flags, workload, expectations }: RecordingMode,
    recorder: &TestRecorder,
) -> TestedMode {
    let has_branches = expectations.iter().any(|it| matches!(it, Expectation::Branches));
    let checks = workload.map(|workload| match recorder.record(flags, workload, has_branches) {
        Ok(recording) => expectations.iter().map(|&it| judge::judge(it, &recording)).collect(),
        // The kernel has accepted the same events, so the fault is prec's.
        Err(error) => {
            let (expected, found) = ("success".to_owned(), error.cause().to_owned());
            vec![CheckResult { name: "recording", expected, found, is_right: false }]
        }
    });
    TestedMode { name, checks }
}
