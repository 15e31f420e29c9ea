"""tomotopy and MALLET, driven as their users drive them."""

import os
import shutil
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import tomotopy

from benchmarks.corpora import Split
from benchmarks.measuring import THREADS, output_of, timed

MALLET = os.environ.get("MALLET") or shutil.which("mallet")
SCHEMES = ["PARTITION", "COPY_MERGE", "NONE"]

warnings.filterwarnings("ignore", "The training result may differ")


def _parallel(scheme: str) -> dict[str, Any]:
    return {"workers": 1 if scheme == "NONE" else THREADS, "parallel": tomotopy.ParallelScheme[scheme]}


def train_tomotopy(
    train: Split,
    weight: str = "ONE",
    scheme: str = "PARTITION",
    sweeps: int = 100,
    learn_alpha: bool = True,
    **shape: int,
) -> Any:
    """Learning alpha is tomotopy's default. It costs time, and `together=True` is poor without it."""
    model = tomotopy.PLDAModel(tw=tomotopy.TermWeight[weight], alpha=0.1, eta=0.01, seed=0, **shape)
    model.optim_interval = 10 if learn_alpha else 0
    for tokens, labels in zip(train.tokens, train.labels, strict=True):
        model.add_doc(tokens, labels)
    model.train(sweeps, **_parallel(scheme))
    return model


def infer_tomotopy(
    model: Any, test: Split, scheme: str = "PARTITION", together: bool = True
) -> tuple[np.ndarray, list[str]]:
    """Documents x labels, and the labels."""
    documents = [model.make_doc(tokens) for tokens in test.tokens]
    shares = np.array(model.infer(documents, together=together, **_parallel(scheme))[0])
    labels = list(model.topic_label_dict)
    by_topic = shares[:, : len(labels) * model.topics_per_label]
    return np.nan_to_num(by_topic.reshape(len(shares), len(labels), -1).sum(axis=2)), labels


def mallet_seconds(train: Split) -> float:
    """Training alone, without the import. MALLET's Labeled LDA has one thread, and no PLDA."""
    assert MALLET
    with TemporaryDirectory() as name:
        text, imported = Path(name, "train.txt"), Path(name, "train.mallet")
        rows = enumerate(zip(train.labels, train.tokens, strict=True))
        text.write_text(
            "".join(f"{n}\t{' '.join(labels)}\t{' '.join(tokens)}\n" for n, (labels, tokens) in rows)
        )
        reading = [
            "--label-as-features",
            "--keep-sequence",
            "--token-regex",
            r"\S+",
            "--line-regex",
            r"([^\t]+)\t([^\t]+)\t(.*)",
        ]
        output_of(MALLET, "import-file", "--input", text, "--output", imported, *reading)
        training = [
            "--num-iterations",
            "100",
            "--show-topics-interval",
            "1000",
            "--alpha",
            "0.1",
            "--beta",
            "0.01",
        ]
        return timed(
            lambda: output_of(MALLET, "run", "cc.mallet.topics.LabeledLDA", "--input", imported, *training)
        )[0]
