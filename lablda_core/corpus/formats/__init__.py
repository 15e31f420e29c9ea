"""One reader for each layout of file. Each yields the file's rows as tables, with the columns it has."""

import re
from functools import partial
from pathlib import Path
from statistics import fmean

import polars as pl

from lablda_core.corpus import limits
from lablda_core.corpus.decoding import find_encoding, first_bytes, format_suffix, read_text
from lablda_core.corpus.formats import delimited, excel, json_records, peers
from lablda_core.corpus.formats.table import Table
from lablda_core.corpus.reading import Layout, Reading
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
    rb"%PDF-|\x89PNG|\xff\xd8\xff|GIF8[79]a|\x7fELF|SQLite format|\x28\xb5\x2f\xfd|7z\xbc|ARROW1|Rar!\x1a"
)
_WEB_PAGE = re.compile(r"\s*<(!doctype|html|\?xml)", re.IGNORECASE)
_REFERENCES = re.compile(
    r"^(TY  - [A-Z]+\s*$|PMID- \d|%0 [A-Z]|PT [JBCS]\s+AU |@[A-Za-z]+\{[^\s,]+,\s*$)", re.MULTILINE
)
_JSON = re.compile(r'\s*(\[\s*)?\{\s*"')
_SAMPLE_CHARACTERS = 200_000
_SUPPORTED = "lablda reads CSV, TSV, Excel, JSON, JSON Lines, Parquet and plain text."


def open_table(path: Path, name: str, settings: SourceSettings, usual: Reading) -> Table:
    """The file that the user knows as `name`. What it does not show of its layout is as `usual` says."""
    wanted = [column for column in usual.content_columns if not column.isdigit()]
    kind = _binary_format(path, name, settings)
    if kind == "parquet":
        from lablda_core.corpus.formats import parquet

        return Table(Layout(format=kind), partial(parquet.read, path))
    if kind == "excel":
        return excel.open_table(path, settings, usual.layout, wanted)
    encoding = settings.encoding or find_encoding(path, usual.layout.encoding)
    layout = Layout(format=kind or _text_format(path, name, encoding, settings, usual), encoding=encoding)
    if layout.format == "csv":
        return delimited.open_table(path, encoding, settings, usual.layout, wanted)
    if layout.format == "json":
        return Table(layout, partial(json_records.read, path, encoding))
    if layout.format == "text":
        document = pl.DataFrame({"id": [name], "text": [read_document(path, encoding)]})
        return Table(layout, lambda _: iter([document]))
    is_as_usual = usual.layout.format == layout.format
    separator = settings.separator or (usual.layout.separator if is_as_usual else None)
    return peers.open_table(path, layout.changed(separator=separator))


def find_format(path: Path, name: str, settings: SourceSettings, usual: Reading) -> InputFormat:
    kind = _binary_format(path, name, settings)
    return kind or _text_format(path, name, settings.encoding or find_encoding(path), settings, usual)


def read_document(path: Path, encoding: str) -> str:
    text = read_text(path, encoding, limits.MAX_DOCUMENT_CHARACTERS + 1)
    if len(text) > limits.MAX_DOCUMENT_CHARACTERS:
        raise InputError(
            f"it is past the limit of {limits.MAX_DOCUMENT_CHARACTERS:,} characters. Cut it into parts."
        )
    return text


def _binary_format(path: Path, name: str, settings: SourceSettings) -> InputFormat | None:
    """The format that was named, or that the file's first bytes show."""
    if settings.input_format != "auto":
        return settings.input_format
    start, named = first_bytes(path), FORMAT_OF_SUFFIX.get(format_suffix(name))
    if binary := _BINARY_START.match(start):
        return _BINARY_FORMATS[binary[0]]
    if named in ("parquet", "excel") and start:
        raise InputError(f"it is not the {named.title()} file that its name promises. Export it again.")
    if _NOT_TEXT.match(start):
        raise InputError(f"it is not a text file. {_SUPPORTED}")
    return None


def _text_format(
    path: Path, name: str, encoding: str, settings: SourceSettings, usual: Reading
) -> InputFormat:
    sample, named = read_text(path, encoding, _SAMPLE_CHARACTERS), FORMAT_OF_SUFFIX.get(format_suffix(name))
    if not sample.strip():
        raise InputError("it is empty.")
    if len(re.findall(r"[\x00-\x08]", sample)) > max(2, len(sample) / 100):
        raise InputError(f"it is not a text file, or needs --encoding. {_SUPPORTED}")
    if named and _WEB_PAGE.match(sample):
        raise InputError("it holds a web page or XML, not a table. Download or export it again.")
    if not named and _REFERENCES.search(sample[:500]):
        raise InputError("it holds references, as RIS, BibTeX or the like. Export them as CSV.")
    if named == "json" or _JSON.match(sample):
        return "json"

    lines = [line for line in re.split(r"[\r\n]+", sample) if line.strip()]
    lines = lines[:-1] or lines if len(sample) == _SAMPLE_CHARACTERS else lines
    separator = settings.separator or (usual.layout.separator if usual.layout.format == "csv" else None)
    known_names = delimited.known_names_in_header(lines, separator, usual.content_columns)
    is_as_usual = usual.layout.headerless and separator and separator in lines[0]
    if known_names > 1 or settings.headerless or settings.separator or is_as_usual:
        return "csv"
    is_tabbed = fmean("\t" in line.strip() for line in lines) >= 0.7
    if usual.named_format in peers.TABBED and (is_tabbed or (usual.named_format == "mallet" and not named)):
        return usual.named_format
    # One known name could also be a label, in a peer's layout.
    if layout := peers.recognise(lines):
        return layout
    if named or known_names or (is_tabbed and len(lines) > 2):
        return "csv"
    # In these, a line with no labels looks like any other line of text.
    return usual.layout.format if usual.layout.format in ("fasttext", "jgibb") else "text"
