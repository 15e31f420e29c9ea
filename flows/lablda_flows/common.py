"""What the three flows share: their options, their runner, their log and how they end."""

import logging
from typing import Any

from prefect.context import FlowRunContext, TaskRunContext
from prefect.logging.handlers import APILogHandler
from prefect.states import Completed

from lablda_core.settings import Settings
from lablda_flows.cli.display import ProgressBar, say_error, say_log
from lablda_flows.flow_runs import skip_missed, trigger_of
from lablda_flows.sources import from_parameter
from lablda_flows.threads import cap_threads
from lablda_tasks.runner import PrefectRunner

DEFAULTS = Settings()
_LOGGERS = ("lablda_core", "lablda_tasks", "lablda_flows")

_to_prefect = APILogHandler()
_to_prefect.addFilter(lambda _: bool(FlowRunContext.get() or TaskRunContext.get()))


def _say_why(flow: Any, flow_run: Any, state: Any) -> None:
    # A command shows its own error. A scheduled run has no command around it.
    if flow_run.deployment_id:
        say_error(state.message.removeprefix("Flow run encountered an exception: "))


FLOW_OPTIONS: dict[str, Any] = {"persist_result": False, "on_failure": [_say_why]}


def runner(purpose: str, source: str | None, settings: Settings) -> PrefectRunner:
    cap_threads(settings.threads)
    say_log(logging.INFO, *_LOGGERS)
    for name in _LOGGERS:
        logging.getLogger(name).addHandler(_to_prefect)

    run = PrefectRunner(purpose, from_parameter(source), settings, ProgressBar())
    context = FlowRunContext.get()
    if context and context.flow_run and context.flow_run.deployment_id:
        run.trigger = trigger_of(context.flow_run)
        if run.trigger != "hand":
            skip_missed(context.flow_run.deployment_id)
    return run


def ended_as(state_name: str, message: str, outcome: dict[str, Any]) -> Any:
    """What a flow returns to complete under a name that automations can match. Callers get `outcome`."""
    return Completed(name=state_name, message=message, data=outcome)
