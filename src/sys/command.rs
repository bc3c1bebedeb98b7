//! A command that is forked first and executed later, so that events can be opened in between.

use std::ffi::{CString, OsString, c_char};
use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use rustix::io::retry_on_intr;
use rustix::process::{
    Pid, Resource, Rlimit, Signal, WaitId, WaitIdOptions, WaitOptions, kill_process, setrlimit,
    waitid, waitpid,
};

use super::{limits, scheduling, signal};
use crate::error::{Error, ErrorKind, Result};

/// Where a command's standard output goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stdout {
    Inherited,
    /// For when ours carries the recording.
    ToStderr,
}

/// A child process. Dropping it before it has ended kills it.
#[derive(Debug)]
pub(crate) struct Command {
    pid: Pid,
    program: OsString,
    /// A byte lets the child execute; closing it unwritten makes the child exit.
    gate: PipeWriter,
    /// Carries the errno of a failed exec. A successful one closes it.
    failure: PipeReader,
    status: Option<ExitStatus>,
}

impl Command {
    /// Forks a child that waits for [`Self::release`].
    pub fn prepare(arguments: &[OsString], stdout: Stdout) -> Result<Self> {
        Self::prepare_with(arguments, stdout, &[])
    }

    /// The same, with some variables set in its environment.
    pub fn prepare_with(
        arguments: &[OsString],
        stdout: Stdout,
        variables: &[(&str, OsString)],
    ) -> Result<Self> {
        let program = arguments.first().ok_or_else(|| Error::usage("the command is empty"))?;
        let strings = arguments.iter().map(|argument| CString::new(argument.as_bytes()));
        let strings = strings
            .collect::<Result<Vec<_>, _>>()
            .map_err(|_| Error::usage("an argument of the command holds a NUL byte"))?;
        let environment = (!variables.is_empty()).then(|| environment_with(variables));
        let (argv, envp) = (pointers(&strings), environment.as_deref().map(pointers));
        let fail = |error| Error::io("start a process", error);
        let (waiting, gate) = io::pipe().map_err(fail)?;
        let (failure, report) = io::pipe().map_err(fail)?;
        let descriptors = limits::original_descriptors();
        // SAFETY: the child only closes a descriptor and runs `execute`, which never returns and
        // neither allocates nor locks, so other threads' state cannot hurt it.
        let pid = unsafe { libc::fork() };
        if pid == 0 {
            drop(gate);
            execute(&argv, envp.as_deref(), stdout, descriptors, waiting, report);
        }
        let pid = Pid::from_raw(pid.max(0)).ok_or_else(|| fail(io::Error::last_os_error()))?;
        Ok(Self { pid, program: program.clone(), gate, failure, status: None })
    }

    pub fn pid(&self) -> u32 {
        self.pid.as_raw_pid() as u32
    }

    /// The name that the kernel will give the process.
    pub fn name(&self) -> &[u8] {
        let name = self.program.as_bytes().rsplit(|&byte| byte == b'/').next().unwrap_or_default();
        &name[..name.len().min(15)]
    }

    /// Lets the child execute the command, and returns once it has.
    pub fn release(&mut self) -> Result<()> {
        // If a signal has killed the child meanwhile, its status says so.
        let _ = self.gate.write_all(&[1]);
        let mut errno = [0; 4];
        if self.failure.read_exact(&mut errno).is_err() {
            return Ok(());
        }
        let errno = i32::from_ne_bytes(errno);
        let error = Error::file("run", self.program.as_ref(), io::Error::from_raw_os_error(errno));
        Err(if errno == libc::ENOENT {
            error.with_kind(ErrorKind::CommandNotFound).remedy(
                "check the name, PATH and any #! line; a program in this directory needs ./",
            )
        } else {
            error
                .with_kind(ErrorKind::CommandNotExecutable)
                .remedy("check that it is a program for this machine, and executable (`chmod +x`)")
        })
    }

    /// Calls `notify` on another thread when the child has ended, leaving it for [`Self::wait`].
    pub fn on_exit(&self, notify: impl FnOnce() + Send + 'static) -> Result<()> {
        let pid = self.pid;
        let watch = move || {
            let options = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
            // The only error left is that the child is gone already.
            let _ = retry_on_intr(|| waitid(WaitId::Pid(pid), options));
            notify();
        };
        scheduling::spawn("prec-command", watch)
    }

    pub fn is_running(&mut self) -> Result<bool> {
        Ok(self.reap(WaitOptions::NOHANG)?.is_none())
    }

    pub fn wait(&mut self) -> Result<ExitStatus> {
        loop {
            if let Some(status) = self.reap(WaitOptions::empty())? {
                return Ok(status);
            }
        }
    }

    /// Sends SIGTERM, and waits up to `grace` for the child to end. `give_up` cuts the wait short.
    /// Gives false if the child then had to be killed.
    pub fn terminate(
        &mut self,
        grace: Duration,
        mut give_up: impl FnMut() -> bool,
    ) -> Result<bool> {
        self.send(Signal::TERM);
        // A stopped process would not act on it.
        self.send(Signal::CONT);
        let deadline = Instant::now() + grace;
        while self.reap(WaitOptions::NOHANG)?.is_none() {
            if Instant::now() >= deadline || give_up() {
                self.send(Signal::KILL);
                return self.wait().map(|_| false);
            }
            std::thread::sleep(Duration::from_millis(2));
        }
        Ok(true)
    }

    fn send(&self, signal: Signal) {
        // Until it is reaped, the pid cannot be anyone else's.
        if self.status.is_none() {
            let _ = kill_process(self.pid, signal);
        }
    }

    fn reap(&mut self, options: WaitOptions) -> Result<Option<ExitStatus>> {
        if self.status.is_none() {
            let ended = retry_on_intr(|| waitpid(Some(self.pid), options))
                .map_err(|error| Error::io("wait for the command", error))?;
            self.status = ended.map(|(_, status)| ExitStatus::from_raw(status.as_raw()));
        }
        Ok(self.status)
    }
}

impl Drop for Command {
    fn drop(&mut self) {
        self.send(Signal::KILL);
        let _ = self.wait();
    }
}

fn environment_with(variables: &[(&str, OsString)]) -> Vec<CString> {
    let kept = std::env::vars_os().filter(|(name, _)| variables.iter().all(|it| *name != *it.0));
    let all = kept.chain(variables.iter().map(|(name, value)| (name.into(), value.clone())));
    all.filter_map(|(name, value)| {
        CString::new([name.as_bytes(), b"=", value.as_bytes()].concat()).ok()
    })
    .collect()
}

fn pointers(strings: &[CString]) -> Vec<*const c_char> {
    strings.iter().map(|string| string.as_ptr()).chain([std::ptr::null()]).collect()
}

/// The child's side, between fork and exec.
fn execute(
    argv: &[*const c_char],
    envp: Option<&[*const c_char]>,
    stdout: Stdout,
    descriptors: Rlimit,
    mut gate: PipeReader,
    mut report: PipeWriter,
) -> ! {
    if gate.read_exact(&mut [0]).is_ok() {
        // Rust's runtime ignores SIGPIPE, and that would be inherited.
        signal::set_ignored(libc::SIGPIPE, false);
        let _ = setrlimit(Resource::Nofile, descriptors);
        // SAFETY: `argv` and `envp` are null-terminated arrays of C strings that outlive the call.
        unsafe {
            if stdout == Stdout::ToStderr {
                libc::dup2(libc::STDERR_FILENO, libc::STDOUT_FILENO);
            }
            match envp {
                Some(envp) => libc::execvpe(argv[0], argv.as_ptr(), envp.as_ptr()),
                None => libc::execvp(argv[0], argv.as_ptr()),
            };
        }
        let errno = io::Error::last_os_error().raw_os_error().unwrap_or(libc::EINVAL);
        let _ = report.write_all(&errno.to_ne_bytes());
    }
    // SAFETY: `_exit` runs none of the exit handlers that belong to the parent.
    unsafe { libc::_exit(127) }
}
