"""Which labels have too few documents to learn, or too many to mean anything."""

from collections.abc import Collection

import polars as pl

from lablda_core.errors import InputError
from lablda_core.labels.usage import NONE_OF_THESE, document_counts
from lablda_core.settings.labels import LabelSettings

SMALL_CORPUS, LARGE_CORPUS = 200, 1000  # documents
MIN_COVERAGE = 0.9  # the share of documents that the default tries to leave with a label
MAX_CLASSES = 300


def default_minimum(uses: pl.DataFrame) -> int:
    """The documents a label needs: up to 5 for free tags, fewer where that would cost too many documents."""
    sizes = uses.with_columns(size=pl.len().over("tag"))
    size, best = sizes["size"], sizes.group_by("row").agg(pl.max("size"))["size"]
    documents = len(best)
    highest = 2 if documents < SMALL_CORPUS else 3 if documents < LARGE_CORPUS else 5

    # Classes that someone chose have no long tail, and the rare ones among them are meant.
    one_each = len(uses) == documents and (size == 1).sum() <= 0.1 * documents
    short_tail = uses["tag"].n_unique() <= MAX_CLASSES and (size < highest).sum() <= 0.01 * len(uses)
    if one_each or short_tail:
        return 1
    for minimum in range(highest, 1, -1):
        affordable = (best >= minimum).sum() >= MIN_COVERAGE * documents
        only_single_uses = minimum == 2 and documents >= SMALL_CORPUS
        if (affordable or only_single_uses) and sizes.filter(size >= minimum)["tag"].n_unique() >= 2:
            return minimum
    return 1


def prune(
    uses: pl.DataFrame, documents: int, settings: LabelSettings, spared: Collection[str] = ()
) -> tuple[dict[str, str], int]:
    """Why each pruned label goes, and the minimum of documents. By default, the `spared` are exempt."""
    counts = document_counts(uses)
    has_none = counts.pop(NONE_OF_THESE, 0) > 0  # which always stays
    most = settings.max_label_share
    pruned = {
        label: f"on more than {100 * most:g}% of the documents"
        for label, count in counts.items()
        if count / documents > most
    }
    require_two(
        len(counts) - len(pruned) + has_none, f"max_label_share = {most:g}", "Raise --max-label-share"
    )

    minimum = settings.min_label_docs or default_minimum(uses.filter(~pl.col("tag").is_in(list(pruned))))
    rare = [label for label, count in counts.items() if count < minimum]
    pruned |= {
        label: f"fewer than {minimum} documents"
        for label in rare
        if settings.min_label_docs or label not in spared
    }
    kept = [label for label in counts if label not in pruned]
    remedy = "Lower --min-label-docs (1 keeps every label)"
    require_two(len(kept) + has_none, f"min_label_docs = {minimum}", remedy)

    if settings.max_labels:
        pruned |= dict.fromkeys(kept[settings.max_labels :], f"not among the top {settings.max_labels}")
    return pruned, minimum


def require_two(left: int, cause: str, remedy: str) -> None:
    if left < 2:
        raise InputError(f"A model needs two labels, and {cause} leaves {left}. {remedy}.")
