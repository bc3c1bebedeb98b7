//! What the examples take for granted: programs, recordings, stores, and a debuginfod server.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::PathBuf;

use rustix::process::Signal;

use crate::pages::ROOT;
use crate::support::{Running, Scratch, wait_until};

/// `app` is built as docs/bolt.md builds it, and `server` has the build id of docs/format.md.
const FILES: &str = r#"
    cc -O2 -Wl,--emit-relocs,--build-id app.c -o app
    cc -O2 -Wl,--emit-relocs,--build-id=0x10e3455a8aee0b7a533e23a57011b64868fe4e33 app.c -o server
    cc -O2 -Wl,--emit-relocs,--build-id -DLIBRARY -shared -fPIC app.c -o libapp.so
    cp app program; cp app bench; touch input

    prec -q -g --all-user ./app
    for name in main branch mon tue host; do cp perf.data $name.data; done
    prec convert -q -o dir/
    prec -q --call-graph dwarf --all-user -F 500 -o dwarf.data ./app

    mkdir bin var-lib
    printf '#!/bin/sh\nexec env "$@"\n' > bin/sudo
    printf '#!/bin/sh\nexec %s 0.2\n' "$(command -v sleep)" > bin/sleep
    chmod +x bin/*
    for tool in llvm-bolt perf2bolt; do ln -s "$(command -v $tool-22)" bin/$tool; done
    ln -s var-lib/prec/builds builds
"#;

pub struct World {
    files: Scratch,
    /// The name of a cgroup that holds nothing but the examples' own processes.
    pub cgroup: String,
    cgroup_directory: PathBuf,
    /// A debuginfod server that has nothing.
    pub server: String,
}

impl World {
    pub fn new() -> Self {
        let files = Scratch::new();
        files.sh(&format!("set -e; cp -r '{ROOT}/tests/docs/app.c' '{ROOT}/examples' .; {FILES}"));
        let cgroup = files.root().file_name().unwrap().to_str().unwrap().to_owned();
        let roots = files
            .run("findmnt -n -o TARGET -t cgroup -O perf_event; findmnt -n -o TARGET -t cgroup2");
        let cgroup_directory = PathBuf::from(roots.stdout.lines().next().unwrap()).join(&cgroup);
        fs::create_dir(&cgroup_directory).unwrap();
        let this = Self { files, cgroup, cgroup_directory, server: serve_nothing() };
        this.fill_stores();
        this
    }

    /// A directory with a copy of everything.
    pub fn copy(&self) -> Scratch {
        let scratch = Scratch::new();
        scratch.sh(&format!("cp -a '{}/.' .", self.files.root().display()));
        scratch
    }

    /// Two busy processes, in the cgroup.
    pub fn start_processes(&self) -> [Running; 2] {
        let procs = self.cgroup_directory.join("cgroup.procs");
        ["app", "server"].map(|name| {
            let line = format!("echo $$ > '{}' && exec ./{name} forever", procs.display());
            let process = self.files.spawn(&line);
            let exe = format!("/proc/{}/exe", process.pid());
            wait_until(name, || fs::read_link(&exe).unwrap().ends_with(name));
            process
        })
    }

    fn fill_stores(&self) {
        let settings = "window = '200ms'\ninterval = '210ms'\nfrequency = 2000\nmin_samples = 50";
        let config = format!("{settings}\ncgroups = ['{}']\n", self.cgroup);
        fs::write(self.files.path("quick.toml"), config).unwrap();
        let _processes = self.start_processes();
        let service = self.files.spawn("exec prec service run --config quick.toml --store web1");
        wait_until("samples of the two programs and their library", || {
            let status = self.files.run("prec service status --store web1 --json").stdout;
            let status: serde_json::Value = serde_json::from_str(&status).unwrap_or_default();
            let binaries = status["binaries"].as_array().into_iter().flatten();
            binaries.filter(|binary| binary["samples"].as_u64() >= Some(50)).count() >= 3
        });
        service.signal(Signal::TERM);
        service.wait().success();
        self.files.sh("cp -a web1 web2 && cp -a web1 var-lib/prec");
    }
}

impl Drop for World {
    fn drop(&mut self) {
        let is_busy = |error: std::io::Error| error.kind() == std::io::ErrorKind::ResourceBusy;
        wait_until("an empty cgroup", || {
            !fs::remove_dir(&self.cgroup_directory).is_err_and(is_busy)
        });
    }
}

fn serve_nothing() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
            _ = stream
                .write_all(b"HTTP/1.1 404 \r\nContent-Length: 0\r\nConnection: close\r\n\r\n");
        }
    });
    url
}
