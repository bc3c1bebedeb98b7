"""The static binary, beside the ordinary build."""

import platform
import subprocess
import sys
from dataclasses import replace
from functools import partial

from .harness import PROJECT, WORKLOADS, Bench, goal, show


def static(bench: Bench) -> None:
    build = [f"{PROJECT}/scripts/build-static", platform.machine()]
    builds = {"static": subprocess.check_output(build, text=True).strip(), "ordinary": bench.prec}
    interpret = [sys.executable, str(WORKLOADS / "interpret.py"), "6"]
    bench.run([bench.prec, "-o", "in.data", "--call-graph", "dwarf", "--", *interpret])

    def wall(command: list[str]) -> float:
        return bench.run(command).wall_seconds * 1000

    for words in [
        ["--stacks", "--", "true"],
        ["convert", "--unwind", "-i", "in.data", "-o", "out.data"],
        ["report", "--stdio", "-i", "in.data"],
        ["export", "-i", "in.data", "-o", "p.json.gz"],
    ]:
        tools = {name: partial(wall, [binary, *words]) for name, binary in builds.items()}
        times = replace(bench, runs=4 * bench.runs).in_turns(tools)
        median = show(f"Wall time: `{' '.join(words)}`", "ms", times)
        goal("static / ordinary", median["static"] / median["ordinary"], at_most=1.1)
