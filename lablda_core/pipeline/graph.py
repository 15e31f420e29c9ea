"""Which stage feeds which. The flows, the command line and the tests all run these functions."""

import logging
from typing import Any

from lablda_core.corpus.observations import Observations
from lablda_core.encoder.encoding import Encoder
from lablda_core.labels.info import LabelInfo, described
from lablda_core.labels.info_file import read_label_info
from lablda_core.pipeline.candidate import Candidate
from lablda_core.pipeline.corpus import Corpus
from lablda_core.pipeline.runner import Runner
from lablda_core.pipeline.stages.correct import Corrections, correct
from lablda_core.pipeline.stages.encode import encode
from lablda_core.pipeline.stages.evaluate import evaluate
from lablda_core.pipeline.stages.group import group
from lablda_core.pipeline.stages.infer import Tags, infer, tag
from lablda_core.pipeline.stages.ingest import Shards, ingest
from lablda_core.pipeline.stages.labels import Plan, labels
from lablda_core.pipeline.stages.locate import locate
from lablda_core.pipeline.stages.release import compare, publish, report
from lablda_core.pipeline.stages.split import split
from lablda_core.pipeline.stages.tokenise import tokenise
from lablda_core.pipeline.stages.train import start_for, train
from lablda_core.pipeline.stages.tune import candidates, trials
from lablda_core.pipeline.stages.vocabulary import vocabulary
from lablda_core.report.outcomes import announce_precision
from lablda_core.workspace.promotion.history import basis_for, check_same_source, kept_by_hand
from lablda_core.workspace.versions import Version

log = logging.getLogger(__name__)


def read(run: Runner, model: Version | None, labelled: bool = True) -> Shards:
    """Read the source as `model` read its own, unless the settings say otherwise."""
    with run(locate, labelled, model) as source:
        shards = run(ingest, source)
        run.inputs = [{"name": part.name, "fingerprint": mark} for part, mark in source.fingerprints.items()]
    run.reading, run.seen = source.reading, Observations.joined([source.seen, *shards.observations()])
    for line in run.seen.warnings():
        log.warning("%s", line)
    return shards


def corrected(run: Runner, shards: Shards, info: dict[str, LabelInfo]) -> Shards:
    if not (run.settings.corrections or run.store.corrections.exists()):
        return shards
    run.corrections = corrections = Corrections(run, shards, info)
    if not corrections:
        return shards
    run.inputs.append({"name": "corrections", "fingerprint": corrections.digest})
    return run(correct, shards, corrections)


def prepare(run: Runner, model: Version | None) -> tuple[Corpus, Plan]:
    settings, info = run.settings, read_label_info(run.settings.label_info)
    encoder = Encoder.find(settings.encoder, settings.strip_html) if settings.encoder else None
    shards = read(run, model)
    grouped = run(group, shards, list(run.inputs)) if settings.grouping_columns else None
    shards = corrected(run, shards, info)
    splits = run(split, shards)
    tokens = run(tokenise, shards)
    counts = run(vocabulary, splits, tokens, [described(*each) for each in info.items()])
    plan = run(labels, splits, counts)
    if run.corrections:
        run.corrections.warn_of_pruned(plan.load())
    vectors = run(encode, shards, encoder) if encoder else None
    return Corpus(run.reading, shards, splits, counts, encoder, vectors, grouped), plan


def make_candidate(run: Runner) -> Candidate:
    corpus, plan = prepare(run, run.store.current())
    if not run.settings.name:
        check_same_source(
            run.store, run.source, run.workspace.root, corpus.splits.read("fingerprint").to_series()
        )
    model = run(train, corpus, plan, start_for(run, corpus, plan))
    if run.settings.min_precision:
        announce_precision(model.load(), run.settings.min_precision)
    predictions = run(infer, corpus, model)
    evaluation = run(evaluate, corpus, model, predictions)
    return Candidate(corpus, plan, model, predictions, evaluation)


def release(run: Runner, candidate: Candidate) -> Version:
    """Make the candidate a version, unless it is the latest one already or one made by hand is to stay."""
    store = run.store
    with store.locked():
        store.sync()
        if run.corrections is not None:
            run.corrections.ledger.save(store.corrections)
        settings, is_due = run.settings.model_dump(mode="json"), run.trigger == "schedule"
        if run.trigger == "hand" or not kept_by_hand(store, run.inputs, settings, is_due):
            decision = run(compare, candidate, basis_for(store, candidate.digest))
            run(report, candidate, decision, candidate.corpus.grouped)
            run(publish, candidate, decision)
            store.sync()
        store.trim(run.settings.keep_versions)
        return store.versions()[-1]


def tag_source(run: Runner, version: Version) -> tuple[Shards, Tags]:
    shards = read(run, version, labelled=False)
    return shards, run(tag, shards, version.files)


def tune(run: Runner) -> list[dict[str, Any]]:
    """Each trial's settings and figures, the best first."""
    searched = candidates(run.settings)
    corpus, plan = prepare(run, run.store.current())
    return run(trials, corpus, plan, searched).best_first(run.settings)
