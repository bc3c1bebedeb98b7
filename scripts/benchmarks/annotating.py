"""`annotate` of the hottest function in a large binary."""

import json
import subprocess
from functools import partial

from .harness import COMPILER_FLAGS, WORKLOADS, Bench, goal, show

LEAST_SIZE = 100_000_000
FUNCTIONS_PER_UNIT = 200
FUNCTION = """
static __attribute__((used)) unsigned long f{n}(struct s{n} {{ long a, b; }} *p, int count)
{{
    unsigned long sum = {n};
    for (int i = 0; i < count; i++)
        sum = sum * p[i].a + (p[i].b >> (i & {n}));
    return sum;
}}
"""


def large_binary(bench: Bench) -> str:
    """Links one unit many times, so that code, symbols and DWARF all grow as in a real program."""
    source, unit, program = (bench.directory / name for name in ["unit.c", "unit.o", "large"])
    source.write_text("".join(FUNCTION.format(n=n + 1) for n in range(FUNCTIONS_PER_UNIT)))
    subprocess.run(["cc", *COMPILER_FLAGS, "-w", "-c", source, "-o", unit], check=True)
    copies = 100
    while not program.exists() or program.stat().st_size < LEAST_SIZE:
        if program.exists():
            copies = copies * LEAST_SIZE // program.stat().st_size * 11 // 10
        half = [str(unit)] * (copies // 2)
        hot = ["-DNAME=hot", str(WORKLOADS / "named.c")]
        subprocess.run(["cc", *COMPILER_FLAGS, *half, *hot, *half, "-o", program], check=True)
    return str(program)


def hottest_function(bench: Bench) -> None:
    bench.remove("perf.data*")
    program = large_binary(bench)
    bench.run([bench.prec, "-e", "cpu-clock", "-F", "20000", "--", program])
    found = subprocess.check_output([bench.prec, "annotate", "--json", "hot"], cwd=bench.directory)
    if not json.loads(found)["functions"][0]["lines"]:
        raise SystemExit("prec annotate found no source lines")

    def wall(tool: str) -> float:
        return bench.run([tool, "annotate", "--stdio", "hot"]).wall_seconds * 1000

    times = bench.in_turns({"prec": partial(wall, bench.prec), "perf": partial(wall, "perf")})
    size = (bench.directory / "large").stat().st_size // 1_000_000
    median = show(f"Wall time: `annotate --stdio` of one function in {size} MB", "ms", times)
    goal("perf / prec", median["perf"] / median["prec"], at_least=10)
    bench.remove("large")
