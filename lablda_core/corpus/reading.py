"""The record of how a source is read. It is decided once, shown, stored in the model, and used again."""

from typing import Any, Literal, Self

from pydantic import Field

from lablda_core.settings.base import Group
from lablda_core.settings.source import InputFormat, PostPart, Quote, SourceSettings

EMPTY_LABELS = ("N/A", "#N/A", "\\N", "<NA>", "#REF!", "#VALUE!", "#NAME?", "#NULL!", "-", "--", "–", "—")
MISSING_VALUES = ("na", "nan", "null", "none", "nil", "undefined")  # which may also be real labels


class _Record(Group):
    def changed(self, **values: Any) -> Self:
        return self.model_copy(update=values)


class Layout(_Record):
    """How a file's bytes become a table. A file that shows a layout of its own is read by that."""

    format: InputFormat = "auto"
    encoding: str | None = None
    separator: str | None = None
    quote: Quote = None
    headerless: bool = False
    sheet: str | None = None

    @property
    def has_columns(self) -> bool:
        """Of the user's own, and not the `text` and `labels` that lablda makes of a line or a file."""
        return self.format in ("auto", "csv", "json", "parquet", "excel")


class Reading(_Record):
    """What is empty has not been decided. A column may also be a JMESPath expression."""

    layout: Layout = Layout()
    named_format: InputFormat = "auto"  # by the user, so that it holds against what a file looks like
    export: str | None = None  # the program that wrote the source, if it is a known one
    text_columns: tuple[str, ...] = ()
    tokens_column: str | None = None
    label_columns: tuple[str, ...] = ()
    # Cells hold names, or vectors of 0 and 1. Or a column stands for a label: those named, or all there are.
    label_form: Literal["names", "vectors", "named columns", "all columns"] | None = None
    label_delimiter: str | None = None
    empty_labels: tuple[str, ...] | None = None
    pool_by_text: bool = False  # rows with one text are one document, whatever their ids
    id_column: str | None = None
    split_column: str | None = None
    remove: tuple[PostPart, ...] = ()
    kept_columns: tuple[str, ...] = Field(default=(), exclude=True)  # for one command, and not remembered

    @classmethod
    def stored(cls, about: dict[str, Any]) -> Self | None:
        """That of a model or a version's record. An estimator's has none, and nor have those of format 1."""
        return cls.parse(**about["reading"]) if "reading" in about else None

    @property
    def content_columns(self) -> tuple[str, ...]:
        return (self.tokens_column,) if self.tokens_column else self.text_columns

    @property
    def columns(self) -> tuple[str, ...]:
        """All that are read."""
        named = (
            *self.content_columns,
            *self.label_columns,
            self.id_column,
            self.split_column,
            *self.kept_columns,
        )
        return tuple(dict.fromkeys(filter(None, named)))

    @property
    def removed_parts(self) -> list[PostPart]:
        return [part for part in self.remove if part != "none"]

    @property
    def has_column_per_label(self) -> bool:
        return self.label_form in ("named columns", "all columns")

    def laid_out(self, **values: Any) -> Self:
        return self.changed(layout=self.layout.changed(**values))

    def of_text_files(self) -> "Reading":
        """Files have no columns, so the settings that name some do not apply."""
        own = Reading(text_columns=("text",), label_columns=("labels",), id_column="id", split_column="split")
        kept = {"layout": self.layout, "named_format": self.named_format, "remove": self.remove}
        return own.changed(**kept).laid_out(format="text")

    def without_own_names(self) -> Self:
        """The names that lablda gave to the parts of a line or a file say nothing about a table's."""
        unnamed = {
            "text_columns": (),
            "label_columns": (),
            "label_form": None,
            "id_column": None,
            "split_column": None,
        }
        return self if self.layout.has_columns else self.changed(**unnamed)

    def without_labels(self) -> Self:
        return self.changed(
            label_columns=(), label_form=None, label_delimiter=None, empty_labels=None, pool_by_text=False
        )

    def with_named_format(self, settings: SourceSettings) -> SourceSettings:
        """For a later run, to sort a folder's files as before."""
        is_named = settings.input_format != "auto"
        return settings if is_named else settings.model_copy(update={"input_format": self.named_format})

    def under(self, settings: SourceSettings, usually_removed: tuple[PostPart, ...] = ()) -> Self:
        """This record, with what the settings say in place of its own choices."""
        reading = self.changed(remove=self.remove or usually_removed)
        if settings.label_columns not in ((), self.label_columns):
            text = tuple(name for name in self.text_columns if name not in settings.label_columns)
            reading = reading.without_labels().changed(text_columns=text)
        if settings.text_columns or settings.tokens_column:
            reading = reading.changed(text_columns=(), tokens_column=None)
        given = {
            name: value for name, value in settings if value != SourceSettings.model_fields[name].default
        }
        if settings.remove == ():
            given["remove"] = ("none",)
        if "input_format" in given:
            given["format"] = given["named_format"] = settings.input_format
        layout = {name: value for name, value in given.items() if name in Layout.model_fields}
        own = {name: value for name, value in given.items() if name in Reading.model_fields}
        return reading.changed(**own).laid_out(**layout)
