"""What the earlier stages left on disk, read once and only as far as the report needs it."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from lablda_core.files import read_json
from lablda_core.labels.usage import NONE_OF_THESE
from lablda_core.pipeline.candidate import Candidate
from lablda_core.scoring.batch import Batch
from lablda_core.scoring.decisions import NONE_APPLIES
from lablda_core.scoring.examples import label_matrix
from lablda_core.tables import read_table
from lablda_core.tagger import Tagger

LONGEST_TEXT = 6000  # characters read from a document; the page shows fewer
EXPLAINED_AT_ONCE = 1000
MIN_SHARED_DOCUMENTS = 3  # a word in fewer documents may give one of them away


@dataclass
class Results:
    candidate: Candidate
    run: dict[str, Any]
    history: list[dict[str, Any]]
    show_text: bool
    by_name: bool = False  # labels go by the names of --label-info

    @cached_property
    def tagger(self) -> Tagger:
        return replace(self._stored, plan=self._stored.plan.by_name()) if self.by_name else self._stored

    @cached_property
    def _stored(self) -> Tagger:
        return self.candidate.model.load()

    def shown(self, label: pl.Expr) -> pl.Expr:
        """A label as the report calls it."""
        return label.replace(self._stored.labels, self.tagger.labels) if self.by_name else label

    def are_kin(self, one: pl.Expr, other: pl.Expr) -> pl.Expr:
        """Whether one label is broader than the other, so that to give it for the other is no mistake."""
        pairs = pl.Series(["\n".join(pair) for pair in self.tagger.plan.kin], dtype=pl.String)
        return (one + "\n" + other).is_in(pairs.implode())

    @cached_property
    def metrics(self) -> dict[str, Any]:
        return read_json(self.candidate.evaluation.metrics)

    @cached_property
    def per_label(self) -> pl.DataFrame:
        return read_table(self.candidate.evaluation.per_label).with_columns(self.shown(pl.col("label")))

    @cached_property
    def topics(self) -> pl.DataFrame:
        topics = read_table(self.candidate.evaluation.topics).with_columns(
            self.shown(pl.col("label")),
            name=pl.lit(pl.Series(self.tagger.topic_names)).gather(pl.col("topic")),
        )
        return topics.with_columns(
            self.only_showable("top_words"), self.only_showable("title").list.join(", ")
        )

    def leading_subtopics(self, documents: pl.DataFrame) -> pl.DataFrame:
        """For each `row` of some `documents`, in order: its largest `topic` in each of its labels."""
        rows, targets = (
            documents["document"].to_numpy(),
            label_matrix(documents["true_labels"], self.tagger.labels),
        )
        return self.tagger.leading_subtopics(Batch(self.candidate.corpus.counts.take(rows)), targets)

    @cached_property
    def showable(self) -> np.ndarray:
        return showable_words(self.tagger, self.show_text)

    @cached_property
    def hidden_labels(self) -> list[str]:
        """Labels whose words are left out of a report without text: they would be one document's words."""
        if self.show_text:
            return []
        return self.per_label.filter(pl.col("train_documents") < MIN_SHARED_DOCUMENTS)["label"].to_list()

    def only_showable(self, column: str) -> pl.Expr:
        """A column of word lists, in a table that has a column `label`, less what may not be printed."""
        if self.show_text:
            return pl.col(column)
        allowed = self.tagger.vocabulary.words.filter(self.showable)
        words = pl.col(column).list.filter(pl.element().is_in(allowed.implode()))
        return pl.when(pl.col("label").is_in(self.hidden_labels)).then(words.list.head(0)).otherwise(words)

    @property
    def documents(self) -> pl.LazyFrame:
        documents = pl.scan_parquet(
            self.candidate.evaluation.documents, glob=False, row_index_name="document"
        )
        if self.by_name:
            documents = documents.with_columns(pl.col("true_labels").list.eval(self.shown(pl.element())))
        if self.show_text:
            return documents
        # Ids are often titles, file names or addresses.
        return documents.with_columns(id=pl.format("row {}", pl.int_range(1, pl.len() + 1)))

    @cached_property
    def set_aside(self) -> pl.DataFrame:
        """The rows that were dropped or left unlabelled, each with its reason."""
        return self.documents.filter(pl.col("reason").is_not_null()).select("id", "split", "reason").collect()

    @cached_property
    def judged(self) -> pl.DataFrame:
        """Each labelled document's own labels beside the model's, and the model's first choice."""
        predictions = pl.scan_parquet(self.candidate.predictions.table, glob=False)
        best = pl.col("ranking").list.first()
        labels, says_none = (
            pl.col("labels").list.eval(self.shown(pl.element())),
            pl.col("reason") == NONE_APPLIES,
        )
        ranked = pl.element().struct.with_fields(self.shown(pl.field("label")))
        guesses = predictions.select(
            "reason",
            ranking=pl.when(split="test").then(pl.col("ranking").list.eval(ranked)),
            predicted=pl.when(says_none).then(pl.lit([NONE_OF_THESE])).otherwise(labels),
            best=pl.when(says_none).then(pl.lit(NONE_OF_THESE)).otherwise(self.shown(best.struct["label"])),
            score=pl.when(says_none).then(1 - pl.col("score")).otherwise("score"),
        )
        rows = self.documents.select("id", "split", "true_labels", "words", "fingerprint", "shard", "row")
        return (
            pl.concat([rows, guesses], how="horizontal")
            .filter(pl.col("split").is_in(["train", "test"]), pl.col("true_labels").list.len() > 0)
            .drop_nulls("best")
            .with_columns(right=pl.col("true_labels").list.contains(pl.col("best")))
            .collect()
        )

    @cached_property
    def mistaken(self) -> pl.DataFrame:
        """Those whose first choice is none of their labels, and not broader or narrower than one."""
        wrong = self.judged.filter(~pl.col("right")).with_row_index()
        pairs = wrong.select("index", "true_labels", "best").explode("true_labels")
        excused = pairs.filter(self.are_kin(pl.col("true_labels"), pl.col("best")))["index"]
        return wrong.filter(~pl.col("index").is_in(excused.implode())).drop("index")

    @cached_property
    def tested(self) -> pl.DataFrame:
        return self.judged.filter(split="test")

    @cached_property
    def confused_pairs(self) -> pl.DataFrame:
        """How often a test document missed `label` and got `taken_for` in its place."""
        swaps = self.tested.select(
            label=pl.col("true_labels").list.set_difference("predicted"),
            taken_for=pl.col("predicted").list.set_difference("true_labels"),
        )
        pairs = swaps.explode("label").explode("taken_for").drop_nulls()
        pairs = pairs.filter(~self.are_kin(pl.col("label"), pl.col("taken_for")))
        return (
            pairs.group_by("label", "taken_for")
            .len("documents")
            .join(self.per_label.select("label", "test_documents"), on="label")
            .select("label", "taken_for", "documents", share=pl.col("documents") / pl.col("test_documents"))
            .sort("documents", "share", "label", "taken_for", descending=[True, True, False, False])
        )

    def with_text(self, documents: pl.DataFrame) -> pl.DataFrame:
        """Add the start of each document's text, reading only the shards that hold these rows."""
        if not self.show_text or documents.is_empty():
            return documents.with_columns(text=pl.lit(""))
        shards = self.candidate.corpus.shards.files
        wanted = documents.group_by("shard").agg("row").iter_rows()
        texts = pl.concat(
            _openings(shards[shard][0], rows).with_columns(shard=shard) for shard, rows in wanted
        )
        texts = texts.cast(documents.select("shard", "row").schema)
        return documents.join(texts, on=["shard", "row"], how="left", maintain_order="left")

    def explain(self, documents: pl.DataFrame, words: bool = False) -> pl.DataFrame:
        """The passages of `documents`, each with its document's `place`, because ids may repeat."""
        frame = documents.select(pl.col("^(text|tokens|labels)$"), id=pl.int_range(pl.len()))
        batches = frame.iter_slices(EXPLAINED_AT_ONCE) if len(frame) else [frame]
        return pl.concat(self.tagger.explain(batch, words) for batch in batches).rename({"id": "place"})


def showable_words(tagger: Tagger, show_text: bool) -> np.ndarray:
    """For each word of the vocabulary, whether a report may print it."""
    return tagger.word_documents >= (0 if show_text else MIN_SHARED_DOCUMENTS)


def _openings(shard: Path, rows: list[int]) -> pl.DataFrame:
    scan = pl.scan_parquet(shard, glob=False, row_index_name="row").filter(pl.col("row").is_in(rows))
    if "tokens" in scan.collect_schema():
        tokens = pl.col("tokens").list.head(LONGEST_TEXT // 6)
        openings = scan.select("row", tokens, text=tokens.list.join(" ")).collect()
    else:
        openings = scan.select("row", pl.col("text").str.head(LONGEST_TEXT)).collect()
    # A copy, because these few strings are views that would keep the whole shard in memory.
    return pl.DataFrame(openings.to_dict(as_series=False), schema=openings.schema)
