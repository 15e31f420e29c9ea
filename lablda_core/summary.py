"""A model's vital figures and top words."""

from typing import Any

import numpy as np

from lablda_core.model.allowed import name_topics
from lablda_core.tagger import Tagger


def summarise_model(tagger: Tagger, top_words: int) -> dict[str, Any]:
    topics, words = tagger.topics, tagger.vocabulary.words.to_numpy()
    occurrences = topics.weights.occurrences
    chances = occurrences[occurrences > 0] / occurrences.sum()
    ranked = topics.top_words(top_words)
    names = name_topics(tagger.plan.names, topics.topic_labels)
    stability = [None] * len(names) if topics.stability is None else topics.stability.tolist()
    described = zip(
        names,
        topics.topic_labels,
        topics.sizes,
        topics.alpha,
        ranked,
        tagger.topic_titles,
        stability,
        strict=True,
    )
    sizes = dict(zip(tagger.labels, tagger.label_documents.tolist(), strict=True))
    return {
        "documents": tagger.n_documents,
        "words": int(occurrences.sum()),
        "vocabulary": len(tagger.vocabulary),
        "word_entropy": float(-(chances * np.log(chances)).sum()),
        "labels": {label: sizes[label] for label in tagger.plan.real_labels},
        "term_weight": topics.weights.scheme,
        "scorer": tagger.settings.scorer,
        "alpha": float(topics.alpha.mean()),
        "eta": float(topics.eta.mean()),
        "sweeps": topics.trace[-1][0],
        "log_likelihood_per_word": topics.trace[-1][1],
        "topics": [
            {
                "name": name,
                "label": tagger.labels[label] if label not in (-1, tagger.plan.none_of_these) else None,
                "size": float(size),
                "alpha": float(alpha),
                "top_words": words[top].tolist(),
                "title": title,
                "stability": recurs,
            }
            for name, label, size, alpha, top, title, recurs in described
        ],
    }
