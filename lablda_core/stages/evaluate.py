"""Account for every document, and score the tags, the baseline and the topics."""

from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse

from lablda_core.compiled import in_threads
from lablda_core.evaluation.metrics import band_metrics, frequency_bands, label_metrics, overall_metrics
from lablda_core.evaluation.topic_quality import coherences, completion_perplexity
from lablda_core.evaluation.verdicts import Verdicts, judge, verdict_table
from lablda_core.scoring.calibration import Calibration, choose, softmax
from lablda_core.scoring.examples import label_matrix
from lablda_core.scoring.linear import NaiveBayes
from lablda_core.scoring.predictions import NO_KNOWN_WORDS, NO_TEXT
from lablda_core.stages.files import (
    MODEL,
    WordCounts,
    evenly,
    read_documents,
    read_table,
    rows_where,
    write_json,
)
from lablda_core.stages.prepared import Prepared
from lablda_core.tagger import Tagger

LOST_LABELS = "all its labels were pruned or are unknown"
_TOP_WORDS = 10
_COHERENCE_DOCUMENTS = 20_000
_PERPLEXITY_DOCUMENTS = 2000
_BASELINE_BATCH = 512


def evaluate(
    prepared: Prepared, model: Path, inferred: Path, out: Path, *, threads: int | None = None
) -> None:
    """Write metrics.json, and the tables documents, per_label and topics."""
    tagger, counts = Tagger.load(model / MODEL), WordCounts(prepared)
    found = read_documents(prepared.split)
    documents = _account_for(found, tagger, counts)
    labelled = label_matrix(documents["true_labels"], tagger.labels)
    training, tested = (rows_where(documents["split"] == side) for side in ("train", "test"))

    stored = read_table(inferred / "verdicts.parquet")
    verdicts = {scorer: stored.filter(scorer=scorer) for scorer in tagger.ranker.calibrations}
    verdicts["naive_bayes"] = _baseline(tagger, counts, labelled, training, tested, threads)
    by_label = {scorer: label_metrics(labelled[tested], table) for scorer, table in verdicts.items()}
    scorers = {scorer: overall_metrics(verdicts[scorer], by_label[scorer]) for scorer in verdicts}

    scorer = tagger.settings.scorer
    per_label = pl.DataFrame({"label": tagger.labels, "train_documents": tagger.label_documents})
    per_label = per_label.with_columns(
        *by_label[scorer].drop("chosen"), frequency_bands(tagger.label_documents)
    )
    topics = _describe_topics(tagger, counts.take(evenly(training, _COHERENCE_DOCUMENTS)))
    held_out = counts.take(evenly(tested, _PERPLEXITY_DOCUMENTS))
    test_labels = tagger.plan.apply(found.filter(split="test")["labels"], keep_unknown=True).list.len().sum()
    trained_on = documents["fingerprint"].gather(training).implode()
    sides = {
        side: int((documents["split"] == side).sum()) for side in ("train", "test", "unlabelled", "dropped")
    }

    metrics = {
        "documents": {"read": len(documents)} | sides,
        "scorer": scorer,
        "single_label": tagger.ranker.single_label,
        "metrics": scorers[scorer],
        "scorers": scorers,
        "bands": band_metrics(per_label),
        "perplexity": completion_perplexity(tagger.topics, tagger.settings, held_out),
        "coherence": topics["coherence"].mean(),
        "label_coverage": labelled[tested].nnz / test_labels if test_labels else None,
        "scored_documents": len(tested),
        "unknown_word_rate": counts.about["unknown_word_rate"],
        "test_also_in_train": documents["fingerprint"].gather(tested).is_in(trained_on).sum(),
        "duplicate_ids": documents["id"].filter(documents["id"].is_duplicated()).n_unique(),
        "lost_all_labels": len(documents.filter(reason=LOST_LABELS)),
    }
    write_json(out / "metrics.json", metrics)
    for name, table in {"documents": documents, "per_label": per_label, "topics": topics}.items():
        table.write_parquet(out / f"{name}.parquet")


def _account_for(found: pl.DataFrame, tagger: Tagger, counts: WordCounts) -> pl.DataFrame:
    """Each document's final side, and the reason if it was set aside.

    A test document with no known words stays a test document: it is a miss, and must count as one.
    """
    side, no_words = pl.col("split"), pl.col("words") == 0
    lost = side.is_in(["train", "test"]) & (pl.col("true_labels").list.len() == 0)
    return found.with_columns(true_labels=tagger.plan.apply(found["labels"]), words=counts.lengths).select(
        "id",
        split=pl.when(lost)
        .then(pl.lit("unlabelled"))
        .when(no_words, side == "train")
        .then(pl.lit("dropped"))
        .otherwise(side),
        reason=pl.coalesce(
            pl.when(side == "dropped").then(pl.lit(NO_TEXT)),
            pl.when(lost).then(pl.lit(LOST_LABELS)),
            pl.when(no_words).then(pl.lit(NO_KNOWN_WORDS)),
            pl.when(side == "unlabelled").then(pl.lit("no labels")),
        ),
        **{name: name for name in ("true_labels", "words", "fingerprint", "shard", "row")},
    )


def _baseline(
    tagger: Tagger,
    counts: WordCounts,
    labelled: sparse.csr_array,
    training: np.ndarray,
    tested: np.ndarray,
    threads: int | None,
) -> pl.DataFrame:
    by_label = sum(
        labelled[rows].T.tocsr().astype(np.float32) @ bags for rows, bags in counts.stream(training)
    )
    baseline = NaiveBayes(sparse.csr_array(by_label).T.tocsr(), tagger.label_documents)
    threshold = np.inf if tagger.ranker.single_label else Calibration.threshold

    def verdicts_on(batch: tuple[np.ndarray, sparse.csr_array]) -> Verdicts:
        log_odds = baseline.log_odds(batch[1])
        return judge(labelled[batch[0]].toarray(), log_odds, choose(softmax(log_odds), threshold))

    verdicts = []
    for rows, bags in counts.stream(tested):
        cuts = [slice(first, first + _BASELINE_BATCH) for first in range(0, len(rows), _BASELINE_BATCH)]
        verdicts += in_threads(verdicts_on, [(rows[cut], bags[cut]) for cut in cuts], threads)
    return verdict_table(verdicts)


def _describe_topics(tagger: Tagger, bags: sparse.csr_array) -> pl.DataFrame:
    top_words, words = tagger.topics.top_words(_TOP_WORDS), tagger.vocabulary.words.to_numpy()
    return pl.DataFrame(
        {
            "name": tagger.topic_names,
            "label": [tagger.labels[label] if label >= 0 else None for label in tagger.topics.topic_labels],
            "size": tagger.topics.sizes,
            "coherence": pl.Series(coherences(top_words, bags), dtype=pl.Float64),
            "top_words": pl.Series([words[top].tolist() for top in top_words], dtype=pl.List(pl.String)),
        }
    ).with_row_index("topic")
