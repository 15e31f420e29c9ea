"""Every setting, declared once. Flags, `lablda.toml` and flow parameters all derive from these models."""

from typing import Any, Literal

from pydantic import ConfigDict, model_validator

from lablda_core.settings.base import Group as Group
from lablda_core.settings.labels import LabelSettings
from lablda_core.settings.model import ModelSettings
from lablda_core.settings.output import GroupSettings, PredictSettings, ReportSettings, TuneSettings
from lablda_core.settings.run import RunSettings
from lablda_core.settings.source import SourceSettings, SplitSettings
from lablda_core.settings.text import TokenSettings, VocabularySettings

PRESETS: dict[str, dict[str, Any]] = {
    "classic": {
        "tokeniser": "ascii",
        "language": "english",
        "stop_list": "nltk",
        "word_forms": "lemma",
        "term_weight": "idf",
        "alpha": 0.1,
        "eta": 0.01,
        "inference": "gibbs",
        "scorer": "topics",
        "validation_fraction": 0,
    },
}


def _leave_to_presets(schema: dict[str, Any]) -> None:
    """Prefect's form submits every default that it is shown, and those would override a preset."""
    for name in {name for preset in PRESETS.values() for name in preset}:
        field = schema["properties"][name]
        if (default := field.pop("default")) is not None:
            field["description"] += f" If left blank: the preset's, or {default}."


class Settings(
    RunSettings,
    TuneSettings,
    GroupSettings,
    ReportSettings,
    PredictSettings,
    ModelSettings,
    LabelSettings,
    VocabularySettings,
    TokenSettings,
    SplitSettings,
    SourceSettings,
):
    """All settings of a run."""

    model_config = ConfigDict(json_schema_extra=_leave_to_presets)

    preset: Literal["classic"] | None = None
    """Start from a named recipe. classic is the usual NLTK and tomotopy one."""

    @model_validator(mode="before")
    @classmethod
    def _fill_from_preset(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        chosen = {name: value for name, value in given.items() if value is not None}
        return PRESETS.get(str(given.get("preset")), {}) | chosen
