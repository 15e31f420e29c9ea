"""The commands that apply a model, without Prefect."""

from argparse import Namespace
from collections import Counter
from dataclasses import replace

import polars as pl

from lablda_core.files import own_file
from lablda_core.report.outcomes import announce_precision, count_outcomes, describe_outcomes
from lablda_core.report.wording import plural
from lablda_core.review.sheet import Review
from lablda_core.settings import Settings
from lablda_core.tables import write_table
from lablda_core.workspace.layout import Workspace
from lablda_flows.cli.display import say, show
from lablda_flows.cli.model_io import load_model, read_documents, write_for_each, write_results
from lablda_flows.cli.summaries import describe_evaluation


def predict(options: Namespace, settings: Settings) -> None:
    tagger, outcomes = load_model(options, settings, options.output, options.review), Counter[str]()
    review = Review(tagger, bool(settings.min_precision)) if options.review else None
    announce_precision(tagger, settings.min_precision)

    def tag(documents: pl.DataFrame) -> pl.DataFrame:
        tags = tagger.tag(documents, settings, settings.threads)
        outcomes.update(count_outcomes(tags))
        if review:
            review.add(tags, documents["text"])
        return tags

    write_results(map(tag, read_documents(options, settings, tagger, with_labels=False)), options.output)
    summary = {"output": str(options.output), "documents": outcomes.total(), "outcomes": outcomes}
    lines = [f"{plural(outcomes.total(), 'document')}: {describe_outcomes(outcomes)}."]
    if review:
        write_table([sheet := review.sheet()], options.review, own_file)
        summary |= {"review": str(options.review), "to_review": len(sheet)}
        lines.append(f"Wrote {options.review}, with {len(sheet):,} of the {review.doubtful:,} to review.")
    if options.output:
        show(options, summary, "\n".join([f"Wrote {options.output} for {lines[0]}", *lines[1:]]))
    elif review or settings.min_precision:
        say("\n".join(lines))


def explain(options: Namespace, settings: Settings) -> None:
    tagger = load_model(options, settings, options.output)
    frames = read_documents(options, settings, tagger, with_labels=True)
    write_for_each(options, frames, lambda each: [tagger.explain(each, options.words, settings.threads)])


def evaluate(options: Namespace, settings: Settings) -> None:
    from lablda_core.evaluation.fresh import evaluate_model

    tagger = load_model(options, settings, options.output)
    if tagger.fingerprints is None:
        tagger = replace(tagger, fingerprints=Workspace(settings.workdir).trained_on(options.model))
    announce_precision(tagger, settings.min_precision)
    documents = read_documents(options, settings, tagger, with_labels=True)
    figures, per_label = evaluate_model(tagger, documents, settings, settings.threads)
    if options.output:
        write_table([per_label], options.output, own_file)
    show(options, figures | {"per_label": per_label.to_dicts()}, describe_evaluation(figures, per_label))
