"""Cache keys: what a stage reads, its own settings, and the code that computes it.

Prefect's source hash would miss the functions that a task calls. So the imports are followed here, as text:
importing the modules would load numba and scikit-learn for a run that has nothing to do.
"""

import ast
import re
from collections import defaultdict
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
    "chardet": "chardet",
    "fastexcel": "fastexcel",
    "jinja2": "jinja2",
    "nltk": "nltk",
    "numba": "numba",
    "numpy": "numpy",
    "plotly": "plotly",
    "polars": "polars",
    "pyarrow": "pyarrow",
    "rapidfuzz": "rapidfuzz",
    "rjieba": "rjieba",
    "scipy": "scipy",
    "sklearn": "scikit-learn",
}

_IMPORT = re.compile(r"^ *(?:import ([\w.]+)|from ([\w.]+) import (\([^)]*\)|.*))", re.MULTILINE)


def stage_key(code: str, settings: Group | None, *inputs: Any) -> str:
    """`code` is where the stage lives in the core: "report", "stages.train" or "stages.prepare.split"."""
    values = settings.model_dump(mode="json") if settings else None
    return digest(code_digest(code), values, inputs)


@cache
def code_digest(code: str, core: Path = CORE) -> str:
    """Covers `code`, the core code that it imports, however indirectly, and the libraries that they use.

    Stages share files, so there only the definitions that are reached count. Any other package counts whole,
    with its templates and word lists. The settings count by their values, which are in the key.
    """
    covered: dict[str, str | None] = {}
    waiting, seen = {f"{core.name}.{code}"}, set()
    while waiting:
        name = waiting.pop()
        seen.add(name)
        match name.split("."):
            case [library, *_] if library in LIBRARIES:
                covered[library] = installed_version(LIBRARIES[library])
            case [core.name, "stages", module, *definition]:
                covered[name], imported = _reached(core / "stages" / f"{module}.py", *definition)
                waiting |= imported - seen
            case [core.name, member, *_] if member not in ("settings", *covered):
                covered[member], imported = _whole(core / member)
                waiting |= imported - seen
    return digest(covered)


@cache
def installed_version(distribution: str) -> str | None:
    with suppress(metadata.PackageNotFoundError):
        return metadata.version(distribution)
    return None


@cache
def _whole(member: Path) -> tuple[str, set[str]]:
    """The digest of a module or package, and the names that it imports."""
    found = [member.with_suffix(".py"), *member.rglob("[!.]*")]
    files = [file for file in found if "__pycache__" not in file.parts and file.is_file()]
    imported = set()
    for file in files:
        if file.suffix == ".py":
            imported |= _imports(file.read_text(encoding="utf-8"))
    return digest({file.relative_to(member.parent).as_posix(): file_digest(file) for file in files}), imported


@cache
def _reached(module: Path, definition: str | None = None) -> tuple[str, set[str]]:
    """The digest of what one definition uses in its module, and the imported names among that."""
    text = module.read_text(encoding="utf-8")
    if definition is None:
        return digest(text), _imports(text)
    sources = _definitions(module)
    used: set[str] = set()
    waiting = {definition}
    while waiting:
        name = waiting.pop()
        used.add(name)
        waiting |= _globals_in(sources[name]) & sources.keys() - used
    reached = "\n".join(sources[name] for name in sorted(used))
    return digest(reached), _imports(reached)


@cache
def _definitions(module: Path) -> dict[str, str]:
    """The source that binds each of a module's global names."""
    sources: dict[str, str] = defaultdict(str)
    for statement in ast.parse(module.read_bytes()).body:
        if isinstance(statement, ast.Import | ast.ImportFrom):
            for alias in list(statement.names):
                statement.names = [alias]
                sources[alias.asname or alias.name.partition(".")[0]] += f"{ast.unparse(statement)}\n"
        elif isinstance(statement, ast.FunctionDef | ast.ClassDef):
            sources[statement.name] += f"{ast.unparse(statement)}\n"
        else:
            for node in ast.walk(statement):
                if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                    sources[node.id] += f"{ast.unparse(statement)}\n"
                elif isinstance(node, ast.alias):
                    sources[node.asname or node.name] += f"{ast.unparse(statement)}\n"
    return dict(sources)


@cache
def _globals_in(source: str) -> set[str]:
    """The names that `source` mentions, less a function's own parameters."""
    found: set[str] = set()
    for statement in ast.parse(source).body:
        own = statement.args.args if isinstance(statement, ast.FunctionDef) else []
        names = {node.id for node in ast.walk(statement) if isinstance(node, ast.Name)}
        found |= names - {parameter.arg for parameter in own}
    return found


def _imports(source: str) -> set[str]:
    names = set()
    for plain, module, members in _IMPORT.findall(source):
        imported = re.findall(r"\w+", re.sub(r"#.*|\bas \w+", "", members))
        names.update([plain] if plain else [f"{module}.{member}" for member in imported])
    return names
