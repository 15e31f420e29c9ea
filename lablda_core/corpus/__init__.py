"""Reading a source as corpus frames, and splitting them into training and test documents.

A corpus frame has the columns `id`, `text` (never null), `labels` (a list, maybe empty) and `split`
(train, test or null). Ready-made tokens add `tokens`, and `text` is then those joined by spaces.
In the pipeline, the struct `other_columns` holds the columns that were parsed, but a lone one of text.
"""

from lablda_core.corpus.following import read_part
from lablda_core.corpus.locating import locate
from lablda_core.corpus.new_documents import read_new
from lablda_core.corpus.parts import Part
from lablda_core.corpus.sources import read_corpus, stream_corpus, stream_new
from lablda_core.corpus.split import assign_split

__all__ = [
    "Part",
    "assign_split",
    "locate",
    "read_corpus",
    "read_new",
    "read_part",
    "stream_corpus",
    "stream_new",
]
