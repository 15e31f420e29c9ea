"""Cache keys: what a stage reads, its own settings, and the code that computes it."""

import re
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from lablda_core.files import file_digest
from lablda_core.settings import Group
from lablda_core.workspace.artifacts import digest

CORE = Path(__file__).parents[1]


def cache_key(*inputs: Any) -> str:
    return digest(code_digest(), _described(inputs))


@cache
def code_digest(core: Path = CORE) -> str:
    """Every file of the core, and every library's version. Nothing is traced, so nothing can be missed."""
    files = (file for file in core.rglob("[!.]*") if "__pycache__" not in file.parts and file.is_file())
    return digest({file.relative_to(core).as_posix(): file_digest(file) for file in files}, packages())


@cache
def packages() -> dict[str, str]:
    """The versions of lablda and of the libraries that it requires."""
    required = re.findall(r"^([\w.-]+)[^;\n]*$", "\n".join(metadata.requires("lablda") or ()), re.MULTILINE)
    return {name: metadata.version(name) for name in ("lablda", *required)}


def _described(value: Any) -> Any:
    """Settings count by their values, and files and outputs by their content."""
    if isinstance(value, Group):
        return {name: _described(each) for name, each in value}
    if isinstance(value, list | tuple):
        return list(map(_described, value))
    return file_digest(value) if isinstance(value, Path) else getattr(value, "digest", value)
