"""Which labels each document is given, and why one gets none."""

from typing import NamedTuple, Self

import numpy as np

NO_TEXT, NO_KNOWN_WORDS, UNFAMILIAR, UNSURE, NONE_APPLIES = REASONS = (
    "no text", "no known words", "unfamiliar", "unsure", "none of these",
)  # fmt: skip
TAGGED = -1
SURE = 0.8  # a score that needs no second look, unless a precision is asked for


class Decisions(NamedTuple):
    scores: np.ndarray  # documents x labels; all 0 for a document that the model knows nothing in
    chosen: np.ndarray  # documents x labels
    reasons: np.ndarray  # [documents] a place in REASONS, or TAGGED

    @classmethod
    def of(cls, scores: np.ndarray, chosen: np.ndarray) -> Self:
        return cls(scores, chosen, np.full(len(scores), TAGGED, np.int8))

    def keeping(self, kept: np.ndarray, reason: str) -> Self:
        """Only the tags that are `kept`. A document that loses its last gets the `reason`."""
        chosen = self.chosen & kept
        is_emptied = (self.reasons == TAGGED) & ~chosen.any(axis=1)
        return self._replace(chosen=chosen, reasons=np.where(is_emptied, REASONS.index(reason), self.reasons))

    def at_least(self, score: float) -> Self:
        return self.keeping(self.scores >= score, UNSURE) if score else self

    def without(self, none_of_these: int | None) -> Self:
        """The label that stands for none is neither given nor ranked. Where it leads, no other is given."""
        if none_of_these is None:
            return self
        is_real = np.arange(self.scores.shape[1]) != none_of_these
        kept = is_real & (self.scores.argmax(axis=1) != none_of_these)[:, None]
        return self.keeping(kept, NONE_APPLIES)._replace(scores=self.scores * is_real)
