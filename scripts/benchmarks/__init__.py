"""Benchmarks of prec beside stock perf. `scripts/bench` runs them."""
