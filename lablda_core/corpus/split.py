"""Which documents train the model and which test it."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable

import polars as pl

from lablda_core.corpus import limits
from lablda_core.errors import InputError
from lablda_core.settings.source import SplitSettings

# Validation data is held out by whoever made the split, so it is never trained on here either.
SPLIT_NAMES = dict.fromkeys(["train", "training", "trainset", "trn"], "train") | dict.fromkeys(
    ["test", "testing", "testset", "tst", "dev", "devel", "development", "val", "valid", "validate",
     "validation", "eval", "evaluation", "holdout", "heldout"],
    "test",
)  # fmt: skip
_FILLERS = {
    "data", "dataset", "set", "split", "part", "of", "k", "full", "all", "final", "labelled", "labeled",
    "unlabelled", "unlabeled", "csv", "tsv", "txt", "json", "jsonl", "parquet", "xlsx", "gz", "bz", "xz",
}  # fmt: skip


def splits_named_by(names: Iterable[str]) -> dict[str, str]:
    """The sides of names such as `news-train` and `news-test`, which differ in nothing else that matters.

    `employee-training` and `web-dev` make no split, nor do `training` and `development` beside `sales`.
    """
    families: dict[frozenset[str], dict[str, str]] = defaultdict(dict)
    names = set(names)
    for name in names:
        words = re.findall(r"[^\W\d_]+", re.sub(r"[0-9a-f]{12,}", "", name.lower()))
        said = {word for word in words if word in SPLIT_NAMES}
        if len({SPLIT_NAMES[word] for word in said}) == 1:
            families[frozenset(words) - said - _FILLERS][name] = min(said)
    sided = {
        name: word
        for family in families.values()
        if len({SPLIT_NAMES[word] for word in family.values()}) == 2
        for name, word in family.items()
    }
    is_clear = len(sided) == len(names) or "train" in sided.values()
    return {name: SPLIT_NAMES[word] for name, word in sided.items()} if is_clear else {}


def text_fingerprints(texts: pl.Series) -> pl.Series:
    """A 64-bit hash of each text, the same on every machine. Spacing and line ends do not count."""
    digests = (hashlib.blake2b(b" ".join(text.encode().split()), digest_size=8).digest() for text in texts)
    return pl.Series("fingerprint", [int.from_bytes(digest) for digest in digests], pl.UInt64)


def assign_split(documents: pl.DataFrame, settings: SplitSettings) -> pl.Series:
    """Call each document train, test, unlabelled or dropped.

    `documents` is the whole corpus, with the columns labels, split, fingerprint and has_text.
    """
    usable = pl.col("has_text") & (pl.col("labels").list.len() > 0)
    _check_labels(documents, documents.filter(usable)["labels"])
    given = pl.when(usable).then(pl.col("split").cast(pl.String))
    source_has_test_set = documents.select((given == "test").any()).item()

    # Holding out must not starve a tiny corpus: if it would, every document trains.
    for fraction in (0.0 if source_has_test_set else settings.test_fraction, 0.0):
        held_out = pl.col("fingerprint") < pl.lit(int(fraction * 2**64), pl.UInt64)
        split_of_same_text = given.first(ignore_nulls=True).over("fingerprint")
        splits = documents.select(
            split=pl.when(~pl.col("has_text"))
            .then(pl.lit("dropped"))
            .when(~usable)
            .then(pl.lit("unlabelled"))
            .otherwise(
                pl.coalesce(
                    given, split_of_same_text, pl.when(held_out).then(pl.lit("test")), pl.lit("train")
                )
            )
        ).to_series()
        if len(_distinct(documents["labels"].filter(splits == "train"))) >= 2:
            return splits
    raise InputError(
        "The source's own split leaves fewer than two labels to train on. "
        "Mark more documents as train, or pass --ignore-split."
    )


def _distinct(labels: pl.Series) -> pl.Series:
    return labels.explode().drop_nulls().unique()


def _check_labels(documents: pl.DataFrame, labels: pl.Series) -> None:
    if documents.is_empty():
        raise InputError("The source holds no documents.")
    if not documents["has_text"].any():
        raise InputError("No document has any text. Name the column that holds it with --text-columns.")
    distinct = _distinct(labels)
    if distinct.is_empty():
        raise InputError(
            "No document has a label. Name the column that holds them with --label-columns, "
            "or keep text files in one folder per label."
        )
    if len(distinct) == 1:
        raise InputError(
            f"The corpus has only one label, {distinct[0]!r}, and a model needs at least two. "
            "Add documents with another label, or check --label-columns and --label-delimiter."
        )
    if len(distinct) > limits.MAX_LABELS:
        raise InputError(
            f"The corpus has {len(distinct):,} different labels, past the limit of {limits.MAX_LABELS:,}. "
            "Check --label-columns and --label-delimiter."
        )
