"""Settings written back out: as the command that repeats a run, and as JSON values."""

import shlex
from pathlib import Path
from typing import Any

from lablda_core.settings import PRESETS, Settings


def flag(setting: str) -> str:
    return "--" + setting.replace("_", "-")


def given_settings(settings: Settings) -> dict[str, Any]:
    """Only what the user set, as JSON values. Paths are made absolute, so they hold in any folder."""
    implied = {
        name
        for name, value in PRESETS.get(settings.preset or "", {}).items()
        if getattr(settings, name) == value
    }
    given = settings.model_dump(mode="json", exclude=implied, exclude_unset=True, exclude_none=True)
    paths = {name: path for name in given if isinstance(path := getattr(settings, name), Path)}
    return given | {name: str(path.expanduser().resolve()) for name, path in paths.items()}


def command_line(source: str | None, settings: Settings) -> str:
    implied = Settings(preset=settings.preset).model_dump(mode="json") | {"preset": None}
    words = ["lablda", "run", *([source] if source else [])]
    for name, value in settings.model_dump(mode="json").items():
        if value != implied[name]:
            words += _arguments(name, value)
    return shlex.join(words)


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
