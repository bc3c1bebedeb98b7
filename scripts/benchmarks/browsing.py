"""The browser: its first screen, and each key, on a large recording."""

import fcntl
import os
import pty
import select
import struct
import subprocess
import termios
import time
from functools import partial

from .harness import Bench, goal, show

HERTZ = 50_000
SAMPLES = 4_000_000
PATHS = 100_000
# Each frame ends by hiding the cursor.
END_OF_FRAME = b"\x1b[?25l"
DOWN, PAGE_DOWN, END, BACK = "\x1b[B", "\x1b[6~", "\x1b[F", "\x7f"
KEYS = {
    "move": [DOWN, PAGE_DOWN, END, "g"],
    "sort": ["s", ">", ">", ">", ">", "R", ">", "s"],
    "threads": ["T", "T"],
    "call chains": ["+", "+", "e", "C", "E", PAGE_DOWN, END, "C", "g"],
    "search": ["/", "l", "e", "a", "f", "\r"],
    "zoom": ["o", "d", "t", "F", "F", BACK, BACK, BACK],
    "callers and callees": ["\r", "\r", "+", "E", BACK, BACK, BACK],
    "tree": ["g", "3", "E", PAGE_DOWN, "/", "s", "t", "\r", BACK, BACK],
    "flame graph": ["4", PAGE_DOWN, "\r", END, "\r", BACK, BACK],
}


def await_frame(terminal: int) -> None:
    seen = b""
    while END_OF_FRAME not in seen:
        if not select.select([terminal], [], [], 120)[0]:
            raise SystemExit("the browser drew nothing")
        seen += os.read(terminal, 1 << 16)


def browse(bench: Bench) -> dict[str, float]:
    """The milliseconds until the first screen, and those of the slowest key of each kind."""
    terminal, other_end = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 50, 200, 0, 0))
    environment = {**os.environ, "HOME": str(bench.directory), "TERM": "xterm"}
    start = time.perf_counter()
    with subprocess.Popen(
        [bench.prec, "report", "--tui"],
        cwd=bench.directory,
        env=environment,
        stdin=other_end,
        stdout=other_end,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as process:
        os.close(other_end)
        try:
            await_frame(terminal)
            times = {"first screen": (time.perf_counter() - start) * 1000}
            times |= {kind: max(press(terminal, key) for key in KEYS[kind]) for kind in KEYS}
        finally:
            process.kill()
            os.close(terminal)
    return times


def press(terminal: int, key: str) -> float:
    start = time.perf_counter()
    os.write(terminal, key.encode())
    await_frame(terminal)
    return (time.perf_counter() - start) * 1000


def print_text(bench: Bench) -> dict[str, float]:
    return {"first screen": bench.run([bench.prec, "report", "--stdio"]).wall_seconds * 1000}


def browser(bench: Bench) -> None:
    bench.remove("perf.data*")
    work = [bench.build("paths"), str(PATHS), str(SAMPLES / HERTZ)]
    bench.run([bench.prec, "-e", "cpu-clock:u", "-F", str(HERTZ), "-g", "--", *work])
    samples, *_ = bench.counts("perf.data")
    bench.run([bench.prec, "export", "-o", "stacks.folded"])
    stacks = (bench.directory / "stacks.folded").read_bytes().count(b"\n")
    case = f"{samples:,} samples in {stacks:,} distinct stacks"

    runs = bench.in_turns({"browser": partial(browse, bench), "text": partial(print_text, bench)})
    firsts = {name: [run["first screen"] for run in all_runs] for name, all_runs in runs.items()}
    median = show(f"The first screen, and `report --stdio`: {case}", "ms", firsts)
    goal("browser / text", median["browser"] / median["text"], at_most=1.2)
    keys = {kind: [run[kind] for run in runs["browser"]] for kind in KEYS}
    median = show(f"The slowest key of each kind, at 200 by 50: {case}", "ms", keys)
    goal("the slowest key, in ms", max(median.values()), at_most=50)
