from dataclasses import dataclass
from itertools import count
from pathlib import Path

import pytest

from lablda_core import settings as groups
from lablda_core.corpus import locate
from lablda_core.stages import prepare
from lablda_core.stages.evaluate import evaluate
from lablda_core.stages.files import MODEL, read_json
from lablda_core.stages.infer import infer
from lablda_core.stages.prepared import Prepared
from lablda_core.stages.train import train
from lablda_core.tagger import Tagger


@dataclass
class Run:
    prepared: Prepared
    plan: Path
    model: Path
    inferred: Path
    evaluated: Path

    @property
    def metrics(self):
        return read_json(self.evaluated / "metrics.json")

    @property
    def training(self):
        return read_json(self.model / "training.json")

    @property
    def tagger(self):
        return Tagger.load(self.model / MODEL)


@pytest.fixture
def run_stages(tmp_path):
    """Runs each stage on some frames, one file each."""
    numbers = count()

    def made(stage, *arguments, **options):
        (out := tmp_path / str(next(numbers))).mkdir()
        stage(*arguments, out, **options)
        return out

    def run(*frames, previous=None, **given):
        only = groups.Settings(**given).only
        source = made(
            lambda out: [frame.write_parquet(out / f"{n:03}.parquet") for n, frame in enumerate(frames)]
        )
        reading, cutting = only(groups.SourceSettings), only(groups.TokenSettings)
        read = [
            made(prepare.ingest, part, part.fingerprint(), reading)
            for part in locate(str(source), reading, tmp_path)
        ]
        shards = [shard for folder in read for shard in sorted(folder.iterdir())]
        split = made(prepare.split, shards, only(groups.SplitSettings))
        tokens = [made(prepare.tokenise, shard, cutting) for shard in shards]
        words = made(
            prepare.vocabulary,
            split,
            tokens,
            cutting,
            only(groups.VocabularySettings),
            train_unlabelled=given.get("train_unlabelled", False),
        )
        prepared = Prepared(shards, tokens, split, words)
        plan = made(prepare.labels, prepared, only(groups.LabelSettings))
        model = made(train, prepared, plan, only(groups.ModelSettings), previous=previous and previous.model)
        inferred = made(infer, prepared, model, only(groups.PredictSettings))
        return Run(prepared, plan, model, inferred, made(evaluate, prepared, model, inferred))

    return run
