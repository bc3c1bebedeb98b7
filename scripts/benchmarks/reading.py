"""The reader: `report` and `script` on frame-pointer recordings."""

from dataclasses import replace
from functools import partial

from .harness import Bench, goal, show

# At higher rates, the kernel of a virtual machine can discard most samples.
HERTZ = 20_000
THREADS = 2


def small(bench: Bench) -> None:
    compare(bench, 400_000)


def large(bench: Bench) -> None:
    # perf takes more than a minute for each of these.
    compare(replace(bench, runs=min(bench.runs, 3)), 4_000_000)


def compare(bench: Bench, samples: int) -> None:
    bench.remove("perf.data*")
    work = [bench.build("spin"), str(THREADS), str(samples / HERTZ / THREADS)]
    bench.run([bench.prec, "-e", "cpu-clock", "-F", str(HERTZ), "-g", "--", *work])
    recorded, *_ = bench.counts("perf.data")

    def wall(command: list[str]) -> float:
        return bench.run(command).wall_seconds * 1000

    for words, speedup in [(["report", "--stdio"], 20), (["script"], 30)]:
        one_job = [bench.prec, *words, "--jobs", "1"]
        commands = {
            "prec": [bench.prec, *words],
            "prec --jobs 1": one_job,
            "prec --jobs 2": [bench.prec, *words, "--jobs", "2"],
            "two of --jobs 1 at once": ["sh", "-c", '"$@" & "$@"; wait $!', "sh", *one_job],
            "perf": ["perf", *words],
        }
        case = f"`{' '.join(words)}`, {recorded:,} samples with frame-pointer stacks"
        times = bench.in_turns({name: partial(wall, line) for name, line in commands.items()})
        median = show(f"Wall time: {case}", "ms", times)
        goal("perf / prec", median["perf"] / median["prec"], at_least=speedup)
        goal("1 job / 2 jobs", median["prec --jobs 1"] / median["prec --jobs 2"], at_least=1.7)
        heaps = {name: [bench.peak_heap_mib(commands[name])] for name in ["prec", "perf"]}
        heap = show(f"Peak heap: {case}", "MiB", heaps)
        goal("prec / perf", heap["prec"] / heap["perf"], at_most=0.2)
