"""Probes: whether a burst of hits with unwound stacks loses samples."""

import re

from .harness import Bench, goal, show
from .recording import record

RATE = 100_000
HITS = 200_000


def burst(bench: Bench) -> None:
    program = bench.build("burst")

    def run() -> tuple[float, int, int]:
        flags = ["--call-graph", "unwind", "-e", f"uprobe:{program}:probed"]
        said = record(bench, [bench.prec, *flags, "--", program, str(RATE), str(HITS)]).stderr
        samples, *_ = bench.counts("perf.data")
        shortened = sum(map(int, re.findall(r"(\d+) end in \[shortened\]", said)))
        return float(re.findall(r"(\d+) calls a second", said)[0]), HITS - samples, shortened

    rates, missing, shortened = zip(*bench.in_turns({"prec": run})["prec"], strict=True)
    case = f"{HITS:,} hits of a uprobe, with `--call-graph unwind`"
    show(f"Rate: {case}", "a second", {"prec": rates})
    show(f"Shortened: {case}", "stacks", {"prec": shortened})
    goal("samples that are missing", sum(missing), at_most=0)
