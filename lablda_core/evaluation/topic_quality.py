"""How good the topics are as topics: held-out perplexity, and the coherence of their top words."""

import numpy as np
import polars as pl
from scipy import sparse

from lablda_core.model.inference import Inference
from lablda_core.model.topics import Topics
from lablda_core.settings import ModelSettings
from lablda_core.tagger import Tagger
from lablda_core.text.bags import with_values

_DOCUMENTS_AT_ONCE = 64
TOP_WORDS = 10


def completion_perplexity(topics: Topics, settings: ModelSettings, bags: sparse.csr_array) -> float | None:
    """Infer shares from a random half of each document, and score the other half (Wallach et al. 2009)."""
    seen = np.random.default_rng(0).binomial(bags.data.astype(np.int64), 0.5).astype(np.float32)
    shown, hidden = (with_values(bags, counts).copy() for counts in (seen, bags.data - seen))
    shown.eliminate_zeros()
    hidden.eliminate_zeros()
    if not hidden.nnz:
        return None
    inference, surprise = Inference(topics, settings), 0.0
    for first in range(0, bags.shape[0], _DOCUMENTS_AT_ONCE):
        given, asked = shown[first : first + _DOCUMENTS_AT_ONCE], hidden[first : first + _DOCUMENTS_AT_ONCE]
        shares = inference.shares(given, topics.weights.apply(given))
        shares[shares.sum(axis=1) == 0] = topics.sizes / max(topics.sizes.sum(), 1e-9) + 1e-9
        surprise -= asked.data @ np.log(inference.chances(shares, asked), dtype=np.float64)
    return float(np.exp(surprise / hidden.data.sum(dtype=np.float64)))


def describe_topics(tagger: Tagger, bags: sparse.csr_array) -> pl.DataFrame:
    topics, words = tagger.topics, tagger.vocabulary.words.to_numpy()
    top_words = topics.top_words(TOP_WORDS)
    return pl.DataFrame(
        {
            "name": tagger.topic_names,
            "label": [tagger.labels[label] if label >= 0 else None for label in topics.topic_labels],
            "size": topics.sizes,
            "coherence": pl.Series(coherences(top_words, bags), dtype=pl.Float64),
            "top_words": pl.Series([words[top].tolist() for top in top_words], dtype=pl.List(pl.String)),
            "title": pl.Series(
                [words[top].tolist() for top in topics.title_words()], dtype=pl.List(pl.String)
            ),
            "stability": pl.Series(
                [None] * len(top_words) if topics.stability is None else topics.stability, dtype=pl.Float64
            ),
        }
    ).with_row_index("topic")


def coherences(top_words: list[np.ndarray], bags: sparse.csr_array) -> list[float | None]:
    """Each topic's mean NPMI (Bouma 2009) over pairs of its top words, by the documents that hold them."""
    holders = with_values(bags, np.ones(bags.nnz, np.float32)).tocsc()
    present = np.zeros((max(map(len, top_words)), -(-bags.shape[0] // 64) * 64), bool)

    def coherence(words: np.ndarray) -> float:
        present[:] = False
        for row, word in zip(present, words, strict=False):
            row[holders.indices[holders.indptr[word] : holders.indptr[word + 1]]] = True
        bits = np.packbits(present[: len(words)], axis=1).view(np.uint64)
        joint = np.bitwise_count(bits[:, None] & bits).sum(axis=2) / bags.shape[0]
        first, second = np.triu_indices(len(words), 1)
        both, apart = joint[first, second], joint[first, first] * joint[second, second]
        with np.errstate(divide="ignore", invalid="ignore"):
            npmi = np.log(both / apart) / -np.log(both)
        return float(np.select([both == 0, both == 1], [-1, 1], npmi).mean())

    return [coherence(words) if len(words) > 1 else None for words in top_words]
