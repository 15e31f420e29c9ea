"""Passages credited to labels, as offsets into the original text, and each label's best snippet."""

import numpy as np
import polars as pl
from scipy import sparse

from lablda_core.attribution.chain import Credit, LabelWords, Text, credit_tokens
from lablda_core.attribution.gaps import read_gaps
from lablda_core.compiled import over_rows
from lablda_core.model.topics import Topics
from lablda_core.text.bags import count_words
from lablda_core.text.markup import blank_tags
from lablda_core.text.tokeniser import documents_of, tokenise_with_spans
from lablda_core.text.vocabulary import Vocabulary

SNIPPET_TOKENS = 30


def label_words(topics: Topics) -> LabelWords:
    counts = topics.label_counts.sorted_indices()
    everywhere = topics.counts.sum(axis=1, dtype=np.float64)
    # A floor of a few tokens keeps a word seen once from outweighing its whole sentence.
    floor = 3 * everywhere.sum() / max(topics.weights.occurrences.sum(), 1) + 1e-9
    common = (everywhere + floor) / (everywhere.sum() + floor)
    in_background = (everywhere - counts.sum(axis=1, dtype=np.float64)).clip(min=0)
    return LabelWords(
        counts.indptr, counts.indices, counts.data, in_background, common, topics.label_sizes + 1e-9
    )


def credit_words(
    frame: pl.DataFrame,
    targets: sparse.csr_array,
    vocabulary: Vocabulary,
    topics: Topics,
    model: LabelWords,
    threads: int | None,
) -> pl.DataFrame:
    """One row a token of each document in a corpus frame that has labels and known words."""
    texts = frame["text"]
    tokens, starts, ends = tokenise_with_spans(documents_of(frame), vocabulary.token_settings)
    if vocabulary.token_settings.strip_html and not tokens.ready_made:
        texts = texts.map_elements(blank_tags, return_dtype=pl.String)
    opens_sentence, wide_starts, wide_ends = read_gaps(texts, tokens.offsets, starts, ends)
    words = vocabulary.sequence(tokens)
    rows = np.repeat(np.arange(len(tokens), dtype=np.int32), np.diff(tokens.offsets))

    weighted = topics.weights.apply(
        count_words(words, tokens.offsets, None, len(vocabulary))
    ).sorted_indices()
    own_weights = np.zeros(len(words), np.float32)
    if weighted.nnz:
        own_weights[words >= 0] = weighted[rows[words >= 0], words[words >= 0]]

    text = Text(tokens.offsets, words, own_weights, opens_sentence, targets.indptr, targets.indices)
    credit = Credit(
        np.full(len(words), -1, np.int32), np.zeros(len(words), np.float32), np.zeros(len(words), np.float32)
    )
    over_rows(lambda first, last: credit_tokens(text, model, credit, first, last), len(tokens), threads)
    table = pl.DataFrame(
        {
            "row": rows,
            "start": starts,
            "end": ends,
            "wide_start": wide_starts,
            "wide_end": wide_ends,
            "opens_sentence": opens_sentence,
            "known": words >= 0,
            "label": credit.labels,
            "share": credit.shares,
            "evidence": credit.evidence,
        }
    )
    return table.filter((credit.labels >= 0) & (np.diff(weighted.indptr) > 0)[rows])


def to_passages(tokens: pl.DataFrame, texts: pl.Series, with_words: bool) -> pl.DataFrame:
    """Join runs of tokens that have one label: row, start, end, label, score, text, snippet (and words)."""
    changes = (pl.col("row").diff() != 0) | (pl.col("label").diff() != 0)
    # A run with no known word, such as "Is it", shows nothing: it joins the passage after it, or before.
    telling = pl.when(pl.col("known").any().over("passage")).then("label")
    tokens = tokens.with_columns(passage=changes.fill_null(True).cum_sum()).with_columns(label=telling)
    tokens = tokens.with_columns(pl.col("label").backward_fill().forward_fill().over("row"))
    tokens = tokens.with_columns(passage=changes.fill_null(True).cum_sum())
    span = {"start": pl.first("wide_start"), "end": pl.last("wide_end")}
    word = pl.struct("start", "end", "share", "evidence").filter("known")
    passages = tokens.group_by("passage", maintain_order=True).agg(
        pl.first("row", "label"), **span, score=pl.mean("share"), **({"words": word} if with_words else {})
    )

    # A snippet is a sentence of the passage, or an even part of a long one.
    sentence = (changes | pl.col("opens_sentence")).fill_null(True).cum_sum()
    part = pl.int_range(pl.len()) * ((pl.len() - 1) // SNIPPET_TOKENS + 1) // pl.len()
    snippets = (
        tokens.with_columns(sentence=sentence)
        .with_columns(part=part.over("sentence"))
        .group_by("sentence", "part", maintain_order=True)
        .agg(pl.first("row", "label", "passage"), **span, strength=(pl.col("evidence").clip(0) ** 2).sum())
        .sort("strength", descending=True, maintain_order=True)
        .unique(["row", "label"], keep="first")
    )
    originals = texts.to_list()
    snippets = snippets.select("passage", snippet=_cut(originals, snippets))
    passages = passages.with_columns(text=_cut(originals, passages))
    passages = passages.join(snippets, on="passage", how="left", maintain_order="left")
    return passages.select(
        "row", "start", "end", "label", "score", "text", "snippet", *["words"] * with_words
    )


def _cut(texts: list[str], spans: pl.DataFrame) -> pl.Series:
    # Python finds a character in constant time; UTF-8 columns would walk from the start for each passage.
    return pl.Series(
        [texts[row][start:end] for row, start, end in spans["row", "start", "end"].iter_rows()],
        dtype=pl.String,
    )
