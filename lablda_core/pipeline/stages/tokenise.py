"""From text to tokens, shard by shard."""

from functools import partial
from pathlib import Path

import polars as pl

from lablda_core.pipeline.stage import Stage, Step
from lablda_core.pipeline.stages.ingest import Shards
from lablda_core.settings import TokenSettings
from lablda_core.tables import read_table
from lablda_core.workspace.outputs import Output


class Tokenised(Output):
    """A folder for each shard, with its saved `Tokens`."""


@Stage
def tokenise(step: Step[TokenSettings], shards: Shards) -> Tokenised:
    """Cut the text of each new shard into words."""
    pieces = [(content, partial(_tokenise, shard, step.settings)) for shard, content in shards.files]
    return step.each(Tokenised, pieces)


def _tokenise(shard: Path, settings: TokenSettings, out: Tokenised) -> None:
    from lablda_core.text import tokeniser

    documents = tokeniser.documents_of(read_table(shard))
    tokeniser.tokenise(documents, settings, pl.thread_pool_size()).save(out.path)
