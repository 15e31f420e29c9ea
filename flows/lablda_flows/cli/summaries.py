"""A model, and its scores on a file, as the terminal shows them."""

from typing import Any

import polars as pl

from lablda_core.corpus.observations import as_lines
from lablda_core.report.outcomes import describe_metrics
from lablda_core.report.wording import decimal, percent
from lablda_flows.cli.display import columns


def describe_evaluation(figures: dict[str, Any], per_label: pl.DataFrame) -> str:
    documents, trained_on = figures["documents"], figures["trained_on"]
    seen = "not recorded in this model file" if trained_on is None else f"{trained_on:,} of those scored"
    if rest := figures["metrics_without_trained"]:
        seen += f". Without them: {describe_metrics(rest)}"
    lines = {
        "Documents": f"{documents['read']:,} read: {documents['test']:,} scored, "
        f"{documents['unlabelled']:,} with no known label, {documents['dropped']:,} with no text",
        "Trained on": seen,
        "Scores": describe_metrics(figures["metrics"]),
        "Tags": f"{percent(figures['precision'])} right, on {percent(figures['coverage'])} "
        "of the labelled documents",
        "Labels": f"the model knows {percent(figures['label_coverage'])} of those on the documents",
    }
    rows = [["Label", "True", "Given", "Precision", "Recall", "F1"]]
    met = per_label.filter(pl.col("test_documents") + pl.col("given") > 0)
    for row in met.sort("test_documents", descending=True, maintain_order=True).iter_rows(named=True):
        shares = (decimal(row[name], 2) for name in ("precision", "recall", "f1"))
        rows.append([row["label"], f"{row['test_documents']:,}", f"{row['given']:,}", *shares])
    return f"{as_lines(lines)}\n\n{columns(rows)}"


def describe_model(summary: dict[str, Any]) -> str:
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
