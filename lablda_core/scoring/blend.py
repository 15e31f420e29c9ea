"""Which scorers there are, and how they are weighed before any document has been held out."""

from collections.abc import Iterable

from lablda_core.scoring.calibration import Calibration
from lablda_core.scoring.examples import Examples
from lablda_core.scoring.kernel_ridge import KernelRidge
from lablda_core.scoring.linear import LinearSVM
from lablda_core.scoring.names import LabelNames
from lablda_core.scoring.ngrams import NGramModel
from lablda_core.scoring.scorer import BlendedScorer, ReadsText, Scorer
from lablda_core.scoring.topic_scorer import TopicScorer
from lablda_core.settings import ModelSettings

TOPICS, LINEAR, NGRAMS, NAMES, ENCODER, BLEND = "topics", "linear", "ngrams", "names", "encoder", "blend"
# What the blend adds to the topic model, by the names that model files and metrics give them.
BLENDED: dict[str, type[BlendedScorer]] = {
    LINEAR: LinearSVM,
    NGRAMS: NGramModel,
    NAMES: LabelNames,
    ENCODER: KernelRidge,
}

_MOST_FOR_NGRAMS = 30_000_000  # words of all documents; with more, their texts would fill the memory


def blended_for(examples: Examples, settings: ModelSettings) -> list[str]:
    """The scorers that the settings ask for beside the topic model, and that the examples allow."""
    if settings.scorer != BLEND:
        return []
    has_texts = examples.documents.read_texts is not None
    is_suited = {NGRAMS: examples.counts.nnz <= _MOST_FOR_NGRAMS, ENCODER: bool(examples.encoder)}
    return [
        name
        for name, kind in BLENDED.items()
        if is_suited.get(name, True) and (has_texts or not issubclass(kind, ReadsText))
    ]


def fit_blended(
    names: Iterable[str], examples: Examples, seed: int, threads: int | None
) -> dict[str, Scorer]:
    return {name: BLENDED[name].fit(examples, seed, threads) for name in names}


def rankings() -> set[str]:
    return {feature for kind in _types(BLENDED).values() for feature in kind.rankings}


def default_weights(blended: list[str], single_label: bool) -> Calibration:
    """Of the topic model with these scorers. They were chosen on small samples of the reference corpora."""
    if not blended:
        return _alone(TopicScorer)
    weights = {kind.rankings[0]: kind.default_weights.in_blend for kind in _types(blended).values()}
    # Linear models favour the label with the most examples, when all have few.
    weights |= {"overlap": 1.0, "rarity": 0.35 * single_label}
    if NGRAMS not in blended:
        weights["margin"] = LinearSVM.default_weights.alone
    # An encoder repeats much of what the words say, and the sum of both would be too sure.
    return Calibration({name: weight / (2 if ENCODER in blended else 1) for name, weight in weights.items()})


def default_calibrations(blended: list[str], single_label: bool) -> dict[str, Calibration]:
    """For each scorer that can stand alone, and for their blend."""
    alone = {name: _alone(kind) for name, kind in _types(blended).items() if kind.default_weights.alone}
    return alone | ({BLEND: default_weights(blended, single_label)} if blended else {})


def _types(blended: Iterable[str]) -> dict[str, type[Scorer]]:
    return {TOPICS: TopicScorer, **{name: BLENDED[name] for name in blended}}


def _alone(kind: type[Scorer]) -> Calibration:
    return Calibration({kind.rankings[0]: kind.default_weights.alone})
