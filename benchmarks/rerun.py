"""What a run costs after 5% more files, and after no change, beside a first run and an empty Prefect flow.

Run as `python -m benchmarks.rerun`. Every run is a process of its own, against one running Prefect server.
"""

import argparse
import json
import sys
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.measuring import LABLDA, output_of, running_server, timed
from lablda_core import generate_corpus
from lablda_flows.cli.display import columns

FILES = 100
MORE_FILES = 5
SHAPE: dict[str, Any] = {"topics_per_label": 2, "background_topics": 4}
EMPTY_FLOW = "from prefect import flow\n@flow\ndef empty(): pass\nempty()"


def run(folder: Path, environment: dict[str, str], source: str, workdir: str = "work") -> dict[str, float]:
    """Seconds for each stage, for all stages, and for the whole process."""
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in SHAPE.items()]
    command = (*LABLDA, "run", folder / source, "--json", "--workdir", folder / workdir, *flags)
    seconds, output = timed(lambda: output_of(*command, environment=environment), 1)
    stages = {stage["name"]: stage["seconds"] for stage in json.loads(output)["stages"]}
    return stages | {"all stages": sum(stages.values()), "process": seconds}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, default=100_000)
    parser.add_argument("--repeats", type=int, default=5, help="of the unchanged run and the empty flow")
    options = parser.parse_args()
    topics = generate_corpus(n_labels=100, n_words=30_000, **SHAPE)

    with TemporaryDirectory() as name, running_server(Path(name)) as environment:
        lablda = partial(run, Path(name), environment)
        empty_flow = partial(output_of, sys.executable, "-c", EMPTY_FLOW, environment=environment)

        def add_files(source: str, batches: range) -> None:
            Path(name, source).mkdir(exist_ok=True)
            for batch in batches:
                documents = topics.draw(options.documents // FILES, batch)
                documents.write_parquet(Path(name, source, f"{batch:03}.parquet"))

        # Compile the kernels of a fresh and of a continued run, so that neither is timed with that.
        for batches in (range(2), range(2, 3)):
            add_files("small", batches)
            lablda("small", "warm-up")

        add_files("corpus", range(FILES))
        first = lablda("corpus")
        add_files("corpus", range(FILES, FILES + MORE_FILES))
        more = lablda("corpus")
        pairs = [(lablda("corpus"), timed(empty_flow, 1)[0]) for _ in range(options.repeats)]

    unchanged = {stage: median(run[stage] for run, _ in pairs) for stage in first}
    empty = median(seconds for _, seconds in pairs)
    rows = [[stage, *(f"{run[stage]:6.2f}" for run in (first, more, unchanged))] for stage in first]
    print(f"{options.documents:,} documents in {FILES} files; 100 labels, 2 topics each, 4 in the background")
    print(columns([["seconds", "first run", f"{MORE_FILES} more files", "unchanged"], *rows]))
    share = more["all stages"] / first["all stages"]
    print(f"More files cost {share:.2f} of the first run's stage time (target: at most 0.33).")
    extra = unchanged["process"] - empty
    print(f"No change costs {extra:.2f} s more than an empty flow's {empty:.2f} s (target: at most 2 s).")


if __name__ == "__main__":
    main()
