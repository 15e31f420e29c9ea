"""A source's files as they are now, and the record of how they are read."""

import shutil
from contextlib import ExitStack, suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Self

from lablda_core import corpus
from lablda_core.corpus.observations import Observations
from lablda_core.corpus.reading import Reading
from lablda_core.corpus.survey import survey
from lablda_core.errors import InputError, TransientError
from lablda_core.pipeline.stage import Stage, Step
from lablda_core.settings import SourceSettings
from lablda_core.workspace.artifacts import digest, new_partial
from lablda_core.workspace.versions import Version


class Source:
    """As a context, it removes what was downloaded or unpacked."""

    def __init__(self, address: str | None, settings: SourceSettings, scratch: Path, labelled: bool) -> None:
        self.labelled = labelled  # or else it is an inbox, of documents to tag
        self.reading = Reading()  # for an inbox, the model's
        self.seen = Observations()  # before any file is read
        self._locate = partial(corpus.locate, address, settings, scratch, self.seen.note, not labelled)
        self._scratch = scratch

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        shutil.rmtree(self._scratch, ignore_errors=True)

    @cached_property
    def fingerprints(self) -> dict[corpus.Part, str]:
        return {part: part.fingerprint() for part in self._locate()}

    @property
    def digest(self) -> str:
        return digest(list(self.fingerprints.values()), self.labelled, self.reading.model_dump())


@Stage
def locate(step: Step[SourceSettings], labelled: bool, model: Version | None) -> Source:
    """Fetch or list the source's files, hash them, and decide how they are read."""
    remembered = reading_of(model)
    sorting = remembered.with_named_format(step.settings) if remembered and labelled else step.settings
    with ExitStack() as unless_failed:
        scratch = new_partial(step.job.cache.folder / "download")
        source = unless_failed.enter_context(Source(step.job.source, sorting, scratch, labelled))
        step.progress(f"Found {len(source.fingerprints):,} parts", 0, 0)
        source.reading = _decide(source, step.settings, model) if labelled else remembered or Reading()
        unless_failed.pop_all()
    return source


def reading_of(version: Version | None) -> Reading | None:
    return Reading.stored(version.record if version else {})


def check_unchanged(part: corpus.Part, fingerprint: str) -> None:
    if part.fingerprint() != fingerprint:
        raise TransientError(f"{part.name} changed while it was being read.")


def _decide(source: Source, settings: SourceSettings, model: Version | None) -> Reading:
    """Files that the model was trained on are not looked at again, unless the new ones change the record."""
    remembered = reading_of(model)
    if model and remembered and remembered.under(settings) == remembered:
        known = {each["fingerprint"] for each in model.record["inputs"]}
        new = [part for part, mark in source.fingerprints.items() if mark not in known]
        with suppress(InputError):
            is_all_new = len(new) == len(source.fingerprints)
            if not new or (not is_all_new and survey(new, settings, remembered) == remembered):
                return remembered
    try:
        return survey(list(source.fingerprints), settings, remembered)
    except InputError:
        for part, mark in source.fingerprints.items():  # a half-written file is worth another try
            check_unchanged(part, mark)
        raise
