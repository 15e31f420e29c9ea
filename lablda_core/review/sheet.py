"""The sheet on which a person labels the documents that a model was not sure of."""

import polars as pl

from lablda_core.corpus.split import text_fingerprints
from lablda_core.review.ordering import most_useful
from lablda_core.scoring.decisions import NO_TEXT, NONE_APPLIES, SURE, UNSURE
from lablda_core.tables import MOST_IN_A_CELL
from lablda_core.tagger import Tagger

MOST_ROWS, _MOST_CANDIDATES = 5000, 20_000
_ALTERNATIVES = 4


class Review:
    """Gathers the doubtful documents of a stream, in bounded memory."""

    def __init__(self, tagger: Tagger, has_min_precision: bool) -> None:
        self.tagger, self.sure = tagger, 0 if has_min_precision else SURE
        self.doubtful = 0
        self._candidates: list[pl.DataFrame] = []

    def add(self, tags: pl.DataFrame, texts: pl.Series) -> None:
        """`tags` are rows of the predictions table."""
        reason, score = pl.col("reason"), pl.col("score")
        is_unsure = (
            pl.when(reason == NONE_APPLIES).then(1 - score).when(reason.is_null()).then(score) < self.sure
        )
        doubtful = (
            tags.select("id", "labels", "ranking", "score", "reason", text=texts.str.head(MOST_IN_A_CELL))
            .with_columns(reason=pl.when(is_unsure).then(pl.lit(UNSURE)).otherwise(reason))
            .filter(~reason.is_in([NO_TEXT, NONE_APPLIES]))
        )
        self.doubtful += len(doubtful)
        kept = pl.concat([*self._candidates, doubtful.with_columns(text_fingerprints(doubtful["text"]))])
        kept = kept.unique("fingerprint", keep="first", maintain_order=True)
        # The lowest fingerprints are a fair sample, whatever the order of the documents.
        self._candidates = [kept.filter(pl.col("fingerprint").rank() <= _MOST_CANDIDATES)]

    def sheet(self) -> pl.DataFrame:
        (candidates,) = self._candidates
        ranked = pl.col("ranking").list.eval(pl.element().struct["label"])
        second = pl.col("ranking").list.get(1, null_on_oob=True).struct["score"].fill_null(0)
        lead = pl.col("score").fill_null(0) - second * self.tagger.single_label
        doubts = candidates.select(1 - lead).to_series().to_numpy()
        rows = candidates[most_useful(candidates["text"], doubts, self.tagger.vocabulary, MOST_ROWS)]
        suggested = pl.when(pl.col("labels").list.len() > 0).then("labels").otherwise(ranked.list.head(1))
        rows = rows.with_columns(suggested=suggested).with_columns(
            alternatives=ranked.list.slice(pl.col("suggested").list.len(), _ALTERNATIVES)
        )
        shown = pl.element().replace(self.tagger.labels, self.tagger.plan.names)
        guesses = pl.col("suggested", "alternatives").list.eval(shown)
        return as_sheet(rows, guesses, "score", "reason")


def as_sheet(documents: pl.DataFrame, *columns: str | pl.Expr) -> pl.DataFrame:
    """What `run --corrections` reads back, once `labels` has been filled in."""
    return documents.select("id", "text", pl.lit(None, pl.String).alias("labels"), *columns)
