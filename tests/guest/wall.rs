//! Wall time on kernels that also hand a wake-up to the events of the thread that is woken.

use serde_json::Value;

use crate::case::Case;

pub fn each_wait_has_one_waker() -> Case {
    Case {
        script: "try record prec -F 100 --wall -o waits.data waits lock",
        check: |outcome| {
            outcome.exits("record", 0).lacks("counts as blocked");
            let text = outcome.sh("prec report --json -e wall -s waker_sym -i waits.data");
            let report: Value = serde_json::from_str(&text).unwrap();
            assert_eq!(report["threads"].as_array().unwrap().len(), 2, "{text}");
            let time_of = |waker: &str| -> u64 {
                let rows = report["events"][0]["rows"].as_array().unwrap().iter();
                let own = rows.filter(|it| it["waker_sym"].as_str().unwrap().starts_with(waker));
                own.map(|it| it["period"].as_u64().unwrap()).sum()
            };
            assert!(time_of("hold_lock") >= 140_000_000, "{text}");
            assert!(time_of("[interrupt]") >= 200_000_000, "{text}");
        },
    }
}
