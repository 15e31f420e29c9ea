"""The period and groups that each document is in, for the report's trends."""

import polars as pl

from lablda_core.files import write_json
from lablda_core.pipeline.stage import Stage, Step
from lablda_core.pipeline.stages.ingest import Shards
from lablda_core.settings import GroupSettings
from lablda_core.tables import read_table
from lablda_core.workspace.outputs import File, Output


class Grouped(Output):
    table = File("groups.parquet")  # a row for each document of the source, and a column for each grouping
    periods = File("periods.json")  # by column, the kind of period, or null


@Stage
def group(step: Step[GroupSettings], shards: Shards, fingerprints: list[dict[str, str]]) -> Grouped:
    """Read the columns of dates and groups."""
    # The shards' digest leaves these columns out, so the source's fingerprints are in the key.
    from lablda_core.analysis.groups import Column, grouped

    settings, columns = step.settings, list(map(Column, step.settings.grouping_columns))
    for number, (shard, _) in enumerate(shards.files):
        others, rows = shards.other_columns(number), len(read_table(shard, "has_text"))
        for column in columns:
            column.add(others, rows)
    found = [
        grouped(each.values(), settings, are_dates=each.name == settings.date_column) for each in columns
    ]
    with step.writing(Grouped) as out:
        pl.DataFrame([values for values, _ in found]).write_parquet(out.table)
        write_json(out.periods, {values.name: period for values, period in found})
    return out
