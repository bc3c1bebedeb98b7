"""What sampling costs a program, measured finely enough to tell one percentage point."""

import math
import os
import re
import statistics
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from .harness import Bench, goal
from .recording import LEAN, record

PAIRS = 40
STEADY_SECONDS = 1
PERF = ["perf", "record", *LEAN]
DWARF = ["--call-graph", "dwarf"]
# What --wall records: the running time, and the stack at each switch and wake-up.
SWITCHES = ["-e", "sched:sched_switch,sched:sched_waking"]


def mean_of(values: Sequence[float]) -> tuple[float, float]:
    """The mean, and half the width of its 95% confidence interval."""
    freedom = len(values) - 1
    # The first terms of Fisher's expansion for the quantile of Student's t.
    quantile = 1.96 + 2.372 / freedom + 2.823 / freedom**2
    return statistics.mean(values), quantile * statistics.stdev(values) / math.sqrt(len(values))


def column(values: Sequence[float]) -> str:
    mean, margin = mean_of(values)
    return f"{mean:5.2f} ± {margin:4.2f}"


def compare(bench: Bench) -> None:
    with_pointers = bench.build("chore")
    without = bench.build("chore", "-fomit-frame-pointer")
    for name in ["control", "ack"]:
        os.mkfifo(bench.directory / name)

    def run(recorder: list[str], program: str) -> tuple[float, float]:
        """The median slowdown in a pair of trials, and the recorder's share of a CPU."""
        flags = ["-e", "cpu-clock/freq=1000/", "--control", "fifo:control,ack"]
        work = [program, "control", "ack", str(PAIRS), str(STEADY_SECONDS)]
        said = record(bench, [*recorder, *flags, "--", *work]).stderr
        pairs = re.findall(r"pair: (\S+) (\S+)", said)
        share = float(re.findall(r"recorder: (\S+)", said)[0])
        slower = statistics.median(float(on) / float(off) - 1 for off, on in pairs)
        return 100 * slower, 100 * share

    tools = {
        # It takes no samples, so its slowdown shows the method's own error.
        "prec -n": partial(run, [bench.prec, "-n"], with_pointers),
        "prec -g": partial(run, [bench.prec, "-g"], with_pointers),
        "perf -g": partial(run, [*PERF, "-g"], with_pointers),
        "prec unwind": partial(run, [bench.prec, "--call-graph", "unwind"], without),
        "prec --stacks": partial(run, [bench.prec, "--stacks"], without),
        "perf dwarf": partial(run, [*PERF, *DWARF], without),
        "prec --wall": partial(run, [bench.prec, "--wall"], without),
        "perf dwarf, with switches": partial(run, [*PERF, *DWARF, *SWITCHES], without),
    }
    # The price of an interrupt drifts from run to run, so the intervals are over whole runs.
    turns = replace(bench, runs=4 * bench.runs)
    totals = {}
    print(f"\nCost at 1 kHz, in percent: {turns.runs} runs of {PAIRS} pairs of trials")
    print(f"  {'':<28} {'program':>12}  {'recorder':>12}  {'together':>12}")
    for name, runs in turns.in_turns(tools).items():
        program, recorder = zip(*runs, strict=True)
        totals[name] = [sum(run) for run in runs]
        print(f"  {name:<28} {column(program)}  {column(recorder)}  {column(totals[name])}")
    for name in ["prec unwind", "prec --stacks"]:
        pairs = zip(totals[name], totals["perf -g"], strict=True)
        more, margin = mean_of([ours - theirs for ours, theirs in pairs])
        goal(f"{name} - perf -g, ± {margin:.2f}", more, at_most=1)
    bench.remove("control")
    bench.remove("ack")
