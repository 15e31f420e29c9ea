"""Reading a source as corpus frames, and splitting them into training and test documents.

A corpus frame has the columns `id`, `text` (never null), `labels` (a list, maybe empty) and `split`
(train, test or null). Ready-made tokens add `tokens`, and `text` is then those joined by spaces.
"""

from lablda_core.corpus.download import public_name
from lablda_core.corpus.parts import Part
from lablda_core.corpus.sources import locate, read_corpus, require_labels, stream_corpus
from lablda_core.corpus.split import NoLabelsError, assign_split, text_fingerprints

__all__ = [
    "NoLabelsError",
    "Part",
    "assign_split",
    "locate",
    "public_name",
    "read_corpus",
    "require_labels",
    "stream_corpus",
    "text_fingerprints",
]
