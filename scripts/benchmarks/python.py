"""The cost of --stacks on CPython, against py-spy, and its memory while code comes and goes."""

import re
import subprocess
import sys
import sysconfig
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from .harness import WORKLOADS, Bench, goal, show

SAMPLING = ["--stacks", "-e", "cpu-clock", "-F", "1000"]
SECONDS = 4
# Prints how long each round of the same work takes, for as long as it is left running.
ROUNDS = f"""
import sys, time
sys.path.insert(0, {str(WORKLOADS)!r})
import split
while True:
    start = time.perf_counter()
    split.descend(1)
    print(time.perf_counter() - start, flush=True)
"""


def cost(bench: Bench) -> None:
    log = bench.directory / "rounds"

    def beside(tool: Callable[[str], list[str]]) -> tuple[float, float]:
        """The time of a round, and the tool's CPU time, while the tool is attached."""
        with log.open("w") as output:
            program = subprocess.Popen([sys.executable, "-B", "-c", ROUNDS], stdout=output)
        try:
            time.sleep(0.5)
            before = len(log.read_text().split())
            usage = bench.run(tool(str(program.pid)))
            rounds = [float(word) for word in log.read_text().split()[before:]]
        finally:
            program.kill()
            program.wait()
        return sum(rounds) / len(rounds) * 1000, usage.cpu_seconds * 1000

    wait = ["sleep", str(SECONDS)]
    spy = ["py-spy", "record", "--native", "-r", "1000", "-d", str(SECONDS), "-o", "spy.svg"]
    tools: dict[str, Callable[[str], list[str]]] = {
        "alone": lambda _: wait,
        "prec": lambda pid: [bench.prec, *SAMPLING, "-p", pid, "--", *wait],
        "py-spy": lambda pid: [*spy, "-p", pid],
    }
    runs = bench.in_turns({name: partial(beside, tool) for name, tool in tools.items()})
    rounds = show("A round of split.py", "ms", {n: [r[0] for r in runs[n]] for n in runs})
    title = f"Recorder CPU: 1 kHz for {SECONDS} s"
    cpu = show(title, "ms", {name: [run[1] for run in runs[name]] for name in ["prec", "py-spy"]})
    share = rounds["prec"] / rounds["alone"] - 1 + cpu["prec"] / (SECONDS * 1000)
    goal("slowdown and CPU, %", 100 * share, at_most=3)
    goal("prec / py-spy", cpu["prec"] / cpu["py-spy"], at_most=0.2)


def memory(bench: Bench) -> None:
    """Takes ten minutes."""
    source, headers = WORKLOADS / "python_native.c", sysconfig.get_path("include")
    build = ["cc", "-O2", "-shared", "-fPIC", f"-I{headers}", str(source), "-o", "native.so"]
    bench.run(build)
    sizes: list[float] = []

    def look(pid: int) -> None:
        if found := re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{pid}/status").read_text()):
            sizes.append(int(found[1]) / 1024)
        time.sleep(1)

    program = ["env", "PYTHONPATH=.", sys.executable, str(WORKLOADS / "python_cases.py")]
    bench.run([bench.prec, *SAMPLING, "--", *program, "churn", "600"], look)
    half = len(sizes) // 2
    halves = {"first five minutes": [max(sizes[:half])], "last five minutes": [max(sizes[half:])]}
    first, last = show("Peak heap while code is made and freed", "MiB", halves).values()
    goal("last / first", last / first, at_most=1.1)
