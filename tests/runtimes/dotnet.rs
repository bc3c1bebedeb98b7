//! .NET, started and attached.

use std::path::Path;

use crate::shares::assert_split;
use crate::support::{Scratch, wait_until, workload_source};

const RECORD: &str = "prec -e cpu-clock -F 999 --stacks";
const NO_ICU: &str = "export DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 TMPDIR=$PWD";
const CONFIG: &str =
    r#"{"runtimeOptions":{"framework":{"name":"Microsoft.NETCore.App","version":"10.0.0"}}}"#;

#[test]
fn methods_are_named_and_no_map_is_left() {
    let (scratch, source) = (Scratch::new(), workload_source("runtimes/Split.cs"));
    scratch.sh(&format!("{NO_ICU}; csc -optimize -out:Split.dll {source:?}"));
    std::fs::write(scratch.path("Split.runtimeconfig.json"), CONFIG).unwrap();
    let check = |pid: &str| {
        assert!(!Path::new(&format!("/tmp/perf-{pid}.map")).exists());
        assert_split(&scratch, ";Split.Main;Split.worker;Split.descend;");
        let said = scratch.run("prec report").success().stderr;
        assert!(!said.contains(".dll"), "{said}");
    };

    scratch.sh(&format!("{NO_ICU}; {RECORD} -- sh -c 'echo $$ >pid; exec dotnet Split.dll 2'"));
    check(scratch.sh("cat pid").trim());

    let running = scratch.spawn(&format!("{NO_ICU}; exec dotnet Split.dll 100"));
    let pid = running.pid();
    wait_until("two seconds of work", || {
        scratch.sh(&format!("ps -o times= -p {pid}")).trim().parse::<u32>().unwrap() >= 2
    });
    scratch.run(&format!("{RECORD} -p {pid} -- sleep 2")).success().says("write a perf map");
    check(&pid.to_string());
    assert!(!scratch.sh(&format!("ls -l /proc/{pid}/fd")).contains(".map"));
}
