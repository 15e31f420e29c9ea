"""Whole processes: the classic run against a plain script, and the commands that should answer at once."""

import json
import sys
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.corpora import corpus_path
from benchmarks.measuring import LABLDA, output_of, running_server, show, timed


def main() -> None:
    corpus, numbers = corpus_path("20news"), count()
    with TemporaryDirectory() as name:
        folder = Path(name)

        def classic(environment: dict[str, str] | None = None) -> dict:
            new = folder / str(next(numbers))  # so the cache, and Prefect's database, start empty
            flags = ["--preset", "classic", "--json", "--workdir", new]
            return json.loads(output_of(*LABLDA, "run", corpus, *flags, environment=environment))

        classic()  # compiles
        script, accuracy = timed(lambda: output_of(sys.executable, "-m", "benchmarks.classic_script", corpus))
        embedded, outcome = timed(classic)
        with running_server(folder) as environment:
            served, _ = timed(lambda: classic(environment))
        ours = outcome["metrics"]["p_at_1"]
        show(
            ["classic run on 20news", "seconds", "ratio (target)", "accuracy"],
            [
                ["NLTK and tomotopy script", script, "", float(accuracy)],
                ["lablda, embedded server", embedded, f"{script / embedded:.1f}x (2x)", ours],
                ["lablda, running server", served, f"{script / served:.1f}x (4x)", ours],
            ],
        )

        model = json.loads(
            output_of(*LABLDA, "run", corpus, "--json", "--scorer", "topics", "--workdir", folder / "default")
        )["model"]
        (one := folder / "one.csv").write_text("text\nThe shuttle reached orbit.\n")
        commands = {
            "--help (0.5)": ["--help"],
            "predict, one document (2)": ["predict", model, one],
            "explain, one document": ["explain", model, one],
            "topics": ["topics", model],
            "predict, 20news": ["predict", model, corpus, "-o", folder / "tags.parquet"],
            "explain, 20news": ["explain", model, corpus, "-o", folder / "passages.parquet"],
            "labels, pyvideo": ["labels", corpus_path("pyvideo")],
        }
        seconds = {
            label: timed(lambda own=own: output_of(*LABLDA, *own))[0] for label, own in commands.items()
        }
        show(["command (target)", "seconds"], seconds.items())


if __name__ == "__main__":
    main()
