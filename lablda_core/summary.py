"""A model's vital figures and top words, as data and as plain text."""

from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from lablda_core.tagger import Tagger


def name_topics(labels: list[str], topic_labels: np.ndarray) -> list[str]:
    """A label's only topic has its name; several are numbered, as are the background's."""
    owners, sizes = (
        [*labels, "(background)"],
        np.bincount(topic_labels % (len(labels) + 1), minlength=len(labels) + 1),
    )
    return [
        owner if size == 1 else f"{owner} #{place + 1}"
        for owner, size in zip(owners, sizes, strict=True)
        for place in range(size)
    ]


def summarise(tagger: "Tagger", top_words: int) -> dict[str, Any]:
    topics, words = tagger.topics, tagger.vocabulary.words.to_numpy()
    occurrences = topics.weights.occurrences
    chances = occurrences[occurrences > 0] / occurrences.sum()
    described = zip(
        tagger.topic_names,
        topics.topic_labels,
        topics.sizes,
        topics.alpha,
        topics.top_words(top_words),
        strict=True,
    )
    return {
        "documents": tagger.n_documents,
        "words": int(occurrences.sum()),
        "vocabulary": len(tagger.vocabulary),
        "word_entropy": float(-(chances * np.log(chances)).sum()),
        "labels": dict(zip(tagger.labels, tagger.label_documents.tolist(), strict=True)),
        "term_weight": topics.weights.scheme,
        "scorer": tagger.settings.scorer,
        "alpha": float(topics.alpha.mean()),
        "eta": float(topics.eta.mean()),
        "sweeps": topics.trace[-1][0],
        "log_likelihood_per_word": topics.trace[-1][1],
        "topics": [
            {
                "name": name,
                "label": tagger.labels[label] if label >= 0 else None,
                "size": float(size),
                "alpha": float(alpha),
                "top_words": words[top].tolist(),
            }
            for name, label, size, alpha, top in described
        ],
    }


def describe_model(summary: dict[str, Any]) -> str:
    """What `lablda topics` prints."""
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
    width = min(40, max(5, *(len(topic["name"]) for topic in summary["topics"])))
    lines = [f"{name:<16}{value}" for name, value in figures.items()]
    lines += ["", f"{'Topic':<{width}}  {'Documents':>9}  {'Size':>11}  Top words"]
    for topic in summary["topics"]:
        documents = f"{summary['labels'][topic['label']]:,}" if topic["label"] is not None else ""
        lines.append(
            f"{topic['name']:<{width}}  {documents:>9}  {topic['size']:>11,.1f}  "
            + " ".join(topic["top_words"])
        )
    # Labels and tokens are users' text, and must not steer the terminal.
    return "\n".join("".join(letter if letter.isprintable() else "?" for letter in line) for line in lines)
