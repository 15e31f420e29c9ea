"""Flags made from the settings' models, and their values laid over the config file's."""

import argparse
import re
import tomllib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from lablda_core.errors import InputError
from lablda_core.settings import Group, Settings
from lablda_core.settings.writing import flag

CONFIG_NAME = "lablda.toml"
_METAVARS = {dict: "N|LABEL=N", tuple: "A,B", Path: "PATH", float: "X", int: "N"}


def add_flags(parser: argparse.ArgumentParser, settings: Iterable[str | type[Group]]) -> None:
    """Add a flag for each setting that is named, and a section of flags for each group."""
    config = f"Settings in TOML (default: {CONFIG_NAME}, if it exists)."
    parser.add_argument("--config", type=Path, metavar="FILE", help=config)
    for given in settings:
        section = parser if isinstance(given, str) else parser.add_argument_group(given.__doc__)
        for name in [given] if isinstance(given, str) else given.model_fields:
            _add_flag(section, name)


def read_settings(options: argparse.Namespace) -> Settings:
    """Flags win over the config file, and both over a preset. What none of them names stays unset."""
    flags = {name: _value(name, raw) for name, raw in vars(options).items() if name in Settings.model_fields}
    usual = (folder / CONFIG_NAME for folder in (Path(flags.get("workdir", ".")).expanduser(), Path()))
    config = options.config or next((path for path in usual if path.is_file()), None)
    return Settings.parse(**((_read_config(config) if config else {}) | flags))


def choices(field: FieldInfo) -> list[str]:
    return [choice for choice in _kinds(field.annotation) if isinstance(choice, str)]


def _help_text(field: FieldInfo) -> str:
    text = " ".join((field.description or "").split())
    if names := choices(field):
        text += f" One of: {', '.join(names)}."
    if field.default not in (None, ()):
        shown = {"True": "on", "False": "off"}.get(str(field.default), field.default)
        text += f" Default: {shown}."
    return text.replace("%", "%%")


def _add_flag(parser: Any, name: str) -> None:
    field = Settings.model_fields[name]
    kinds = set(_kinds(field.annotation))
    how: dict[str, Any] = {"action": argparse.BooleanOptionalAction}
    if bool not in kinds:
        # A list is one word with commas, or the flag repeated. Either way it cannot swallow SOURCE.
        metavar = next((text for kind, text in _METAVARS.items() if kind in kinds), "NAME")
        how = {"action": "append" if kinds & {tuple, dict} else "store", "metavar": metavar}
    parser.add_argument(flag(name), default=argparse.SUPPRESS, help=_help_text(field), **how)


def _kinds(annotation: Any) -> Iterator[Any]:
    """Every type and literal value that an annotation mentions."""
    origin = get_origin(annotation)
    if origin is Literal:
        yield from get_args(annotation)
    elif isinstance(origin or annotation, type):
        yield origin or annotation
    for inner in () if origin is Literal else get_args(annotation):
        yield from _kinds(inner)


def _value(name: str, raw: Any) -> Any:
    """What the flag's words stand for. The models convert and check the rest."""
    if not isinstance(raw, list):
        return raw
    if not raw:  # Before Python 3.13, argparse turns the value of --flag=-- into an empty list.
        return "--"
    raw = [word if isinstance(word, str) else "--" for word in raw]
    kinds = set(_kinds(Settings.model_fields[name].annotation))
    if dict in kinds:
        return _number_or_table(name, raw)
    items = [item.strip() for word in raw for item in _split_at_commas(word) if item.strip()]
    return items[0] if float in kinds and len(items) == 1 else items


def _split_at_commas(word: str) -> list[str]:
    """But not at those inside the brackets of a path."""
    return re.split(r",(?![^\[(]*[\])])", word)


def _number_or_table(name: str, words: list[str]) -> Any:
    if not any("=" in word for word in words):
        return words[-1]
    # A comma ends a pair only after its number, since labels may hold commas too.
    pairs = [pair for word in words for pair in re.sub(r"(=\d+),", "\\1\0", word).split("\0")]
    if not all("=" in pair for pair in pairs):
        raise InputError(f"Give {flag(name)} either one number or LABEL=N pairs, not both.")
    return {label.strip(): number for label, _, number in (pair.rpartition("=") for pair in pairs)}


def _read_config(path: Path) -> dict[str, Any]:
    if not path.exists():
        raise InputError(f"There is no config file {str(path)!r}.")
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None
    values = {key.replace("-", "_"): value for key, value in table.items()}
    for name, value in values.items():
        if name not in Settings.model_fields:
            raise InputError(
                f"{path}: there is no setting named {name!r}; keys are flags' names, in no table."
            )
        if isinstance(value, str) and Path in _kinds(Settings.model_fields[name].annotation):
            values[name] = path.parent / Path(value).expanduser()
        elif name == "encoder" and isinstance(value, str) and value and (path.parent / value).is_dir():
            values[name] = path.parent.resolve() / value
    return values
