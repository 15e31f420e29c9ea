"""What is different in a new version."""

from typing import Any

from lablda_core.tagger import Tagger
from lablda_core.workspace.promotion.contender import Contender

_TOP_WORDS = 10


def changes(candidate: Contender, current: Contender) -> dict[str, Any]:
    """The training documents, labels and top words that came and went."""
    new, old, now, before = candidate.tagger, current.tagger, candidate.trained, current.trained
    kept = int(now.is_in(before.implode()).sum())
    new_words, old_words = _top_words(new), _top_words(old)
    moved = [
        {
            "label": label,
            "entered": [word for word in words if word not in old_words[label]],
            "left": [word for word in old_words[label] if word not in words],
        }
        for label, words in new_words.items()
        if label in old_words and set(words) != set(old_words[label])
    ]
    return {
        "documents_added": len(now) - kept,
        "documents_removed": len(before) - kept,
        "labels_added": sorted(new_words.keys() - old_words.keys()),
        "labels_removed": sorted(old_words.keys() - new_words.keys()),
        "top_words": sorted(moved, key=lambda change: -len(change["entered"])),
    }


def _top_words(tagger: Tagger) -> dict[str, list[str]]:
    words = tagger.vocabulary.words.to_numpy()
    ranked = tagger.topics.top_words(_TOP_WORDS, by_label=True)
    return {label: words[top].tolist() for label, top in zip(tagger.labels, ranked, strict=True)}
