"""Which columns hold the text, the labels, the ids and the split, by their names and by what they hold."""

import shlex
from collections.abc import Callable, Mapping, Sequence

import polars as pl

from lablda_core.corpus import names
from lablda_core.corpus.cells import NO, WORDS, YES, as_marks, is_bit_vectors
from lablda_core.corpus.reading import EMPTY_LABELS, MISSING_VALUES, Reading
from lablda_core.errors import InputError

Sample = Mapping[str, pl.Series]  # each column's first rows

_CLEARLY_MORE = 3  # times the text of another column
_PROSE_WORDS = 5


class NoLabels(InputError):
    """No one column is called what labels are. Only training minds."""


def choose_columns(
    heads: Callable[[Sequence[str]], Sample], wanted: Reading, with_split: bool
) -> tuple[Reading, Sample]:
    """All but labels that no export names, and the sample. `heads` gives one with some paths followed."""
    sample = heads(wanted.columns)
    export = next((each for each in names.EXPORTS if _is_export(each, sample)), None)
    if export and not (wanted.content_columns and wanted.label_columns):
        if not all(names.find(name, sample) for name in (*export.text, *export.labels)):
            sample = heads((*wanted.columns, *export.text, *export.labels))
        wanted = _as_export(export, sample, wanted)

    def one(name: str | None, role: str) -> str | None:
        return _named(name, sample) if name else next(iter(names.likeliest(role, sample)), None)

    split = one(wanted.split_column, "split") if with_split else None
    return _choose_text(
        sample, wanted.changed(id_column=one(wanted.id_column, "id"), split_column=split)
    ), sample


def choose_labels(sample: Sample, wanted: Reading) -> Reading:
    taken = {*wanted.content_columns, wanted.id_column, wanted.split_column}
    spare = {name: sample[name] for name in names.without_repeats(sample) if name not in taken}
    chosen, form = [_named(name, sample) for name in wanted.label_columns], wanted.label_form
    if form == "all columns":
        chosen += [name for name in _marks(spare) if name not in chosen]
    elif not chosen:
        chosen = _usual_labels(sample, spare)
        form = "all columns" if len(chosen) > 1 else None
    if form is None and len(chosen) > 1 and all(_holds_marks(sample[name]) for name in chosen):
        form = "named columns"
    form = form or ("vectors" if is_bit_vectors(sample[chosen[0]]) else "names")
    return wanted.changed(label_columns=tuple(chosen), label_form=form)


def label_candidates(sample: Sample) -> list[str]:
    """The columns that could hold labels, whatever they are called: the same few names, again and again."""

    def could(name: str, values: pl.Series) -> bool:
        repeats = values.n_unique() <= max(20, len(values) / 2) or names.says("plural", name)
        is_names = values.str.contains(r"\pL{2}|^\pL$").any() and not _holds_marks(sample[name])
        return bool(repeats and is_names) and not _is_prose(sample[name])

    usual = {name for name in sample if names.likeliest("labels", [name])}
    others = (name for name in sample if not names.says("not_labels", name))
    return [name for name in others if name in usual or could(name, filled(sample[name]))]


def filled(column: pl.Series) -> pl.Series:
    values = _as_text(column).str.strip_chars()
    return values.filter(values != "")


def _named(wanted: str, sample: Sample) -> str:
    if (name := names.find(wanted, sample)) is None:
        raise InputError(f"there is no column {wanted!r}. The columns are: {names.listed(list(sample))}.")
    return name


def _is_export(export: names.Export, sample: Sample) -> bool:
    if not all(names.find(name, sample) for name in export.has):
        return False
    return all(
        filled(sample[_named(name, sample)]).is_in(values).all() for name, values in export.holds.items()
    )


def _as_export(export: names.Export, sample: Sample, wanted: Reading) -> Reading:
    text, labels = (
        tuple(filter(None, (names.find(path, sample) for path in paths)))
        for paths in (export.text, export.labels)
    )
    labels = tuple(name for name in labels if export.holds or len(filled(sample[name])))
    if export.labels and not (labels or export.id):  # then it only has the same names
        return wanted
    if not wanted.label_columns:
        wanted = wanted.changed(label_columns=labels, pool_by_text=export.pool_by_text)
    if len(text) == len(export.text) and not wanted.text_columns:
        wanted = wanted.changed(
            text_columns=tuple(name for name in text if not names.find(name, wanted.label_columns))
        )
    return wanted.changed(export=export.name, id_column=wanted.id_column or export.id)


def _choose_text(sample: Sample, wanted: Reading) -> Reading:
    if wanted.tokens_column:
        return wanted.changed(text_columns=(), tokens_column=_named(wanted.tokens_column, sample))
    text = [_named(name, sample) for name in wanted.text_columns] or _usual_text(sample, wanted)
    if text == ["text"] and "tokens" in sample and _as_text(sample["tokens"]).equals(sample["text"]):
        text = ["tokens"]  # a corpus frame of tokens, read again
    is_usual = not wanted.text_columns and names.likeliest("tokens", text)
    if len(text) == 1 and (is_usual or _holds_tokens(sample[text[0]])):
        return wanted.changed(text_columns=(), tokens_column=text[0])
    return wanted.changed(text_columns=tuple(text))


def _usual_text(sample: Sample, wanted: Reading) -> list[str]:
    """A title and a body, unless another column has so much more text that it may be the one."""
    taken = [names.find(name, sample) for name in wanted.columns]
    parents = {name.rpartition(".")[0] for name in sample}
    spare = [name for name in names.without_repeats(sample) if name not in taken and name not in parents]
    spare = [name for name in spare if not names.says("not_text", name) and name.split(".")[0] not in taken]
    size = {name: int(filled(sample[name]).unique().str.len_chars().sum()) for name in spare}
    title = [name for name in names.likeliest("title", spare) if not _holds_marks(sample[name])][:1]
    others = [name for name in spare if name not in title and f"{name}_text" not in spare]
    bodies = names.likeliest("text", others) or (names.likeliest("title", others) if title else [])
    bodies = [name for name in bodies if size[name] * _CLEARLY_MORE >= max(map(size.__getitem__, bodies))]
    if not bodies and (tokens := names.likeliest("tokens", spare)):
        return tokens[:1]
    if title and bodies and not _holds_titles(sample[title[0]], sample[bodies[0]]):
        title = []
    most = _CLEARLY_MORE * sum(size[name] for name in (*title, *bodies)) if bodies else 0
    is_thin = not any(_is_prose(sample[name]) for name in bodies)
    rivals = [name for name in others if is_thin and size[name] > most and _is_prose(sample[name])]
    if len(bodies) > 1 or rivals or not (title or bodies):
        options = dict.fromkeys([*bodies, *rivals, *title, *sorted(spare, key=lambda name: -size[name])])
        question = _question("text", "--text-columns", [[name] for name in options], sample)
        raise InputError(f"{question} If the file has no header, see --headerless and --input-format.")
    return [*title, *bodies]


def _usual_labels(sample: Sample, spare: Sample) -> list[str]:
    """One column with a usual name, or else a 0/1 column for each label, unless another is as likely."""
    marks = _marks(spare)
    usual = names.likeliest(
        "labels",
        [n for n in spare if n not in marks or len(marks) < 2 or names.key(n) in ("label", "labels")],
    )
    rivals = [name for name in label_candidates(spare) if name not in (*usual, *marks)]
    if len(usual) == 1:
        values = pl.concat(filled(sample[name]) for name in names.with_repeats(usual[0], sample))
        values = values.filter(
            ~values.str.to_lowercase().is_in([*map(str.lower, EMPTY_LABELS), *MISSING_VALUES])
        )
        is_sparse = len(values) < len(spare[usual[0]]) / 2
        outdone = is_sparse and any(len(filled(spare[name])) > 1.5 * len(values) for name in rivals)
        never_repeats = values.n_unique() == len(values) >= 100 and not names.says("plural", usual[0])
        if not (outdone or never_repeats or names.says("not_labels", usual[0])):
            return usual
    elif not usual and len(marks) > max(1, 4 * len(rivals)):
        return marks
    options = [*([name] for name in (*usual, *rivals)), *([marks] if len(marks) > 1 else [])]
    # Others may be right too: numbers, or a `subject` that was taken for a title.
    others = [*spare, *names.likeliest("title", sample)]
    options += [[name] for name in dict.fromkeys(others) if not any(name in each for each in options)]
    has_labels = (len(usual) == 1 and len(values) > 0) or (len(marks) > 2 and not usual)
    fault = InputError if has_labels else NoLabels
    raise fault(_question("labels", "--label-columns", options, sample))


def _question(role: str, flag: str, options: Sequence[Sequence[str]], sample: Sample) -> str:
    def offer(columns: Sequence[str]) -> str:
        values = filled(sample[columns[0]])
        empty = 1 - len(values) / max(len(sample[columns[0]]), 1)
        shown = [names.listed(values.unique(maintain_order=True).head(3).str.head(40).to_list())]
        shown += [f"{empty:.0%} empty"] if empty >= 0.1 else []
        if empty == 1 and sample[columns[0]].dtype == WORDS:
            shown = ["no names; a path may reach some"]
        held = "; ".join(filter(None, shown)) if len(columns) == 1 else "a column for each label"
        return f"{flag} {shlex.quote(','.join(columns))} ({held})"

    more = f" There are also {names.listed([each[0] for each in options[6:]])}." if options[6:] else ""
    choice = " or ".join(map(offer, options[:6])) or f"a column for them, or {flag}"
    return f"no one column clearly holds the {role}. Add {choice}.{more}"


def _marks(spare: Sample) -> list[str]:
    return [name for name in spare if not name.startswith("(column") and _holds_marks(spare[name])]


def _holds_marks(column: pl.Series) -> bool:
    """A 0/1 column with a few odd cells is still one, so that they are reported and no label goes missing."""
    marks = as_marks(filled(column))
    return len(marks) > 0 and not column.dtype.is_nested() and marks.is_in(YES + NO).sum() >= 0.8 * len(marks)


def _holds_tokens(column: pl.Series) -> bool:
    """Whether a column is lists of tokens, rather than text or lists of sentences."""
    items = column.explode().drop_nulls() if column.dtype == WORDS else None
    return items is not None and items.str.contains(" ").sum() <= len(items) / 2


def _holds_titles(title: pl.Series, body: pl.Series) -> bool:
    """A `subject` may also be one of a few categories, and a model that read it would be told the answer."""
    titles = filled(title)
    return titles.n_unique() > min(len(titles), body.n_unique()) / 3 or _mean_words(titles) >= 3


def _is_prose(column: pl.Series) -> bool:
    return _mean_words(_as_text(column)) >= _PROSE_WORDS


def _mean_words(values: pl.Series) -> float:
    words = values.str.head(200).str.count_matches(r"[\p{Han}\p{Thai}\p{Hiragana}]{1,3}|\S+")
    return float(words.sum()) / max(len(values), 1)


def _as_text(column: pl.Series) -> pl.Series:
    if column.dtype == WORDS:
        return column.alias("").list.join(" ").fill_null("")
    is_plain = not column.dtype.is_nested() and column.dtype not in (pl.Object, pl.Binary)
    return (column.cast(pl.String) if is_plain else column.is_null().cast(pl.String)).alias("").fill_null("")
