"""Run the named benchmarks, or all of them, each in a process of its own."""

import platform
import subprocess
import sys
from importlib.metadata import version

import psutil

PARTS = [
    "training",
    "inference",
    "commands",
    "accuracy",
    "tagging",
    "trust",
    "topics",
    "labels",
    "rerun",
    "scale",
    "cluster",
]


def main() -> None:
    wanted = sys.argv[1:] or PARTS
    if unknown := set(wanted) - set(PARTS):
        sys.exit(f"There is no benchmark {unknown.pop()!r}; choose from {', '.join(PARTS)}.")
    packages = ", ".join(f"{name} {version(name)}" for name in ("tomotopy", "numba", "polars", "prefect"))
    machine = (
        f"{platform.machine()}, {psutil.cpu_count()} cores, {psutil.virtual_memory().total / 2**30:.0f} GB"
    )
    print(f"{machine}; Python {platform.python_version()}, {packages}")
    for part in wanted:
        print(f"\n== {part} ==", flush=True)
        subprocess.run([sys.executable, "-m", f"benchmarks.{part}"], check=True)


main()
