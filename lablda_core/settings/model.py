"""How the model is shaped, trained and applied."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, NonNegativeInt, PositiveInt, model_validator

from lablda_core.settings.base import Group

TermWeight = Literal["one", "idf", "pmi", "tfidf"]
Scorer = Literal["topics", "blend"]
TopicCount = Annotated[int, Field(ge=1, le=1000)]
Prior = Annotated[float, Field(ge=1e-9, le=1e9)]  # beyond these, single precision gives out


def _as_text(name: Any) -> Any:
    return str(name) if isinstance(name, Path) else name


class ModelSettings(Group):
    """Model"""

    topics_per_label: TopicCount | Literal["auto"] | dict[str, TopicCount] = 1
    """Topics that each label owns: a number, auto, or a table of label = number (1 for the others)."""
    background_topics: int = Field(default=0, ge=0, le=1000)
    """Topics open to every document."""
    term_weight: TermWeight | None = None
    """What a token adds to the counts (default: tfidf; the topics scorer chooses on validation data)."""
    alpha: Prior | tuple[Prior, ...] | None = None
    """Prior on a document's topics: one number, or one per topic (default: from the documents' size)."""
    eta: Prior | tuple[Prior, ...] | None = None
    """Prior on a topic's words: one number, or one per word (default: chosen on validation data)."""
    learn_alpha: bool = False
    """Re-estimate alpha every ten sweeps after burn-in."""
    n_sweeps: PositiveInt = 100
    """Gibbs sweeps over the training documents."""
    burn_in: NonNegativeInt = 20
    """Sweeps before alpha is learned, and before Gibbs inference starts to average."""
    train_unlabelled: bool = False
    """Also train on the unlabelled documents that the model is sure of, if validation shows a gain."""
    inference: Literal["fixed-point", "gibbs"] = "fixed-point"
    """How a new document's topic shares are found."""
    inference_prior: Prior = 3.0
    """Fixed-point inference's prior, as a multiple of the document's weight. Smaller gives sharper shares."""
    inference_sweeps: PositiveInt = 20
    """Sweeps that Gibbs inference averages, after burn-in."""
    scorer: Scorer = "blend"
    """Rank labels by the topic model alone, or blend it with linear models and the labels' names."""
    encoder: Annotated[str, Field(min_length=1), BeforeValidator(_as_text)] | None = None
    """A pretrained sentence encoder to blend in: a folder, or a Hugging Face name. To tag: its new place."""
    keep_examples: bool = False
    """Keep the start of training documents in the model file, so that explain can give the nearest."""
    validation_fraction: float = Field(default=0.15, ge=0, le=0.5)
    """Share of the training documents used to choose weights, smoothing and thresholds. 0 turns that off."""
    seed: int = Field(default=0, ge=0, lt=2**32)
    """One seed gives one model."""

    @model_validator(mode="after")
    def _keep_topics_pure(self) -> Self:
        if self.encoder and self.scorer == "topics":
            raise ValueError("an encoder is a part of the blend; add --scorer blend, or leave out --encoder")
        return self
