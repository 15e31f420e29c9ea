"""Plain findings, each with something to try. A check returns nothing when it has nothing to say."""

import math
import shlex
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

import polars as pl

from lablda_core.encoder.files import SUGGESTED
from lablda_core.report.results import Results
from lablda_core.report.wording import excerpt, percent, plural

RARE_BELOW = 10  # training documents
FEW_TEST_DOCUMENTS = 200
LEADING_WORDS = 5
STABLE_FROM = 0.5
FEW_WORDS = 15_000  # in a label's training documents


@dataclass(frozen=True)
class Finding:
    level: Literal["warning", "note", "good"]
    title: str
    detail: str
    attempt: str = ""  # flags or a rule, as they are typed


def find_all(results: Results) -> list[Finding]:
    """The findings, gravest first."""
    found = [finding for check in CHECKS if (finding := check(results))]
    return sorted(found, key=lambda finding: ["warning", "note", "good"].index(finding.level))


def _against_current(results: Results) -> Finding | None:
    """Unlike the headline figures, this sets two versions against the same documents."""
    if not results.run["promoted"]:
        reasons = " ".join(results.run.get("held_back", []))
        return Finding("warning", "When it was made, this model did not replace the current one", reasons)
    if not (comparison := results.run.get("comparison")):
        return None
    detail = (
        f"On the same {plural(comparison['documents'], 'held-out document')} its LRAP is "
        f"{comparison['candidate']:.3f} against {comparison['current']:.3f}. "
        "The last section says what changed."
    )
    if comparison["candidate"] > comparison["current"] + _noise(comparison["documents"]):
        return Finding("good", "This model is ahead of the one it replaced", detail)
    return Finding("note", "This model is not clearly worse than the one it replaced", detail)


def _test_set(results: Results) -> Finding | None:
    scored, share = results.metrics["scored_documents"], results.metrics["metrics"].get("p_at_1")
    if share is None:
        detail = "No labelled documents were held out, so nothing here says how well new ones are tagged."
        return Finding("warning", "The model is untested", detail, "--test-fraction 0.2")
    if scored >= FEW_TEST_DOCUMENTS:
        return None
    # Wilson's interval stays honest for a handful of documents and for shares near 1.
    centre = (share * scored + 2) / (scored + 4)
    margin = 2 * math.sqrt(scored * share * (1 - share) + 1) / (scored + 4)
    return Finding(
        "note",
        f"The scores rest on only {plural(scored, 'test document')}",
        "On more such documents the first choice could be right anywhere from "
        f"{percent(round(abs(centre - margin), 2), 0)} to {percent(round(centre + margin, 2), 0)} "
        "of the time. Do not read much into small differences.",
    )


def _baseline(results: Results) -> Finding | None:
    own = results.metrics["metrics"].get("lrap")
    baseline = results.metrics["scorers"].get("naive_bayes", {}).get("lrap")
    if own is None or baseline is None:
        return None
    detail = f"Its LRAP is {own:.3f} against {baseline:.3f} for naive Bayes on the same words."
    noise = _noise(results.metrics["scored_documents"])
    if own > baseline + noise:
        return Finding("good", "The model beats the baseline", detail)
    attempt = "--scorer blend" if results.metrics["scorer"] == "topics" else ""
    if own < baseline - noise:
        return Finding("warning", "The model trails the baseline", detail, attempt)
    return Finding("note", "The model is level with the baseline", detail, attempt)


def _encoder(results: Results) -> Finding | None:
    """An encoder knows what words mean, which helps most where labels have few words to learn from."""
    tagger = results.tagger
    words_a_label = tagger.topics.weights.occurrences.sum() / len(tagger.labels)
    has_room = (results.metrics["metrics"].get("p_at_1") or 0) < 0.95
    if tagger.encoder or tagger.settings.scorer == "topics" or not has_room or words_a_label > FEW_WORDS:
        return None
    is_english = "the" in tagger.vocabulary.rules.stop_words
    detail = (
        f"The average label has only {words_a_label:,.0f} words to learn from. A pretrained encoder knows "
        "which other words mean the same. It is downloaded once, and runs on this machine."
    )
    if not is_english:
        detail += " Give --encoder one that knows the texts' language."
    return Finding("note", "An encoder is likely to help", detail, f"--encoder {SUGGESTED}" * is_english)


def _convergence(results: Results) -> Finding | None:
    trace = results.tagger.topics.trace
    if len(trace) < 2:
        return None
    sweeps, late = trace[-1][0], trace[min(len(trace) - 2, 3 * len(trace) // 4)]
    late_gain, whole_gain = trace[-1][1] - late[1], trace[-1][1] - trace[0][1]
    # The second limit keeps the noise of an already flat trace from counting as progress.
    if late_gain <= max(0.03 * whole_gain, 0.001 * abs(late[1])):
        return Finding(
            "good", "Training converged", f"The log-likelihood had levelled off by sweep {sweeps}."
        )
    detail = f"The log-likelihood per word still rose by {late_gain:.3f} from sweep {late[0]} to {sweeps}."
    if results.run["started_from"]:
        detail += " A run that continues from the last model takes fewer sweeps."
        return Finding("note", "Training has not converged", detail, "--no-warm-start")
    attempt = f"--n-sweeps {max(3 * results.tagger.settings.n_sweeps, 100)}"
    return Finding("warning", "Training has not converged", detail, attempt)


def _stability(results: Results) -> Finding | None:
    """A level log-likelihood says nothing about whether sub-topics are real."""
    subtopics = results.topics.filter(results.tagger.topics.is_subtopic).drop_nulls("stability")
    unstable = subtopics.filter(pl.col("stability") < STABLE_FROM).sort("stability")
    if unstable.is_empty():
        return None
    return Finding(
        "warning" if len(unstable) > len(subtopics) / 2 else "note",
        f"Chance shapes {len(unstable):,} of {plural(len(subtopics), 'sub-topic')}",
        f"They come out differently under another seed, as {_listed(unstable['name'].head(3))} did. "
        "Their labels may have fewer subjects, or too few documents to show them.",
        "" if results.tagger.settings.topics_per_label == "auto" else "--topics-per-label auto",
    )


def _leakage(results: Results) -> Finding | None:
    repeated = results.metrics["test_also_in_train"]
    if not repeated:
        return None
    share = repeated / results.metrics["documents"]["test"]
    return Finding(
        "warning" if share >= 0.01 else "note",
        f"The test set has {plural(repeated, 'document')} also in training",
        f"That is {percent(share)} of it, and flatters the scores. Remove the repeats, or leave out the "
        "split column: lablda's own split keeps identical texts together.",
    )


def _rare_labels(results: Results) -> Finding | None:
    is_rare = (pl.col("train_documents") < RARE_BELOW) & ~pl.col("label").is_in(
        list(results.tagger.plan.info)
    )
    rare = results.per_label.filter(is_rare).sort("train_documents", "label")
    if rare.is_empty():
        return None
    others = len(results.per_label) - len(rare)
    return Finding(
        "warning" if len(rare) > others / 4 else "note",
        f"Too rare to learn well: {len(rare):,} of {plural(len(results.per_label), 'label')}",
        f"Each has fewer than {RARE_BELOW} training documents, such as {_listed(rare['label'].head(3))}. "
        "Label more documents, describe these with --label-info, merge them into broader labels, or "
        "prune them.",
        f"--min-label-docs {RARE_BELOW}" if others >= 2 else "",
    )


def _confusion(results: Results) -> Finding | None:
    pairs = results.confused_pairs.filter(pl.col("documents") >= 5, pl.col("share") >= 0.1)
    if pairs.is_empty():
        return None
    label, taken_for, documents, share = pairs.row(0)
    return Finding(
        "warning" if share >= 0.25 else "note",
        f"{_listed([label])} is often taken for {_listed([taken_for])}",
        f"This happens to {documents:,} of its test documents ({percent(share, 0)}). If the two mean the "
        "same, merge them in a label rules file. If not, more topics may tell them apart.",
        "--topics-per-label 3" if results.tagger.settings.topics_per_label == 1 else "",
    )


def _coverage(results: Results) -> Finding | None:
    coverage = results.metrics["label_coverage"]
    if coverage is None or coverage >= 0.98:
        return None
    return Finding(
        "warning" if coverage < 0.9 else "note",
        f"The model knows {percent(coverage, 0)} of the tags on the test documents",
        "The rest were pruned or never seen in training, and the scores leave them out. "
        "Merging rare tags into broader labels covers more.",
    )


def _junk_words(results: Results) -> Finding | None:
    """Words that lead many labels say nothing about any; nor do bare numbers and the remains of markup."""
    topics = results.topics.drop_nulls("label")
    leading = topics.select("label", word=pl.col("top_words").list.head(LEADING_WORDS)).explode("word")
    words = leading.drop_nulls().group_by("word").agg(labels=pl.col("label").n_unique())
    everywhere = pl.col("labels") >= max(4, len(results.per_label) / 5)
    debris = pl.col("word").str.contains(r"^(\d{1,3}|https?|www|nbsp|amp|quot|lt|gt|href)$")
    junk = words.filter(everywhere | (debris & (pl.col("labels") >= len(results.per_label) / 50)))
    if junk.is_empty():
        return None
    worst = junk.sort("labels", "word", descending=[True, False])["word"].head(5)
    affected = leading.filter(pl.col("word").is_in(worst.implode()))["label"].n_unique()
    return Finding(
        "note",
        f"Uninformative words lead the topics of {plural(affected, 'label')}",
        f"Look at {_listed(worst)}. Let background topics take them up, or drop them.",
        shlex.join(["--stop-words", ",".join(worst)]),
    )


def _unknown_words(results: Results) -> Finding | None:
    rate = results.metrics["unknown_word_rate"]
    if rate is None or rate < 0.2:
        return None
    detail = (
        "The model never met them in training. More documents help most; naming the language adds stemming."
    )
    return Finding("note", f"{percent(rate, 0)} of the words in held-out documents are unknown", detail)


def _dropped_rows(results: Results) -> Finding | None:
    documents = results.metrics["documents"]
    if documents["dropped"] < 0.01 * documents["read"]:
        return None
    title = f"Dropped: {documents['dropped']:,} of {plural(documents['read'], 'row')}"
    return Finding(
        "warning", title, "The next section gives the reasons. Check that the right text column was read."
    )


def _duplicate_ids(results: Results) -> Finding | None:
    if not (repeated := results.metrics["duplicate_ids"]):
        return None
    detail = "Every row was kept. Match predictions to the input by row order, or make the ids unique."
    return Finding("note", f"The input has {plural(repeated, 'duplicate id')}", detail)


def _idle_rules(results: Results) -> Finding | None:
    if not (unmatched := results.tagger.plan.summary["unmatched_rules"]):
        return None
    detail = f"Check the spelling at {excerpt('; '.join(unmatched), 200)}."
    return Finding(
        "note", f"The label rules name {plural(len(unmatched), 'tag')} that training never met", detail
    )


def _noise(documents: int) -> float:
    """Roughly the gap in LRAP that chance alone opens between two models on so many documents."""
    return max(0.005, 0.3 / math.sqrt(documents))


def _listed(names: Iterable[str]) -> str:
    return ", ".join(f"“{excerpt(name, 60)}”" for name in names)


CHECKS: tuple[Callable[[Results], Finding | None], ...] = (
    _against_current, _test_set, _baseline, _convergence, _stability, _leakage, _dropped_rows, _coverage,
    _rare_labels, _encoder, _confusion, _junk_words, _unknown_words, _duplicate_ids, _idle_rules,
)  # fmt: skip
