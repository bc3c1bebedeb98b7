//! A pseudo-terminal with a shell in it, in a tmux server of its own.

use std::fs;

use crate::support::{Running, Scratch, wait_until};

pub struct Pane<'a> {
    scratch: &'a Scratch,
    _server: Running,
}

impl<'a> Pane<'a> {
    pub fn new(scratch: &'a Scratch) -> Self {
        let server = scratch.spawn("exec tmux -S socket -f /dev/null -D");
        wait_until("tmux", || scratch.run("tmux -N -S socket list-commands").code == Some(0));
        let this = Self { scratch, _server: server };
        // Unlike bash, dash neither changes the terminal's settings nor repairs them.
        this.tmux("new-session -d -x 100 -y 24 env PS1=ready: dash -i");
        this.wait_for("ready:");
        this
    }

    pub fn tmux(&self, command: &str) -> String {
        self.scratch.sh(&format!("tmux -N -S socket {command}"))
    }

    pub fn press(&self, keys: &str) {
        self.tmux(&format!("send-keys {keys}"));
    }

    /// Starts `prec top`, waits for its screen, and gives its pid.
    pub fn top(&self, flags: &str) -> String {
        self.start(&format!("exec prec top {flags}"))
    }

    /// Runs a line that opens the browser, waits for its screen, and gives the shell's pid.
    pub fn start(&self, line: &str) -> String {
        fs::write(self.scratch.path("start"), format!("echo $$ > pid; {line}")).unwrap();
        self.press("'sh start' Enter");
        self.wait_for("q quit");
        fs::read_to_string(self.scratch.path("pid")).unwrap().trim().to_owned()
    }

    /// Presses keys, and waits until the screen has all of `parts`.
    #[track_caller]
    pub fn after(&self, keys: &str, parts: &[&str]) -> String {
        self.press(keys);
        self.wait_until(keys, |screen| parts.iter().all(|part| screen.contains(part)))
    }

    pub fn screen(&self) -> String {
        self.tmux("capture-pane -p")
    }

    #[track_caller]
    pub fn wait_for(&self, text: &str) -> String {
        self.wait_until(text, |screen| screen.contains(text))
    }

    #[track_caller]
    pub fn wait_until(&self, what: &str, condition: impl Fn(&str) -> bool) -> String {
        let mut screen = String::new();
        wait_until(what, || {
            let latest = self.screen();
            if latest != screen {
                // A failed test shows it.
                println!("{}", latest.trim_end());
            }
            screen = latest;
            condition(&screen) || {
                std::thread::sleep(std::time::Duration::from_millis(50));
                false
            }
        });
        screen
    }

    /// The terminal's settings, which screen it is on, and whether it shows the cursor.
    pub fn state(&self) -> String {
        let device = self.tmux("display -p '#{pane_tty}'");
        let settings = self.scratch.sh(&format!("stty -a -F {device}"));
        settings + &self.tmux("display -p 'alternate=#{alternate_on} cursor=#{cursor_flag}'")
    }

    /// Waits for the shell to be back, and gives the status of its last command.
    pub fn status(&self) -> String {
        self.wait_until("the prompt", |screen| screen.trim_end().ends_with("ready:"));
        self.press("'echo \"status=$?.\"' Enter");
        let find = |screen: &str| {
            let mut last = screen.trim_end().lines().rev();
            last.next().filter(|&line| line == "ready:")?;
            Some(last.next()?.strip_prefix("status=")?.strip_suffix('.')?.to_owned())
        };
        find(&self.wait_until("the status", |screen| find(screen).is_some())).unwrap()
    }
}
