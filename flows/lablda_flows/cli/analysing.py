"""The commands that study a model's topics, and documents through them."""

from argparse import Namespace

import polars as pl

from lablda_core.analysis.topic_tables import document_topics, topic_words
from lablda_core.files import own_file
from lablda_core.settings import Settings
from lablda_core.summary import summarise_model
from lablda_core.tables import write_table
from lablda_flows.cli.display import say, show
from lablda_flows.cli.model_io import load_model, read_documents, write_for_each
from lablda_flows.cli.summaries import describe_model, describe_subjects, describe_trends


def topics(options: Namespace, settings: Settings) -> None:
    tagger = load_model(options, settings, options.output)
    if options.output:
        write_table([topic_words(tagger)], options.output, own_file)
    summary = summarise_model(tagger, options.top_words)
    show(options, summary, describe_model(summary))


def shares(options: Namespace, settings: Settings) -> None:
    tagger, own_labels = load_model(options, settings, options.output), options.own_labels
    frames = read_documents(options, settings, tagger, with_labels=own_labels)
    write_for_each(options, frames, lambda each: document_topics(tagger, each, own_labels, settings.threads))


def discover(options: Namespace, settings: Settings) -> None:
    from lablda_core.analysis.discovery import Discovery

    tagger = load_model(options, settings, options.output, options.review)
    documents = pl.concat(read_documents(options, settings, tagger, with_labels=False), how="diagonal")
    found = Discovery.of(tagger, documents, settings.seed, settings.threads)
    subjects = found.subjects
    summary, lines = (
        {"documents": len(documents), "subjects": subjects},
        [describe_subjects(subjects, len(documents))],
    )
    if options.output:
        write_table([found.documents.drop("text")], options.output, own_file)
        summary["output"] = str(options.output)
        lines.append(f"Wrote {options.output}.")
    if options.review:
        write_table([found.sheet()], options.review, own_file)
        summary["review"] = str(options.review)
        lines.append(
            f"Wrote {options.review}. Name subjects under subject_name, and give it to run --corrections."
        )
    show(options, summary, "\n\n".join(lines))


def trends(options: Namespace, settings: Settings) -> None:
    from lablda_core.analysis.groups import Column, Groups, grouped
    from lablda_core.analysis.trends import Counts, Scored, label_names
    from lablda_core.corpus.documents import OTHER_COLUMNS, other_columns

    tagger, column, frames = load_model(options, settings, options.output), Column(options.by), []
    for documents in read_documents(options, settings, tagger, with_labels=False, kept=(options.by,)):
        column.add(other_columns(documents), len(documents))
        frames.append(documents.drop(OTHER_COLUMNS, strict=False))
    values, period = grouped(column.values(), settings)
    groups, labels = Groups.of(values), label_names(tagger)
    scored = Scored.of(tagger, pl.concat(frames, how="diagonal"), settings.threads)
    counts = Counts.estimated(tagger, scored, groups)
    if new := int(scored.is_new.sum()):
        say(f"{new:,} documents are in new subjects, and count for no label. See lablda discover.")
    table, rising = (
        counts.table(groups, labels),
        counts.rising(groups, labels).head(len(labels) if period else 0),
    )
    summary = {"documents": len(values), "period": period, "rising": rising.to_dicts()}
    text = describe_trends(table, rising)
    if options.output:
        write_table([table], options.output, own_file)
        show(options, summary | {"output": str(options.output)}, f"{text}\n\nWrote {options.output}.")
    else:
        show(options, summary | {"shares": table.to_dicts() if options.json else []}, text)
