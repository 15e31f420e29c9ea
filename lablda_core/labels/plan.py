"""What becomes of each tag. A model stores this, so it imports nothing heavy."""

import json
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import polars as pl

from lablda_core.labels.info import LabelInfo, ancestors, described, in_words, shown_names
from lablda_core.labels.rules import Patterns
from lablda_core.labels.spelling import spelling_key
from lablda_core.labels.usage import NONE_OF_THESE, document_counts, renamed, tag_uses

# `name` is the label that a tag belongs to, kept or not, and null if a rule drops the tag.
TAG_SCHEMA = pl.Schema(
    {
        "raw": pl.String(),
        "name": pl.String(),
        "kept": pl.Boolean(),
        "documents": pl.Int64(),
        "label_documents": pl.Int64(),
        "reason": pl.String(),
    }
)
SUGGESTION_SCHEMA = pl.Schema(
    {"a": pl.String(), "b": pl.String(), "score": pl.Float64(), "evidence": pl.String(), "rule": pl.String()}
)


@dataclass(frozen=True, eq=False)
class LabelPlan:
    """Learned from the training documents, and applied to all others."""

    tags: pl.DataFrame
    summary: dict[str, Any]
    suggestions: pl.DataFrame = field(default_factory=SUGGESTION_SCHEMA.to_frame)
    drop_patterns: list[str] = field(default_factory=list)
    # The spelling keys whose unseen spellings are recognised. None is all of them.
    open_keys: list[str] | None = None
    info: dict[str, LabelInfo] = field(default_factory=dict)  # of kept labels, and of those above them
    order: list[str] | None = None  # of the labels, if it is not alphabetical

    @classmethod
    def identity(cls, labels: pl.Series) -> Self:
        """The plan that keeps every label as it is."""
        uses = tag_uses(labels)
        rows = [(tag, tag, True, count, count, "kept") for tag, count in document_counts(uses).items()]
        tags = pl.DataFrame(rows, schema=TAG_SCHEMA, orient="row")
        return cls(tags, summarise_plan(uses, uses, uses, len(labels)), open_keys=[])

    @staticmethod
    def unused_rows(labels: list[str]) -> pl.DataFrame:
        """Rows of `tags` for labels that no document has."""
        return pl.DataFrame(
            [(label, label, True, 0, 0, "kept") for label in labels], TAG_SCHEMA, orient="row"
        )

    @cached_property
    def table(self) -> pl.DataFrame:
        """The label map: each raw tag, its label (null if pruned), its documents and the reason."""
        label = pl.when("kept").then("name").alias("label")
        used = self.tags.filter(pl.col("documents") > 0, pl.col("raw") != NONE_OF_THESE)
        return used.select("raw", label, "documents", "reason")

    @cached_property
    def labels(self) -> list[str]:
        return self.order or sorted(set(self.tags.filter("kept")["name"]))

    @cached_property
    def none_of_these(self) -> int | None:
        """The place in `labels` of the one that stands for none, if training had such documents."""
        return self.labels.index(NONE_OF_THESE) if NONE_OF_THESE in self.labels else None

    @property
    def real_labels(self) -> list[str]:
        return [label for label in self.labels if label != NONE_OF_THESE]

    @cached_property
    def names(self) -> list[str]:
        """`labels` as people are shown them."""
        return shown_names(self.labels, self.info)

    @property
    def has_names(self) -> bool:
        return self.names != self.labels

    def names_in_words(self) -> list[str]:
        return [in_words(self.info.get(label, LabelInfo()).name or label) for label in self.labels]

    def descriptions(self) -> list[str]:
        """Each label's name and description, as one text."""
        return [described(label, self.info.get(label, LabelInfo())) for label in self.labels]

    @cached_property
    def kin(self) -> set[tuple[str, str]]:
        """The pairs of labels of which one is broader than the other, in both orders."""
        pairs = {(label, above) for label in self.labels for above in ancestors(label, self.info)}
        return pairs | {(above, label) for label, above in pairs}

    def by_name(self) -> "LabelPlan":
        """The plan with each label called by its name, in the same order. It is only for showing."""
        shown = dict(zip(self.labels, self.names, strict=True))
        tags = self.tags.with_columns(pl.col("raw", "name").replace(shown))
        tags = pl.concat([tags, self.unused_rows(self.names)]).unique(
            "raw", keep="first", maintain_order=True
        )
        info = {
            shown.get(label, label): LabelInfo(broader=row.broader and shown.get(row.broader, row.broader))
            for label, row in self.info.items()
        }
        return replace(self, tags=tags, info=info, order=self.names)

    def apply(self, labels: pl.Series, keep_unknown: bool = False) -> pl.Series:
        """Clean each list of raw tags.

        With `keep_unknown`, pruned and unseen labels stay, each under one name, so that they can be counted.
        """
        uses = tag_uses(labels)
        names = {tag: self.label_of(tag) for tag in uses["tag"].unique()}
        if not keep_unknown:
            kept = set(self.labels)
            names = {tag: name for tag, name in names.items() if name in kept}
        lists = renamed(uses, names).group_by("row").agg("tag")
        rows = pl.select(row=pl.int_range(len(labels)).cast(uses["row"].dtype))
        return (
            rows.join(lists, on="row", how="left", maintain_order="left")["tag"]
            .fill_null([])
            .alias(labels.name)
        )

    def knows(self, tag: str) -> bool:
        """Whether training met this tag, in some spelling."""
        return tag in self._by_tag or spelling_key(tag) in self._by_key

    def to_json(self) -> str:
        return json.dumps(
            {
                "tags": self.tags.to_dict(as_series=False),
                "summary": self.summary,
                "suggestions": self.suggestions.to_dict(as_series=False),
                "drop_patterns": self.drop_patterns,
                "open_keys": self.open_keys,
                "info": self.info,
            },
            ensure_ascii=False,
        )

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        stored = json.loads(text)
        return cls(
            pl.DataFrame(stored["tags"], schema=TAG_SCHEMA),
            stored["summary"],
            pl.DataFrame(stored["suggestions"], schema=SUGGESTION_SCHEMA),
            stored["drop_patterns"],
            stored["open_keys"],
            {label: LabelInfo(*cells) for label, cells in stored.get("info", {}).items()},
        )

    def label_of(self, tag: str) -> str | None:
        """The label that a tag belongs to, kept or not; None if a rule drops it."""
        if tag in self._by_tag:
            return self._by_tag[tag]
        if self._patterns.match(tag):
            return None
        key = spelling_key(tag)
        if self.open_keys is not None and key not in self.open_keys:
            return tag
        names = self._by_key.get(key, {key})
        if len(names) > 1:
            names = names - {None}  # a pattern dropped one spelling, and the label lives on
        return next(iter(names)) if len(names) == 1 else tag

    @cached_property
    def _patterns(self) -> Patterns:
        return Patterns(self.drop_patterns)

    @cached_property
    def _by_tag(self) -> dict[str, str | None]:
        return dict(self.tags.select("raw", "name").iter_rows())

    @cached_property
    def _by_key(self) -> dict[str, set[str | None]]:
        names: dict[str, set[str | None]] = {}
        for tag, name in self._by_tag.items():
            names.setdefault(spelling_key(tag), set()).add(name)
        return names


def summarise_plan(
    raw: pl.DataFrame, merged: pl.DataFrame, kept: pl.DataFrame, documents: int
) -> dict[str, Any]:
    """The figures of a plan, from the uses of tags as found, after merging, and after pruning."""
    before, after = raw["row"].n_unique(), kept["row"].n_unique()
    return {
        "documents": documents,
        "labels_before": raw["tag"].n_unique(),
        "labels_merged": merged["tag"].n_unique(),
        "labels_after": kept["tag"].n_unique(),
        "coverage_before": before / max(documents, 1),
        "coverage_after": after / max(documents, 1),
        "uses_kept": len(kept) / max(len(merged), 1),
        "lost_all_labels": before - after,
        "min_label_docs": 1,
        "unmatched_rules": [],
    }
