"""Say when a tag rests on something that passages, which come from the topic model, do not show."""

import numpy as np
import polars as pl

from lablda_core.scoring.batch import Batch
from lablda_core.scoring.blend import ENCODER, LINEAR, NAMES, NGRAMS, TOPICS
from lablda_core.scoring.ensemble import Ensemble
from lablda_core.scoring.scorer import joined

NO_PASSAGE = "No passage shows this tag."
NOT_ENOUGH = "The passages alone would not earn this tag."
_GROUNDS = {
    LINEAR: "It rests mostly on words that set it apart from like labels.",
    NGRAMS: "It rests mostly on wording: function words, pairs of words and parts of words.",
    NAMES: "It rests mostly on its name being in the text.",
    ENCODER: "It rests mostly on what the text means, as the encoder reads it.",
}
_DESCRIBED = "It rests on its name and description, since few training documents have it, or none."
_OTHER_GROUNDS = "It rests mostly on how common it is, and on the labels that it goes with."


def tags_with_grounds(ensemble: Ensemble, batch: Batch, none_of_these: int | None) -> pl.DataFrame:
    """A row for each tag: the document's `row`, the `label`, whether the topic model `agrees`, and `grounds`.

    The grounds are the scorer that does most to put the tag ahead of the best label that was not given.
    """
    name, by_scorer = ensemble.name_for(batch), ensemble.features(batch)
    scores, chosen, _ = ensemble.decide(batch, name, joined(by_scorer)).without(none_of_these)
    by_topics = ensemble.decide(batch, TOPICS, joined(by_scorer)).scores
    rows, labels = np.nonzero(chosen)
    rivals = np.where(chosen, -1, scores).argmax(axis=1)[rows]
    agrees = by_topics[rows, labels] >= np.where(chosen, 0, by_topics).max(axis=1)[rows]

    weights = ensemble.calibrations[name].weights
    leads = {_OTHER_GROUNDS: np.zeros(len(rows))}
    for scorer in [each for each in _GROUNDS if each in by_scorer]:
        logits = sum(weights.get(feature, 0) * values for feature, values in by_scorer[scorer].items())
        leads[_GROUNDS[scorer]] = np.asarray(logits)[rows, labels] - np.asarray(logits)[rows, rivals]
    grounds = pl.Series(list(leads)).gather(np.argmax(list(leads.values()), axis=0))
    if ensemble.described:
        is_described = np.isin(labels, ensemble.described.labels)
        agrees, grounds = agrees & ~is_described, grounds.set(pl.Series(is_described), _DESCRIBED)
    return pl.DataFrame({"row": rows, "label": labels, "agrees": agrees, "grounds": grounds})


def with_notes(passages: pl.DataFrame, tags: pl.DataFrame) -> pl.DataFrame:
    """Add the `note`, and a row with no text for each tag that has no passage."""
    tags = tags.cast(passages.select("row", "label").schema)
    noted = passages.join(tags, on=["row", "label"], how="full", coalesce=True, maintain_order="left_right")
    doubt = (
        pl.when(pl.col("text").is_null())
        .then(pl.lit(NO_PASSAGE))
        .when(~pl.col("agrees"))
        .then(pl.lit(NOT_ENOUGH))
    )
    noted = noted.with_columns(note=doubt + " " + pl.col("grounds")).drop("agrees", "grounds")
    return noted.sort("row", maintain_order=True)
