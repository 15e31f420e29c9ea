import errno
from pathlib import Path

import polars as pl
import pytest

from lablda_core.errors import InputError, LabldaError, TransientError, is_transient, plain_faults
from lablda_flows.cli.display import say_error


def test_only_transient_faults_are_retried():
    transient = [TransientError(), ConnectionResetError(), OSError(errno.EIO, "")]
    permanent = [InputError(), OSError(errno.ENOSPC, ""), PermissionError(errno.EACCES, ""), KeyError()]
    assert all(map(is_transient, transient)) and not any(map(is_transient, permanent))


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("write", [pl.DataFrame.write_parquet, pl.DataFrame.write_csv])
def test_a_full_disk_is_named_whatever_polars_calls_it(write):
    with pytest.raises(LabldaError, match="No space left on device"), plain_faults():
        write(pl.DataFrame({"number": range(10_000)}), "/dev/full")


def test_a_bug_is_not_disguised():
    with pytest.raises(ZeroDivisionError), plain_faults():
        raise ZeroDivisionError


def test_an_error_is_one_line_that_cannot_steer_the_terminal(capsys):
    say_error("no label \x1b[2J\nhere")
    assert capsys.readouterr().err == "lablda: no label \\x1b[2J here\n"
