"""What goes wrong with a file, as one line that names it."""

import errno
import lzma
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from gzip import BadGzipFile
from zipfile import BadZipFile

import polars as pl

from lablda_core.errors import InputError, TransientError

_DAMAGE = (
    EOFError, BadGzipFile, BadZipFile, zlib.error, lzma.LZMAError, pl.exceptions.PanicException,
    NotImplementedError,  # zipfile's, for a version number that makes no sense
)  # fmt: skip


@contextmanager
def faults_of(name: str) -> Iterator[None]:
    damaged = f"Cannot read {name}: it is cut short or damaged. Copy it again."
    try:
        yield
    except InputError as error:
        if str(error).startswith("Cannot read "):
            raise
        raise InputError(f"Cannot read {name}: {error}") from None
    except _DAMAGE:
        raise InputError(damaged) from None
    except pl.exceptions.PolarsError as error:
        raise InputError(
            f"Cannot read {name}: {str(error).splitlines()[0]}. Save its columns as text."
        ) from None
    except OSError as error:
        if error.errno == errno.EINVAL:  # an offset in the file that points before its start
            raise InputError(damaged) from None
        is_permanent = error.errno is None or isinstance(error, PermissionError | IsADirectoryError)
        fault = InputError if is_permanent else TransientError
        raise fault(f"Cannot read {name}: {error.strerror or error}.") from None
