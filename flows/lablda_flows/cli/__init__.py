"""The `lablda` command. A verb's module is imported when it runs, so that `--help` is instant."""

import gc
import io
import logging
import os
import sys
from collections.abc import Sequence
from pkgutil import resolve_name

from lablda_core.errors import LabldaError, plain_faults
from lablda_flows.cli.display import say, say_error, say_log
from lablda_flows.cli.parser import build_parser
from lablda_flows.cli.settings import read_settings
from lablda_flows.threads import cap_threads

INTERRUPTED = 130


def command() -> None:
    """The entry point. Imports make many lasting objects, which the collector would walk again and again."""
    gc.set_threshold(100_000, 20, 20)
    if isinstance(sys.stdout, io.TextIOWrapper):  # A terminal may lack some of a label's letters.
        sys.stdout.reconfigure(errors="backslashreplace")
    status = main()
    gc.freeze()  # and once more at exit
    sys.exit(status)


def main(arguments: Sequence[str] | None = None) -> int:
    options = build_parser().parse_args(arguments)
    try:
        settings = read_settings(options)
        cap_threads(settings.threads)
        say_log(logging.INFO, "lablda_core")
        with plain_faults():
            resolve_name(options.command)(options, settings)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python's last flush must not complain either.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (LabldaError, OSError) as error:
        say_error(error)
        return 1
    except KeyboardInterrupt:
        say("Stopped.")
        return INTERRUPTED
    return 0
