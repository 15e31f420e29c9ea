"""When training continues from the current model, and how much of that model it keeps."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import polars as pl

from lablda_core.files import read_json
from lablda_core.tables import read_table
from lablda_core.workspace.versions import Version, VersionStore

if TYPE_CHECKING:
    from lablda_core.continuing import Earlier
    from lablda_core.fitting import Fitting

# Shares of the training documents: those that the earlier model trained on, and those that it validated on.
_ENOUGH_TO_CONTINUE = 0.25
_ENOUGH_TO_KEEP_CHOICES = 2 / 3
_ALWAYS_VALIDATED = 25_000  # documents; with fewer, validating is quick, and new ones still improve it
_BESIDE_THE_TOPICS = {"scorer", "encoder", "keep_examples"}


@dataclass(frozen=True)
class Start:
    """The version that training may continue from."""

    version: Version
    # The model's name. The version is no part of the key, or each run would continue from the last for ever.
    digest: str

    def earlier(
        self, fitting: "Fitting", recipe: dict[str, Any], trained: pl.Series
    ) -> tuple["Earlier | None", pl.Series]:
        """The model, if its settings and data are near enough; and the documents behind the choices."""
        from lablda_core.continuing import Earlier

        files = self.version.files
        is_near = _overlap(files.trained_on(), trained) >= _ENOUGH_TO_CONTINUE
        earlier_recipe = read_json(files.training)["recipe"]
        if not is_near or differences(earlier_recipe, recipe) - _BESIDE_THE_TOPICS:
            return None, trained
        before, chosen_on = files.load(), read_table(files.trained).filter("chosen_on")["fingerprint"]
        keep_choices = (
            (before.labels, before.single_label) == (fitting.plan.labels, fitting.examples.single_label)
            and (earlier_recipe, before.encoder, before.plan.info)
            == (recipe, fitting.examples.encoder, fitting.plan.info)
            and len(trained) > _ALWAYS_VALIDATED
            and before.confidence is not None
            and _overlap(chosen_on, trained) >= _ENOUGH_TO_KEEP_CHOICES
        )
        return Earlier(before, keep_choices), chosen_on if keep_choices else trained


def differences(one: dict[str, Any], other: dict[str, Any]) -> set[str]:
    """The settings in which two recipes differ. One of an earlier release has no say on later settings."""
    return {name for name in one.keys() & other.keys() if one[name] != other[name]}


def choose_start(store: VersionStore) -> Start | None:
    current = store.current()
    return Start(current, store.name) if current and current.has_model() else None


def trained_as(store: VersionStore, key: str) -> Version | None:
    """The version whose model was trained under this cache key."""
    twins = (version for version in store.versions() if version.record["train_key"] == key)
    return next((version for version in twins if version.has_model()), None)


def _overlap(old: pl.Series, new: pl.Series) -> float:
    return float(new.is_in(old.implode()).sum()) / max(len(old), len(new))
