"""Which columns hold the labels, and in what form."""

from collections.abc import Sequence

import polars as pl

from lablda_core.corpus import names
from lablda_core.corpus.cells import is_bit_vectors
from lablda_core.corpus.choosing.sample import Sample
from lablda_core.corpus.reading import EMPTY_LABELS, MISSING_VALUES, Reading
from lablda_core.errors import InputError

_MARKS_TO_A_RIVAL = 4  # Fewer 0/1 columns beside a column of names may be flags, such as `urgent`.
_NO_VALUES = [*map(str.lower, EMPTY_LABELS), *MISSING_VALUES]


class NoLabels(InputError):
    """No one column is called what labels are. Only training minds."""


def choose_labels(sample: Sample, wanted: Reading) -> Reading:
    taken = {*wanted.content_columns, wanted.id_column, wanted.split_column}
    spare = [name for name in names.without_repeats(sample) if name not in taken]
    chosen, form = list(map(sample.named, wanted.label_columns)), wanted.label_form
    if form == "all columns":
        chosen += [name for name in _marks(sample, spare) if name not in chosen]
    elif not chosen:
        chosen = _usual_labels(sample, spare)
        form = "all columns" if len(chosen) > 1 else None
    if form is None and len(chosen) > 1 and all(sample[name].holds_marks for name in chosen):
        form = "named columns"
    form = form or ("vectors" if is_bit_vectors(sample[chosen[0]].cells) else "names")

    empty = wanted.empty_labels
    if empty is None:  # beside a plus, a minus is a label too
        has_plus = any("+" in sample[name].values for name in chosen)
        empty = tuple(value for value in EMPTY_LABELS if not has_plus or value.strip("-"))
    return wanted.changed(label_columns=tuple(chosen), label_form=form, empty_labels=empty)


def could_be_labels(sample: Sample, name: str) -> bool:
    """By its name, or because it holds the same few names again and again."""
    column = sample[name]
    if names.says("not_labels", name) or column.holds_marks:
        return False
    repeats = column.values.n_unique() <= max(20, len(column.values) / 2) or names.says("plural", name)
    holds_names = repeats and column.values.str.contains(r"\pL{2}|^\pL$").any() and not column.is_prose
    return bool(holds_names or names.likeliest("labels", [name]))


def _usual_labels(sample: Sample, spare: list[str]) -> list[str]:
    """One column with a usual name, or else a 0/1 column for each label, unless another is as likely."""
    marks = _marks(sample, spare)
    one_of_many = {name for name in marks if marks[1:] and names.key(name) not in ("label", "labels")}
    usual = sample.likeliest("labels", [name for name in spare if name not in one_of_many])
    rivals = [name for name in spare if name not in usual and could_be_labels(sample, name)]
    if len(usual) == 1 and not _is_doubtful(sample, usual[0], rivals):
        return usual
    if not usual and len(marks) > max(1, _MARKS_TO_A_RIVAL * len(rivals)):
        return marks

    options = [*([name] for name in (*usual, *rivals)), *([marks] if marks[1:] else [])]
    # Others may be right too: numbers, or a `subject` that was taken for a title.
    offered = {name for option in options for name in option}
    options += [
        [name] for name in dict.fromkeys([*spare, *names.likeliest("title", sample)]) if name not in offered
    ]
    has_labels = len(usual) == 1 and len(sample[usual[0]].values) > 0 if usual else len(marks) > 2
    raise (InputError if has_labels else NoLabels)(sample.question("labels", "--label-columns", options))


def _is_doubtful(sample: Sample, name: str, rivals: list[str]) -> bool:
    """It is mostly empty beside a fuller column, or never repeats, or is called as `Status Category` is."""
    values = pl.concat(sample[each].values for each in names.with_repeats(name, sample))
    values = values.filter(~values.str.to_lowercase().is_in(_NO_VALUES))
    fullest = max((len(sample[each].values) for each in rivals), default=0)
    is_sparse = len(values) < min(len(sample[name].cells) / 2, fullest / 1.5)
    never_repeats = values.n_unique() == len(values) >= 100 and not names.says("plural", name)
    return is_sparse or never_repeats or names.says("not_labels", name)


def _marks(sample: Sample, among: Sequence[str]) -> list[str]:
    return [name for name in among if not name.startswith("(column") and sample[name].holds_marks]
