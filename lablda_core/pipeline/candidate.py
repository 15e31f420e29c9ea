"""What a run has made, before it becomes a version."""

from dataclasses import dataclass

from lablda_core.pipeline.corpus import Corpus
from lablda_core.pipeline.stages.evaluate import Evaluation
from lablda_core.pipeline.stages.infer import Predictions
from lablda_core.pipeline.stages.labels import Plan
from lablda_core.workspace.artifacts import digest
from lablda_core.workspace.versions import Model


@dataclass(frozen=True)
class Candidate:
    corpus: Corpus
    plan: Plan
    model: Model
    predictions: Predictions
    evaluation: Evaluation

    @property
    def digest(self) -> str:
        return digest([part.digest for part in vars(self).values()])
