"""Hold the libraries that have thread pools of their own to --threads."""

import os


def cap_threads(threads: int | None) -> None:
    """Polars and BLAS size their pools when they load, so call this before importing them."""
    if threads:
        for variable in ("POLARS_MAX_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
            os.environ[variable] = str(threads)
