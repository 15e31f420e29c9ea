"""The commands that apply a model, without Prefect."""

import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from typing import Any

import polars as pl

from lablda_core.corpus import stream_new
from lablda_core.corpus.reading import Reading
from lablda_core.files import own_file
from lablda_core.report.wording import plural
from lablda_core.settings import Settings, SourceSettings
from lablda_core.summary import summarise_model
from lablda_core.tables import check_result_path, write_table
from lablda_core.tagger import Tagger
from lablda_core.workspace.layout import Workspace
from lablda_flows.cli.display import ProgressBar, columns, show


def predict(options: Namespace, settings: Settings) -> None:
    _apply(options, settings, Tagger.tag, settings.top_k, with_labels=False)


def explain(options: Namespace, settings: Settings) -> None:
    _apply(options, settings, Tagger.explain, options.words, with_labels=True)


def topics(options: Namespace, settings: Settings) -> None:
    tagger = Tagger.load(Workspace(settings.workdir).find_model(options.model))
    summary = summarise_model(tagger, options.top_words)
    show(options, summary, _describe_model(summary))


def _apply(
    options: Namespace,
    settings: Settings,
    method: Callable[..., pl.DataFrame],
    option: Any,
    with_labels: bool,
) -> None:
    """Stream the source through one of the model's methods, a batch at a time."""
    model = Workspace(settings.workdir).find_model(options.model)
    if options.output:
        check_result_path(options.output, options.source, model)
    tagger, documents = Tagger.load(model, settings.encoder), 0
    trained, is_label = Reading.stored(tagger.extras), tagger.plan.knows if with_labels else None

    def results(progress: ProgressBar) -> Iterator[pl.DataFrame]:
        nonlocal documents
        for batch in stream_new(options.source, settings.only(SourceSettings), trained, is_label):
            yield method(tagger, batch, option, settings.threads)
            documents += len(batch)
            progress(f"{documents:,} documents", 0, 0)

    if options.output is None:
        sys.stdout.writelines(result.write_ndjson() for result in results(ProgressBar()))
        return
    with ProgressBar() as bar:
        write_table(results(bar), options.output, own_file)
    summary = {"output": str(options.output), "documents": documents}
    show(options, summary, f"Wrote {options.output} for {plural(documents, 'document')}.")


def _describe_model(summary: dict[str, Any]) -> str:
    figures = {
        "Documents": f"{summary['documents']:,}",
        "Words": f"{summary['words']:,}",
        "Vocabulary": f"{summary['vocabulary']:,}",
        "Word entropy": f"{summary['word_entropy']:.3f} nats",
        "Labels": f"{len(summary['labels']):,}",
        "Term weight": summary["term_weight"],
        "Priors": f"alpha {summary['alpha']:.4g}, eta {summary['eta']:.4g} (means)",
        "Log-likelihood": f"{summary['log_likelihood_per_word']:.4f} per word",
        "Sweeps": summary["sweeps"] or "none needed: each document has one topic",
    }
    rows = [["Topic", "Documents", f"{'Size':>11}", "Top words"]]
    for topic in summary["topics"]:
        documents = "" if topic["label"] is None else f"{summary['labels'][topic['label']]:>9,}"
        rows.append([topic["name"], documents, f"{topic['size']:>11,.1f}", " ".join(topic["top_words"])])
    return f"{columns(list(figures.items()))}\n\n{columns(rows)}"
