"""Labeled LDA and PLDA: topics that carry their labels' names."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lablda_core.corpus import read_corpus
    from lablda_core.errors import LabldaError
    from lablda_core.estimator.labeled_lda import LabeledLDA
    from lablda_core.model.generate import generate_corpus

__all__ = ["LabeledLDA", "LabldaError", "generate_corpus", "read_corpus"]

_HOMES = {
    "LabeledLDA": "estimator.labeled_lda",
    "LabldaError": "errors",
    "generate_corpus": "model.generate",
    "read_corpus": "corpus",
}


def __getattr__(name: str) -> Any:
    # Heavy imports wait for first use, so that `lablda --help` is instant.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
