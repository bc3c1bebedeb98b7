//! The library's way to export.

use prec::profile::Reader;

use crate::ALL_FORMATS;
use crate::support::Scratch;

#[test]
#[ignore = "needs scripts/test"]
fn the_library_writes_what_the_command_writes() {
    let scratch = Scratch::new().with_workload("mix");
    scratch.sh(&format!("prec -g -e cpu-clock:u ./mix 0.1 0 1 && prec export {ALL_FORMATS}"));
    let (reader, recording) = (Reader::new().debug_info(true), scratch.path("perf.data"));
    let endings = ["json.gz", "pb.gz", "folded", "svg", "parquet"];
    reader.export(&recording, endings.map(|end| scratch.path(&format!("own.{end}")))).unwrap();
    endings.iter().for_each(|end| _ = scratch.sh(&format!("cmp p.{end} own.{end}")));

    // Inlined functions come from debug information.
    Reader::new().export(&recording, [scratch.path("plain.folded")]).unwrap();
    scratch.sh("grep -q churn own.folded && ! grep -q churn plain.folded");
    let error = reader.export(&recording, [scratch.path("p.png")]).unwrap_err();
    assert!(error.to_string().contains("does not say which format"), "{error}");
}
