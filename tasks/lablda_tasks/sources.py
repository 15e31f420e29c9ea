"""How a source is checked, named, shown, and handed to Prefect without its secrets."""

import glob
import os
import re
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from lablda_core.errors import InputError
from lablda_core.settings import Settings, SourceSettings
from lablda_core.settings.run import MAX_NAME_LENGTH
from lablda_core.versions.folders import digest

_FROM_ENVIRONMENT = re.compile(r"env:(LABLDA_\w+)")


def public_source(source: str | None) -> str | None:
    """The source as records and reports show it: a URL loses its user, password and query."""
    if source is None or not _is_url(source):
        return source
    from lablda_core.corpus import public_name

    return public_name(source)


def default_name(source: str | None) -> str:
    """The source's last part without suffixes; for a pattern, the last part that is spelt out."""
    if source is None:
        return "sample"
    if _is_url(source):
        parts = PurePosixPath(str(public_source(source))).parts[2:]
    else:
        parts = Path(os.path.normpath(_expanded(source).absolute())).parts
    last = next((part for part in reversed(parts) if not re.search(r"[*?]", part)), "")
    stem = re.sub(r"(\.[a-zA-Z]\w{0,6})?(\.(gz|bz2|xz|zst))?$", "", last, count=1)
    return re.sub(r"[^\w.-]+", "-", stem).lstrip(".-")[:MAX_NAME_LENGTH].rstrip(".-") or "corpus"


def as_parameter(source: str | None) -> str | None:
    """Prefect stores and shows parameters, so a URL that may hold a secret goes by the environment."""
    if source is None or public_source(source) == source:
        return source
    variable = f"LABLDA_SOURCE_{digest(public_source(source))[:8].upper()}"
    while os.environ.setdefault(variable, source) != source:
        variable += "_"
    return f"env:{variable}"


def from_parameter(source: str | None) -> str | None:
    """`env:LABLDA_X` stands for the value of that environment variable."""
    reference = _FROM_ENVIRONMENT.fullmatch(source or "")
    if not reference:
        return source
    if not os.environ.get(reference[1]):
        raise InputError(f"The source is {source}, but {reference[1]} is not set where the flow runs.")
    return os.environ[reference[1]]


def absolute_source(source: str | None) -> str | None:
    """The same source for a process in another folder. URLs and corpora's names stay as they are."""
    if source is None or _is_url(source):
        return source
    path = _expanded(source)
    return str(path.absolute()) if path.exists() or re.search(r"[*?/.]", source) else source


def for_tagging(settings: SourceSettings) -> SourceSettings:
    """New documents are read as the corpus is, but need not have its columns of labels and sides."""
    return settings.model_copy(update={"label_columns": (), "split_column": None, "ignore_split": True})


def is_empty_folder(source: str | None) -> bool:
    from lablda_core.corpus.folders import walk

    return bool(source and (path := _expanded(source)).is_dir() and not any(walk(path)))


def check_inputs(source: str | None, settings: Settings) -> None:
    """Refuse a mistyped path before a server starts or a workspace is made."""
    if settings.label_rules and not settings.label_rules.is_file():
        raise InputError(f"There is no rules file {str(settings.label_rules)!r}: check --label-rules.")
    source = from_parameter(source)
    if source is None or _is_url(source):
        return
    path = _expanded(source)
    if not (source and (path.exists() or any(glob.iglob(str(path), recursive=True)))):  # noqa: PTH207
        from lablda_core.corpus import locate, newsgroups

        if source != newsgroups.NAME:
            with TemporaryDirectory() as scratch:
                locate(source, settings.only(SourceSettings), Path(scratch))  # It says what is wrong.


def check_output(output: Path, *inputs: str | Path | None) -> None:
    """Refuse an output that would replace one of the inputs, or become one the next time."""
    target = output.resolve()
    for given in filter(None, inputs):
        path = _expanded(given).resolve()
        same = target.exists() and path.exists() and target.samefile(path)
        # Only `**` reaches into folders.
        matched = fnmatchcase(str(target), str(path).replace("**/", "*")) if "**" in str(given) else False
        if same or matched or target.is_relative_to(path) or target.match(str(path)):
            raise InputError(f"{output} is, or would be, part of the input {given}: write somewhere else.")


def _is_url(source: str) -> bool:
    if "://" not in source:  # Importing the readers would hold up the server's start.
        return False
    from lablda_core.corpus.download import is_url

    return is_url(source)


def _expanded(path: str | Path) -> Path:
    return Path(os.path.expanduser(path))  # noqa: PTH111 (Path.expanduser raises for an unknown user)
