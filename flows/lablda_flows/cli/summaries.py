"""A model, and its scores on a file, as the terminal shows them."""

from typing import Any

import polars as pl

from lablda_core.corpus.observations import as_lines
from lablda_core.report.outcomes import describe_metrics
from lablda_core.report.wording import decimal, excerpt, percent, plural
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
    if any(topic["stability"] is not None for topic in summary["topics"]):
        details = ([topic["title"], decimal(topic["stability"], 2)] for topic in summary["topics"])
        for row, cells in zip(rows, [["Title", "Stability"], *details], strict=True):
            row[1:1] = cells
    return f"{columns(list(figures.items()))}\n\n{columns(rows)}"


def describe_subjects(subjects: list[dict[str, Any]], documents: int) -> str:
    if not subjects:
        return f"No new subject stands out among {plural(documents, 'document')}."
    covered = sum(subject["documents"] for subject in subjects)
    paragraphs = [
        f"{plural(len(subjects), 'new subject')}, in {covered:,} of {plural(documents, 'document')}."
    ]
    for subject in subjects:
        nearest = f", nearest to {subject['nearest_label']}" if subject["nearest_label"] else ""
        lines = [
            f"{subject['name']} ({plural(subject['documents'], 'document')}{nearest})",
            " ".join(subject["words"]),
        ]
        lines += [f"{excerpt(each['id'], 30)}: {excerpt(each['text'], 100)}" for each in subject["examples"]]
        paragraphs.append("\n  ".join(lines))
    return "\n\n".join(paragraphs)


def describe_trends(shares: pl.DataFrame, rising: pl.DataFrame) -> str:
    """Each group's largest labels."""
    group = shares.columns[0]
    rows = [[group, "Documents", "Largest labels"]]
    for (name,), own in shares.group_by(group, maintain_order=True):
        largest = (
            own.filter(pl.col("share") >= 0.005).sort("share", descending=True, maintain_order=True).head(3)
        )
        cells = (
            f"{label} {percent(share, 0)} ({100 * low:.0f}–{100 * high:.0f})"
            for label, share, low, high in largest["label", "share", "low", "high"].iter_rows()
        )
        rows.append(
            ["(blank)" if name is None else str(name), f"{own['documents'][0]:>9,}", ", ".join(cells)]
        )
    changes = [
        f"{label}, {percent(before)} to {percent(after)}"
        for label, before, after in rising.head(5).iter_rows()
    ]
    return columns(rows) + (f"\n\nRising: {'; '.join(changes)}." if changes else "")
