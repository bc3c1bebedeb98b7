"""`prec export` to Firefox Profiler's format, beside `samply import` and `perf script`."""

import sys
from functools import partial

from .harness import WORKLOADS, Bench, goal, show, tool


def firefox(bench: Bench) -> None:
    samply = tool("samply")
    interpreter = [sys.executable, str(WORKLOADS / "interpret.py"), "6"]
    compare(bench, samply, "dwarf", ["-F", "4000", "--call-graph", "dwarf", "--", *interpreter])
    spin = [bench.build("spin"), "2", "10"]
    compare(bench, samply, "frame-pointer", ["-F", "20000", "-g", "--", *spin])


def compare(bench: Bench, samply: str, stacks: str, recording: list[str]) -> None:
    bench.remove("perf.data*")
    bench.run(["perf", "record", "-e", "cpu-clock", *recording])
    samples, *_ = bench.counts("perf.data")
    case = f"Firefox profile of {samples:,} samples with {stacks} stacks"

    def wall(command: list[str]) -> float:
        return bench.run(command).wall_seconds * 1000

    commands = {
        "prec export": [bench.prec, "export", "-o", "prec.json.gz"],
        "samply import": [samply, "import", "--save-only", "-o", "samply.json.gz", "perf.data"],
    }
    times = bench.in_turns({name: partial(wall, line) for name, line in commands.items()})
    median = show(f"Wall time: {case}", "ms", times)
    goal("samply / prec", median["samply import"] / median["prec export"], at_least=1)

    # With inlined frames the text is larger still, and takes perf minutes.
    bench.run(["sh", "-c", "perf script --no-inline >perf.txt"])
    files = {
        "prec export": "prec.json.gz",
        "samply import": "samply.json.gz",
        "perf script": "perf.txt",
    }
    sizes = {name: [(bench.directory / file).stat().st_size / 1024] for name, file in files.items()}
    size = show(f"Size: {case}", "KiB", sizes)
    goal("perf script / prec", size["perf script"] / size["prec export"], at_least=50)
    bench.remove("perf.txt")
