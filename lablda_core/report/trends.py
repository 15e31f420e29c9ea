"""How do labels and sub-topics differ over time and between groups?"""

from typing import Any, NamedTuple

import numpy as np
import polars as pl
from scipy import sparse

from lablda_core.analysis.groups import Groups
from lablda_core.analysis.trends import Counts, Scored, label_names
from lablda_core.evaluation.accounting import LOST_LABELS
from lablda_core.files import read_json
from lablda_core.report.page import Section
from lablda_core.report.results import MIN_SHARED_DOCUMENTS, Results
from lablda_core.scoring.examples import label_matrix
from lablda_core.tables import evenly, read_table

_MOST_DOCUMENTS = 200_000
_LINES, _ROWS, _GROUPS, _RISING = 6, 15, 12, 10


class Trend(NamedTuple):
    column: str
    period: str | None
    kind: str  # label or sub-topic
    shares: pl.DataFrame  # group, name, share, low, high, documents
    rising: pl.DataFrame


def measure(results: Results) -> list[Trend]:
    """A document's own labels count as they are. Only those of unlabelled documents are estimated."""
    if not (grouped := results.candidate.corpus.grouped):
        return []
    tagger, values = results.tagger, read_table(grouped.table)
    documents = results.documents.head(len(values)).collect()  # Documents that corrections added come last.
    rows = evenly(np.arange(len(documents)), _MOST_DOCUMENTS)
    documents, values = documents[rows], values[rows]
    targets = label_matrix(documents["true_labels"], tagger.labels)
    is_open = (documents["split"] == "unlabelled") & documents["reason"].ne_missing(LOST_LABELS)
    unlabelled = np.flatnonzero(is_open)
    scored = Scored.of(tagger, results.candidate.corpus.frame(rows[unlabelled])) if len(unlabelled) else None
    subtopics = _subtopics(results, documents) if tagger.topics.is_subtopic.any() else None

    trends = []
    for column, period in read_json(grouped.periods).items():
        groups = Groups.of(values[column].alias("group"))
        counts = Counts.exact(targets, groups)
        if scored:
            counts = counts.plus(Counts.estimated(tagger, scored, groups.take(unlabelled)))
        found = [("label", counts, groups, label_names(tagger).alias("name"))]
        if subtopics is not None:
            labelled = np.flatnonzero(~is_open)
            among = groups.take(labelled)
            found.append(
                ("sub-topic", Counts.exact(subtopics[labelled], among), among, _subtopic_names(results))
            )
        for kind, counts, groups, names in found:
            shares = counts.table(groups, names).with_columns(pl.col("group").cast(pl.String))
            shares = shares.filter(pl.col("documents") >= (1 if results.show_text else MIN_SHARED_DOCUMENTS))
            trends.append(
                Trend(column, period, kind, shares, counts.rising(groups, names).head(_RISING * bool(period)))
            )
    return trends


def as_table(trends: list[Trend]) -> pl.DataFrame:
    return pl.concat(
        each.shares.select(pl.lit(each.column).alias("column"), pl.lit(each.kind).alias("kind"), pl.all())
        for each in trends
    )


def gather(trends: list[Trend]) -> Section:
    charts, figures = [], {}
    for number, trend in enumerate(trends):
        shares = trend.shares.drop_nulls("group") if trend.period else trend.shares.fill_null("(blank)")
        if len(shares):
            figure = f"{'over_time' if trend.period else 'by_group'}:{number}"
            figures[figure] = _over_time(shares, trend.rising) if trend.period else _by_group(shares)
            charts.append(trend._asdict() | {"figure": figure, "rising": trend.rising.to_dicts()})
    return Section({"charts": charts}, figures)


def _subtopics(results: Results, documents: pl.DataFrame) -> sparse.csr_array:
    leading = results.leading_subtopics(documents)
    places = leading["row"].to_numpy(), leading["topic"].to_numpy()
    return sparse.csr_array((np.ones(len(leading)), places), (len(documents), len(results.topics)))


def _subtopic_names(results: Results) -> pl.Series:
    name = pl.concat_str("name", pl.col("title").replace("", None), separator=": ", ignore_nulls=True)
    return results.topics.select(pl.when(pl.Series(results.tagger.topics.is_subtopic)).then(name)).to_series()


def _largest(shares: pl.DataFrame) -> list[str]:
    sizes = shares.group_by("name", maintain_order=True).agg(pl.col("share").dot("documents"))
    return sizes.sort("share", descending=True, maintain_order=True)["name"].to_list()


def _series(shares: pl.DataFrame, names: list[str]) -> dict[str, Any]:
    groups = shares.filter(name=names[0])
    series = [
        {
            "name": name,
            **shares.filter(name=name)
            .select(pl.col("share", "low", "high").round(4))
            .to_dict(as_series=False),
        }
        for name in names
    ]
    return {"groups": groups["group"].to_list(), "documents": groups["documents"].to_list(), "series": series}


def _over_time(shares: pl.DataFrame, rising: pl.DataFrame) -> dict[str, Any]:
    names = dict.fromkeys([*rising["name"].head(_LINES // 2), *_largest(shares)])
    return _series(shares, list(names)[:_LINES])


def _by_group(shares: pl.DataFrame) -> dict[str, Any]:
    sizes = shares.unique("group", maintain_order=True).sort(
        "documents", descending=True, maintain_order=True
    )
    shares = shares.filter(pl.col("group").is_in(sizes["group"].head(_GROUPS).implode()))
    return _series(shares, _largest(shares)[:_ROWS])
