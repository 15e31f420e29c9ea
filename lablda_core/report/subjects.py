"""What do the unlabelled documents hold that no label covers?"""

from typing import Any

import polars as pl

from lablda_core.report.page import Section
from lablda_core.report.results import Results, showable_words
from lablda_core.tables import evenly
from lablda_core.tagger import Tagger

_FEWEST_DOCUMENTS, _MOST_DOCUMENTS = 50, 20_000


def gather(results: Results) -> Section:
    rows = results.documents.filter(split="unlabelled").select("document").collect().to_series().to_numpy()
    if len(rows) < _FEWEST_DOCUMENTS:
        return Section({})
    frame = results.candidate.corpus.frame(evenly(rows, _MOST_DOCUMENTS))
    return Section(new_subjects(results.tagger, frame, results.show_text))


def new_subjects(tagger: Tagger, frame: pl.DataFrame, show_text: bool) -> dict[str, Any]:
    """What subjects.html.j2 shows."""
    from lablda_core.analysis.discovery import Discovery

    names = dict(zip(tagger.labels, tagger.plan.names, strict=True))
    found = Discovery.of(tagger, frame, tagger.settings.seed).subjects
    subjects: list[dict[str, Any]] = [
        each | {"nearest_label": names.get(each["nearest_label"])} for each in found
    ]
    if not show_text:
        showable = set(tagger.vocabulary.words.filter(showable_words(tagger, show_text)))
        for number, each in enumerate(subjects, 1):
            each |= {
                "name": f"Subject {number}",
                "words": [word for word in each["words"] if word in showable],
                "examples": [],
            }
    return {"documents": len(frame), "found": subjects}
