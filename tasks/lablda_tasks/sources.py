"""How a source is named, shown, and handed to Prefect without its secrets."""

import os
import re
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

from lablda_core.errors import InputError
from lablda_core.settings.run import MAX_NAME_LENGTH
from lablda_core.versions.folders import digest

_FROM_ENVIRONMENT = re.compile(r"env:(LABLDA_\w+)")


def is_url(source: str) -> bool:
    return re.match(r"[a-zA-Z][\w+.-]*://", source) is not None


def public_source(source: str | None) -> str | None:
    """The source as records and reports show it: a URL loses its user, password and query."""
    if source is None or not is_url(source):
        return source
    return re.sub(r"(?<=://).*@", "", re.split(r"[?#]", source, maxsplit=1)[0], count=1)


def default_name(source: str | None) -> str:
    """The source's last part without suffixes; for a pattern, the last part that is spelt out."""
    if source is None:
        return "sample"
    if is_url(source):
        parts = PurePosixPath(urlsplit(source).path).parts
    else:
        parts = Path(os.path.normpath(Path(source).expanduser().absolute())).parts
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
    if source is None or is_url(source):
        return source
    path = Path(source).expanduser()
    return str(path.absolute()) if path.exists() or re.search(r"[*?/.]", source) else source


def check_output(output: Path, *inputs: str | Path | None) -> None:
    """Refuse an output that would replace one of the inputs, or become one the next time."""
    target = output.expanduser().resolve()
    for given in filter(None, inputs):
        path = Path(given).expanduser().resolve()
        same = target.exists() and path.exists() and target.samefile(path)
        # Only `**` reaches into folders.
        matched = fnmatchcase(str(target), str(path).replace("**/", "*")) if "**" in str(given) else False
        if same or matched or target.is_relative_to(path) or target.match(str(path)):
            raise InputError(f"{output} is, or would be, part of the input {given}: write somewhere else.")
