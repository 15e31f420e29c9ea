"""Find an encoder's files, in a folder or on the Hugging Face hub. None of them is run as code."""

import re
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Self

from lablda_core.errors import InputError, TransientError
from lablda_core.files import file_digest
from lablda_core.workspace.artifacts import digest

SUGGESTED = "Xenova/all-MiniLM-L6-v2"

# The 8-bit graph first, since it is several times as fast.
_GRAPHS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
TOKENIZER, POOLING, LENGTH = "tokenizer.json", "1_Pooling/config.json", "sentence_bert_config.json"
_COMMIT = re.compile("[0-9a-f]{40}")
_LIBRARIES = ("onnxruntime", "tokenizers", "huggingface_hub")


@dataclass(frozen=True)
class EncoderFiles:
    folder: Path
    graph: str
    revision: str | None  # the hub's commit; None for a folder of the user's

    @classmethod
    def find(cls, name: str, revision: str | None = None) -> Self:
        """`name` is a folder, or a model on the hub. A revision that is on this machine needs no network."""
        if not all(map(find_spec, _LIBRARIES)):
            raise InputError(
                "An encoder needs the extra `encoder`: in lablda's folder, pip install '.[encoder]'."
            )
        path = Path(name).expanduser()
        if path.is_dir():
            folder, revision = path.resolve(), None
        elif path.is_absolute() or name.startswith(".") or path.exists():
            raise InputError(
                f"There is no folder {name!r} with an encoder in it: give its place with --encoder."
            )
        else:
            name, _, pinned = name.partition("@")
            folder = _download(name, revision or pinned or None)
            revision = folder.name
        graph = _first_graph(folder)
        if not graph or not (folder / TOKENIZER).is_file():
            raise InputError(
                f"The encoder {name!r} needs a {TOKENIZER}, and an ONNX file such as onnx/model.onnx. "
                f"{SUGGESTED} has both."
            )
        return cls(folder, graph, revision)

    def checksum(self) -> str:
        paths = [self.folder / name for name in _needed(self.graph)]
        return digest([file_digest(path) if path.is_file() else None for path in paths])


def _needed(graph: str) -> list[str]:
    return [graph, f"{graph}_data", TOKENIZER, POOLING, LENGTH]


def _first_graph(folder: Path) -> str | None:
    return next((graph for graph in _GRAPHS if (folder / graph).is_file()), None)


def _download(name: str, revision: str | None) -> Path:
    from huggingface_hub import errors, snapshot_download, try_to_load_from_cache
    from huggingface_hub.utils import disable_progress_bars

    try:
        cached = _COMMIT.fullmatch(revision or "") and try_to_load_from_cache(
            name, TOKENIZER, revision=revision
        )
        if isinstance(cached, str) and _first_graph(Path(cached).parent):
            return Path(cached).parent
        # One graph at a time, since a model may hold many, each of hundreds of megabytes.
        for graph in _GRAPHS:
            with disable_progress_bars():
                folder = Path(str(snapshot_download(name, revision=revision, allow_patterns=_needed(graph))))
            if (folder / graph).is_file():
                break
    except errors.HFValidationError:
        raise InputError(f"The encoder {name!r} is neither a folder nor a name on the hub.") from None
    except OSError as error:
        status = getattr(getattr(error.__cause__ or error, "response", None), "status_code", 500)
        if status < 429:
            raise InputError(
                f"The encoder {name!r} is no folder, and the Hugging Face hub refuses that name ({status})."
            ) from None
        raise TransientError(
            f"The encoder {name!r} is not on this machine, and the Hugging Face hub cannot be reached."
        ) from None
    return folder
