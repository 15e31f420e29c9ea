"""Settings written back out: as the command that repeats a run, and as a config file."""

import json
import shlex
from pathlib import Path
from typing import Any

from lablda_core.settings import Settings


def flag(setting: str) -> str:
    return "--" + setting.replace("_", "-")


def given_settings(settings: Settings) -> dict[str, Any]:
    """Only what the user set, as JSON values. Paths are made absolute, so they hold in any folder."""
    given = settings.model_dump(mode="json", exclude_unset=True)
    paths = {name: path for name in given if isinstance(path := getattr(settings, name), Path)}
    return given | {name: str(path.expanduser().resolve()) for name, path in paths.items()}


def command_line(source: str | None, settings: Settings) -> str:
    implied = Settings(preset=settings.preset).model_dump(mode="json") | {"preset": None}
    words = ["lablda", "run", *([source] if source else [])]
    for name, value in settings.model_dump(mode="json").items():
        if value != implied[name]:
            words += _arguments(name, value)
    return shlex.join(words)


def as_toml(values: dict[str, Any]) -> str:
    return "".join(f"{name} = {_toml(value)}\n" for name, value in values.items() if value is not None)


def _arguments(name: str, value: Any) -> list[str]:
    if isinstance(value, bool):
        return [flag(name if value else f"no_{name}")]
    if isinstance(value, dict):
        items = [f"{label}={number}" for label, number in value.items()]
    else:
        items = [",".join(map(str, value)) if isinstance(value, list) else str(value)]
    return [
        word
        for item in items
        for word in ([f"{flag(name)}={item}"] if item.startswith("-") else [flag(name), item])
    ]


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{_toml(key)} = {_toml(item)}" for key, item in value.items()) + " }"
    # JSON's scalars and arrays are TOML's too, but for one control character that JSON leaves bare.
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
