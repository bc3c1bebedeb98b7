"""Unwinding, when reading and while recording, on a real interpreter."""

import os
import sys
from dataclasses import replace
from functools import partial

from .harness import WORKLOADS, Bench, goal, show
from .recording import SECONDS, busy_threads, record

SAMPLING = ["-e", "cpu-clock", "-F", "4000"]
INTERPRET = ["--", sys.executable, str(WORKLOADS / "interpret.py"), "6"]


def when_reading(bench: Bench) -> None:
    record(bench, ["perf", "record", *SAMPLING, "--call-graph", "dwarf", *INTERPRET])
    samples, *_ = bench.counts("perf.data")

    def wall(command: list[str]) -> float:
        return bench.run(command).wall_seconds * 1000

    commands = {
        "prec export -o x.folded": [bench.prec, "export", "-o", "x.folded"],
        "the same with --no-inline": [bench.prec, "export", "--no-inline", "-o", "x.folded"],
        "prec script --no-inline": [bench.prec, "script", "--no-inline"],
        "perf script --no-inline": ["perf", "script", "--no-inline"],
    }
    # A short run varies more than a long one.
    turns = replace(bench, runs=3 * bench.runs)
    times = turns.in_turns({name: partial(wall, line) for name, line in commands.items()})
    median = show(f"Unwinding {samples:,} samples of interpret.py", "ms", times)
    theirs = median["perf script --no-inline"]
    goal("perf / prec export", theirs / median["prec export -o x.folded"], at_least=30)


def sizes(bench: Bench) -> None:
    def size(command: list[str]) -> list[float]:
        record(bench, [*command, *SAMPLING, *INTERPRET])
        return [(bench.directory / "perf.data").stat().st_size / bench.counts("perf.data")[0]]

    ours = [bench.prec, "--call-graph", "unwind"]
    theirs = ["perf", "record", "--call-graph", "dwarf"]
    commands = {"prec": ours, "prec -z": [*ours, "-z"], "perf": theirs, "perf -z": [*theirs, "-z"]}
    values = {name: size(line) for name, line in commands.items()}
    median = show("A sample of interpret.py: unwind, against perf's dwarf", "B ", values)
    goal("perf / prec", median["perf"] / median["prec"], at_least=30)
    goal("perf -z / prec -z", median["perf -z"] / median["prec -z"], at_least=25)


def while_recording(bench: Bench) -> None:
    lost = []

    def cpu(command: list[str]) -> float:
        usage = record(bench, command)
        if command[0] == bench.prec:
            lost.append(bench.counts("perf.data")[1])
        return usage.cpu_seconds * 1000

    threads = os.cpu_count() or 1
    with busy_threads(bench, threads) as (pid, _):
        target = [*SAMPLING, "-p", pid, "--", "sleep", str(SECONDS)]
        commands = {
            "prec, unwind": [bench.prec, "--call-graph", "unwind", *target],
            "perf, dwarf": ["perf", "record", "--call-graph", "dwarf", *target],
        }
        times = bench.in_turns({name: partial(cpu, line) for name, line in commands.items()})
    median = show(f"Recorder CPU: 4 kHz, {threads} busy threads for {SECONDS} s", "ms", times)
    goal("prec / perf", median["prec, unwind"] / median["perf, dwarf"], at_most=1)
    goal("samples lost by prec", sum(lost), at_most=0)
