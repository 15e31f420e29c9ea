"""A plan as plain text."""

import polars as pl

from lablda_core.labels.groups import SPELLING
from lablda_core.labels.plan import LabelPlan
from lablda_core.labels.rules import quoted

PRUNED_EXAMPLES = 8
SUGGESTIONS_SHOWN = 25


def describe_plan(plan: LabelPlan) -> str:
    """Each merge with its reason, what goes, and suggestions. The figures come last, to stay on screen."""
    tags = plan.tags.filter(pl.col("documents") > 0)
    sections = [
        *_merges(tags),
        _removals(tags),
        _suggestions(plan),
        _unmatched(plan),
        _described(plan),
        _figures(plan),
    ]
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def _figures(plan: LabelPlan) -> list[str]:
    return [
        line.format(**plan.summary)
        for line in (
            "Labels     {labels_before:,} found, {labels_merged:,} after merging, {labels_after:,} kept",
            "Coverage   {coverage_before:.1%} of {documents:,} training documents had a label, "
            "{coverage_after:.1%} still do ({lost_all_labels:,} lost all)",
            "Tag uses   {uses_kept:.1%} kept",
        )
    ]


def _merges(tags: pl.DataFrame) -> list[list[str]]:
    """A line for each label and reason. The few merges that deserve a look stand apart from the many."""
    by_spelling, others = [], []
    variants = tags.filter("kept", pl.col("raw") != pl.col("name"))
    grouped = variants.group_by("name", "label_documents", "reason", maintain_order=True)
    for name, total, reason, raws, counts in grouped.agg("raw", "documents").iter_rows():
        joined = ", ".join(f"{quoted(raw)} ({count:,})" for raw, count in zip(raws, counts, strict=True))
        line, reason = f"  {quoted(name)} ({total:,}) <- {joined}", reason.removeprefix("merged: ")
        if reason == SPELLING:
            by_spelling.append(line)
        else:
            others.append(f"{line}: {reason}")
    headed = {f"Merged: {SPELLING}": by_spelling, "Merged: by name and content, or by a rule": others}
    return [[heading, *lines] for heading, lines in headed.items() if lines]


def _removals(tags: pl.DataFrame) -> list[str]:
    lines = []
    removed = tags.filter(~pl.col("kept")).group_by("reason", maintain_order=True)
    for reason, names in removed.agg(pl.coalesce("name", "raw").unique(maintain_order=True)).iter_rows():
        more = f" and {len(names) - PRUNED_EXAMPLES:,} more" if len(names) > PRUNED_EXAMPLES else ""
        examples = ", ".join(map(quoted, names[:PRUNED_EXAMPLES]))
        lines.append(f"  {reason.removeprefix('pruned: ')}: {examples}{more}")
    return ["Pruned", *lines] if lines else []


def _suggestions(plan: LabelPlan) -> list[str]:
    shown = plan.suggestions.head(SUGGESTIONS_SHOWN)
    lines = [f"  {rule}  # {evidence}" for rule, evidence in shown.select("rule", "evidence").iter_rows()]
    heading = (
        f"Suggested ({len(shown)} of {len(plan.suggestions)}): paste the right ones into a --label-rules file"
    )
    return [heading, *lines] if lines else []


def _unmatched(plan: LabelPlan) -> list[str]:
    lines = [f"  {mention}" for mention in plan.summary["unmatched_rules"]]
    return ["In the rules, but on no training document", *lines] if lines else []


def _described(plan: LabelPlan) -> list[str]:
    labels = plan.summary.get("without_documents", [])
    lines = [f"  {label}" for label in labels[:SUGGESTIONS_SHOWN]]
    return [f"Also given: {len(labels):,} of --label-info, on no training document", *lines] if lines else []
