"""From a table with any columns to corpus frames."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache, partial

import polars as pl

from lablda_core.corpus import columns as names
from lablda_core.corpus import label_cells, limits
from lablda_core.corpus.columns import Columns
from lablda_core.corpus.split import SPLIT_NAMES
from lablda_core.errors import InputError
from lablda_core.settings.source import SourceSettings

# A table is read in batches, and can be read again from its start.
Table = Callable[[], Iterator[pl.DataFrame]]

WORDS = pl.List(pl.String)
SCHEMA = pl.Schema({"id": pl.String(), "text": pl.String(), "labels": WORDS, "split": pl.String()})
OTHER_COLUMNS = "other_columns"
_NO_SPLIT = ["", "na", "nan", "none", "null", "unlabelled", "unlabeled", "unsupervised"]
_BITS = ["0", "1", "0.0", "1.0"]
_ENOUGH_CELLS = 100_000


def read_documents(
    table: Table, settings: SourceSettings, id_prefix: str = "", split: str | None = None
) -> Iterator[pl.DataFrame]:
    """Corpus frames, at least one. Rows without an id are numbered from 1, after `id_prefix`."""

    @cache
    def delimiter_of(column: str) -> str:
        cells = _count_cells(table, column)
        return label_cells.find_delimiter(cells, column, names.promises_several(column))

    def cut_labels(column: str, cell: str) -> list[str]:
        # The whole column is looked through only once some cell makes it matter.
        if not settings.label_delimiter and not label_cells.MAY_HOLD_SEVERAL.search(cell):
            return [cell]
        return label_cells.cut_cell(cell, settings.label_delimiter or delimiter_of(column))

    known: dict[str, None] = {}
    rows = 0
    for batch in table():
        # JSON records may leave keys out, and bring new ones late.
        batch = batch.with_columns(pl.lit(None, pl.String).alias(name) for name in known if name not in batch)
        if batch.width > len(known) or not known:
            columns = names.choose_columns(batch, settings)
            known = dict.fromkeys(batch.columns)
        if batch.is_empty():
            continue
        numbers = id_prefix + pl.int_range(rows + 1, rows + 1 + batch.height, eager=True).cast(pl.String)
        ids = _as_text(batch[columns.id]).str.strip_chars().replace("", None) if columns.id else numbers
        documents = pl.DataFrame({"id": ids.fill_null(numbers)}).with_columns(
            labels=_labels(batch, columns, cut_labels),
            split=_splits(batch[columns.split]) if columns.split else pl.lit(None, pl.String),
            **_texts(batch, columns, settings),
        )
        if split and not settings.ignore_split:
            documents = documents.with_columns(pl.col("split").fill_null(split))
        _check_sizes(documents)
        documents = documents.select(*SCHEMA, *(["tokens"] if columns.tokens else []))
        yield from _slices(documents.with_columns(_other_columns(batch, columns)))
        rows += batch.height
    if not rows:
        yield SCHEMA.to_frame()


def _other_columns(batch: pl.DataFrame, columns: Columns) -> list[pl.Series]:
    """A lone column of text is left out, since the corpus frame has it. Python objects cannot be stored."""
    whole = [columns.tokens] if columns.tokens else columns.text
    others = [column for column in batch if [column.name] != whole and column.dtype != pl.Object]
    return [pl.DataFrame(others).to_struct(OTHER_COLUMNS)] if others else []


def _as_text(column: pl.Series) -> pl.Series:
    if column.dtype.is_nested() or column.dtype == pl.Object:
        raise InputError(f"column {column.name!r} holds {column.dtype}, where plain values are needed.")
    if column.dtype.is_float():  # whole numbers turn into floats wherever a value is missing
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return column.cast(pl.String)


def _texts(batch: pl.DataFrame, columns: Columns, settings: SourceSettings) -> dict[str, pl.Series]:
    if columns.tokens:
        tokens = _tidy(_as_lists(batch[columns.tokens], lambda cell: _tokens_in(cell.strip())))
        return {"text": tokens.list.join(" "), "tokens": tokens}
    pieces = [
        (batch[name].list.join("\n") if batch[name].dtype == WORDS else _as_text(batch[name])).replace(
            "", None
        )
        for name in columns.text
    ]
    text = pl.select(pl.concat_str(pieces, separator="\n\n", ignore_nulls=True)).to_series().fill_null("")
    if set(settings.remove or ()) - {"none"}:
        from lablda_core.corpus.newsgroups import remove_parts

        text = remove_parts(text, settings.remove or ())
    return {"text": text}


def _tokens_in(cell: str) -> list[str]:
    items = label_cells.written_list(cell)
    return cell.split() if items is None else items


def _labels(batch: pl.DataFrame, columns: Columns, cut: Callable[[str, str], list[str]]) -> pl.Series:
    if columns.indicators:
        lists = [pl.when(_is_set(batch[name])).then(pl.lit(name.strip())) for name in columns.indicators]
        labels = pl.select(pl.concat_list(lists)).to_series()
    elif columns.labels:
        cells = [_name_places(_tidy(_as_lists(batch[name], partial(cut, name)))) for name in columns.labels]
        labels = pl.select(pl.concat_list(cells)).to_series()
    else:
        return pl.repeat([], batch.height, dtype=WORDS, eager=True)
    # Accents are composed, so that a label typed on a Mac is the same label.
    return (
        labels.list.drop_nulls().list.eval(pl.element().str.normalize("NFC")).list.unique(maintain_order=True)
    )


def _as_lists(column: pl.Series, cut: Callable[[str], list[str]]) -> pl.Series:
    """A list for each row; `cut` is called once for each distinct cell that is not a list already."""
    if isinstance(column.dtype, pl.List | pl.Array):
        column = column.arr.to_list() if column.dtype == pl.Array else column
        inner = column.explode().dtype
        if isinstance(inner, pl.Struct) and (
            fields := [f for f in names.NAME_FIELDS if f in inner.to_schema()]
        ):
            column = column.list.eval(pl.element().struct.field(fields[0]))
        elif inner.is_nested():
            raise InputError(f"column {column.name!r} holds {column.dtype}, where lists of names are needed.")
        return column.cast(WORDS).fill_null([])
    cells = _as_text(column).fill_null("")
    distinct = cells.unique()
    lists = pl.Series([cut(cell) for cell in distinct], dtype=WORDS)
    return lists.gather(cells.replace_strict(distinct, range(len(distinct)), return_dtype=pl.UInt32))


def _name_places(lists: pl.Series) -> pl.Series:
    """Vectors such as [0, 1, 1] stand for the labels 1 and 2. Other lists stay as they are."""
    lengths = set(lists.list.len().unique()) - {0}
    if len(lengths) != 1 or min(lengths) < 3 or not lists.explode().drop_nulls().is_in(_BITS).all():
        return lists
    return lists.list.eval(pl.element().is_in(names.YES).arg_true().cast(pl.String))


def _tidy(lists: pl.Series) -> pl.Series:
    item = pl.element().str.strip_chars()
    return lists.list.eval(item.filter(item != ""))


def _count_cells(table: Table, column: str) -> Counter[str]:
    cells = Counter[str]()
    for batch in table():
        if column in batch and not batch[column].dtype.is_nested():
            cells.update(_as_text(batch[column]).drop_nulls().to_list())
        if len(cells) >= _ENOUGH_CELLS:
            break
    return cells


def _is_set(column: pl.Series) -> pl.Series:
    values = names.indicator_values(column)
    odd = values.filter(~values.is_in(names.YES + names.NO))
    if len(odd):
        raise InputError(
            f"column {column.name!r} holds {odd[0][:60]!r} among its 0s and 1s. "
            "Correct it, or name the right columns with --label-columns."
        )
    return values.is_in(names.YES)


def _splits(column: pl.Series) -> pl.Series:
    given = _as_text(column).fill_null("")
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
