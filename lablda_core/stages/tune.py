"""The settings that `tune` tries, and one trial of them on validation documents."""

from itertools import product
from pathlib import Path
from typing import Any

from lablda_core.errors import InputError
from lablda_core.model.allowed import assign_topics
from lablda_core.model.memory import check_memory
from lablda_core.model.training import Runtime
from lablda_core.scoring.validation import choose_on_validation
from lablda_core.settings import ModelSettings
from lablda_core.stages.files import read_plan, write_json
from lablda_core.stages.prepared import Prepared
from lablda_core.stages.train import training_examples

# Each trial also chooses its own term weight and eta, as every run does.
SEARCHED: dict[str, list[Any]] = {
    "topics_per_label": [1, 2, 4],
    "background_topics": [0, 4],
    "inference_prior": [3.0, 0.5],
}


def candidates(settings: ModelSettings) -> list[ModelSettings]:
    """Every combination of the searched settings that the user left open, the defaults first."""
    if not settings.validation_fraction:
        raise InputError("Tuning needs validation documents: set --validation-fraction above 0.")
    fixed = settings.model_fields_set | ({"inference_prior"} if settings.inference == "gibbs" else set())
    if isinstance(settings.alpha, tuple):  # one value a topic
        fixed |= {"topics_per_label", "background_topics"}
    searched = {name: values for name, values in SEARCHED.items() if name not in fixed}
    return [
        settings.model_copy(update=dict(zip(searched, values, strict=True)))
        for values in product(*searched.values())
    ]


def trial(
    prepared: Prepared, labels: Path, settings: ModelSettings, out: Path, *, threads: int | None = None
) -> None:
    """Write trial.json: the validation LRAP, and the settings that gave it. No test document is read."""
    plan = read_plan(labels)
    examples, _ = training_examples(prepared, plan, settings)
    topic_labels = assign_topics(plan.labels, settings)
    check_memory(examples.bags, examples.labelled, topic_labels)
    choice = choose_on_validation(examples, topic_labels, settings, Runtime(threads))
    if choice.lrap is None:
        raise InputError(
            "There are too few training documents to tune on; `lablda run` uses defaults for them."
        )
    tried = settings.model_dump(mode="json", include=set(SEARCHED)) | {"term_weight": choice.term_weight}
    write_json(out / "trial.json", {"lrap": choice.lrap, "settings": tried})
