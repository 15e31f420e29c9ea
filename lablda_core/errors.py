"""The errors that users see. Each message is one line that names the cause and what to change."""

import errno
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

_TRANSIENT_ERRNOS = {
    errno.EAGAIN, errno.EBUSY, errno.EIO, errno.ESTALE, errno.ENETDOWN, errno.ENETUNREACH, errno.EHOSTUNREACH
}  # fmt: skip
_FULL_ERRNOS = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG}


class LabldaError(Exception):
    """Anything that lablda can explain in one line."""


class InputError(LabldaError, ValueError):
    """Bad data or settings: trying again would not help."""


class TransientError(LabldaError):
    """A transient fault, such as a dropped download: worth another try."""


def is_transient(error: object) -> bool:
    """Whether another try could end differently."""
    if isinstance(error, TransientError | ConnectionError | TimeoutError):
        return True
    return isinstance(error, OSError) and error.errno in _TRANSIENT_ERRNOS


@contextmanager
def plain_faults() -> Iterator[None]:
    """Raise a lack of space or memory as one line, and the system errors inside Polars' own as OSError."""
    try:
        yield
    except LabldaError as error:
        # Prefect stores a failure with the errors behind it, and those may hold a URL's secrets.
        error.__context__ = None
        raise
    except MemoryError:
        raise LabldaError("Out of memory: use fewer topics, or shrink the model with --max-words.") from None
    except Exception as error:
        hidden = re.search(r"\(os error (\d+)\)", str(error))
        number = int(hidden[1]) if hidden else getattr(error, "errno", None)
        if number in _FULL_ERRNOS:
            raise LabldaError(
                f"Cannot write: {os.strerror(number)}. Make room, with `lablda clean` for one, and try again."
            ) from error
        if hidden:
            raise OSError(number, os.strerror(int(hidden[1]))) from error
        raise
