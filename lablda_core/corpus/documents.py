"""From a table with any columns to corpus frames, as the record of the reading says."""

from collections.abc import Callable, Iterator, Sequence

import polars as pl

from lablda_core.corpus import limits, names
from lablda_core.corpus.cells import BITS, NO, WORDS, YES, as_marks, written_list
from lablda_core.corpus.choosing.delimiters import cut_cell
from lablda_core.corpus.formats.table import Request, Table
from lablda_core.corpus.formats.values import roots_of
from lablda_core.corpus.observations import Observations
from lablda_core.corpus.pooling import pool_rows
from lablda_core.corpus.reading import Reading
from lablda_core.corpus.split import SPLIT_NAMES
from lablda_core.errors import InputError
from lablda_core.labels.usage import or_none

SCHEMA = pl.Schema({"id": pl.String(), "text": pl.String(), "labels": WORDS, "split": pl.String()})
OTHER_COLUMNS = "other_columns"
_NO_SPLIT = ["", "na", "nan", "none", "null", "unlabelled", "unlabeled", "unsupervised"]


def read_documents(
    table: Table, reading: Reading, seen: Observations, name: str = "", split: str | None = None
) -> Iterator[pl.DataFrame]:
    """Corpus frames, at least one. Rows without an id are numbered from 1, after the file's `name`."""

    def note(line: str) -> None:
        seen.note(f"In {name or 'the frame'}, {line}")

    def frames() -> Iterator[pl.DataFrame]:
        rows = 0
        for batch in table.batches(Request(reading.columns, note=note)):
            if not rows:
                seen.unread = list(dict.fromkeys([*seen.unread, *_unread(batch.columns, reading)]))
            if batch.height:
                numbers = pl.int_range(rows + 1, rows + 1 + batch.height, eager=True).cast(pl.String)
                documents = _documents(batch, reading, f"{name}:" + numbers if name else numbers, seen)
                yield documents.with_columns(pl.col("split").fill_null(pl.lit(split, pl.String)))
            rows += batch.height
        if not rows:
            yield SCHEMA.to_frame()

    is_pooled = reading.label_columns and (reading.id_column or reading.pool_by_text)
    for documents in pool_rows(frames(), reading.pool_by_text, note) if is_pooled else frames():
        _check_sizes(documents)
        seen.see_documents(documents)
        yield from _slices(documents) or [documents]


def other_columns(documents: pl.DataFrame) -> pl.DataFrame:
    return documents[OTHER_COLUMNS].struct.unnest() if OTHER_COLUMNS in documents else pl.DataFrame()


def recut(documents: pl.DataFrame, cut: Callable[[str], list[str]]) -> pl.DataFrame:
    """Cut each label further."""
    pieces = {label: cut(label) for label in documents["labels"].explode().drop_nulls().unique()}
    if all(each == [label] for label, each in pieces.items()):
        return documents
    lists = [
        list(dict.fromkeys(p for label in own for p in pieces[label]))
        for own in documents["labels"].to_list()
    ]
    return documents.with_columns(labels=pl.Series(lists, dtype=WORDS))


def columns_in(batch: pl.DataFrame, wanted: Sequence[str | None]) -> list[pl.Series]:
    """Those that the batch has, each with its repeats: JSON records may leave keys out."""
    found = []
    for name in filter(None, wanted):
        repeats = [batch[each] for each in names.with_repeats(name, batch.columns)]
        # Beside an object of labels, `cats.1` is one of its keys.
        found += repeats[:1] if repeats and repeats[0].dtype == WORDS else repeats
    return found


def as_text(column: pl.Series) -> pl.Series:
    if column.dtype.is_nested() or column.dtype == pl.Object:
        raise InputError(f"column {column.name!r} holds {column.dtype}, where plain values are needed.")
    if column.dtype.is_float():  # whole numbers turn into floats wherever a value is missing
        return column.alias("").fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return column.alias("").cast(pl.String)


def _documents(batch: pl.DataFrame, reading: Reading, numbers: pl.Series, seen: Observations) -> pl.DataFrame:
    ids, splits = (columns_in(batch, [name])[:1] for name in (reading.id_column, reading.split_column))
    content = columns_in(batch, reading.content_columns) or [numbers.clear(batch.height)]
    documents = pl.DataFrame(
        {"id": as_text(ids[0]).str.strip_chars().replace("", None).fill_null(numbers) if ids else numbers}
    ).with_columns(
        labels=_labels(batch, reading, seen),
        split=_splits(splits[0]) if splits else pl.lit(None, pl.String),
        **(_tokens(content[0]) if reading.tokens_column else {"text": _text(content, reading)}),
    )
    # A lone column of text is left out of the others, since the corpus frame has it.
    others = [column for column in batch if [column.name] != [each.name for each in content]]
    return documents.select(*SCHEMA, *(["tokens"] if reading.tokens_column else [])).with_columns(
        [pl.DataFrame(others).to_struct(OTHER_COLUMNS)] if others else []
    )


def _unread(columns: list[str], reading: Reading) -> list[str]:
    used = {name for wanted in reading.columns for name in names.with_repeats(wanted, columns)}
    paths = [wanted for wanted in reading.columns if "[" in wanted or "(" in wanted]
    used |= {name for path in paths for name in roots_of(path, columns)}
    parents = {name.rpartition(".")[0] for name in columns}
    spare = (name for name in names.without_repeats(columns) if name not in used and name not in parents)
    return [name for name in spare if name.partition(".")[0] not in used]


def _text(columns: list[pl.Series], reading: Reading) -> pl.Series:
    pieces = [each.alias("").list.join("\n") if each.dtype == WORDS else as_text(each) for each in columns]
    if reading.removed_parts:
        from lablda_core.corpus.newsgroups import remove_parts

        # From the body alone: after a title and a blank line, all of it would pass for a footer.
        pieces[-1] = remove_parts(pieces[-1].fill_null(""), reading.removed_parts)
    joined = pl.concat_str([each.replace("", None) for each in pieces], separator="\n\n", ignore_nulls=True)
    return pl.select(joined).to_series().fill_null("")


def _tokens(column: pl.Series) -> dict[str, pl.Series]:
    def tokens_in(cell: str) -> list[str]:
        items = written_list(cell.strip())
        return cell.split() if items is None else items

    tokens = _as_lists(column, tokens_in)
    return {"text": tokens.list.join(" "), "tokens": tokens}


def _labels(batch: pl.DataFrame, reading: Reading, seen: Observations) -> pl.Series:
    if reading.has_column_per_label:
        found = {label: names.find(label, batch.columns) for label in reading.label_columns}
        lists = [
            pl.select(pl.when(_is_set(batch[name])).then(pl.lit(label.strip()))).to_series()
            for label, name in found.items()
            if name
        ]
    else:
        columns = columns_in(batch, reading.label_columns)
        lists = [
            _as_lists(column, lambda cell: cut_cell(cell, reading.label_delimiter)) for column in columns
        ]
    if not lists:
        return pl.repeat([], batch.height, dtype=WORDS, eager=True)
    is_answered: pl.Series | bool = False  # a row of zeros says that no label applies; blanks say nothing
    if reading.has_column_per_label:
        marks = [as_marks(batch[name]).alias("") != "" for name in found.values() if name]
        is_answered = pl.select(pl.all_horizontal(marks)).to_series()
    elif reading.label_form == "vectors":
        is_answered, lists = lists[0].list.len() > 0, list(map(_places, lists))
    labels = pl.select(pl.concat_list(lists)).to_series()
    empty = [value.lower() for value in reading.empty_labels or ()]
    distinct = labels.explode().drop_nulls().unique()
    dropped = distinct.filter(distinct.str.to_lowercase().is_in(empty)).to_list()
    seen.placeholders = sorted({*seen.placeholders, *dropped})
    # Accents are composed, so that a label typed on a Mac is the same label.
    kept = pl.element().filter(~pl.element().is_in(dropped)) if dropped else pl.element()
    labels = labels.list.drop_nulls().list.eval(kept.str.normalize("NFC")).list.unique(maintain_order=True)
    return or_none(labels, is_answered)


def _as_lists(column: pl.Series, cut: Callable[[str], list[str]]) -> pl.Series:
    """A list for each row; `cut` is called once for each distinct cell that is not a list already."""
    if column.dtype == pl.List:
        lists = column.alias("").cast(WORDS).fill_null([])
    else:
        cells = as_text(column).fill_null("")
        distinct = cells.unique()
        lists = pl.Series([cut(cell) for cell in distinct], dtype=WORDS)
        lists = lists.gather(cells.replace_strict(distinct, range(len(distinct)), return_dtype=pl.UInt32))
    item = pl.element().str.strip_chars()
    return lists.list.eval(item.filter(item != ""))


def _places(vectors: pl.Series) -> pl.Series:
    """[0, 1, 1] stands for the labels 1 and 2."""
    items = vectors.explode().drop_nulls()
    if len(odd := items.filter(~items.is_in(BITS))):
        raise InputError(f"its labels hold {odd[0][:60]!r}, where the source has vectors of 0 and 1.")
    return vectors.list.eval(pl.element().is_in(YES).arg_true().cast(pl.String))


def _is_set(column: pl.Series) -> pl.Series:
    values = as_marks(column)
    odd = values.filter(~values.is_in(YES + NO))
    if len(odd):
        raise InputError(
            f"column {column.name!r} holds {odd[0][:60]!r} among its 0s and 1s. "
            "Correct it, or name the right columns with --label-columns."
        )
    return values.is_in(YES)


def _splits(column: pl.Series) -> pl.Series:
    given = as_text(column).fill_null("")
    words = given.str.normalize("NFKC").str.to_lowercase().str.replace_all(r"[\W_]", "")
    odd = given.filter(~words.is_in([*SPLIT_NAMES, *_NO_SPLIT]))
    if len(odd):
        raise InputError(
            f"column {column.name!r} holds {odd[0][:60]!r}, which is neither train nor test. "
            "Correct it, or pass --ignore-split."
        )
    return words.replace_strict(SPLIT_NAMES, default=None, return_dtype=pl.String)


def _check_sizes(documents: pl.DataFrame) -> None:
    labels = pl.col("labels")
    check_flags = "Check --label-columns and --label-delimiter."
    for size, limit, unit, advice in (
        (pl.col("text").str.len_chars(), limits.MAX_DOCUMENT_CHARACTERS, "characters", "Cut it into parts."),
        (labels.list.len(), limits.MAX_LABELS_PER_DOCUMENT, "labels", check_flags),
        (
            labels.list.eval(pl.element().str.len_chars()).list.max(),
            limits.MAX_LABEL_CHARACTERS,
            "characters in a label",
            check_flags,
        ),
    ):
        past = documents.filter(size > limit)["id"]
        if len(past):
            raise InputError(f"document {past[0][:100]!r} is past the limit of {limit:,} {unit}. {advice}")


def _slices(documents: pl.DataFrame) -> list[pl.DataFrame]:
    sizes = documents["text"].str.len_bytes().cast(pl.Int64)
    batch = (sizes.cum_sum() - sizes) // limits.BATCH_BYTES
    return documents.with_columns(batch=batch).partition_by("batch", include_key=False)
