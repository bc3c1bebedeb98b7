//! What the end-to-end tests share: a scratch directory, the two tools, and the workloads.
#![allow(dead_code, reason = "each test binary uses its own part")]

use std::ffi::OsStr;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

pub const PREC: &str = env!("CARGO_BIN_EXE_prec");
/// Long enough for any machine. It only turns a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(180);

/// A working directory of a test's own. It is also `HOME`, so that perf's cache starts empty.
pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::Builder::new().prefix("prec-test-").tempdir().unwrap())
    }

    pub fn root(&self) -> &Path {
        self.0.path()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root().join(name)
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.root()).env("HOME", self.root()).env("LC_ALL", "C");
        command.env_remove("DEBUGINFOD_URLS").stdin(Stdio::null());
        command
    }

    /// Starts a line of shell, in which `prec` is the binary under test. If the line is one
    /// command, prefix it with `exec` to get that command's pid.
    pub fn spawn(&self, line: &str) -> Running {
        let directory = Path::new(PREC).parent().unwrap().display();
        let path = format!("{directory}:{}", std::env::var("PATH").unwrap());
        // Under `nohup`, or in a script's background, the tests inherit ignored signals.
        let shell = ["--default-signal", "bash", "-o", "pipefail", "-c", line];
        Running::start(self.command("env").env("PATH", path).args(shell))
    }

    /// Runs a line of shell to its end, whatever its status.
    pub fn run(&self, line: &str) -> Ended {
        self.spawn(line).wait()
    }

    /// Runs a line of shell that must succeed, and gives its standard output.
    #[track_caller]
    pub fn sh(&self, line: &str) -> String {
        self.run(line).success().stdout
    }

    /// Runs a line of shell that must succeed and print JSON.
    #[track_caller]
    pub fn json(&self, line: &str) -> serde_json::Value {
        serde_json::from_str(&self.sh(line)).unwrap()
    }

    /// Puts `tests/workloads/NAME.c`, built with frame pointers, here as `NAME`.
    pub fn with_workload(self, name: &str) -> Self {
        let flags =
            ["-O2", "-g", "-fno-omit-frame-pointer", "-fno-optimize-sibling-calls", "-pthread"];
        // `cp` writes the copy: a descriptor of ours, caught in another test's fork, would make
        // it "text file busy".
        self.sh(&format!("cp '{}' {name}", compile(&format!("{name}.c"), &flags).display()));
        self
    }

    /// Lets `AS_NOBODY ./prec …` work here.
    pub fn open_to_all(self) -> Self {
        fs::set_permissions(self.root(), fs::Permissions::from_mode(0o777)).unwrap();
        self.sh(&format!("cp '{PREC}' prec"));
        self
    }
}

/// A prefix that runs a command as a user with no privileges.
pub const AS_NOBODY: &str = "setpriv --reuid 65534 --regid 65534 --clear-groups --inh-caps=-all";

/// Whether hardware events count on this machine.
pub fn has_pmu() -> bool {
    static COUNTS: LazyLock<bool> = LazyLock::new(|| {
        let line = Scratch::new().run("perf stat -x, -e instructions true").success().stderr;
        line.lines().any(|line| line.starts_with(|c: char| c.is_ascii_digit()))
    });
    *COUNTS
}

/// Shell text that makes a cgroup called `$name`, at `$cgroup`, until the shell exits.
pub const WITH_CGROUP: &str = r#"
    name=prec-test-$$
    roots=$(findmnt -n -o TARGET -t cgroup -O perf_event; findmnt -n -o TARGET -t cgroup2)
    export cgroup=${roots%%$'\n'*}/$name
    mkdir $cgroup; trap 'rmdir $cgroup' EXIT;"#;

pub fn workload_source(file: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/workloads").join(file)
}

/// Compiles a C file of `tests/workloads`, once for each content and set of flags.
pub fn compile(file: &str, flags: &[&str]) -> PathBuf {
    let source = workload_source(file);
    let mut hasher = DefaultHasher::new();
    (fs::read(&source).unwrap(), &source, flags).hash(&mut hasher);
    let output =
        Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{file}-{:x}", hasher.finish()));
    let lock = File::create(output.with_added_extension("lock")).unwrap();
    lock.lock().unwrap();
    if !output.exists() {
        let partial = output.with_added_extension("partial");
        Running::start(Command::new("cc").arg(&source).args(flags).arg("-o").arg(&partial))
            .wait()
            .success();
        fs::rename(partial, &output).unwrap();
    }
    output
}

/// A process in a group of its own, all of which is killed when this is dropped.
pub struct Running {
    child: Child,
    description: String,
    stdout: tempfile::NamedTempFile,
    stderr: tempfile::NamedTempFile,
}

impl Running {
    pub fn start(command: &mut Command) -> Self {
        let [stdout, stderr] = [(); 2].map(|()| tempfile::NamedTempFile::new().unwrap());
        let description =
            format!("{:?} {:?}", command.get_program(), command.get_args().collect::<Vec<_>>());
        command.stdout(stdout.reopen().unwrap()).stderr(stderr.reopen().unwrap()).process_group(0);
        let child = command.spawn().unwrap_or_else(|error| panic!("{description}: {error}"));
        Self { child, description, stdout, stderr }
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    /// Signals the whole group, as a terminal does.
    pub fn signal_group(&self, signal: Signal) {
        kill_process_group(Pid::from_child(&self.child), signal).unwrap();
    }

    /// Keeps all its threads stopped while `meanwhile` runs.
    pub fn stalled(&self, meanwhile: impl FnOnce()) {
        self.signal(Signal::STOP);
        wait_until("the stop", || {
            let mut threads = fs::read_dir(format!("/proc/{}/task", self.pid())).unwrap();
            threads.all(|thread| {
                let status = fs::read_to_string(thread.unwrap().path().join("status"));
                status.is_ok_and(|status| status.to_lowercase().contains("\nstate:\tt"))
            })
        });
        meanwhile();
        self.signal(Signal::CONT);
    }

    pub fn stdout_so_far(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.stdout).unwrap()).into_owned()
    }

    pub fn stderr_so_far(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.stderr).unwrap()).into_owned()
    }

    #[track_caller]
    pub fn wait(mut self) -> Ended {
        let description = self.description.clone();
        wait_until(&description, || self.child.try_wait().unwrap().is_some());
        let code = self.child.wait().unwrap().code();
        Ended { code, stdout: self.stdout_so_far(), stderr: self.stderr_so_far(), description }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
        let _ = self.child.wait();
    }
}

#[derive(Debug)]
pub struct Ended {
    /// `None` if a signal killed it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    description: String,
}

impl Ended {
    #[track_caller]
    pub fn success(self) -> Self {
        self.exits(0)
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}\n{}", self.description, self.stderr);
        self
    }

    /// Checks that standard error holds `text`.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.stderr.contains(text),
            "{} does not say `{text}`:\n{}",
            self.description,
            self.stderr
        );
        self
    }
}

#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !condition() {
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}
