"""The columns of a known export, as known.toml describes them."""

from collections.abc import Sequence

from lablda_core.corpus import names
from lablda_core.corpus.choosing.sample import Sample
from lablda_core.corpus.reading import Reading


def as_export(sample: Sample, wanted: Reading) -> tuple[Sample, Reading]:
    """The sample with the export's paths followed, and `wanted` with its gaps filled. Else both unchanged."""
    export = next((each for each in names.EXPORTS if _matches(each, sample)), None)
    if not export or (wanted.content_columns and wanted.label_columns):
        return sample, wanted
    followed = sample.following([*export.text, *export.labels])
    text = _present(export.text, followed)
    labels = tuple(
        name for name in _present(export.labels, followed) if export.holds or len(followed[name].values)
    )
    if export.labels and not (labels or export.id):  # then it only has the same names
        return sample, wanted
    if not wanted.label_columns:
        wanted = wanted.changed(label_columns=labels, pool_by_text=export.pool_by_text)
    if not wanted.text_columns and len(text) == len(export.text):
        text = tuple(name for name in text if not names.find(name, wanted.label_columns))
        wanted = wanted.changed(text_columns=text)
    return followed, wanted.changed(export=export.name, id_column=wanted.id_column or export.id)


def _matches(export: names.Export, sample: Sample) -> bool:
    holding = (sample[sample.named(name)].values.is_in(values).all() for name, values in export.holds.items())
    return all(names.find(name, sample) for name in export.has) and all(holding)


def _present(paths: Sequence[str], sample: Sample) -> tuple[str, ...]:
    return tuple(name for path in paths if (name := names.find(path, sample)))
