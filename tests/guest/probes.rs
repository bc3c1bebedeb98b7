//! Probes in the kernel, which the host's may lack, and in a program under an older kernel.

use crate::case::Case;

pub fn hits_in_the_kernel_and_in_a_program_are_exact() -> Case {
    Case {
        script: r#"
            call=__x64_sys_getpgid
            try stat prec stat -x, -o counts -e kprobe:$call,kretprobe:$call,uprobe:libc:getpgid counted 2 50
            try record prec -g -e kprobe:$call,uprobe:counted:work -o hits counted 2 50
            try unknown prec stat -e kprobe:no_such_function true
        "#,
        check: |outcome| {
            for name in ["stat", "record"] {
                outcome.exits(name, 0);
            }
            assert_eq!(outcome.sh("grep probe: counts | cut -d, -f1"), "100\n100\n100\n");
            let events = outcome.lines("hits", "event");
            let count = |name: &str| events.iter().filter(|it| it.starts_with(name)).count();
            assert_eq!([count("kprobe:__x64_sys_getpgid"), count("uprobe:counted:work")], [100, 2]);
            // A kprobe's stack goes on into the program.
            let stacks = outcome.sh("prec script -F ip,sym -i hits");
            assert_eq!(stacks.matches("getpgid\n").count(), 100, "{stacks}");
            outcome.exits("unknown", 1).says("no such function");
        },
    }
}
