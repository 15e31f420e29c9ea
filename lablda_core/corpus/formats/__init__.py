"""One reader for each layout of file. Each yields the file's rows as tables, with the columns it has."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import fmean

import polars as pl

from lablda_core.corpus import limits
from lablda_core.corpus.decoding import Encoding, find_encoding, first_bytes, format_suffix, read_text
from lablda_core.corpus.documents import Table
from lablda_core.corpus.formats import delimited, excel, json_records, parquet, peers
from lablda_core.errors import InputError
from lablda_core.settings.source import InputFormat, SourceSettings

FORMAT_OF_SUFFIX: dict[str, InputFormat] = {
    ".csv": "csv", ".tsv": "csv", ".tab": "csv", ".psv": "csv",
    ".json": "json", ".jsonl": "json", ".ndjson": "json",
    ".parquet": "parquet", ".pq": "parquet",
    ".xlsx": "excel", ".xlsm": "excel", ".xlsb": "excel", ".xls": "excel", ".ods": "excel",
}  # fmt: skip

_BINARY_FORMATS: dict[bytes, InputFormat] = {b"PAR1": "parquet", b"PK": "excel", b"\xd0\xcf": "excel"}
_BINARY_START = re.compile(rb"PAR1|PK(?=\x03\x04)|\xd0\xcf(?=\x11\xe0)")
_NOT_TEXT = re.compile(
    rb"%PDF-|\x89PNG|\xff\xd8\xff|GIF8[79]a|\x7fELF|SQLite format|\x28\xb5\x2f\xfd|7z\xbc|Rar!\x1a"
)
_WEB_PAGE = re.compile(r"\s*<(!doctype|html|\?xml)", re.IGNORECASE)
_JSON = re.compile(r'\s*(\[\s*)?\{\s*"')
_SAMPLE_CHARACTERS = 200_000
_SUPPORTED = "lablda reads CSV, TSV, Excel, JSON, JSON Lines, Parquet and plain text."


def open_table(path: Path, name: str, settings: SourceSettings) -> Table:
    """The rows of the file at `path`, which the user knows as `name`."""
    layout = find_format(path, name, settings)
    if layout == "parquet":
        return partial(parquet.read, path)
    if layout == "excel":
        return partial(excel.read, path, settings)
    encoding = find_encoding(path, settings.encoding)
    if layout == "csv":
        return partial(delimited.read, path, encoding, settings)
    if layout == "json":
        return partial(json_records.read, path, encoding)
    if layout == "text":
        return partial(_one_document, path, name, encoding)
    return partial(peers.read, path, encoding, layout, stated=settings.input_format != "auto")


def find_format(path: Path, name: str, settings: SourceSettings) -> InputFormat:
    """Tell a file's layout from its first bytes, its name and its first lines."""
    if settings.input_format != "auto":
        return settings.input_format
    start, named = first_bytes(path), FORMAT_OF_SUFFIX.get(format_suffix(name))
    if binary := _BINARY_START.match(start):
        return _BINARY_FORMATS[binary[0]]
    if named in ("parquet", "excel") and start:
        raise InputError(f"it is not the {named.title()} file that its name promises. Export it again.")
    if _NOT_TEXT.match(start):
        raise InputError(f"it is not a text file. {_SUPPORTED}")

    sample = read_text(path, find_encoding(path, settings.encoding), _SAMPLE_CHARACTERS)
    if not sample.strip():
        raise InputError("it is empty.")
    if len(re.findall(r"[\x00-\x08]", sample)) > max(2, len(sample) / 100):
        raise InputError(f"it is not a text file, or needs --encoding. {_SUPPORTED}")
    if named and _WEB_PAGE.match(sample):
        raise InputError("it holds a web page or XML, not a table. Download or export it again.")
    if named == "json" or _JSON.match(sample):
        return "json"

    lines = [line for line in re.split(r"[\r\n]+", sample) if line.strip()]
    return _format_of_lines(
        lines[:-1] or lines if len(sample) == _SAMPLE_CHARACTERS else lines, named, settings
    )


def _format_of_lines(lines: list[str], named: InputFormat | None, settings: SourceSettings) -> InputFormat:
    known_names = delimited.known_names_in_header(lines, settings)
    if known_names > 1 or settings.headerless or settings.separator:
        return "csv"
    if known_names and (settings.text_columns or settings.tokens_column):
        return "csv"
    # One known name could also be a label, in a peer's layout.
    if layout := peers.recognise(lines):
        return layout
    tabbed = len(lines) > 2 and fmean("\t" in line.strip() for line in lines) >= 0.7
    return "csv" if named or known_names or tabbed else "text"


def read_document(path: Path, encoding: Encoding) -> str:
    text = read_text(path, encoding, limits.MAX_DOCUMENT_CHARACTERS + 1)
    if len(text) > limits.MAX_DOCUMENT_CHARACTERS:
        raise InputError(
            f"it is past the limit of {limits.MAX_DOCUMENT_CHARACTERS:,} characters. Cut it into parts."
        )
    return text


def _one_document(path: Path, name: str, encoding: Encoding) -> Iterator[pl.DataFrame]:
    yield pl.DataFrame({"id": [name], "text": [read_document(path, encoding)]})
