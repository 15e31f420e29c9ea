"""The settings that `tune` tries, and one trial of them on validation documents."""

from functools import partial
from itertools import product
from statistics import fmean
from typing import Any

from lablda_core.errors import InputError
from lablda_core.files import read_json, write_json
from lablda_core.pipeline.corpus import Corpus
from lablda_core.pipeline.stage import Stage, Step
from lablda_core.pipeline.stages.labels import Plan
from lablda_core.pipeline.stages.train import prepare_fitting
from lablda_core.settings import Group, ModelSettings, TuneSettings
from lablda_core.workspace.outputs import File, Output

# Each trial also chooses its own term weight and eta, as every run does.
SEARCHED: dict[str, list[Any]] = {
    "topics_per_label": [1, 2, 4],
    "background_topics": [0, 4],
    "inference_prior": [3.0, 0.5],
}


class Trials(Output):
    trial = File("trial.json")

    def best_first(self, weights: TuneSettings) -> list[dict[str, Any]]:
        def merit(trial: dict[str, Any]) -> float:
            coherence, stability = trial["coherence"], trial["stability"]
            return trial["lrap"] + weights.coherence_weight * coherence + weights.stability_weight * stability

        return sorted((read_json(each.trial) for each in self.pieces()), key=merit, reverse=True)


def candidates(settings: ModelSettings) -> list[ModelSettings]:
    """Every combination of the searched settings that the user left open, the defaults first."""
    if not settings.validation_fraction:
        raise InputError("Tuning needs validation documents: set --validation-fraction above 0.")
    fixed = settings.model_fields_set | ({"inference_prior"} if settings.inference == "gibbs" else set())
    if isinstance(settings.alpha, tuple):  # one value a topic
        fixed |= {"topics_per_label", "background_topics"}
    searched = {name: values for name, values in SEARCHED.items() if name not in fixed}
    return [
        settings.only(ModelSettings).model_copy(update=dict(zip(searched, values, strict=True)))
        for values in product(*searched.values())
    ]


@Stage
def trials(step: Step[Group], corpus: Corpus, plan: Plan, searched: list[ModelSettings]) -> Trials:
    """Score each candidate's settings on validation documents. No test document is read."""
    threads = 1 if step.job.settings.dask == "local" else step.job.settings.threads
    write = partial(_trial, corpus, plan, threads)
    return step.each(Trials, [((corpus, plan, settings), partial(write, settings)) for settings in searched])


def _trial(corpus: Corpus, plan: Plan, threads: int | None, settings: ModelSettings, out: Trials) -> None:
    from lablda_core.evaluation.topic_quality import TOP_WORDS, coherences
    from lablda_core.model.training import Runtime

    fitting = prepare_fitting(corpus, plan, settings, threads)[0]
    choice = fitting.validate(Runtime(threads))
    if choice.precisions is None:
        raise InputError(
            "There are too few training documents to tune on; `lablda run` uses defaults for them."
        )
    topics = fitting.for_readers(
        fitting.brief_topics(fitting.examples, choice, threads), fitting.examples, threads
    )
    coherence = [
        each for each in coherences(topics.top_words(TOP_WORDS), fitting.examples.counts) if each is not None
    ]
    trial = {
        "lrap": float(choice.precisions.mean()),
        "coherence": fmean(coherence or [0]),
        "stability": 1.0 if topics.stability is None else float(topics.stability.mean()),
        "settings": settings.model_dump(mode="json", include=set(SEARCHED))
        | {"term_weight": choice.term_weight},
    }
    write_json(out.trial, trial)
