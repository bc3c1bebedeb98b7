"""Spends a fifth of a second of CPU time in `inner`, which `outer` calls."""

import time


def inner() -> None:
    for _ in range(20000):
        pass


def outer() -> None:
    end = time.process_time() + 0.2
    while time.process_time() < end:
        inner()


outer()
