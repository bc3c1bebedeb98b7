"""What --stacks costs a JVM, and the recorder's memory while code is made and freed."""

import re
import statistics
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from .harness import WORKLOADS, Bench, goal, show
from .recording import record

SAMPLING = ["--stacks", "-e", "cpu-clock", "-F", "1000"]
SECONDS = 5
CHURN_SECONDS = 600


@contextmanager
def running(bench: Bench, name: str) -> Iterator[tuple[str, Path]]:
    """A JVM that has warmed up: its pid, and the file that it prints to."""
    source = WORKLOADS / f"{name}.java"
    subprocess.run(["javac", "-d", bench.directory, "-sourcepath", WORKLOADS, source], check=True)
    output = bench.directory / f"{name}.out"
    with output.open("w") as stdout:
        jvm = subprocess.Popen(["java", name, "3600"], cwd=bench.directory, stdout=stdout)
    try:
        time.sleep(SECONDS)
        yield str(jvm.pid), output
    finally:
        jvm.terminate()
        jvm.wait()


def cost(bench: Bench) -> None:
    with running(bench, "Paced") as (pid, output):

        def turn(recorder: list[str]) -> tuple[float, float]:
            """The mean time of the program's rounds, and the recorder's share of a CPU."""
            earlier = len(output.read_text().split())
            usage = record(bench, [*recorder, "sleep", str(SECONDS)])
            rounds = output.read_text().split()[earlier + 1 : -1]
            return statistics.mean(map(int, rounds)), usage.cpu_seconds / usage.wall_seconds

        attached = [bench.prec, *SAMPLING, "-p", pid, "--"]
        tools = {"alone": lambda: turn([]), "prec": lambda: turn(attached)}
        runs = replace(bench, runs=2 * bench.runs).in_turns(tools)
    pairs = zip(runs["prec"], runs["alone"], strict=True)
    slower = [100 * (it[0] / alone[0] - 1) for it, alone in pairs]
    shares = {"slowdown": slower, "recorder CPU": [100 * it[1] for it in runs["prec"]]}
    median = show("A busy JVM thread with --stacks, at 1 kHz", "% ", shares)
    goal("slowdown + recorder CPU", sum(median.values()), at_most=3)


def memory(bench: Bench) -> None:
    seen: list[float] = []

    def look(pid: int) -> None:
        if found := re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{pid}/status").read_text()):
            seen.append(int(found[1]) / 1024)
        time.sleep(1)

    with running(bench, "Churn") as (pid, _):
        bench.run([bench.prec, *SAMPLING, "-p", pid, "--", "sleep", str(CHURN_SECONDS)], look)
    fifth = len(seen) // 5
    parts = {"second fifth": seen[fifth : 2 * fifth], "last fifth": seen[-fifth:]}
    median = show("Recorder memory while a JVM makes and unloads classes", "MiB", parts)
    goal("last / second", median["last fifth"] / median["second fifth"], at_most=1.1)
