"""Timings and quality figures, beside the peers. `make bench` runs them all."""
