"""The label stage: its cost on 50,000 tags, and what it does to tagging quality.

python -m benchmarks.labels [scale] [pyvideo] [stackexchange]    (default: all; corpora from LABLDA_CORPORA)
"""

import os
import resource
import sys
import time
from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse
from sklearn.metrics import label_ranking_average_precision_score
from sklearn.preprocessing import MultiLabelBinarizer

from lablda_core import LabeledLDA, read_corpus
from lablda_core.labels import plan_labels
from lablda_core.settings import LabelSettings, TokenSettings, VocabularySettings
from lablda_core.text.tokeniser import tokenise
from lablda_core.text.vocabulary import learn_vocabulary

TAGS, DOCUMENTS = 50_000, 25_000
VOCABULARY, WORDS_PER_DOCUMENT = 50_000, 150


def generated_tags(random: np.random.Generator) -> list[str]:
    """Distinct made-up tags, a third of them variants of another, so that every kind of merge has work."""
    syllables = [consonant + vowel for consonant in "bdfgklmnprstv" for vowel in "aeiou"]
    tags: dict[str, None] = {}
    while len(tags) < TAGS:
        words = [
            "".join(random.choice(syllables, random.integers(2, 5))) for _ in range(random.integers(1, 4))
        ]
        tag = " ".join(words)
        variants = [tag.title(), "-".join(words), tag + "s", tag[:3] + tag[4:], f"{tag} {len(tags) % 9}"]
        tags[tag] = None
        if random.random() < 0.5:
            tags[variants[random.integers(len(variants))]] = None
    return list(tags)[:TAGS]


def generated_corpus() -> tuple[pl.Series, sparse.csr_array]:
    """Each document has two tags of its own and four from a long-tailed distribution."""
    random = np.random.default_rng(0)
    tags = np.array(generated_tags(random), dtype=object)
    own = random.permutation(TAGS).reshape(DOCUMENTS, -1)
    popular = (TAGS ** random.random((DOCUMENTS, 4))).astype(int) - 1
    labels = pl.Series([list(dict.fromkeys(row)) for row in tags[np.hstack([own, popular])]])

    words = (VOCABULARY ** random.random(DOCUMENTS * WORDS_PER_DOCUMENT)).astype(np.int32)
    rows = np.repeat(np.arange(DOCUMENTS, dtype=np.int32), WORDS_PER_DOCUMENT)
    return labels, sparse.csr_array((np.ones_like(words), (rows, words)), shape=(DOCUMENTS, VOCABULARY))


def scale() -> None:
    labels, counts = generated_corpus()
    started, cpu_started = time.perf_counter(), time.process_time()
    plan = plan_labels(labels, lambda rows: counts[rows], LabelSettings())
    seconds, cpu_seconds = time.perf_counter() - started, time.process_time() - cpu_started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(
        f"{plan.summary['labels_before']:,} tags over {len(labels):,} documents: {seconds:.1f} s "
        f"({cpu_seconds:.1f} s of CPU), {peak / 1e9:.2f} GB at the process's peak"
    )


def quality(corpus: Path) -> None:
    """Train on raw tags and on cleaned ones, and score both against the test set's cleaned labels."""
    documents = read_corpus(corpus)
    train, test = documents.filter(split="train"), documents.filter(split="test")
    tokens = tokenise(train["text"], TokenSettings())
    counts = learn_vocabulary(lambda: [tokens], TokenSettings(), VocabularySettings()).encode(tokens)
    plan = plan_labels(train["labels"], lambda rows: counts[rows], LabelSettings())

    every_truth = plan.apply(test["labels"], keep_unknown=True).to_list()
    truth = MultiLabelBinarizer(classes=plan.labels).fit_transform(plan.apply(test["labels"]).to_list())
    scored = truth.any(axis=1)
    print(
        f"{corpus.stem}: {plan.summary['labels_before']:,} tags, {len(plan.labels):,} labels, which cover "
        f"{truth.sum() / sum(map(len, every_truth)):.1%} of the test set's label uses"
    )
    for name, labels in (("raw", train["labels"]), ("cleaned", plan.apply(train["labels"]))):
        labelled = labels.list.len() > 0
        model = LabeledLDA(scorer="topics", random_state=0).fit(
            train["text"].filter(labelled), labels.filter(labelled).to_list()
        )
        scores = model.decision_function(test["text"])
        names = plan.apply(pl.Series([[tag] for tag in model.classes_]), keep_unknown=True).list.first()
        # A cleaned label scores as its best spelling does, so that raw tags lose nothing by their names.
        ranked = np.column_stack(
            [scores[:, (names == label).to_numpy()].max(axis=1) for label in plan.labels]
        )
        first_kept = truth[np.arange(len(test)), ranked.argmax(axis=1)][scored].mean()
        first_of_all = np.mean(
            [a in b for a, b in zip(names[scores.argmax(axis=1)], every_truth, strict=True)]
        )
        lrap = label_ranking_average_precision_score(truth[scored], ranked[scored])
        print(
            f"  {name:8} kept labels: LRAP {lrap:.3f}"
            f", P@1 {first_kept:.3f}; all labels and documents: P@1 {first_of_all:.3f}"
        )


def main() -> None:
    for part in sys.argv[1:] or ["scale", "pyvideo", "stackexchange"]:
        if part == "scale":
            scale()
        elif folder := os.environ.get("LABLDA_CORPORA"):
            quality(Path(folder) / f"{part}.parquet")
        else:
            print(f"{part}: skipped, since LABLDA_CORPORA is not set")


if __name__ == "__main__":
    main()
