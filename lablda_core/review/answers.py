"""Read the table of --corrections: a review sheet, or any table of labels with ids or texts."""

import logging
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import polars as pl

from lablda_core.corpus import names
from lablda_core.corpus.cells import NO, YES, as_marks
from lablda_core.corpus.choosing.delimiters import NO_DELIMITER, cut_into_known
from lablda_core.corpus.documents import SCHEMA, as_text, other_columns, read_documents, recut
from lablda_core.corpus.faults import faults_of
from lablda_core.corpus.formats import open_table
from lablda_core.corpus.observations import Observations
from lablda_core.corpus.reading import EMPTY_LABELS, Reading
from lablda_core.errors import InputError
from lablda_core.labels.spelling import spelling_key
from lablda_core.labels.usage import NONE_OF_THESE, SAYS_NONE, or_none
from lablda_core.review import SUBJECT, SUBJECT_NAME
from lablda_core.settings import SourceSettings
from lablda_core.tables import unescaped

log = logging.getLogger(__name__)

_MOST_ROWS = 500_000


def read_answers(
    path: Path, corpus: Reading, tags: Collection[str], by_name: Mapping[str, str]
) -> pl.DataFrame:
    """`id`, `text` (maybe empty) and `labels` of the rows that have an answer.

    `corpus` is how the source was read, `tags` are its own, and `by_name` gives labels for display names.
    """
    meanings = dict.fromkeys(map(spelling_key, SAYS_NONE), NONE_OF_THESE)
    meanings |= {spelling_key(name): label for name, label in by_name.items()}
    meanings |= {spelling_key(tag): tag for tag in sorted(tags)}

    def is_known(tag: str) -> bool:
        return tag in tags or spelling_key(tag) in meanings

    def cut(cell: str) -> list[str]:
        pieces = cut_into_known(cell, is_known, corpus.label_delimiter)
        pieces = [cell] if is_known(cell) else [part.strip() for each in pieces for part in each.split(";")]
        return [each if each in tags else meanings.get(spelling_key(each), each) for each in pieces if each]

    with faults_of(str(path)):
        rows = _read_rows(path, corpus.without_own_names())
    rows = rows.with_columns(
        unescaped(pl.col("id", "text")), pl.col("labels").list.eval(unescaped(pl.element()))
    )
    rows = recut(rows.filter(pl.col("labels").list.len() > 0), cut)
    if new := [tag for tag in rows["labels"].explode().drop_nulls().unique().sort() if not is_known(tag)]:
        log.warning(
            "%s brings labels that the source lacks: %s. Check their spelling.",
            path.name,
            names.listed(new, 10),
        )
    return rows.with_columns(or_none(rows["labels"])).filter(pl.col("labels").list.len() > 0)


def _read_rows(path: Path, corpus: Reading) -> pl.DataFrame:
    # The reader finds the header, below any title, by the columns that it expects.
    expected = Reading(text_columns=("id", "text", "labels", "label", "tags", *corpus.columns))
    table, seen = open_table(path, path.name, SourceSettings(), expected), Observations()
    seen.see_file(table.layout)
    frames, rows = [], 0
    for frame in read_documents(table, _reading_of(table.head(corpus.columns), corpus), seen, path.name):
        frames.append(frame.select(*SCHEMA).drop("split").with_columns(_subjects(other_columns(frame))))
        if (rows := rows + len(frame)) > _MOST_ROWS:
            raise InputError(f"it is past the limit of {_MOST_ROWS:,} corrections.")
    for line in seen.notes:
        log.warning("%s", line)
    return _with_subjects_named(pl.concat(frames))


def _subjects(others: pl.DataFrame) -> list[pl.Expr]:
    found = {name: names.find(name, others.columns) for name in (SUBJECT, SUBJECT_NAME)}
    columns = {name: as_text(others[each]) for name, each in found.items() if each and all(found.values())}
    return [
        pl.lit(columns.get(name), pl.String).str.strip_chars().replace(["", *EMPTY_LABELS], None).alias(name)
        for name in found
    ]


def _with_subjects_named(rows: pl.DataFrame) -> pl.DataFrame:
    """A name in one row of a subject labels all its rows that have no labels of their own."""
    named = rows.drop_nulls([SUBJECT, SUBJECT_NAME]).unique([SUBJECT, SUBJECT_NAME], maintain_order=True)
    if len(torn := named.filter(pl.col(SUBJECT).is_duplicated())):
        subject = torn[SUBJECT][0]
        given = torn.filter(subject=subject)[SUBJECT_NAME].to_list()
        raise InputError(
            f"subject {subject!r} is named {names.listed(given)}. "
            "Give it one name, and single documents their own under `labels`."
        )
    name = pl.coalesce(
        pl.col(SUBJECT).replace_strict(
            named[SUBJECT], named[SUBJECT_NAME], default=None, return_dtype=pl.String
        ),
        SUBJECT_NAME,
    )
    labels = (
        pl.when(pl.col("labels").list.len() == 0)
        .then(pl.concat_list(name).list.drop_nulls())
        .otherwise("labels")
    )
    return rows.select("id", "text", labels=labels)


def _reading_of(head: pl.DataFrame, corpus: Reading) -> Reading:
    """The columns of a review sheet; or else the source's own; or else those with the usual names."""
    columns = head.columns

    def first(role: str, *choices: tuple[str | None, ...]) -> tuple[str, ...]:
        found = ([name and names.find(name, columns) for name in each] for each in choices if each)
        whole = next(filter(all, found), None) or names.likeliest(role, columns)[:1]
        return tuple(filter(None, whole))

    labels = first("labels", ("labels",), corpus.label_columns)
    ids = first("id", (corpus.id_column,), ("id",))
    own_text = () if names.find(SUBJECT_NAME, columns) else corpus.content_columns
    text = tuple(name for name in first("text", own_text, ("text",)) if name not in labels)
    if not labels or not (ids or text):
        raise InputError(f"it needs a column `labels`, and `id` or `text`; it has {names.listed(columns)}.")
    form: Any = "names"
    if list(map(names.key, labels)) == list(map(names.key, corpus.label_columns)):
        if corpus.has_column_per_label:
            rest = (head[name] for name in columns if name not in (*labels, *ids, *text))
            new = [
                column.name for column in rest if corpus.label_form == "all columns" and _holds_marks(column)
            ]
            labels, form = (*corpus.label_columns, *new), corpus.label_form
        elif corpus.label_form == "vectors" and _holds_lists(head[labels[0]]):
            form = "vectors"
    return Reading(
        text_columns=text,
        label_columns=labels,
        label_form=form,
        label_delimiter=NO_DELIMITER,
        empty_labels=EMPTY_LABELS,
        id_column=ids[0] if ids else None,
    )


def _holds_marks(column: pl.Series) -> bool:
    marks = set() if column.dtype.is_nested() else set(as_marks(column))
    return marks <= {*YES, *NO} and not marks.isdisjoint(YES)


def _holds_lists(column: pl.Series) -> bool:
    return column.dtype == pl.List or bool(as_marks(column).str.starts_with("[").any())
