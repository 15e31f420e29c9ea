"""Is the model good? Headline metrics beside the baseline and the previous version."""

from typing import Any

from lablda_core.report.page import Section
from lablda_core.report.results import Results

METRICS = {
    "p_at_1": ("Precision at 1", "How often the model's first choice is one of the document's labels."),
    "lrap": ("LRAP", "How near the top the right labels are ranked. 1 is ahead of every wrong one."),
    "micro_f1": ("Micro F1", "Tags given wrongly and tags missed, weighed together over all documents."),
    "macro_f1": ("Macro F1", "F1 averaged over the labels, so a rare one counts as much as a common one."),
}
ACCURACY = ("Accuracy", "How often the model gives a document its own label.")
SCORERS = {
    "topics": "Topic model",
    "linear": "Linear model",
    "ngrams": "N-grams",
    "naive_bayes": "Naive Bayes",
}


def gather(results: Results) -> Section:
    metrics = results.metrics
    scores, baseline = metrics["metrics"], metrics["scorers"].get("naive_bayes", {})
    previous = results.history[-1] if results.history else None
    earlier = previous["metrics"] if previous else {}
    described = headline_metrics(results)
    headline = [
        {
            "name": name,
            "meaning": meaning,
            "value": scores[key],
            "baseline": baseline.get(key),
            "previous": earlier.get(key),
        }
        for key, (name, meaning) in described.items()
        if scores.get(key) is not None
    ]
    return Section(
        {
            "headline": headline,
            "previous": previous,
            "scorers": {key: SCORERS.get(key, key.capitalize()) for key in metrics["scorers"]},
            "comparison": _side_by_side(metrics, {key: name for key, (name, _) in described.items()}),
        }
    )


def headline_metrics(results: Results) -> dict[str, tuple[str, str]]:
    """Each headline metric's name and meaning."""
    return METRICS | {"p_at_1": ACCURACY} if results.metrics["single_label"] else METRICS


def _side_by_side(metrics: dict[str, Any], names: dict[str, str]) -> list[dict[str, Any]]:
    if not metrics["single_label"]:  # With one label a document these cannot pass 1/3 and 1/5.
        names = {"p_at_1": "", "p_at_3": "Precision at 3", "p_at_5": "Precision at 5"} | names
    rows = []
    for key, name in (names | {"ndcg": "NDCG"}).items():
        scores = {
            scorer: found[key] for scorer, found in metrics["scorers"].items() if found.get(key) is not None
        }
        if scores:
            rows.append({"name": name, "scores": scores, "best": max(scores.values())})
    return rows
