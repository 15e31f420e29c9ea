"""The commands that apply a model, without Prefect."""

import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import polars as pl

from lablda_core.corpus import stream_new
from lablda_core.corpus.reading import Reading
from lablda_core.errors import InputError
from lablda_core.files import own_file
from lablda_core.progress import silent
from lablda_core.report.outcomes import announce_precision, count_outcomes, describe_outcomes
from lablda_core.report.wording import plural
from lablda_core.review.sheet import Review
from lablda_core.settings import Settings, SourceSettings
from lablda_core.summary import summarise_model
from lablda_core.tables import check_result_path, write_table
from lablda_core.tagger import Tagger
from lablda_core.workspace.layout import Workspace
from lablda_flows.cli.display import ProgressBar, say, show
from lablda_flows.cli.summaries import describe_evaluation, describe_model


def predict(options: Namespace, settings: Settings) -> None:
    tagger, outcomes = _load(options, settings, options.output, options.review), Counter[str]()
    review = Review(tagger, bool(settings.min_precision)) if options.review else None
    announce_precision(tagger, settings.min_precision)

    def tag(documents: pl.DataFrame) -> pl.DataFrame:
        tags = tagger.tag(documents, settings, settings.threads)
        outcomes.update(count_outcomes(tags))
        if review:
            review.add(tags, documents["text"])
        return tags

    _write(map(tag, _documents(options, settings, tagger, with_labels=False)), options.output)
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
    tagger, sizes = _load(options, settings, options.output), []

    def passages(documents: pl.DataFrame) -> pl.DataFrame:
        sizes.append(len(documents))
        return tagger.explain(documents, options.words, settings.threads)

    _write(map(passages, _documents(options, settings, tagger, with_labels=True)), options.output)
    if options.output:
        summary = {"output": str(options.output), "documents": sum(sizes)}
        show(options, summary, f"Wrote {options.output} for {plural(sum(sizes), 'document')}.")


def evaluate(options: Namespace, settings: Settings) -> None:
    from lablda_core.evaluation.fresh import evaluate_model

    tagger = _load(options, settings, options.output)
    if tagger.fingerprints is None:
        tagger = replace(tagger, fingerprints=Workspace(settings.workdir).trained_on(options.model))
    announce_precision(tagger, settings.min_precision)
    documents = _documents(options, settings, tagger, with_labels=True)
    figures, per_label = evaluate_model(tagger, documents, settings, settings.threads)
    if options.output:
        write_table([per_label], options.output, own_file)
    show(options, figures | {"per_label": per_label.to_dicts()}, describe_evaluation(figures, per_label))


def topics(options: Namespace, settings: Settings) -> None:
    tagger = Tagger.load(Workspace(settings.workdir).find_model(options.model))
    summary = summarise_model(tagger, options.top_words)
    show(options, summary, describe_model(summary))


def _load(options: Namespace, settings: Settings, *outputs: Path | None) -> Tagger:
    """The model, once it is sure that the outputs can be written."""
    model = Workspace(settings.workdir).find_model(options.model)
    paths = [path for path in outputs if path]
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError("Give -o and --review different files.")
    for path in paths:
        check_result_path(path, options.source, model)
    return Tagger.load(model, settings.encoder)


def _documents(
    options: Namespace, settings: Settings, tagger: Tagger, with_labels: bool
) -> Iterator[pl.DataFrame]:
    trained, is_label = Reading.stored(tagger.extras), tagger.plan.knows if with_labels else None
    done = 0
    with ProgressBar() if options.output else nullcontext(silent) as progress:
        for batch in stream_new(options.source, settings.only(SourceSettings), trained, is_label):
            yield batch
            done += len(batch)
            progress(f"{done:,} documents", 0, 0)


def _write(results: Iterator[pl.DataFrame], output: Path | None) -> None:
    if output:
        write_table(results, output, own_file)
    else:
        sys.stdout.writelines(result.write_ndjson() for result in results)
