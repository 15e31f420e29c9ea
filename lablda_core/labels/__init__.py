"""From messy tags to a clean label set: merge, prune, and suggest the rest."""

from lablda_core.labels.describe import describe_plan
from lablda_core.labels.plan import LabelPlan
from lablda_core.labels.planner import plan_labels

__all__ = ["LabelPlan", "describe_plan", "plan_labels"]
