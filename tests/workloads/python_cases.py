"""Stacks whose native leaf tells what the Python frames must be. Usage: CASE... or churn SECONDS"""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator

import native  # type: ignore[import-not-found]


def for_a_while(work: Callable[[], object], seconds: float = 0.06) -> None:
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        work()


def even() -> None:
    native.burn_even(2000)  # even


def odd() -> None:
    native.burn_odd(2000)  # odd


def short_calls() -> None:
    for _ in range(50):
        even()  # calls even
        odd()  # calls odd


def größe_λ() -> Iterator[None]:
    yield native.call_back(short_calls)  # calls back


def generator() -> Iterator[None]:
    yield from größe_λ()  # delegates


class Made:
    def __init__(self) -> None:
        list(generator())  # iterates


def work() -> None:
    for_a_while(lambda: Made())  # makes


def threads() -> None:
    thread = threading.Thread(target=work)
    thread.start()
    native.burn_elsewhere(30_000_000)
    work()
    thread.join()


def forked() -> None:
    if os.fork() == 0:
        for_a_while(short_calls, 0.2)
        os._exit(0)
    os.wait()


def replaced() -> None:
    os.execv(sys.executable, [sys.executable, __file__, *sys.argv[2:]])


def deep(depth: int = 1200) -> None:
    sys.setrecursionlimit(2000)
    deep(depth - 1) if depth else for_a_while(short_calls, 0.02)


def churn(seconds: float = 0.3) -> None:
    """Functions that are freed at once, so that the next ones get their addresses."""
    end, number = time.thread_time() + seconds, 0
    while time.thread_time() < end:
        number += 1
        kind = ["even", "odd"][number % 2]
        scope = {"burn": getattr(native, f"burn_{kind}")}
        name = f"made_{number:08}_{kind[0]}"
        exec(f"def {name}(): burn(1_000_000)\n{name}()", scope)
        scope.clear()


if sys.argv[1:-1] == ["churn"]:
    churn(float(sys.argv[-1]))
else:
    for case in sys.argv[1:]:
        globals()[case]()
