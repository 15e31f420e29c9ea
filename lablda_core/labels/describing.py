"""Match the rows of --label-info to a plan's labels, and add the labels that no document has."""

import logging
from collections.abc import Collection
from dataclasses import replace

import polars as pl
from rapidfuzz import process
from rapidfuzz.distance import OSA

from lablda_core.errors import InputError
from lablda_core.labels.info import LabelInfo, ancestors
from lablda_core.labels.plan import LabelPlan
from lablda_core.labels.spelling import spelling_key
from lablda_core.settings.labels import LabelSettings

log = logging.getLogger(__name__)

_MOST_UNUSED = 2000
_SHORTEST_TYPO = 7


def match_info(rows: dict[str, LabelInfo], plan: LabelPlan) -> dict[str, LabelInfo]:
    """The rows by the plan's labels. Of tags that became one, the label's own row counts, or the first."""
    if rows and not any(map(plan.knows, rows)):
        raise InputError(
            f"None of the labels in --label-info is in the training documents: it has {next(iter(rows))!r}, "
            f"and they have {plan.labels[0]!r}."
        )
    spellings = {spelling_key(tag): tag for tag in reversed(rows)}
    by_name = {spelling_key(row.name): tag for tag, row in rows.items() if row.name}

    def label_of(tag: str) -> str | None:
        """One that training never met keeps the file's first spelling."""
        label = plan.label_of(tag)
        return label if label is None or plan.knows(tag) else spellings.setdefault(spelling_key(tag), tag)

    def broader_of(row: LabelInfo) -> str | None:
        if row.broader is None:
            return None
        key = spelling_key(row.broader)
        is_label = key in spellings or plan.knows(row.broader)
        return label_of(row.broader if is_label else by_name.get(key, row.broader))

    found: dict[str, LabelInfo] = {}
    for tag, row in rows.items():
        label, broader = label_of(tag), broader_of(row)
        if label is not None and (label == tag or label not in found):
            found[label] = row._replace(broader=None if broader == label else broader)
    return found


def with_info(
    plan: LabelPlan, info: dict[str, LabelInfo], used: Collection[str], settings: LabelSettings
) -> LabelPlan:
    """`used` are the labels that training documents have, pruned or not."""
    above = {label: ancestors(label, info) for label in info}
    unused = _unused(info, used, settings)[: settings.max_labels and settings.max_labels - len(plan.labels)]
    _refuse_typos(unused, [label for label in used if label not in info])
    tags = pl.concat([plan.tags, plan.unused_rows(unused)]).unique("raw", keep="last", maintain_order=True)
    needed = {each for label in (*plan.labels, *unused) for each in (label, *above.get(label, ()))}
    return replace(
        plan,
        tags=tags,
        summary=plan.summary | {"without_documents": unused},
        info={label: row for label, row in info.items() if label in needed},
    )


def _unused(info: dict[str, LabelInfo], used: Collection[str], settings: LabelSettings) -> list[str]:
    """Those with a name or a description. One that only groups others is not given."""
    excluded = {*used, *(row.broader for row in info.values())}
    labels = [label for label, row in info.items() if label not in excluded and (row.name or row.description)]
    if (settings.min_label_docs or 1) > 1:
        return []
    if len(labels) > _MOST_UNUSED:
        log.warning(f"--label-info has over {_MOST_UNUSED:,} labels that no document has, so none is given.")
        return []
    return labels


def _refuse_typos(unused: list[str], unlisted: list[str]) -> None:
    """A mistyped row would make a rival of the label that it was meant for."""
    for label in unused:
        is_word = len(label) >= _SHORTEST_TYPO and not any(map(str.isdigit, label))
        near = is_word and process.extractOne(
            label, unlisted, scorer=OSA.distance, processor=spelling_key, score_cutoff=1
        )
        if near:
            raise InputError(
                f"--label-info has {label!r}, and the documents have {near[0]!r}. "
                "Mend the spelling; or, if they differ, list both."
            )
