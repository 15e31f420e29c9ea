"""Keep Prefect's list of runs true: what started one, which need not start, and which never ended."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any
from uuid import UUID

from prefect import get_client
from prefect.client.schemas.filters import FlowRunFilter
from prefect.client.schemas.objects import FlowRun
from prefect.states import Cancelled, Crashed, State

from lablda_core.pipeline.job import Trigger

FIRST_RUN_TAG = "first-of-schedule"
_SCHEDULED_TAG = "auto-scheduled"  # Prefect's own


def trigger_of(flow_run: FlowRun) -> Trigger:
    if _SCHEDULED_TAG in flow_run.tags:
        return "schedule"
    return "start" if FIRST_RUN_TAG in flow_run.tags else "hand"


def skip_missed(deployment: UUID) -> None:
    """Cancel a schedule's overdue runs: the run that is about to read the source does their work."""
    _end(
        Cancelled(name="Skipped", message="Another run caught up."),
        ["SCHEDULED"],
        deployment_id={"any_": [deployment]},
        expected_start_time={"before_": datetime.now(UTC)},
        tags={"any_": [_SCHEDULED_TAG, FIRST_RUN_TAG]},
    )


def end_abandoned() -> None:
    """For a server that has only just started: whatever it has as under way was cut short."""
    _end(Crashed(message="lablda was stopped during this run."), ["PENDING", "RUNNING", "CANCELLING"])


def _end(state: State, types: Sequence[str], **conditions: Any) -> None:
    chosen = FlowRunFilter.model_validate({"state": {"type": {"any_": types}}, **conditions})
    with get_client(sync_client=True) as client:
        while runs := client.read_flow_runs(flow_run_filter=chosen):
            for run in runs:
                client.set_flow_run_state(run.id, state, force=True)
