import numpy as np
import polars as pl
import pytest
from scipy import sparse

from lablda_core.labels import plan_labels
from lablda_core.settings import LabelSettings

SUBJECTS, WORDS_EACH = 16, 25
BYSTANDERS = [(name, 10, subject) for subject, name in enumerate(["oak", "tennis", "jazz", "violet"], 12)]


@pytest.fixture(scope="session")
def plan_of(tmp_path_factory):
    """Plans a corpus given as (tags, documents, subject) rows. Documents on one subject share words."""

    def plan(*rows, rules=None, bystanders=True, **settings):
        random = np.random.default_rng(0)
        labels, counts = [], []
        for tags, documents, subject in [*rows, *(BYSTANDERS if bystanders else [])]:
            rates = np.full((SUBJECTS, WORDS_EACH), 0.02)
            rates[subject] += 0.8
            labels += [[tags] if isinstance(tags, str) else tags] * documents
            counts.append(random.poisson(rates.ravel(), (documents, rates.size)))
        matrix = sparse.csr_array(np.vstack(counts))
        if rules is not None:
            settings["label_rules"] = tmp_path_factory.mktemp("rules") / "rules.txt"
            settings["label_rules"].write_text(rules, encoding="utf-8")
        series = pl.Series(labels, dtype=pl.List(pl.String))
        return plan_labels(series, lambda chosen: matrix[chosen], LabelSettings(**settings))

    return plan
