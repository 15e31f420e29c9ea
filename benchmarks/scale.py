"""`lablda run` on generated corpora, up to a million documents. Arguments are its flags."""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measuring import LABLDA, alone, output_of, show, timed, watch_memory
from lablda_core import generate_corpus

SIZES = [100_000, 1_000_000]
FILE_DOCUMENTS = 100_000


def write_corpus(folder: Path, documents: int) -> None:
    corpus = generate_corpus(n_labels=1000, n_words=100_000, document_length=100, labels_per_document=3)
    folder.mkdir()
    for batch in range(documents // FILE_DOCUMENTS):
        corpus.draw(FILE_DOCUMENTS, batch).write_parquet(folder / f"{batch:02}.parquet")


def measure(folder: Path, documents: int) -> dict[str, float]:
    source = folder / f"corpus{documents}"
    alone(write_corpus, source, documents)
    with watch_memory() as peak:
        seconds, printed = timed(
            lambda: output_of(*LABLDA, "run", source, "--json", "--workdir", folder, *sys.argv[1:]), 1
        )
    outcome = json.loads(printed)
    figures = {f"  {stage['name']}": stage["seconds"] for stage in outcome["stages"]}
    figures |= {"run (600)": seconds, "run, peak GB (4)": peak.gigabytes, "LRAP": outcome["metrics"]["lrap"]}
    for command in ("predict", "explain"):
        arguments = (command, outcome["model"], source, "-o", folder / f"{command}.parquet")
        with watch_memory() as peak:
            figures[command] = timed(lambda arguments=arguments: output_of(*LABLDA, *arguments), 1)[0]
        figures[f"{command}, peak GB"] = peak.gigabytes
    return figures


def main() -> None:
    with TemporaryDirectory() as name:
        output_of(*LABLDA, "run", "--workdir", name)  # compiles
        runs = [measure(Path(name), documents) for documents in SIZES]
    print("100 tokens a document, 100,000 words, 1,000 labels; memory includes the embedded Prefect server")
    show(
        ["seconds (target)", *(f"{size:,}" for size in SIZES)],
        [[key, *(run[key] for run in runs)] for key in runs[0]],
    )


if __name__ == "__main__":
    main()
