"""The commands and their arguments."""

import argparse
import re
from datetime import timedelta
from pathlib import Path
from typing import Any, NoReturn

from lablda_core import settings as groups
from lablda_flows.cli.display import printable
from lablda_flows.cli.settings import add_flags

_READING = (groups.SourceSettings, groups.SplitSettings, groups.TokenSettings, groups.VocabularySettings)
_PREPARING = ("preset", *_READING, groups.LabelSettings)
_TRAINING = (*_PREPARING, groups.ModelSettings)
_EVERYTHING = (
    groups.RunSettings,
    *_TRAINING,
    groups.PredictSettings,
    groups.ReportSettings,
    groups.GroupSettings,
)
_SOURCE = "A file, folder, pattern or URL"
_TABLE = "A .parquet, .csv, .tsv, .jsonl or .xlsx file to write"
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
# By how the usage shows them. Brackets make one optional.
_ARGUMENTS = {
    "SOURCE": f"{_SOURCE}.",
    "[SOURCE]": f"{_SOURCE}, or 20newsgroups (default: the bundled sample).",
    "MODEL": "A .lablda file, or the name of a model in the workspace.",
}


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
    commands = parser.add_subparsers(required=True, metavar="COMMAND", prog="lablda")

    def add(function: str, arguments: str, settings: Any, summary: str, output: str = "") -> Any:
        """`function` is a module beside this one and a name in it, which is also the command's."""
        name, usage = function.partition(":")[2], f"%(prog)s {arguments} [options]".replace("  ", " ")
        command = commands.add_parser(name, help=summary, description=summary, usage=usage)
        command.set_defaults(command=f"{__package__}.{function}")
        for shown in arguments.split():
            word, nargs = shown.strip("[]"), "?" if "[" in shown else None
            command.add_argument(word.lower(), nargs=nargs, metavar=word, help=_ARGUMENTS[shown])
        if name != "serve":
            command.add_argument("--json", action="store_true", help="Print the result as one JSON object.")
        if output:
            command.add_argument("-o", "--output", type=Path, metavar="FILE", help=output)
        add_flags(command, settings)
        return command

    summary = "Train, evaluate and report. Stages whose inputs have not changed come from the cache."
    add("flows:run", "[SOURCE]", _EVERYTHING, summary)

    reading = ("workdir", "threads", groups.SourceSettings)
    output = f"{_TABLE} (default: JSON Lines on standard output)."
    tagging = ("top_k", "min_precision", "encoder", *reading)
    predict = add("applying:predict", "MODEL SOURCE", tagging, "Tag documents with a model.", output)
    review = (
        "Write the unsure and unfamiliar documents to this sheet, such as review.xlsx, for run --corrections."
    )
    predict.add_argument("--review", type=Path, metavar="FILE", help=review)
    summary = "Score a model on labelled documents."
    add("applying:evaluate", "MODEL SOURCE", tagging[1:], summary, f"{_TABLE} the per-label table to.")
    summary = "Find the passages that earn each label: a document's own labels, or else predicted ones."
    explain = add("applying:explain", "MODEL SOURCE", ("encoder", *reading), summary, output)
    explain.add_argument("--words", action="store_true", help="Also give each word's share.")

    summary = "Find subjects that none of a model's labels covers."
    searching: Any = ("encoder", "seed", *reading)
    discover = add(
        "analysing:discover", "MODEL SOURCE", searching, summary, f"{_TABLE} each document's subject to."
    )
    review = (
        "Write the subjects' documents to this sheet, such as new.xlsx, to name them for run --corrections."
    )
    discover.add_argument("--review", type=Path, metavar="FILE", help=review)
    summary = "Estimate each label's share by group or by period, with intervals."
    grouping = ("period", "date_order", "encoder", *reading)
    trends = add("analysing:trends", "MODEL SOURCE", grouping, summary, f"{_TABLE} every share to.")
    trends.add_argument(
        "--by", required=True, metavar="COLUMN", help="A column or path that holds groups or dates."
    )
    summary = "Give the document-topic table: each topic's share of each document."
    shares = add("analysing:shares", "MODEL SOURCE", reading, summary, output)
    own = "Share each document among its own labels' topics and the background alone."
    shares.add_argument("--own-labels", action="store_true", help=own)

    summary = "Show how a source is read, and its first rows, without training."
    inspect = add("previews:inspect", "[SOURCE]", ("workdir", "name", groups.SourceSettings), summary)
    inspect.add_argument("--rows", type=_count, default=5, metavar="N", help="How many to show. Default: 5.")

    summary = "Show how labels would be merged and pruned, without training."
    preparing = ("workdir", "name", "threads", *_PREPARING)
    add("previews:labels", "[SOURCE]", preparing, summary, f"{_TABLE} the map to.")

    summary = "Show a model's summary and each topic's top words."
    topics = add("analysing:topics", "MODEL", ["workdir"], summary, f"{_TABLE} the topic-word table to.")
    topics.add_argument("--top-words", type=_count, default=10, metavar="N", help="For a topic. Default: 10.")

    summary = "Search the model's settings on validation data, and write the best as a config file."
    searching = ("workdir", "name", "threads", "dask", *_TRAINING, groups.TuneSettings)
    output = "The config file to write (default: reports/NAME/tuned.toml)."
    add("flows:tune", "[SOURCE]", searching, summary, output)

    summary = "Train, and tag, on a schedule, with Prefect's UI."
    _add_schedules(add("flows:serve", "[SOURCE]", _EVERYTHING, summary))

    model = ("workdir", "name")
    add("versions:history", "", model, "List the versions of each model.")
    promote = add("versions:promote", "", model, "Make a version the current one.")
    promote.usage = "%(prog)s [VERSION] [options]"
    promote.add_argument("number", nargs="?", type=_count, metavar="VERSION", help="Default: the latest.")
    add("versions:rollback", "", model, "Go back to the version that was in use before the current one.")

    summary = "Free the space of old versions and cache entries. The current version and your own files stay."
    kept = (
        "Keep each model's newest N versions, and the cache of its last N runs. 0 empties the cache. "
        "The current version, the one before it and the latest always stay. Default: 1."
    )
    add("versions:clean", "", model, summary).add_argument(
        "--keep", type=_count, default=1, metavar="N", help=kept
    )
    return parser


def _add_schedules(parser: argparse.ArgumentParser) -> None:
    section = parser.add_argument_group("Schedule")
    for prefix, verb in (("--", "Train"), ("--tag-", "Tag")):
        either = section.add_mutually_exclusive_group()
        cron, every = f"{verb} at these times, such as '0 6 * * *'.", f"{verb} this often, such as 15m."
        either.add_argument(f"{prefix}cron", metavar="LINE", help=cron)
        either.add_argument(f"{prefix}every", type=_duration, metavar="TIME", help=every)
    section.add_argument("--timezone", default="UTC", metavar="ZONE", help="Of the cron lines. Default: UTC.")
    section.add_argument(
        "--tag", metavar="SOURCE", help="Also tag these documents (by default, on training's schedule)."
    )
    section.add_argument("--tag-output", type=Path, metavar="FILE", help=f"{_TABLE} the tags to.")
    port = "Of Prefect's UI; 0 is any free one (default: 4200 if it is free)."
    section.add_argument("--port", type=_port, metavar="N", help=port)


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
