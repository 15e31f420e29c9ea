"""Cache keys: what a stage reads, its own settings, and the code that computes it.

Prefect's source hash would miss the functions that a task calls. So the imports are followed here, as text:
importing the modules would load numba and scikit-learn for a run that has nothing to do.
"""

import re
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import lablda_core
from lablda_core.settings import Group
from lablda_core.versions.folders import digest, file_digest

CORE = Path(lablda_core.__file__).parent

# The libraries that can change a result, by import name.
LIBRARIES = {
    "charset_normalizer": "charset-normalizer",
    "jinja2": "jinja2",
    "nltk": "nltk",
    "numba": "numba",
    "numpy": "numpy",
    "polars": "polars",
    "pyarrow": "pyarrow",
    "rapidfuzz": "rapidfuzz",
    "rjieba": "rjieba",
    "scipy": "scipy",
    "sklearn": "scikit-learn",
}

_IMPORT = re.compile(r"^ *(?:import ([\w.]+)|from ([\w.]+) import (\([^)]*\)|.*))", re.MULTILINE)


def stage_key(module: str, settings: Group | None, *inputs: Any) -> str:
    """`module` is where the stage lives in the core, such as "stages.train"."""
    values = settings.model_dump(mode="json") if settings else None
    return digest(code_digest(module), values, inputs)


@cache
def code_digest(module: str, core: Path = CORE) -> str:
    """Covers `module`, the core code that it imports, however indirectly, and the libraries that they use."""
    files: set[Path] = set()
    libraries: set[str] = set()
    waiting = {f"{core.name}.{module}"}
    seen: set[str] = set()
    while waiting:
        name = waiting.pop()
        seen.add(name)
        package, *inside = name.split(".")
        if package in LIBRARIES:
            libraries.add(LIBRARIES[package])
        elif package == core.name and inside:
            for path in _files_of(core, *inside[:2]):
                files.add(path)
                waiting |= _imports(path) - seen
    sources = {path.relative_to(core).as_posix(): _source_digest(path) for path in files}
    return digest(sources, {name: installed_version(name) for name in libraries})


@cache
def installed_version(distribution: str) -> str | None:
    with suppress(metadata.PackageNotFoundError):
        return metadata.version(distribution)
    return None


@cache
def _files_of(core: Path, member: str, submodule: str = "") -> tuple[Path, ...]:
    """A stage counts alone. Any other package counts whole, with its templates and word lists."""
    path = core / member / submodule if member == "stages" else core / member
    if path.with_suffix(".py").is_file():
        return (path.with_suffix(".py"),)
    if member == "stages":
        return ()
    found = (file for file in path.rglob("[!.]*") if "__pycache__" not in file.parts)
    return tuple(file for file in found if file.is_file())


@cache
def _imports(path: Path) -> frozenset[str]:
    if path.suffix != ".py":
        return frozenset()
    names = set()
    for plain, module, members in _IMPORT.findall(path.read_text(encoding="utf-8")):
        names.add(plain or module)
        names.update(f"{module}.{member}" for member in re.findall(r"\w+", members))
    return frozenset(names)


_source_digest = cache(file_digest)
