"""Which columns hold the text, the ids and the split."""

from lablda_core.corpus import names
from lablda_core.corpus.choosing.sample import Column, Sample
from lablda_core.corpus.reading import Reading
from lablda_core.errors import InputError

_CLEARLY_MORE = 3  # times the text of another column


def choose_text(sample: Sample, wanted: Reading) -> Reading:
    def single(name: str | None, role: str) -> str | None:
        return sample.named(name) if name else next(iter(names.likeliest(role, sample)), None)

    wanted = wanted.changed(
        id_column=single(wanted.id_column, "id"), split_column=single(wanted.split_column, "split")
    )
    if wanted.tokens_column:
        return wanted.changed(text_columns=(), tokens_column=sample.named(wanted.tokens_column))
    text = list(map(sample.named, wanted.text_columns)) or _usual_text(sample, wanted)
    if text == ["text"] and "tokens" in sample and sample["tokens"].as_text.equals(sample["text"].as_text):
        text = ["tokens"]  # a corpus frame of tokens, read again
    is_called_tokens = not wanted.text_columns and names.likeliest("tokens", text)
    if len(text) == 1 and (is_called_tokens or sample[text[0]].holds_tokens):
        return wanted.changed(text_columns=(), tokens_column=text[0])
    return wanted.changed(text_columns=tuple(text))


def _usual_text(sample: Sample, wanted: Reading) -> list[str]:
    """A title and a body, unless another column has so much more text that it may be the one."""
    spare = _spare(sample, wanted)
    title = [name for name in names.likeliest("title", spare) if not sample[name].holds_marks][:1]
    others = [name for name in spare if name not in title]
    bodies = sample.likeliest("text", others) or (names.likeliest("title", others) if title else [])
    largest = max((sample[name].size for name in bodies), default=0)
    bodies = [name for name in bodies if sample[name].size * _CLEARLY_MORE >= largest]
    if not bodies and (tokens := names.likeliest("tokens", spare)):
        return tokens[:1]
    if title and bodies and not _holds_titles(sample[title[0]], sample[bodies[0]]):
        title = []

    rivals = []
    if not any(sample[name].is_prose for name in bodies):
        enough = _CLEARLY_MORE * sum(sample[name].size for name in (*title, *bodies)) if bodies else 0
        rivals = [name for name in others if sample[name].is_prose and sample[name].size > enough]
    if len(bodies) > 1 or rivals or not (title or bodies):
        options = dict.fromkeys(
            [*bodies, *rivals, *title, *sorted(spare, key=lambda name: -sample[name].size)]
        )
        question = sample.question("text", "--text-columns", [[name] for name in options])
        raise InputError(f"{question} If the file has no header, see --headerless and --input-format.")
    return [*title, *bodies]


def _spare(sample: Sample, wanted: Reading) -> list[str]:
    """Not those with another role, nor objects, nor a `description` beside its plain `description_text`."""
    taken = {names.find(name, sample) for name in wanted.columns}
    objects = {name.rpartition(".")[0] for name in sample}
    return [
        name
        for name in names.without_repeats(sample)
        if taken.isdisjoint((name, name.partition(".")[0]))
        and name not in objects
        and f"{name}_text" not in sample
        and not names.says("not_text", name)
    ]


def _holds_titles(title: Column, body: Column) -> bool:
    """A `subject` may also be one of a few categories, and a model that read it would be told the answer."""
    varies = title.values.n_unique() > min(len(title.values), body.cells.n_unique()) / 3
    return varies or title.words >= 3 * len(title.values) > 0
