"""Reading perf's recordings of large compilers, beside perf and `samply import`."""

import os
import platform
import shutil
import subprocess
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from .harness import PROJECT, WORKLOADS, Bench, goal, show, tool

# No release of rustc or clang that can be installed so has DWARF. This one of GCC has 390 MB.
GCC = "gxx_impl_linux-aarch64-15.2.0-hf794874_7"
PATIENCE_SECONDS = 60
TIMED_OUT = "timed out"


@dataclass(frozen=True)
class Cost:
    seconds: float
    heap_mib: float
    resident_mib: float
    has_finished: bool


def rustc(bench: Bench) -> None:
    """Its 350 MB of libraries have symbols and unwind tables, but no DWARF."""
    root = Path(subprocess.check_output(["rustc", "--print", "sysroot"], text=True).strip())
    home = os.environ.get("CARGO_HOME", Path.home() / ".cargo")
    build = [
        *["env", f"CARGO_HOME={home}", f"RUSTC={root}/bin/rustc", f"{root}/bin/cargo", "build"],
        *["--release", "--offline", "--manifest-path", f"{PROJECT}/kernel-abi/Cargo.toml"],
        *["--target-dir", "built"],
    ]
    compare(bench, "rustc", 1000, build, [*root.glob("lib/*.so*")])
    bench.remove("built")


def gcc(bench: Bench) -> None:
    if platform.machine() != "x86_64":
        raise SystemExit("this case needs an x86-64 machine")
    prefix = Path(bench.prec).parent / GCC
    if not prefix.exists():
        package = f"https://conda.anaconda.org/conda-forge/linux-64/{GCC}.conda"
        create = [tool("micromamba"), "create", "--yes", "--quiet", "--prefix"]
        subprocess.run([*create, prefix, package], check=True)
    compiler = next(prefix.glob("libexec/gcc/*/*/cc1plus"))
    # It compiles for Arm, with this machine's headers.
    portable = ["-std=c++17", "-D__float128=long double", "-U__SSE__", "-U__SSE2__"]
    source = ["-U__SIZEOF_FLOAT128__", str(WORKLOADS / "templates.cc")]
    bench.run(["c++", "-E", *portable, *source, "-o", "templates.ii"])
    flags = ["-quiet", "-std=c++17", "-fpreprocessed", "-O2", "-g", "templates.ii", "-o", "out.s"]
    compare(bench, "GCC", 4000, [str(compiler), *flags], [compiler])


def compare(bench: Bench, name: str, hertz: int, job: list[str], binaries: list[Path]) -> None:
    bench.remove("perf.data*")
    sampling = ["-e", "cpu-clock", "-F", str(hertz), "--call-graph", "dwarf"]
    bench.run(["perf", "record", *sampling, "--", *job])
    samples, *_ = bench.counts("perf.data")

    def cost(command: list[str], is_cold: bool) -> Cost:
        if is_cold:
            shutil.rmtree(bench.directory / ".cache", ignore_errors=True)
            evict([*binaries, bench.directory / "perf.data", *bench.directory.glob(".debug/**/*")])
        limited = f'timeout {PATIENCE_SECONDS} "$@" || {{ [ $? = 124 ] && echo {TIMED_OUT} >&2; }}'
        usage, heap, resident = bench.with_memory(["sh", "-c", limited, "sh", *command])
        return Cost(usage.wall_seconds, heap, resident, TIMED_OUT not in usage.stderr)

    jobs = {
        "report": {
            "prec": [bench.prec, "report", "--stdio"],
            "perf": ["perf", "report", "--stdio"],
            "perf --no-inline": ["perf", "report", "--stdio", "--no-inline"],
        },
        "flame graph with inlined frames": {
            "prec": [bench.prec, "export", "-o", "flame.svg"],
            # Only the first step, before any tool folds and draws its text.
            "perf script": ["perf", "script"],
        },
        # samply's file has addresses only. Its server names them later.
        "Firefox profile": {
            "prec": [bench.prec, "export", "-o", "prec.json.gz"],
            "samply": [tool("samply"), "import", "--save-only", "-o", "s.json.gz", "perf.data"],
        },
    }
    for task, commands in jobs.items():
        hopeless: dict[str, list[Cost]] = {}
        for state in ["cold", "warm"]:
            each = {who: partial(cost, line, state == "cold") for who, line in commands.items()}
            # perf takes so long that one run tells enough.
            slow = {who: hopeless.get(who) or [each[who]()] for who in each if "perf" in who}
            hopeless = {who: runs for who, runs in slow.items() if not runs[0].has_finished}
            quick = {who: run for who, run in each.items() if who not in slow}
            results = bench.in_turns(quick) | slow
            report(f"{task}, {samples:,} samples of {name}, {state} caches", results)


def report(case: str, results: dict[str, list[Cost]]) -> None:
    named = {who + ("" if it[0].has_finished else ", stopped"): it for who, it in results.items()}
    seconds = show(f"Time: {case}", "s", {k: [it.seconds for it in v] for k, v in named.items()})
    peer = min((who for who in seconds if who != "prec"), key=seconds.__getitem__)
    goal(f"{peer} / prec", seconds[peer] / seconds["prec"], at_least=5)
    heap = show("Peak heap", "MiB", {k: [it.heap_mib for it in v] for k, v in named.items()})
    goal(f"prec / {peer}", heap["prec"] / heap[peer], at_most=1)
    resident = {who: [it.resident_mib for it in runs] for who, runs in named.items()}
    show("Peak resident memory, with mapped files", "MiB", resident)


def evict(paths: list[Path]) -> None:
    """Takes files out of the page cache, and leaves the rest of the machine as it is."""
    os.sync()
    for path in filter(Path.is_file, paths):
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
