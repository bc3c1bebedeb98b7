"""The recorder: start-up, CPU time, losses and memory."""

import os
import re
import subprocess
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

from .harness import Bench, Usage, goal, show

SECONDS = 3
CAP = ["--max-backlog", "16M"]
LEAN = ["--no-bpf-event", "-B", "-N"]


def recorders(bench: Bench) -> dict[str, list[str]]:
    return {
        "prec": [bench.prec],
        "prec -M": [bench.prec, "-M"],
        "perf": ["perf", "record"],
        "lean perf": ["perf", "record", *LEAN],
        "perf --threads": ["perf", "record", "--threads"],
    }


def record(bench: Bench, command: Sequence[str]) -> Usage:
    """Runs with no earlier output to delete or write back."""
    bench.remove("perf.data*")
    bench.remove("floor.*")
    os.sync()
    return bench.run(command)


def startup(bench: Bench) -> None:
    def after_pause(command: list[str], seconds: float) -> float:
        time.sleep(seconds)
        return record(bench, [*command, "--", "true"]).wall_seconds * 1000

    # A second after its last event closes, the kernel unhooks perf from the scheduler. The next
    # event then waits for an RCU grace period, whichever tool opens it.
    for state, pause in [("right after another run", 0.0), ("after two idle seconds", 2.0)]:
        tools = {name: partial(after_pause, line, pause) for name, line in recorders(bench).items()}
        median = show(f"Start to exit for `-- true`, {state}", "ms", bench.in_turns(tools))
        goal("perf / prec", median["perf"] / median["prec"], at_least=30)
        goal("lean perf / prec", median["lean perf"] / median["prec"], at_least=5)


@contextmanager
def busy_threads(bench: Bench, count: int = 2) -> Iterator[tuple[str, list[str]]]:
    """Gives the pid and the worker tids of a spin with that many busy threads."""
    with subprocess.Popen([bench.build("spin"), str(count), "100000"]) as spin:
        try:
            while len(threads := os.listdir(f"/proc/{spin.pid}/task")) <= count:
                time.sleep(0.01)
            yield str(spin.pid), [tid for tid in threads if tid != str(spin.pid)]
        finally:
            spin.kill()


def dwarf(pid: str, hertz: int, seconds: int = SECONDS, mode: str = "dwarf") -> list[str]:
    flags = ["-e", "cpu-clock", "--call-graph", mode, "-F", str(hertz), "-p", pid]
    return [*flags, "--", "sleep", str(seconds)]


def recorder_cpu(bench: Bench) -> None:
    def cpu(command: list[str]) -> float:
        return record(bench, command).cpu_seconds * 1000

    floor = bench.build("floor")
    with busy_threads(bench) as (pid, tids):
        commands = {name: line + dwarf(pid, 4000) for name, line in recorders(bench).items()}
        commands["bare drain loop"] = [floor, str(SECONDS), "4000", "8192", *tids]
        times = bench.in_turns({name: partial(cpu, line) for name, line in commands.items()})
    median = show(f"Recorder CPU: dwarf, 4 kHz, 2 busy threads for {SECONDS} s", "ms", times)
    for name in ["prec", "prec -M"]:
        for peer, limit in [("perf", 0.5), ("lean perf", 1)]:
            goal(f"{name} / {peer}", median[name] / median[peer], at_most=limit)


def beside_floor(bench: Bench) -> None:
    """Both record the same threads at once, since a write's cost varies twofold between runs."""

    def ratio(pid: str, tids: list[str], seconds: int) -> float:
        sampling = dwarf(pid, 4000)[:-3]
        own = [bench.prec, *sampling, "--duration", str(seconds)]
        bare = [bench.build("floor"), str(seconds), "4000", "8192", *tids]
        record(bench, ["true"])
        with ThreadPoolExecutor() as pool:
            ours, theirs = pool.map(bench.run, [own, bare])
        return ours.cpu_seconds / theirs.cpu_seconds

    with busy_threads(bench) as (pid, tids):
        tools = {f"for {it} s": partial(ratio, pid, tids, it) for it in [SECONDS, 3 * SECONDS]}
        ratios = bench.in_turns(tools)
    for name, median in show("Recorder CPU, prec / bare drain loop", "  ", ratios).items():
        goal(name, median, at_most=1.05)


def fewer_bytes(bench: Bench) -> None:
    """With large copies of the stack, of which prec writes only a part or nothing."""

    def cpu(command: list[str]) -> float:
        return record(bench, command).cpu_seconds * 1000

    size = 32768
    floor = bench.build("floor")
    with busy_threads(bench) as (pid, tids):
        commands = {
            f"prec, {mode}": [bench.prec, *dwarf(pid, 4000, mode=f"{mode},{size}")]
            for mode in ["dwarf", "unwind"]
        }
        commands["bare drain loop"] = [floor, str(SECONDS), "4000", str(size), *tids]
        times = bench.in_turns({name: partial(cpu, line) for name, line in commands.items()})
    median = show(f"Recorder CPU: the same with copies of {size:,} bytes", "ms", times)
    bare = median.pop("bare drain loop")
    for name, own in median.items():
        goal(f"{name} / bare loop", own / bare, at_most=1)


@dataclass(frozen=True)
class Strain:
    """How a recorder fared at a high rate."""

    lost_samples: int
    # perf does not tell lost samples from discarded ones, so the tools are compared by the sum.
    missing_percent: float
    resident_mib: float


def strain(bench: Bench, command: list[str]) -> Strain:
    usage = record(bench, ["time", "-f", "%M", *command])
    samples, lost, discarded = bench.counts("perf.data")
    missing = 100 * (lost + discarded) / (samples + lost + discarded)
    return Strain(lost, missing, int(usage.stderr.split()[-1]) / 1024)


def ring_mib(bench: Bench, pid: str) -> dict[str, float]:
    """What each kind of prec's rings takes. Newer kernels leave them out of the resident size."""
    said = record(bench, [bench.prec, "-v", *dwarf(pid, 20000, 0)]).stderr
    rings = re.findall(r"(\d+) (sample|side-band) rings of (\d+) KiB", said)
    return {kind: int(count) * int(kib) / 1024 for count, kind, kib in rings}


def loss_and_memory(bench: Bench) -> None:
    with busy_threads(bench) as (pid, _):
        commands = {name: line + dwarf(pid, 20000) for name, line in recorders(bench).items()}
        runs = bench.in_turns({name: partial(strain, bench, c) for name, c in commands.items()})
        longer = "prec, 10 times as long"
        runs[longer] = [strain(bench, [bench.prec, *dwarf(pid, 20000, 10 * SECONDS)])]
        capped = f"the same, with {' '.join(CAP)}"
        runs[capped] = [strain(bench, [bench.prec, *CAP, *dwarf(pid, 20000, 10 * SECONDS)])]
        rings = ring_mib(bench, pid)
    case = f"dwarf, 20 kHz, 2 busy threads for {SECONDS} s"
    missing = {name: [run.missing_percent for run in results] for name, results in runs.items()}
    show(f"Samples lost, or discarded by the kernel: {case}", "% ", missing)
    for name in ["prec", "prec -M", longer, capped]:
        goal(f"lost: {name}", sum(run.lost_samples for run in runs[name]), at_most=0)
    memory = {name: [run.resident_mib for run in results] for name, results in runs.items()}
    median = show(f"Peak resident memory: {case}", "MiB", memory)
    goal("sample ring, MiB a CPU", rings["sample"] / (os.cpu_count() or 1), at_most=16)
    goal("all the rest, with a cap", median[capped] + rings["side-band"], at_most=32)
