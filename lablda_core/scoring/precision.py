"""What held-out documents show of the precision that a score stands for."""

from typing import NamedTuple, Self

import numpy as np

_STANDARD_ERRORS = 1.645  # one-sided, 95%
# A tag far below the precision asked for is carried by the others, and is the first to fail on new data.
_LEAST_SHARE_OF_PRECISION = 2 / 3


class HeldOutTags(NamedTuple):
    """The tags that held-out documents were given, the highest score first."""

    scores: np.ndarray
    labels: np.ndarray
    is_right: np.ndarray
    is_best: np.ndarray  # of its document
    documents: int  # with those that got no tag

    @classmethod
    def of(cls, scores: np.ndarray, chosen: np.ndarray, truth: np.ndarray) -> Self:
        """From documents x labels."""
        rows, labels = np.nonzero(chosen)
        order = np.argsort(-scores[rows, labels], kind="stable")
        tags = rows, labels = rows[order], labels[order]
        return cls(scores[tags], labels, truth[tags], scores.argmax(axis=1)[rows] == labels, len(scores))

    def without(self, label: int | None) -> "HeldOutTags":
        kept = self.labels != label
        columns = (self.scores, self.labels, self.is_right, self.is_best)
        return HeldOutTags._make([*(column[kept] for column in columns), self.documents])

    def threshold_for(self, precision: float) -> float:
        """The lowest score from which the precision's Wilson lower bound is enough. Infinite if none is."""
        given, right, z = np.arange(1, len(self.scores) + 1), np.cumsum(self.is_right), _STANDARD_ERRORS
        bound = (right + z**2 / 2 - z * np.sqrt(right * (1 - right / given) + z**2 / 4)) / (given + z**2)
        ends_a_tie = np.diff(self.scores, append=-1) < 0
        enough = self.scores[(bound >= precision) & ends_a_tie]
        return max(float(enough.min(initial=np.inf)), _LEAST_SHARE_OF_PRECISION * precision)

    def coverage(self, threshold: float) -> float:
        """The share of documents that keep a tag."""
        return float((self.is_best & (self.scores >= threshold)).sum() / self.documents)
