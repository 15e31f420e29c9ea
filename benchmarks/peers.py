"""tomotopy and MALLET, driven as their users drive them."""

import os
import shutil
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import tomotopy

from benchmarks.corpora import Side
from benchmarks.measuring import THREADS, output_of, timed

MALLET = os.environ.get("MALLET") or shutil.which("mallet")
SCHEMES = ["PARTITION", "COPY_MERGE", "NONE"]

warnings.filterwarnings("ignore", "The training result may differ")


def train_tomotopy(
    train: Side,
    per_label: int = 1,
    background: int = 0,
    weight: str = "ONE",
    scheme: str = "PARTITION",
    sweeps: int = 100,
) -> Any:
    model = tomotopy.PLDAModel(
        tw=tomotopy.TermWeight[weight],
        latent_topics=background,
        topics_per_label=per_label,
        alpha=0.1,
        eta=0.01,
        seed=0,
    )
    model.optim_interval = 0
    for tokens, labels in zip(train.tokens, train.labels, strict=True):
        model.add_doc(tokens, labels)
    model.train(sweeps, workers=1 if scheme == "NONE" else THREADS, parallel=tomotopy.ParallelScheme[scheme])
    return model


def fastest_scheme(train: Side, per_label: int, background: int) -> str:
    def seconds(scheme: str) -> float:
        return timed(lambda: train_tomotopy(train, per_label, background, scheme=scheme, sweeps=10), 1)[0]

    return min(SCHEMES, key=seconds)


def infer_tomotopy(model: Any, test: Side, scheme: str = "PARTITION") -> tuple[np.ndarray, list[str]]:
    """Documents x labels, and the labels."""
    documents = [model.make_doc(tokens) for tokens in test.tokens]
    options = {"workers": 1 if scheme == "NONE" else THREADS, "parallel": tomotopy.ParallelScheme[scheme]}
    shares = np.array(model.infer(documents, together=True, **options)[0])
    labels = list(model.topic_label_dict)
    by_topic = shares[:, : len(labels) * model.topics_per_label]
    return np.nan_to_num(by_topic.reshape(len(shares), len(labels), -1).sum(axis=2)), labels


def mallet_seconds(train: Side) -> float:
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
