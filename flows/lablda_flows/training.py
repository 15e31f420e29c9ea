"""The main flow: from a labelled corpus to a versioned model and its report."""

from pathlib import Path
from typing import Any

from prefect import flow

from lablda_core.settings import Settings
from lablda_flows.common import DEFAULTS, FLOW_OPTIONS, show_file, show_table
from lablda_flows.outcome import summarise, verdict
from lablda_tasks.display import say
from lablda_tasks.job import Job, open_job
from lablda_tasks.model import evaluate, infer, train
from lablda_tasks.prepare import Corpus, ingest, labels, split, tokenise, vocabulary
from lablda_tasks.release import Candidate, compare, publish, report


@flow(name="lablda-run", **FLOW_OPTIONS)
def run_flow(source: str | None = None, settings: Settings = DEFAULTS) -> dict[str, Any]:
    """Train on a labelled corpus, doing only the work that its changes call for.

    Args:
        source: A file, folder, pattern or URL. Without one, the bundled sample.
        settings: Anything that is left out takes its default.
    """
    with open_job("run", source, settings) as job:
        corpus = prepare(job)
        plan = labels(job, corpus)
        model = train(job, corpus, plan)
        inferred = infer(job, corpus, model)
        evaluated = evaluate(job, corpus, model, inferred)

        candidate = Candidate(corpus, plan, model, inferred, evaluated)
        record = compare(job, candidate)
        page = report(job, candidate, record)
        version = publish(job, candidate, record)
        return _announce(summarise(job, version, page))


def prepare(job: Job) -> Corpus:
    ingested = ingest(job)
    sides = split(job, ingested)
    tokens = tokenise(job, ingested)
    words = vocabulary(job, sides, tokens)
    return Corpus.of(ingested, sides, tokens, words)


def _announce(outcome: dict[str, Any]) -> dict[str, Any]:
    name, news = outcome["name"], verdict(outcome)
    say(news)
    figures = outcome["metrics"] | {f"{side}_documents": n for side, n in outcome["documents"].items()}
    show_table(name, "metrics", [{"metric": key, "value": value} for key, value in figures.items()], news)
    show_file(name, "report", Path(outcome["report"]), f"The report of version {outcome['version']}.")
    return outcome
