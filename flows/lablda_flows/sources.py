"""How a source is checked before a flow starts, and handed to Prefect without its secrets."""

import glob
import os
import re
from pathlib import Path
from tempfile import TemporaryDirectory

from lablda_core.addresses import expanded, is_url, public_name
from lablda_core.errors import InputError
from lablda_core.settings import Settings, SourceSettings
from lablda_core.workspace.artifacts import digest

_FROM_ENVIRONMENT = re.compile(r"env:(LABLDA_\w+)")


def as_parameter(source: str | None) -> str | None:
    """Prefect stores and shows parameters, so a URL that may hold a secret goes by the environment."""
    if source is None or public_name(source) == source:
        return source
    variable = f"LABLDA_SOURCE_{digest(public_name(source))[:8].upper()}"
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


def check_inputs(source: str | None, settings: Settings) -> None:
    """Refuse a mistyped path before a server starts or a workspace is made."""
    if settings.label_rules and not settings.label_rules.is_file():
        raise InputError(f"There is no rules file {str(settings.label_rules)!r}: check --label-rules.")
    for flag, path in (("--label-info", settings.label_info), ("--corrections", settings.corrections)):
        if path and not path.is_file():
            raise InputError(f"There is no file {str(path)!r}: check {flag}.")
    source = from_parameter(source)
    if source is None or is_url(source):
        return
    path = expanded(source)
    if not (source and (path.exists() or any(glob.iglob(str(path), recursive=True)))):  # noqa: PTH207
        from lablda_core.corpus import locate, newsgroups

        if source != newsgroups.NAME:
            with TemporaryDirectory() as scratch:
                locate(source, settings.only(SourceSettings), Path(scratch))  # It says what is wrong.
