"""The commands that run as Prefect flows."""

from argparse import Namespace

from lablda_core.errors import InputError
from lablda_core.settings import Settings
from lablda_flows.cli.display import columns, show
from lablda_flows.launch import RUN_FLOW, TUNE_FLOW, launch


def run(options: Namespace, settings: Settings) -> None:
    outcome = launch(RUN_FLOW, options.source, settings)
    # Not at the top: it brings Polars, which should load while the server starts.
    from lablda_flows.outcome import describe

    show(options, outcome, describe(outcome))


def tune(options: Namespace, settings: Settings) -> None:
    outcome = launch(TUNE_FLOW, options.source, settings, options.output)
    names = list(dict.fromkeys(name for trial in outcome["trials"] for name in trial["settings"]))
    rows = [
        [
            *(f"{trial[name]:.4f}" for name in ("lrap", "coherence", "stability")),
            *(trial["settings"].get(name, "") for name in names),
        ]
        for trial in outcome["trials"]
    ]
    advice = f"To use the best, run with --config {outcome['config']}"
    show(options, outcome, f"{columns([['LRAP', 'Coherence', 'Stability', *names], *rows])}\n\n{advice}")


def serve(options: Namespace, settings: Settings) -> None:
    from lablda_flows import serving

    timing = serving.Timing(options.cron, options.every, options.timezone)
    tag_timing = serving.Timing(options.tag_cron, options.tag_every, options.timezone)
    if not options.tag and (tag_timing or options.tag_output):
        raise InputError("Say which documents to tag, with --tag SOURCE.")
    tagging = serving.Tagging(options.tag, tag_timing or timing, options.tag_output) if options.tag else None
    serving.serve(options.source, settings, timing, tagging, options.port)
