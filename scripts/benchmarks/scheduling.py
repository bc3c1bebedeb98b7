"""The scheduler: reading its trace, and what accounting for wall time costs a program."""

import re
from dataclasses import dataclass
from functools import partial

from .harness import Bench, goal, show
from .recording import record

READ_ROUNDS = 500_000
WALL_ROUNDS = 100_000


def pipe(rounds: int) -> list[str]:
    """Two processes that do little but wake each other. It says on stderr how long they took."""
    return ["sh", "-c", f"exec perf bench sched pipe -l {rounds} >&2"]


def latency(bench: Bench) -> None:
    def wall(command: list[str]) -> float:
        return bench.run(command).wall_seconds * 1000

    record(bench, ["perf", "sched", "record", "--", *pipe(READ_ROUNDS)])
    samples, *_ = bench.counts("perf.data")
    commands = {
        "prec": [bench.prec, "sched", "latency"],
        "prec --jobs 1": [bench.prec, "sched", "latency", "--jobs", "1"],
        "perf": ["perf", "sched", "latency"],
    }
    times = bench.in_turns({name: partial(wall, line) for name, line in commands.items()})
    case = f"`sched latency`, {samples:,} samples of `perf bench sched pipe`"
    median = show(f"Wall time: {case}", "ms", times)
    goal("perf / prec", median["perf"] / median["prec"], at_least=10)
    heaps = {name: [bench.peak_heap_mib(commands[name])] for name in ["prec", "perf"]}
    show(f"Peak heap: {case}", "MiB", heaps)


@dataclass(frozen=True)
class Cost:
    """What one run of the pipe's two ends took, and left behind."""

    microseconds_a_round: float
    written_mib: float
    lost_samples: int


def cost(bench: Bench, recorder: list[str]) -> Cost:
    said = record(bench, [*recorder, *pipe(WALL_ROUNDS)]).stderr
    microseconds = float(re.findall(r"([\d.]+) usecs/op", said)[0])
    if not recorder:
        return Cost(microseconds, 0, 0)
    _, lost, _ = bench.counts("perf.data")
    return Cost(microseconds, (bench.directory / "perf.data").stat().st_size / 2**20, lost)


def wall_time(bench: Bench) -> None:
    ours, theirs = "prec --wall", "perf sched record -g"
    recorders = {
        "no recorder": [],
        ours: [bench.prec, "--wall", "--"],
        theirs: [*theirs.split(), "--"],
    }
    runs = bench.in_turns({name: partial(cost, bench, line) for name, line in recorders.items()})
    case = f"`perf bench sched pipe`, {WALL_ROUNDS:,} rounds"
    times = {name: [run.microseconds_a_round for run in costs] for name, costs in runs.items()}
    median = show(f"Time for a round: {case}", "µs", times)
    goal("prec / perf", median[ours] / median[theirs], at_most=1)
    sizes = {name: [run.written_mib for run in runs[name]] for name in [ours, theirs]}
    median = show(f"Bytes written: {case}", "MiB", sizes)
    goal("prec / perf", median[ours] / median[theirs], at_most=0.333)
    # A recorder that loses samples writes less, and would look better for it.
    goal("samples that prec lost", sum(run.lost_samples for run in runs[ours]), at_most=0)
