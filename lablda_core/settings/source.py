"""How a source is read and split."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, field_validator

from lablda_core.settings.base import Group, one_or_several

InputFormat = Literal[
    "auto", "csv", "json", "parquet", "excel",
    "labels-tab-text", "text-tab-labels", "mallet", "fasttext", "jgibb", "lines", "text"
]  # fmt: skip
Quote = Literal["double", "single", "none"] | None
PostPart = Literal["headers", "footers", "quotes", "none"]

_NAMED_MARKS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "dashes": "--", "\\n": "\n"}


class SourceSettings(Group):
    """Reading"""

    text_columns: Annotated[tuple[str, ...], BeforeValidator(one_or_several)] = ()
    """Columns or paths that hold the text, joined in this order (default: a title and a body, by name)."""
    label_columns: Annotated[tuple[str, ...], BeforeValidator(one_or_several)] = ()
    """Columns or paths that hold labels, or one 0/1 column per label (default: labels, tags or the like)."""
    id_column: str | None = None
    """Column that names each document (default: id, else the file's name and the row's number)."""
    split_column: str | None = None
    """Column that says train or test (default: split)."""
    tokens_column: str | None = None
    """Column of ready-made tokens, used in place of text."""
    ignore_split: bool = False
    """Pay no heed to the source's own split into train and test."""
    label_delimiter: str | None = Field(default=None, min_length=1)
    """What parts a cell's labels: any text, comma, space, dashes or none (default: found from the column)."""
    empty_labels: Annotated[tuple[str, ...] | None, BeforeValidator(one_or_several)] = None
    """Values that stand for no label (default: N/A, #N/A, a dash and the like)."""
    input_format: InputFormat = "auto"
    """How files are laid out. lines is one document a line; text is one document a file."""
    separator: str | None = Field(default=None, min_length=1, max_length=1)
    """The character between a CSV file's fields, or tab (default: found from the header)."""
    quote: Quote = None
    """The quotes around a CSV file's fields (default: found from the file)."""
    headerless: bool | None = None
    """The table has no header, so its columns are called 1, 2, 3 and so on (default: off)."""
    sheet: str | None = None
    """The Excel sheet to read (default: the one with a text column)."""
    encoding: str | None = None
    """Encoding of text files, such as cp1250 (default: found from the file)."""
    remove: Annotated[tuple[PostPart, ...] | None, BeforeValidator(one_or_several)] = None
    """Parts of news posts and mail to cut (default: footers and quotes for 20newsgroups, else none)."""

    @field_validator("label_delimiter", "separator", mode="before")
    @classmethod
    def _named_mark(cls, given: Any) -> Any:
        return _NAMED_MARKS.get(given, given) if isinstance(given, str) else given

    @field_validator("quote", mode="before")
    @classmethod
    def _typed_quote(cls, given: Any) -> Any:
        return {'"': "double", "'": "single"}.get(given, given) if isinstance(given, str) else given

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, given: str | None) -> str | None:
        try:
            "a".encode(given or "utf-8")
        except LookupError:
            raise ValueError("not an encoding that Python knows; try utf-8, cp1252 or gb18030") from None
        return given


class SplitSettings(Group):
    """Splitting"""

    test_fraction: float = Field(default=0.2, ge=0, lt=1)
    """Share of the labelled documents held out for testing, unless the source gives a split."""
