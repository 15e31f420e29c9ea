"""The stage itself: merge first, so that variants add up, then prune."""

from dataclasses import replace
from typing import TYPE_CHECKING

import polars as pl

from lablda_core.labels.groups import Groups
from lablda_core.labels.plan import TAG_SCHEMA, LabelPlan, summarise_plan
from lablda_core.labels.prune import prune, require_two
from lablda_core.labels.rules import read_rules
from lablda_core.labels.usage import document_counts, renamed, tag_uses
from lablda_core.settings.labels import LabelSettings

if TYPE_CHECKING:
    from lablda_core.labels.content import ReadCounts


def plan_labels(labels: pl.Series, word_counts: "ReadCounts", settings: LabelSettings) -> LabelPlan:
    """Plan from the training documents' raw `labels`.

    `word_counts(rows)` gives the documents x words counts of those rows, which come in ascending order.
    """
    # Loading a model imports this package, and should not wait for SciPy and RapidFuzz.
    from lablda_core.labels.candidates import find_candidates
    from lablda_core.labels.describing import match_info, with_info
    from lablda_core.labels.info_file import read_label_info
    from lablda_core.labels.merging import merge_variants, suggest

    uses = tag_uses(labels)
    counts = document_counts(uses)
    require_two(len(counts), "the training set", "Add documents with other labels")
    groups = Groups(counts, read_rules(settings.label_rules), settings.merge_labels)

    spelled = renamed(uses, {tag: groups.leader(tag) for tag in counts})
    candidates = find_candidates(spelled, word_counts)
    if settings.merge_labels:
        merge_variants(candidates, groups, single_label=spelled["row"].is_unique().all())

    dropped = groups.dropped()
    names = {tag: None if tag in dropped else groups.name(tag) for tag in groups.tags}
    merged = renamed(uses, names)
    sizes = document_counts(merged)
    if settings.label_rules:
        require_two(len(sizes), "merging and dropping", f"Merge or drop less in {settings.label_rules}")
    require_two(
        len(sizes), "merging variants", "Add documents with other labels, or set merge_labels = false"
    )

    unpruned = LabelPlan(
        tags=_tag_table(groups, names, sizes, {}),
        summary={},
        suggestions=suggest(candidates, groups, dropped),
        drop_patterns=groups.patterns,
        open_keys=None if settings.merge_labels else sorted(groups.ruled_keys),
    )
    info = match_info(read_label_info(settings.label_info), unpruned)
    pruned, minimum = prune(merged, len(labels), settings, spared=set(info))
    kept = merged.filter(~pl.col("tag").is_in(list(pruned)))
    summary = summarise_plan(uses, merged, kept, len(labels))
    summary |= {"min_label_docs": minimum, "unmatched_rules": groups.unmatched()}
    plan = replace(unpruned, tags=_tag_table(groups, names, sizes, pruned), summary=summary)
    return with_info(plan, info, sizes, settings) if info else plan


def _tag_table(
    groups: Groups, names: dict[str, str | None], sizes: dict[str, int], pruned: dict[str, str]
) -> pl.DataFrame:
    rows = []
    for tag, name in names.items():
        if name is None:
            reason = "dropped by a rule"
        elif name in pruned:
            reason = f"pruned: {pruned[name]}"
        elif tag == name:
            reason = "kept"
        else:
            reason = f"merged: {why}" if (why := groups.reason(tag)) else "renamed by a rule"
        kept = name in sizes and name not in pruned
        rows.append((tag, name, kept, groups.documents[tag], sizes.get(name or "", 0), reason))
    table = pl.DataFrame(rows, schema=TAG_SCHEMA, orient="row")
    return table.sort("label_documents", "name", descending=[True, False], maintain_order=True)
