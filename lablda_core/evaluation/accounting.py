"""What became of each document of a corpus."""

import polars as pl

from lablda_core.scoring.decisions import NO_KNOWN_WORDS, NO_TEXT

LOST_LABELS = "all its labels were pruned or are unknown"


def account_for(
    found: pl.DataFrame, labels: pl.Series, words: pl.Series, expects_wordless: bool
) -> pl.DataFrame:
    """Each document's final split, and the reason if it was set aside.

    A test document with no known words stays a test document: it is a miss, and must count as one.
    """
    split, no_words = pl.col("split"), (pl.col("words") == 0) & (not expects_wordless)
    lost = split.is_in(["train", "test"]) & (pl.col("true_labels").list.len() == 0)
    return found.with_columns(true_labels=labels, words=words).select(
        "id",
        split=pl.when(lost)
        .then(pl.lit("unlabelled"))
        .when(no_words, split == "train")
        .then(pl.lit("dropped"))
        .otherwise(split),
        reason=pl.coalesce(
            pl.when(split == "dropped").then(pl.lit(NO_TEXT)),
            pl.when(lost).then(pl.lit(LOST_LABELS)),
            pl.when(no_words).then(pl.lit(NO_KNOWN_WORDS)),
            pl.when(split == "unlabelled").then(pl.lit("no labels")),
        ),
        **{name: name for name in ("true_labels", "words", "fingerprint", "shard", "row")},
    )
