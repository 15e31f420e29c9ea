"""Each label's share of each group of documents, corrected for the tagger's errors."""

from typing import NamedTuple, Self

import numpy as np
import polars as pl
from scipy import sparse
from scipy.special import ndtri

from lablda_core.analysis.discovery import in_new_subjects
from lablda_core.analysis.groups import Groups
from lablda_core.errors import InputError
from lablda_core.scoring.decisions import REASONS, UNFAMILIAR
from lablda_core.scoring.predictions import Picks
from lablda_core.tagger import Tagger

_RANKED, _AT_ONCE = 10, 50_000  # labels of each document that take part; and documents
_MOST_CELLS = 20_000_000  # groups x labels
_STEPS, _PRIOR_DOCUMENTS = 30, 0.5  # the second for each label, which steadies a small group
_USUALLY_UNFAMILIAR, _SCARCE = 0.03, 0.1  # the second is a share of the mean label
# Standard errors of the model itself, which more documents do not shrink. They were set on the reference
# corpora's training sides: of its log-odds, a count, the correction, and doubt that may be any label's.
_OF_LOG_ODDS, _OF_COUNT, _OF_CORRECTION, _OF_DOUBT = 0.35, 0.04, 0.3, 0.2
_LEAST_VARIANCE = 0.3
_RISE, _FALSE_ALARMS = 1.25, 0.05


class Scored(NamedTuple):
    picks: Picks
    is_new: np.ndarray  # [documents] in a subject that no label covers

    @classmethod
    def of(cls, tagger: Tagger, frame: pl.DataFrame, threads: int | None = None) -> Self:
        picks = [
            tagger.likeliest(tagger.encode(part, threads), _RANKED, threads)
            for part in frame.iter_slices(_AT_ONCE)
        ]
        # Only a choice of one label hands a stranger's whole weight to the labels.
        is_new = (
            in_new_subjects(tagger, frame, threads) if tagger.single_label else np.zeros(len(frame), bool)
        )
        return cls(Picks.joined(picks), is_new)


class Counts(NamedTuple):
    """Groups x labels, or x topics."""

    documents: np.ndarray
    variances: np.ndarray

    @classmethod
    def exact(cls, targets: sparse.csr_array, groups: Groups) -> Self:
        _check_size(groups, targets.shape[1])
        pairs = targets.tocoo()
        counts = _by_group(groups, pairs, np.ones(pairs.nnz))
        return cls(counts, np.zeros_like(counts))

    @classmethod
    def estimated(cls, tagger: Tagger, scored: Scored, groups: Groups) -> Self:
        """Find each group's own mix of labels by EM, and weigh its scores by that (Saerens et al. 2002)."""
        _check_size(groups, n_labels := len(tagger.labels))
        scores = _usable_scores(tagger, scored.picks)
        weights, totals = _weights(scored, groups)[scores.row], scores.sum(axis=1)[scores.row]
        given = (scores.data / totals if tagger.single_label else scores.data).clip(1e-12, 1 - 1e-9)
        usual = _usual_mix(tagger)
        cells, prior = (groups.places[scores.row], scores.col), _PRIOR_DOCUMENTS * n_labels * usual

        chances = given
        for _ in range(_STEPS):
            shifts = ((_by_group(groups, scores, chances * weights) + prior) / usual)[cells]
            shifts /= np.bincount(scores.row, shifts * scores.data)[scores.row] / totals
            shifted = given * shifts
            chances = shifted if tagger.single_label else shifted / (shifted + 1 - given)

        counts = _by_group(groups, scores, chances * weights)
        noise = _by_group(groups, scores, chances * (1 - chances).clip(min=0) * weights)
        # Doubt about documents is doubt about the mix too, which feeds back into each of them.
        shares = (counts + prior) / (groups.sizes[:, None] + prior.sum())
        noise /= (1 - noise / ((counts + prior) * (1 - shares).clip(min=1e-6))).clip(min=0.1)
        doubt = np.bincount(groups.places, 1 - scores.max(axis=1).toarray(), len(groups.names))
        errors = [
            noise * np.sqrt(_OF_LOG_ODDS**2 + 1 / (tagger.label_documents + 1)),
            _OF_COUNT * counts,
            _OF_COUNT * counts.mean(axis=1, keepdims=True),  # a rare label may be missed altogether
            _OF_CORRECTION * (counts - _by_group(groups, scores, given * weights)),
            _OF_DOUBT * np.outer(doubt, (usual + 1 / n_labels) / 2),
        ]
        floor = _LEAST_VARIANCE * (groups.sizes > 0)[:, None]
        return cls(counts, noise + floor + sum(error**2 for error in errors))

    def plus(self, others: Self) -> Self:
        return type(self)(self.documents + others.documents, self.variances + others.variances)

    def table(self, groups: Groups, names: pl.Series) -> pl.DataFrame:
        """The group, the name unless it is null, `share`, its 95% interval, and the group's `documents`."""
        sizes, margins = groups.sizes[:, None], ndtri(0.975) * np.sqrt(self.variances)
        bounds = {"share": self.documents, "low": self.documents - margins, "high": self.documents + margins}
        rows, columns = np.indices(self.documents.shape).reshape(2, -1)
        table = (
            names.gather(columns)
            .to_frame()
            .with_columns(
                **{name: (counts / sizes.clip(min=1)).clip(0, 1).ravel() for name, counts in bounds.items()},
                documents=groups.sizes[rows],
            )
        )
        group = groups.names.name + "_group" * (groups.names.name in table.columns)
        return table.insert_column(0, groups.names.gather(rows).alias(group)).drop_nulls(names.name)

    def rising(self, periods: Groups, names: pl.Series) -> pl.DataFrame:
        """Those that are clearly commoner in the last third of the periods, the clearest first."""
        n_periods = periods.names.count()
        parts = np.split(np.arange(n_periods), [n_periods - -(-n_periods // 3)])
        sizes = np.array([periods.sizes[part].sum() for part in parts]).clip(min=1)[:, None]
        counts, variances = (np.array([values[part].sum(axis=0) for part in parts]) for values in self)
        (before, after), pooled = counts / sizes, counts.sum(axis=0) / sizes.sum()
        noise = (pooled * (1 - pooled) / sizes + variances / sizes**2).sum(axis=0)
        clarity = (after - before) / np.sqrt(noise + 1e-12) * (n_periods > 1)
        is_rising = (clarity > ndtri(1 - _FALSE_ALARMS / len(names))) & (after > _RISE * before)
        latest = parts[1][len(parts[1]) // 2 :]  # A spike that has passed is no rise.
        lately = self.documents[latest].sum(axis=0) / max(periods.sizes[latest].sum(), 1)
        is_rising &= lately > (before + after) / 2
        # A handful of documents is too few for the normal approximation.
        is_rising &= counts[1] - before * sizes[1] >= 5
        order = np.argsort(-clarity, kind="stable")
        return names.to_frame().with_columns(before=before, after=after)[order[is_rising[order]]].drop_nulls()


def label_names(tagger: Tagger) -> pl.Series:
    """With a null for the label that stands for none."""
    names = [
        None if place == tagger.plan.none_of_these else label for place, label in enumerate(tagger.labels)
    ]
    return pl.Series("label", names, pl.String)


def _is_described_only(tagger: Tagger) -> np.ndarray:
    is_scarce = tagger.label_documents <= _SCARCE * tagger.label_documents.mean()
    return np.isin(tagger.labels, list(tagger.plan.info)) & is_scarce


def _usable_scores(tagger: Tagger, picks: Picks) -> sparse.coo_array:
    """A label known by its description alone counts only where it leads. EM would swell its low scores."""
    scores = picks.as_matrix(len(tagger.labels)).astype(np.float64).tocoo()
    kept = ~_is_described_only(tagger)[scores.col] | (np.diff(scores.row, prepend=-1) > 0)
    return sparse.coo_array((scores.data[kept], (scores.row[kept], scores.col[kept])), scores.shape)


def _usual_mix(tagger: Tagger) -> np.ndarray:
    """The mix that the scores presume. Those that were not fitted to a label's documents presume nothing."""
    sizes = tagger.label_documents + 0.5
    sizes = np.where(_is_described_only(tagger) | (tagger.confidence is None), sizes.mean(), sizes)
    return sizes / sizes.sum()


def _weights(scored: Scored, groups: Groups) -> np.ndarray:
    """A few unfamiliar documents are to be expected, and count in full. Any more have no label."""
    is_unfamiliar = (scored.picks.reasons == REASONS.index(UNFAMILIAR)) & ~scored.is_new
    unfamiliar = np.bincount(groups.places, is_unfamiliar, len(groups.names))
    expected = _USUALLY_UNFAMILIAR * (groups.sizes - unfamiliar)
    in_scope = ((expected + 2 * np.sqrt(expected)) / unfamiliar.clip(min=1)).clip(max=1)
    return np.where(is_unfamiliar, in_scope[groups.places], ~scored.is_new)


def _by_group(groups: Groups, pairs: sparse.coo_array, values: np.ndarray) -> np.ndarray:
    """Groups x labels: the sum of a value for each pair of document and label."""
    shape = len(groups.names), pairs.shape[1]
    cells = groups.places[pairs.row] * shape[1] + pairs.col
    return np.bincount(cells, values, shape[0] * shape[1]).reshape(shape).astype(np.float64)


def _check_size(groups: Groups, n_labels: int) -> None:
    if len(groups.names) * n_labels > _MOST_CELLS:
        raise InputError(
            f"{len(groups.names):,} groups of {n_labels:,} labels are past the limit of "
            f"{_MOST_CELLS:,} shares. Use a coarser column, or a longer --period."
        )
