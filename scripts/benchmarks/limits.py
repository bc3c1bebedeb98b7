"""The recorder at its limits: its highest rate, and a crowded machine."""

import os
import subprocess
from dataclasses import replace
from functools import partial

from .harness import Bench, goal, show
from .recording import LEAN, busy_threads, dwarf, record

CORES = os.cpu_count() or 1
RATES = [round(500 * 2 ** (step / 2)) for step in range(4, 16)]
PROCESSES = 5000


def highest_rate(bench: Bench) -> None:
    def overflows(command: list[str]) -> bool:
        """Goes by the rings' own reports, which leave out what the kernel discards."""
        record(bench, command)
        script = [bench.prec, "script", "--show-lost-events", "-G", "-F", "tid"]
        text = subprocess.run(script, cwd=bench.directory, capture_output=True, check=True).stdout
        return b"PERF_RECORD_LOST " in text

    def highest(recorder: list[str], pid: str) -> tuple[int, int]:
        """Climbs until two of three runs lose samples. Gives a rate and its samples."""
        passed = (0, 0)
        for rate in RATES:
            command = [*recorder, *dwarf(pid, rate, 1)]
            first, second = overflows(command), overflows(command)
            if first and second or (first or second) and overflows(command):
                break
            passed = (rate, bench.counts("perf.data")[0])
        return passed

    recorders = {
        "prec": [bench.prec],
        "prec --threads": [bench.prec, "--threads"],
        "perf": ["perf", "record", *LEAN],
        "perf --threads": ["perf", "record", "--threads", *LEAN],
    }
    with busy_threads(bench, CORES) as (pid, _):
        found = {name: highest([*line, "-m", "512K"], pid) for name, line in recorders.items()}
    # A recorder that takes the program's CPU time gets fewer samples than its rate suggests.
    show("Samples in one second, at the rate below", "  ", {k: [v[1]] for k, v in found.items()})
    rates = {name: [rate] for name, (rate, _) in found.items()}
    median = show("Highest rate with no loss: dwarf, rings of 512 KiB, all cores busy", "Hz", rates)
    for flag in ["", " --threads"]:
        goal(
            f"prec / perf{flag}", median[f"prec{flag}"] / max(median[f"perf{flag}"], 1), at_least=2
        )


def crowded_start(bench: Bench) -> None:
    def wall(recorder: list[str]) -> float:
        return record(bench, [*recorder, "-a", "-e", "cpu-clock", "--", "true"]).wall_seconds * 1000

    sleepers = [subprocess.Popen(["sleep", "1000"]) for _ in range(PROCESSES)]
    try:
        tools = {"prec": [bench.prec], "lean perf": ["perf", "record", *LEAN]}
        turns = replace(bench, runs=3 * bench.runs)
        times = turns.in_turns({name: partial(wall, line) for name, line in tools.items()})
    finally:
        for sleeper in sleepers:
            sleeper.kill()
            sleeper.wait()
    median = show(f"Start to exit for `-a -- true`, among {PROCESSES:,} processes", "ms", times)
    goal("lean perf / prec", median["lean perf"] / median["prec"], at_least=8)
