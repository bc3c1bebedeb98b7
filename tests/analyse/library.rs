use prec::ErrorKind;
use prec::profile::{Reader, Stack};

use crate::support::Scratch;

#[test]
#[ignore = "needs scripts/test"]
fn the_library_gives_named_stacks_in_one_order() {
    let scratch = Scratch::new().with_workload("mix");
    scratch.sh("prec record -e cpu-clock:u -F 20000 -g ./mix 0.5 0 1");
    let read =
        |jobs| Reader::new().jobs(jobs).debug_info(true).read(scratch.path("perf.data")).unwrap();
    let profile = read(1);
    assert_eq!(format!("{profile:?}"), format!("{:?}", read(3)));
    assert!(profile.is_complete());

    let [event] = profile.events() else { panic!("{:?}", profile.events()) };
    let counted = scratch.sh("perf script -G -F ip | wc -l");
    assert_eq!(
        (event.name(), event.samples().to_string().as_str()),
        ("cpu-clock:u", counted.trim())
    );
    assert_eq!(event.stacks().iter().map(Stack::period).sum::<u64>(), event.period());

    let hottest = event.stacks().iter().max_by_key(|stack| stack.samples()).unwrap();
    assert_eq!((hottest.thread_name(), hottest.pid()), ("mix", hottest.tid()));
    let frames: Vec<_> = hottest.frames().map(|it| (it.function(), it.is_inlined())).collect();
    assert_eq!(frames[..2], [(Some("churn"), true), (Some("second"), false)]);
    let leaf = hottest.frames().next().unwrap();
    assert!(leaf.object().unwrap().ends_with("/mix") && leaf.file().unwrap().ends_with("/mix.c"));
    assert!(leaf.line().is_some() && !leaf.is_kernel());

    let missing = Reader::new().read(scratch.path("missing")).unwrap_err();
    assert_eq!(missing.kind(), ErrorKind::NotFound);
}
