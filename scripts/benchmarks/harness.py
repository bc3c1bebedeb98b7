"""Running tools in turns, measuring them, and printing the comparison."""

import json
import os
import re
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from math import inf
from pathlib import Path
from typing import TypeVar

PROJECT = Path(__file__).resolve().parents[2]
WORKLOADS = PROJECT / "tests" / "workloads"
COMPILER_FLAGS = ["-O2", "-g", "-fno-omit-frame-pointer", "-fno-optimize-sibling-calls", "-pthread"]

Result = TypeVar("Result")


@dataclass(frozen=True)
class Usage:
    """What one run took."""

    wall_seconds: float
    cpu_seconds: float
    stderr: str


@dataclass(frozen=True)
class Bench:
    """The binary under test, and a directory to work in."""

    prec: str
    directory: Path
    runs: int

    def build(self, workload: str, *flags: str) -> str:
        program = self.directory / "".join([workload, *flags])
        if not program.exists():
            source = WORKLOADS / f"{workload}.c"
            subprocess.run(["cc", *COMPILER_FLAGS, *flags, source, "-o", program], check=True)
        return str(program)

    def run(self, command: Sequence[str], watch: Callable[[int], None] | None = None) -> Usage:
        """Runs a command that must succeed. `watch` gets its pid again and again meanwhile."""
        log = self.directory / "stderr"
        # A home of its own keeps perf's build-id cache apart from the user's.
        environment = {**os.environ, "HOME": str(self.directory), "DEBUGINFOD_URLS": ""}
        with log.open("w") as stderr:
            start = time.perf_counter()
            process = subprocess.Popen(
                command,
                cwd=self.directory,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=stderr,
            )
            while not (ended := os.wait4(process.pid, os.WNOHANG if watch else 0))[0]:
                if watch:
                    watch(process.pid)
            wall = time.perf_counter() - start
        _, status, usage = ended
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != 0:
            raise SystemExit(f"{' '.join(command)} failed:\n{log.read_text()}")
        return Usage(wall, usage.ru_utime + usage.ru_stime, log.read_text())

    def with_memory(
        self, command: Sequence[str], pause: float = 0.01
    ) -> tuple[Usage, float, float]:
        """Also gives the most anonymous and resident MiB seen in a command and its children."""
        seen = [(0, 0)]

        def look(pid: int) -> None:
            status = family_status(pid)
            heap, resident = (
                sum(map(int, re.findall(rf"{key}:\s*(\d+)", status)))
                for key in ["RssAnon", "VmRSS"]
            )
            seen.append((heap, resident))
            time.sleep(pause)

        usage = self.run(command, look)
        return usage, max(it[0] for it in seen) / 1024, max(it[1] for it in seen) / 1024

    def peak_heap_mib(self, command: Sequence[str]) -> float:
        return self.with_memory(command, 0.001)[1]

    def in_turns(self, tools: Mapping[str, Callable[[], Result]]) -> dict[str, list[Result]]:
        """Alternates between the tools, so that a change in the machine's load hits them all."""
        results: dict[str, list[Result]] = {name: [] for name in tools}
        for _ in range(self.runs):
            for name, tool in tools.items():
                results[name].append(tool())
        return results

    def counts(self, recording: str) -> tuple[int, int, int]:
        """The samples in a recording, those that it lost, and those that the kernel discarded."""
        command = [self.prec, "info", "--json", "-i", recording]
        info = json.loads(subprocess.check_output(command, cwd=self.directory))
        return info["samples"], info["lost"], info["discarded"]

    def remove(self, pattern: str) -> None:
        for path in self.directory.glob(pattern):
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()


def family_status(pid: int) -> str:
    """What /proc says of a process and its descendants, unless it has just exited."""
    try:
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        own = Path(f"/proc/{pid}/status").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return ""
    return own + "".join(family_status(int(child)) for child in children)


def tool(name: str) -> str:
    """The path of a peer that Debian does not have."""
    path = shutil.which(name)
    if path is None:
        raise SystemExit(f"this case needs {name} on PATH: install it from conda-forge")
    return path


def show(title: str, unit: str, values: Mapping[str, Sequence[float]]) -> dict[str, float]:
    """Prints each tool's median and range, and gives the medians."""
    print(f"\n{title}")
    medians = {name: statistics.median(runs) for name, runs in values.items()}
    for name, runs in values.items():
        print(f"  {name:<28} {medians[name]:9.2f} {unit}  ({min(runs):.2f} to {max(runs):.2f})")
    return medians


def goal(name: str, value: float, *, at_most: float = inf, at_least: float = -inf) -> None:
    """Prints a ratio or a figure beside its goal."""
    bound = f"at least {at_least:g}" if at_least > -inf else f"at most {at_most:g}"
    verdict = "met" if at_least <= value <= at_most else "MISSED"
    print(f"  {name:<28} {value:9.2f}     goal {bound}: {verdict}", flush=True)
