"""A tree of arrays, tables and JSON values in one zip file. No pickle; the zip's checksums catch damage."""

import io
import json
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from lablda_core.files import atomic_path

Members = dict[str, Any]


def write_archive(path: Path, members: Members) -> None:
    """Store each value under its name; a name that ends in "/" holds more members."""
    with atomic_path(path) as partial, zipfile.ZipFile(partial, "w") as archive:
        for name, value in _flatten(members):
            # ZipInfo's fixed date makes equal models equal files.
            with archive.open(zipfile.ZipInfo(name), "w", force_zip64=True) as file:
                if isinstance(value, np.ndarray):
                    np.save(file, value, allow_pickle=False)
                else:
                    file.write(value)


def _flatten(members: Members, folder: str = "") -> Iterator[tuple[str, np.ndarray | bytes]]:
    for name, value in members.items():
        if name.endswith("/"):
            yield from _flatten(value, folder + name)
        elif isinstance(value, np.ndarray):
            yield f"{folder}{name}.npy", value
        elif isinstance(value, pl.DataFrame):
            value.rechunk().write_parquet(buffer := io.BytesIO())
            yield f"{folder}{name}.parquet", buffer.getvalue()
        else:
            yield f"{folder}{name}.json", json.dumps(value).encode()


def read_archive(path: Path, only: str | None = None) -> Members:
    """The members that `write_archive` was given, or `only` the file of that name."""
    members: Members = {}
    with zipfile.ZipFile(path) as archive:
        for entry in [archive.getinfo(only)] if only else archive.infolist():
            if entry.compress_type != zipfile.ZIP_STORED:  # so a file never unpacks to more than its size
                raise zipfile.BadZipFile(f"{entry.filename} is compressed")
            *folders, filename = entry.filename.split("/")
            name, kind = filename.rsplit(".", 1)
            folder = members
            for step in folders:
                folder = folder.setdefault(f"{step}/", {})
            folder[name] = _READERS[kind](io.BytesIO(archive.read(entry)))
    return members


_READERS: dict[str, Any] = {"npy": np.load, "parquet": pl.read_parquet, "json": json.load}


def sparse_to_members(matrix: sparse.csr_array) -> Members:
    return {"values": matrix.data, "columns": matrix.indices, "starts": matrix.indptr, "shape": matrix.shape}


def sparse_from_members(members: Members) -> sparse.csr_array:
    matrix = sparse.csr_array(
        (members["values"], members["columns"], members["starts"]), tuple(members["shape"])
    )
    matrix.check_format(full_check=True)  # kernels do not check bounds
    return matrix
