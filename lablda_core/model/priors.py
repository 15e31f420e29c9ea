"""Alpha and eta as vectors: the user's, or ones that fit the corpus's size and term weights."""

import numpy as np

from lablda_core.errors import InputError
from lablda_core.model.allowed import BACKGROUND, is_labeled_lda
from lablda_core.settings import ModelSettings

DEFAULT_SMOOTHING = 0.3
_SMALLEST = 1e-6


def alpha_for(
    settings: ModelSettings, topic_labels: np.ndarray, document_weight: float, single_label: bool
) -> np.ndarray:
    """One value a topic. The defaults are multiples of the mean document's weight.

    Each of a document's labels does apply, so their topics get a large prior, and none is starved. PLDA's is
    smaller, to let a label's topics grow apart, and smaller still where labels never compete.
    The background's is small, or it takes the labels' own words.
    """
    if settings.alpha:
        return _vector("alpha", settings.alpha, len(topic_labels), "topic")
    of_label = 1 if is_labeled_lda(topic_labels) else 0.05 if single_label else 0.3
    multiples = np.where(topic_labels == BACKGROUND, 0.01 if single_label else 0.03, of_label)
    return np.maximum(multiples * document_weight, _SMALLEST)


def eta_for(
    settings: ModelSettings, n_topics: int, n_words: int, weight: float, smoothing: float
) -> np.ndarray:
    """One value a word. By default they add up to `smoothing` times the mean topic's weight."""
    default = smoothing * weight / n_topics / n_words
    return _vector("eta", settings.eta or max(default, _SMALLEST), n_words, "word")


def _vector(name: str, given: float | tuple[float, ...], size: int, each: str) -> np.ndarray:
    if isinstance(given, tuple) and len(given) != size:
        raise InputError(f"{name} has {len(given):,} values; give one number, or one per {each} ({size:,}).")
    return np.full(size, given, np.float64)
