"""A workspace that gets one export after another, and the ways in which an export goes wrong."""

import numpy as np
import polars as pl

from lablda_core.pipeline import graph
from lablda_core.pipeline.runner import Runner
from lablda_core.settings import Settings
from lablda_core.workspace.layout import Workspace


class Schedule:
    def __init__(self, folder, **settings):
        self.folder, self.settings = folder, settings
        self.store = Workspace(folder).store("export")

    def run(self, export, trigger="schedule", source="export.parquet", **settings):
        """Save the export over the last one, and return the latest version."""
        (self.folder / source).parent.mkdir(exist_ok=True)
        export.write_parquet(self.folder / source)
        chosen = Settings(workdir=self.folder, **self.settings | settings)
        with Runner("run", str(self.folder / source), chosen) as run:
            run.trigger = trigger
            return graph.release(run, graph.make_candidate(run))

    def objections(self, export, **options):
        return " ".join(self.run(export, **options).record["held_back"])


def relabelled(export, names):
    return export.with_columns(
        pl.col("labels").list.eval(pl.element().replace(names)).list.unique().list.sort()
    )


def commonest(export, count):
    sizes = export["labels"].explode().value_counts().sort("count", "labels", descending=True)
    return sizes["labels"].head(count).to_list()


def scrambled(export, share, seed=0):
    """A share of the rows get the labels of other rows."""
    random, rows = np.random.default_rng(seed), np.arange(len(export))
    chosen = random.choice(rows, int(share * len(rows)), replace=False)
    rows[chosen] = random.permutation(chosen)
    return export.with_columns(export["labels"].gather(rows))


def misfiled(export):
    """Three in four documents of three labels go to a fourth."""
    target, *others = commonest(export, 4)
    wrong = relabelled(export, dict.fromkeys(others, target))["labels"]
    return export.with_columns(labels=pl.when(pl.int_range(pl.len()) % 4 > 0).then(wrong).otherwise("labels"))


def _swapped(export):
    labels = commonest(export, 4)
    return relabelled(export, dict(zip(labels, reversed(labels), strict=True)))


def _where(share, column, then):
    is_hit = pl.int_range(pl.len()).shuffle(1) < pl.len() * share
    return lambda export: export.with_columns(pl.when(is_hit).then(then).otherwise(column).alias(column))


_SECOND_HALF = pl.int_range(pl.len()) > pl.len() // 2
DAMAGE = {
    "labels shifted by a row": lambda export: export.with_columns(pl.col("labels").shift(1)),
    "the first tenth, sorted": lambda export: export.sort(pl.col("labels").list.first()).head(
        len(export) // 10
    ),
    "twelve rows": lambda export: export.head(12),
    "labels shifted from halfway": lambda export: export.with_columns(
        labels=pl.when(_SECOND_HALF).then(pl.col("labels").shift(1)).otherwise("labels")
    ),
    "labels sorted apart from texts": lambda export: export.with_columns(
        pl.col("labels").sort_by(pl.col("labels").list.first())
    ),
    "most labels scrambled": lambda export: scrambled(export, 0.7),
    "labels swapped": _swapped,
    "large labels filtered out": lambda export: export.filter(
        pl.col("labels").list.set_intersection(commonest(export, 3)).list.len() == 0
    ),
    "large labels lumped as one": lambda export: relabelled(
        export, dict.fromkeys(commonest(export, 4), "other")
    ),
    "some labels as numbers": lambda export: relabelled(
        export, dict(zip(commonest(export, 3), "123", strict=True))
    ),
    "a label as an error": lambda export: relabelled(export, {commonest(export, 1)[0]: "#REF!"}),
    "a second tag on large labels": lambda export: export.with_columns(
        labels=pl.when(pl.col("labels").list.set_intersection(commonest(export, 3)).list.len() > 0)
        .then(pl.col("labels").list.concat(pl.lit("imported")))
        .otherwise("labels")
    ),
    "labels misfiled under another": misfiled,
    "a default label on most rows": _where(0.7, "labels", pl.lit(["unsorted"])),
    "most labels blank": _where(0.9, "labels", pl.lit([], pl.List(pl.String))),
    "another column as labels": lambda export: export.with_columns(
        labels=pl.concat_list(pl.format("agent {}", pl.int_range(pl.len()) % 7))
    ),
    "texts cut short": lambda export: export.with_columns(pl.col("text").str.head(4)),
    "texts garbled": lambda export: export.with_columns(pl.col("text").str.reverse()),
    "most texts a placeholder": _where(0.9, "text", pl.lit("content removed")),
    "one page repeated": lambda export: pl.concat([export.head(50)] * (len(export) // 50)),
}
