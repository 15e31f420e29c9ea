"""The commands and their arguments."""

import argparse
import re
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from lablda_core import settings as groups
from lablda_flows.cli import applying, flows, versions
from lablda_flows.cli.settings import add_flags
from lablda_tasks.display import printable

PREPARING = (
    groups.SourceSettings,
    groups.SplitSettings,
    groups.TokenSettings,
    groups.VocabularySettings,
    groups.LabelSettings,
)
EVERYTHING = (
    groups.RunSettings,
    *PREPARING,
    groups.ModelSettings,
    groups.PredictSettings,
    groups.ReportSettings,
)

_SOURCE = "A file, folder, pattern or URL"
_CORPUS = f"{_SOURCE}, or 20newsgroups (default: the bundled sample)."
_MODEL = "A .lablda file, or the name of a model in the workspace."
_TABLE = "A .parquet, .csv, .tsv or .jsonl file to write"
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        # The usage would bury the message under dozens of flags.
        self.exit(2, printable(f"{self.prog}: {message} (see {self.prog} --help)\n"))


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        print(f"lablda {version('lablda')}")
        parser.exit()


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="lablda", description="Topics that carry your labels' names: Labeled LDA and PLDA.")
    parser.add_argument("--version", action=_Version, nargs=0, help="Show the version and exit.")
    command = partial(_add_command, parser.add_subparsers(required=True, metavar="COMMAND", prog="lablda"))

    run = command(flows.run, "[SOURCE]")
    run.add_argument("source", nargs="?", metavar="SOURCE", help=_CORPUS)
    add_flags(run, EVERYTHING, "preset")

    for function, extra in ((applying.predict, ["top_k"]), (applying.explain, [])):
        apply = command(function, "MODEL SOURCE [-o FILE]")
        apply.add_argument("model", metavar="MODEL", help=_MODEL)
        apply.add_argument("source", metavar="SOURCE", help=f"{_SOURCE}.")
        _add_output(apply, f"{_TABLE} (default: JSON Lines on standard output).")
        if function is applying.explain:
            apply.add_argument("--words", action="store_true", help="Also give each word's share.")
        add_flags(apply, [groups.SourceSettings], *extra, "workdir", "threads")

    labels = command(applying.labels, "[SOURCE] [-o FILE]")
    labels.add_argument("source", nargs="?", metavar="SOURCE", help=_CORPUS)
    _add_output(labels, f"{_TABLE} the label map to.")
    add_flags(labels, PREPARING, "preset", "workdir", "threads")

    topics = command(applying.topics, "MODEL")
    topics.add_argument("model", metavar="MODEL", help=_MODEL)
    topics.add_argument(
        "--top-words", type=_count, default=10, metavar="N", help="Words a topic. Default: 10."
    )
    add_flags(topics, [], "workdir")

    tune = command(flows.tune, "[SOURCE] [-o FILE]")
    tune.add_argument("source", nargs="?", metavar="SOURCE", help=_CORPUS)
    _add_output(tune, "The config file to write (default: reports/NAME/tuned.toml).")
    add_flags(tune, [*PREPARING, groups.ModelSettings], "preset", "workdir", "name", "threads", "dask")

    serve = command(flows.serve, "[SOURCE] [--cron LINE | --every TIME]", json=False)
    serve.add_argument("source", nargs="?", metavar="SOURCE", help=_CORPUS)
    _add_schedules(serve)
    add_flags(serve, EVERYTHING, "preset")

    add_flags(command(versions.history), [], "workdir", "name")

    promote = command(versions.promote, "[VERSION]")
    promote.add_argument("number", nargs="?", type=_count, metavar="VERSION", help="Default: the latest.")
    add_flags(promote, [], "workdir", "name")

    add_flags(command(versions.rollback), [], "workdir", "name")

    clean = command(versions.clean)
    clean.add_argument(
        "--keep",
        type=_count,
        default=1,
        metavar="N",
        help="Keep each model's newest N versions, and the cache of its last N runs. 0 empties the cache. "
        "The current and the latest version always stay. Default: 1.",
    )
    add_flags(clean, [], "workdir", "name")
    return parser


def _add_command(commands: Any, function: Callable[..., None], usage: str = "", json: bool = True) -> _Parser:
    summary = function.__doc__
    usage = " ".join(filter(None, ["%(prog)s", usage, "[options]"]))
    parser = commands.add_parser(function.__name__, help=summary, description=summary, usage=usage)
    parser.set_defaults(command=function)
    if json:
        parser.add_argument("--json", action="store_true", help="Print the result as one JSON object.")
    return parser


def _add_output(parser: argparse.ArgumentParser, help_text: str) -> None:
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help=help_text)


def _add_schedules(parser: argparse.ArgumentParser) -> None:
    section = parser.add_argument_group("Schedule")
    for prefix, verb in (("--", "Train"), ("--tag-", "Tag")):
        either = section.add_mutually_exclusive_group()
        either.add_argument(
            f"{prefix}cron", metavar="LINE", help=f"{verb} at these times, such as '0 6 * * *'."
        )
        either.add_argument(
            f"{prefix}every",
            type=_duration,
            metavar="TIME",
            help=f"{verb} this often: 90s, 15m, 2h, 1d or 1w.",
        )
    section.add_argument("--timezone", default="UTC", metavar="ZONE", help="Of the cron lines. Default: UTC.")
    section.add_argument(
        "--tag", metavar="SOURCE", help="Also tag these documents (by default, on training's schedule)."
    )
    section.add_argument("--tag-output", type=Path, metavar="FILE", help=f"{_TABLE} the tags to.")
    section.add_argument(
        "--port",
        type=_port,
        metavar="N",
        help="Of Prefect's UI; 0 is any free one (default: 4200 if it is free).",
    )


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number")
    return int(text)


def _port(text: str) -> int:
    if _count(text) >= 2**16:
        raise argparse.ArgumentTypeError("ports end at 65535")
    return int(text)


def _duration(text: str) -> timedelta:
    given = re.fullmatch(r"(\d{1,7}(?:\.\d+)?) ?([smhdw]?)", text)
    seconds = float(given[1]) * _SECONDS[given[2] or "s"] if given else 0
    if not 1 <= seconds <= 366 * _SECONDS["d"]:
        raise argparse.ArgumentTypeError(f"{text!r} is not a time from 1s to 366d, such as 90s, 15m or 2h")
    return timedelta(seconds=seconds)
