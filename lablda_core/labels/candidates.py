"""Pairs of labels that may be one, with the evidence of their names and their documents."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl
from rapidfuzz.distance import OSA
from rapidfuzz.process import cdist
from scipy import sparse

from lablda_core.labels.content import Content, ReadCounts
from lablda_core.labels.spelling import spelling_key, words_of
from lablda_core.labels.usage import document_counts
from lablda_core.labels.variants import Variant, is_typo, name_variants

# Searches that compare labels with each other start from this many of the most frequent.
FREQUENT_LABELS = 1000
NEAR_NAMES_EACH = 3
NEAR_NAME_SIMILARITY = 0.8
TOGETHER_SHARE, TOGETHER_DOCUMENTS = 0.8, 3
READ_ALIKE_DOCUMENTS = 5

_NAMES_AT_ONCE = 100
_LETTERS_COMPARED = 64
_NUMBERS_AND_SIGNS = re.compile(r"\d+|(?<=\w)[+#]+")
_ENUMERATOR = re.compile(r"[a-z]|[ivx]+")


@dataclass(frozen=True)
class Candidate:
    """`a` has at least as many documents as `b`. `Content.compare` explains likeness and certainty."""

    a: str
    b: str
    kind: str
    documents_a: int
    documents_b: int
    shared: int
    likeness: float
    certainty: float


def find_candidates(uses: pl.DataFrame, word_counts: ReadCounts) -> list[Candidate]:
    """Those with the most frequent `a` come first. A pair found twice keeps the more telling kind."""
    sizes = document_counts(uses)
    labels = list(sizes)
    if len(labels) < 2:
        return []
    rank = {label: index for index, label in enumerate(labels)}
    members = sparse.csr_array(
        (np.ones(len(uses), np.int32), (uses["tag"].replace_strict(rank).to_numpy(), uses["row"].to_numpy()))
    )
    content = Content(uses, word_counts)
    readable = [label for label in labels[:FREQUENT_LABELS] if sizes[label] >= READ_ALIKE_DOCUMENTS]

    kinds: dict[tuple[int, int], str] = {}
    for a, b, kind in (
        *name_variants(labels),
        *_near_names(labels),
        *_together(labels, members),
        *(Variant(a, b, "read alike") for a, b in content.neighbours(readable)),
    ):
        if not _of_one_series(a, b):
            kinds.setdefault((min(rank[a], rank[b]), max(rank[a], rank[b])), kind)

    pairs = sorted(kinds)
    likeness, certainty = content.compare([(labels[i], labels[j]) for i, j in pairs])
    rows = np.split(members.indices, members.indptr[1:-1])
    return [
        Candidate(
            labels[i], labels[j], kinds[i, j], len(rows[i]), len(rows[j]), _shared(rows[i], rows[j]), *scores
        )
        for (i, j), *scores in zip(pairs, likeness.tolist(), certainty.tolist(), strict=True)
    ]


def _shared(many: np.ndarray, few: np.ndarray) -> int:
    """How many rows two sorted arrays have in common, in time that follows the shorter."""
    return int((many.take(many.searchsorted(few), mode="clip") == few).sum())


def _of_one_series(a: str, b: str) -> bool:
    """Told apart on purpose: python2 and python3, c and c++, "hepatitis b" and "hepatitis c"."""
    if _NUMBERS_AND_SIGNS.findall(a) != _NUMBERS_AND_SIGNS.findall(b):
        return True
    words_a, words_b = set(words_of(a)), set(words_of(b))
    differing = words_a ^ words_b
    return bool(differing and words_a & words_b) and all(map(_ENUMERATOR.fullmatch, differing))


def _near_names(labels: list[str]) -> Iterator[Variant]:
    """Each frequent label with the few rarer ones whose names are closest."""
    keys = [spelling_key(label)[:_LETTERS_COMPARED] for label in labels]
    for start in range(0, min(len(keys), FREQUENT_LABELS), _NAMES_AT_ONCE):
        similarities = cdist(
            keys[start : start + _NAMES_AT_ONCE],
            keys,
            scorer=OSA.normalized_similarity,
            score_cutoff=NEAR_NAME_SIMILARITY,
            dtype=np.float32,
        )
        for index, row in enumerate(similarities, start):
            rarer = index + 1 + np.flatnonzero(row[index + 1 :])
            for other in rarer[np.argsort(-row[rarer], kind="stable")[:NEAR_NAMES_EACH]]:
                common, rare = labels[index], labels[other]
                yield Variant(common, rare, "typo" if is_typo(rare, common) else "near names")


def _together(labels: list[str], members: sparse.csr_array) -> Iterator[Variant]:
    """Each frequent label with its closest companion, if either is rarely seen without the other."""
    frequent = members[:FREQUENT_LABELS]
    both = (frequent @ frequent.T).toarray()
    sizes = both.diagonal()
    overlap = np.tril(both / (sizes + sizes[:, None] - both), -1)
    for index, other in enumerate(overlap.argmax(axis=1)):
        if overlap[index, other] >= TOGETHER_SHARE and both[index, other] >= TOGETHER_DOCUMENTS:
            yield Variant(labels[other], labels[index], "used together")
