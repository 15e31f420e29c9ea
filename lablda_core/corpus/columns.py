"""Which of a table's columns hold the text, the labels, the ids and the split."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from lablda_core.errors import InputError
from lablda_core.settings.source import SourceSettings

# The usual names, likeliest first. Two columns from one rank are no clear match.
_TEXT = (
    "text",
    "body content contents fulltext texte texto testo tekst inhalt contenu contenido текст 文本 内容 正文",
    "document abstract article message review sentence description comment post tweet question",
    "summary title headline",
)
_LABELS = (
    "labels",
    "labelnames labelname labeltext",
    "label",
    "tags tag categories category kategorie kategorien catégorie categoría категория 标签 类别 分类",
    "topics topic classes class",
    "keywords genres genre subjects target intent sentiment",
)
_ID = ("id", "docid documentid", "uid uuid identifier")
_SPLIT = ("split",)
_TOKENS = ("tokens", "words lemmas")
_PLURALS = ("labels", "names", "tags", "categories", "kategorien", "topics", "classes", "keywords", "genres")

NAME_FIELDS = ("name", "label", "title", "tag")  # where a label that comes as an object keeps its name
YES = ["1", "1.0", "true", "yes", "x"]
NO = ["0", "0.0", "false", "no", ""]


@dataclass(frozen=True)
class Columns:
    """The columns that a corpus is made from."""

    text: list[str]
    tokens: str | None
    labels: list[str]
    indicators: list[str]  # one 0/1 column per label
    id: str | None
    split: str | None


def choose_columns(table: pl.DataFrame, settings: SourceSettings) -> Columns:
    """Follow the settings where they name columns, and the usual names elsewhere."""
    names = table.columns

    def single(wanted: str | None, usual: Sequence[str]) -> str | None:
        return _named(wanted, names) if wanted else next(iter(_usual(names, usual)), None)

    text, tokens = _text_or_tokens(table, settings)
    id_column = single(settings.id_column, _ID)
    split = None if settings.ignore_split else single(settings.split_column, _SPLIT)
    others = [name for name in names if name not in {*text, tokens, id_column, split}]

    if settings.label_columns:
        labels = [_named(wanted, names) for wanted in settings.label_columns]
        if len(labels) > 1 and all(_is_mostly_indicator(table[name]) for name in labels):
            return Columns(text, tokens, [], labels, id_column, split)
        return Columns(text, tokens, labels, [], id_column, split)

    indicators = _label_flags([table[name] for name in others])
    labels = _usual(others, _LABELS[:3]) or _usual_or_compound(
        [name for name in others if name not in indicators], _LABELS, _LABELS[:4]
    )
    # Labels are optional, so a tie is left for `require_labels` to report.
    return Columns(
        text, tokens, labels if len(labels) == 1 else [], [] if labels else indicators, id_column, split
    )


def header_score(cells: Sequence[str], settings: SourceSettings) -> int:
    """How many known names a row has; 0 if none of them is for text."""
    names = [cell for cell in cells if len(cell) <= 100]
    wanted = [*settings.text_columns, *filter(None, [settings.tokens_column])]
    text = [" ".join(map(_key, wanted))] if wanted else [*_TEXT, *_TOKENS]
    if not _usual_or_compound(names, text, [] if wanted else _TEXT[:2]):
        return 0
    return 1 + sum(bool(_usual(names, usual)) for usual in (_LABELS, _ID, _SPLIT))


def promises_several(name: str) -> bool:
    """Whether a column's name is a plural, as `tags` is and `category` is not."""
    return _key(name).endswith(_PLURALS)


def listed(names: Sequence[str], most: int = 30) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(repr(name[:60]) for name in names[:most]) + more


def indicator_values(column: pl.Series) -> pl.Series:
    unnamed = column.alias("")  # Polars takes a name such as ^a$ for a pattern
    return unnamed.cast(pl.String).fill_null("").str.strip_chars().str.to_lowercase()


def _is_indicator(column: pl.Series) -> bool:
    plain = column.dtype.is_numeric() or column.dtype in (pl.String, pl.Boolean)
    return plain and all(indicator_values(rows).is_in(YES + NO).all() for rows in (column.head(), column))


def _is_mostly_indicator(column: pl.Series) -> bool:
    """A 0/1 column with a few odd cells is still one, so that they are reported and no label goes missing."""
    if not (column.dtype.is_numeric() or column.dtype in (pl.String, pl.Boolean)):
        return False
    values = indicator_values(column)
    given = values.filter(values != "")
    return given.is_in(YES + NO).sum() >= 0.8 * len(given)


def _label_flags(spare: list[pl.Series]) -> list[str]:
    """The 0/1 columns, if they are clearly the labels and not a few flags beside some column that is."""
    used = [c for c in spare if not c.name.startswith("(column") and c.null_count() < len(c)]
    flags = [c.name for c in used if _is_indicator(c) and (indicator_values(c) != "").any()]
    others = [c for c in used if c.name not in flags and not _usual([c.name], _TEXT)]
    flawed = [
        c.name
        for c in others
        if len(flags) > 1
        and not _usual([c.name], _LABELS)
        and _is_mostly_indicator(c)
        and not _is_indicator(c)
    ]
    rivals = [c for c in others if c.name not in flawed and not c.dtype.is_numeric() and _holds_names(c)]
    return flags + flawed if len(flags) > max(1, 2 * len(rivals)) else []


def _holds_names(column: pl.Series) -> bool:
    if column.dtype != pl.String:
        return not column.dtype.is_temporal() and not _is_indicator(column)
    return not _is_indicator(column) and bool(indicator_values(column).str.contains(r"\pL").any())


def _text_or_tokens(table: pl.DataFrame, settings: SourceSettings) -> tuple[list[str], str | None]:
    names = table.columns
    if settings.tokens_column:
        return [], _named(settings.tokens_column, names)
    if settings.text_columns:
        text = [_named(wanted, names) for wanted in settings.text_columns]
    else:
        text = _usual(names, _TEXT[:2]) or _usual_or_compound(names, [], _TEXT[:2]) or _usual(names, _TEXT)
        if not text and (tokens := _usual(names, _TOKENS)):
            return [], tokens[0]
        if len(text) != 1:
            fault = "several columns could hold the text" if text else "no column has a usual name for text"
            raise InputError(
                f"{fault}. Choose with --text-columns from: {listed(names)}. "
                "If the file has no header, see --headerless and --input-format."
            )
    if len(text) == 1 and _holds_words(table[text[0]]):
        return [], text[0]
    if text == ["text"] and table.schema.get("tokens") == pl.List(pl.String):
        joined = table["tokens"].list.join(" ")
        if joined.equals(table["text"]):  # a corpus frame of tokens, read again
            return [], "tokens"
    return text, None


def _holds_words(column: pl.Series) -> bool:
    """Whether a column is lists of tokens, rather than text or lists of sentences."""
    if column.dtype != pl.List(pl.String):
        return False
    items = column.explode().drop_nulls()
    return items.str.contains(" ").sum() <= len(items) / 2


def _key(name: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


def _named(wanted: str, names: list[str]) -> str:
    matches = [wanted] if wanted in names else [name for name in names if _key(name) == _key(wanted)]
    if not matches:
        raise InputError(f"there is no column {wanted!r}. The columns are: {listed(names)}.")
    return matches[0]


def _usual(names: Sequence[str], ranks: Sequence[str]) -> list[str]:
    matches = ([name for name in names if _key(name) in rank.split()] for rank in ranks)
    return next(filter(None, matches), [])


def _usual_or_compound(names: Sequence[str], ranks: Sequence[str], endings: Sequence[str]) -> list[str]:
    """Columns with a usual name or, failing that, one that ends in it, like `comment_text`."""
    last_words = " ".join(endings).split()

    def is_compound(name: str) -> bool:
        words = re.split(r"[ _.:-]+|(?<=[a-z])(?=[A-Z])", name.strip())
        return len(words) <= 3 and words[-1].lower() in last_words

    return _usual(names, ranks) or [name for name in names if is_compound(name)]
