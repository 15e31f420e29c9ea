"""From the training documents' tags to the model's labels."""

import numpy as np

from lablda_core.labels import LabelPlan, plan_labels
from lablda_core.pipeline.stage import Stage, Step
from lablda_core.pipeline.stages.split import Splits
from lablda_core.pipeline.stages.vocabulary import WordCounts
from lablda_core.settings import LabelSettings
from lablda_core.workspace.outputs import File, Output


class Plan(Output):
    plan = File("plan.json")
    label_map = File("label_map.parquet")

    def load(self) -> LabelPlan:
        return LabelPlan.from_json(self.plan.read_bytes())


@Stage
def labels(step: Step[LabelSettings], splits: Splits, counts: WordCounts) -> Plan:
    """Merge variants of a label, and prune the labels that cannot be learned."""
    tags, names = splits.read("labels", "split")
    training = np.flatnonzero(names == "train")
    plan = plan_labels(tags.gather(training), lambda rows: counts.take(training[rows]), step.settings)
    with step.writing(Plan) as out:
        out.plan.write_text(plan.to_json(), encoding="utf-8")
        plan.table.write_parquet(out.label_map)
    return out
