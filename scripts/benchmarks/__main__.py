"""Chooses the cases, and runs them in a scratch directory."""

import argparse
import os
import platform
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from . import (
    annotating,
    bolting,
    browsing,
    compilers,
    exporting,
    hotspot,
    limits,
    linking,
    probing,
    python,
    reading,
    recording,
    scheduling,
    serving,
    slowdown,
    unwinding,
)
from .harness import Bench

CASES: dict[str, Callable[[Bench], None]] = {
    "startup": recording.startup,
    "cpu": recording.recorder_cpu,
    "cpu-floor": recording.beside_floor,
    "cpu-32k": recording.fewer_bytes,
    "loss": recording.loss_and_memory,
    "slowdown": slowdown.compare,
    "rate": limits.highest_rate,
    "crowd": limits.crowded_start,
    "unwind-cpu": unwinding.while_recording,
    "unwind-size": unwinding.sizes,
    "unwind": unwinding.when_reading,
    "python": python.cost,
    "python-memory": python.memory,
    "hotspot": hotspot.cost,
    "hotspot-memory": hotspot.memory,
    "read": reading.small,
    "read-large": reading.large,
    "probes": probing.burst,
    "sched-latency": scheduling.latency,
    "wall": scheduling.wall_time,
    "browse": browsing.browser,
    "annotate": annotating.hottest_function,
    "export": exporting.firefox,
    "rustc": compilers.rustc,
    "gcc": compilers.gcc,
    "static": linking.static,
    "bolt": bolting.ten_binaries,
    "bolt-speedup": bolting.speed_up,
    "service": serving.service,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench")
    parser.add_argument("--prec", type=Path, required=True, help="the binary to measure")
    parser.add_argument("--runs", type=int, default=5, help="runs of each tool (default 5)")
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.cases if name not in CASES]:
        parser.error(f"{unknown[0]} is not a case; choose from {', '.join(CASES)}")
    if arguments.runs < 1:
        parser.error("--runs must be at least 1")

    perf = subprocess.check_output(["perf", "--version"], text=True).strip()
    print(f"Linux {platform.release()}, {os.cpu_count()} CPUs, {perf}")
    # Beside the binary, because /tmp is often memory and recordings should meet a real disk.
    prec = arguments.prec.resolve()
    with tempfile.TemporaryDirectory(prefix="bench-", dir=prec.parent) as directory:
        bench = Bench(str(prec), Path(directory), arguments.runs)
        for name in arguments.cases or CASES:
            CASES[name](bench)


main()
