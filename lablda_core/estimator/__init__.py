"""The Python interface."""

from lablda_core.estimator.labeled_lda import LabeledLDA

__all__ = ["LabeledLDA"]
