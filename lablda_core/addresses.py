"""The paths and URLs that users give: what they are called, and how they are shown without their secrets."""

import os
import re
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from lablda_core.errors import InputError
from lablda_core.settings.run import MAX_NAME_LENGTH

_URL = re.compile(
    r"([a-z][a-z0-9+.-]+://)(?:[^/?#]*@|[^/:@]*:(?!\d*(?:[/?#]|$))[^@]*@)?([^?#;]*)", re.IGNORECASE
)


def is_url(source: str) -> bool:
    return bool(_URL.match(source))


def public_name(source: str) -> str:
    """A source as it may be shown or recorded: a URL loses its user, password and query."""
    match = _URL.match(source)
    return match[1] + match[2] if match else source


def default_name(source: str | None) -> str:
    """The source's last part without suffixes; for a pattern, the last part that is spelt out."""
    if source is None:
        return "sample"
    if is_url(source):
        parts = PurePosixPath(public_name(source)).parts[2:]
    else:
        parts = Path(os.path.normpath(expanded(source).absolute())).parts
    last = next((part for part in reversed(parts) if not re.search(r"[*?]", part)), "")
    stem = re.sub(r"(\.[a-zA-Z]\w{0,6})?(\.(gz|bz2|xz|zst))?$", "", last, count=1)
    return re.sub(r"[^\w.-]+", "-", stem).lstrip(".-")[:MAX_NAME_LENGTH].rstrip(".-") or "corpus"


def absolute_source(source: str | None) -> str | None:
    """The same source for a process in another folder. URLs and corpora's names stay as they are."""
    if source is None or is_url(source):
        return source
    path = expanded(source)
    return str(path.absolute()) if path.exists() or re.search(r"[*?/.]", source) else source


def check_output(output: Path, *inputs: str | Path | None) -> None:
    """Refuse an output that would replace one of the inputs, or become one the next time."""
    target = output.resolve()
    for given in filter(None, inputs):
        path = expanded(given).resolve()
        same = target.exists() and path.exists() and target.samefile(path)
        # Only `**` reaches into folders.
        matched = fnmatchcase(str(target), str(path).replace("**/", "*")) if "**" in str(given) else False
        if same or matched or target.is_relative_to(path) or target.match(str(path)):
            raise InputError(f"{output} is, or would be, part of the input {given}: write somewhere else.")


def expanded(path: str | Path) -> Path:
    return Path(os.path.expanduser(path))  # noqa: PTH111 (Path.expanduser raises for an unknown user)
