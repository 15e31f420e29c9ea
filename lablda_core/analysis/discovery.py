"""The subjects of a source that no label covers: their documents, words and names."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from lablda_core.analysis.new_topics import assign_subjects, learn_subjects, usual_score_of
from lablda_core.analysis.sample import Sample, Words
from lablda_core.review import SUBJECT, SUBJECT_NAME
from lablda_core.review.sheet import as_sheet
from lablda_core.tables import MOST_IN_A_CELL
from lablda_core.tagger import Tagger

_MOST_LEARNED_FROM = 20_000  # documents
_BY_CHANCE = 0.03
_WORDS, _WORDS_IN_A_NAME, _EXAMPLES, _QUOTED_CHARACTERS = 10, 3, 3, 200


@dataclass(frozen=True)
class Discovery:
    documents: pl.DataFrame  # `id`, `text`, `subject` and `score`, a row for each that was given
    subjects: list[dict[str, Any]]  # the largest first

    @classmethod
    def of(
        cls,
        tagger: Tagger,
        frame: pl.DataFrame,
        seed: int = 0,
        threads: int | None = None,
        least_share: float = 0,
    ) -> Self:
        """Among the documents of a corpus frame. None counts unless together they hold `least_share`."""
        random = np.random.default_rng(seed)
        # Copies of one text count once, or they would pass for a subject.
        originals = frame.with_row_index().select(pl.first("index").over("text")).to_series().to_numpy()
        rows = random.permutation(np.unique(originals))
        learned, *others = np.array_split(rows, range(_MOST_LEARNED_FROM, len(rows), _MOST_LEARNED_FROM))
        words = Words.of(tagger, frame[learned], threads)
        sample = Sample.of(tagger, words, frame[learned], threads)
        with threadpool_limits(1):
            members = learn_subjects(sample, usual_score_of(tagger), random)
        if (members.sum(axis=1) > 0.5).mean() < least_share:
            members = members[:, :0]

        best, chances = np.zeros(len(frame), int), np.zeros(len(frame), np.float32)
        if members.size:
            best[learned], chances[learned] = members.argmax(axis=1), members.sum(axis=1)
            for part in others:
                found = assign_subjects(Sample.of(tagger, words, frame[part], threads), sample, members)
                best[part], chances[part] = found.argmax(axis=1), found.sum(axis=1)
        places = np.where(chances > 0.5, best, -1)[originals]

        sizes = np.bincount(places[places >= 0], minlength=members.shape[1])
        names, subjects = pl.Series([None] * (len(sizes) + 1), dtype=pl.String), []
        for number, place in enumerate(np.argsort(-sizes, kind="stable").tolist(), 1):
            own = np.flatnonzero(places[learned] == place)
            subject = _describe(tagger, sample, own, frame[learned[own]])
            names[place] = f"{number}: {', '.join(subject['words'][:_WORDS_IN_A_NAME])}"
            subjects.append({"name": names[place], "documents": int(sizes[place])} | subject)
        columns = names.gather(places).alias(SUBJECT), pl.Series("score", chances[originals].clip(max=1))
        return cls(frame.select("id", "text").with_columns(columns), subjects)

    def sheet(self) -> pl.DataFrame:
        """The documents of each subject, the surest first, for `run --corrections`."""
        number = pl.col(SUBJECT).str.extract(r"^(\d+)").cast(pl.Int64)
        rows = self.documents.drop_nulls(SUBJECT).sort(number, -pl.col("score"), maintain_order=True)
        rows = rows.with_columns(pl.col("text").str.head(MOST_IN_A_CELL))
        return as_sheet(rows, SUBJECT, pl.lit(None, pl.String).alias(SUBJECT_NAME), "score")


def in_new_subjects(tagger: Tagger, frame: pl.DataFrame, threads: int | None) -> np.ndarray:
    """Which documents are in one. The few that turn up even where nothing is new are passed over."""
    found = Discovery.of(tagger, frame, tagger.settings.seed, threads, _BY_CHANCE)
    return found.documents[SUBJECT].is_not_null().to_numpy()


def _describe(tagger: Tagger, sample: Sample, rows: np.ndarray, documents: pl.DataFrame) -> dict[str, Any]:
    own, votes = sample.tfidf[rows], sample.scores[rows].sum(axis=0)
    typical = np.argsort(-(own @ own.sum(axis=0)), kind="stable")[:_EXAMPLES]
    return {
        "words": sample.leading_words(own, _WORDS),
        "nearest_label": tagger.labels[votes.argmax()] if votes.any() else None,
        "examples": documents[typical].select("id", pl.col("text").str.head(_QUOTED_CHARACTERS)).to_dicts(),
    }
