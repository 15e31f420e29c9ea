"""Turn texts into vectors, on this machine, with ONNX Runtime."""

import os
from dataclasses import dataclass
from functools import lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl

from lablda_core.encoder.files import LENGTH, POOLING, TOKENIZER, EncoderFiles
from lablda_core.errors import InputError
from lablda_core.files import read_json
from lablda_core.text.markup import strip_markup
from lablda_core.workspace.artifacts import digest

_MOST_TOKENS = 256
_MOST_CHARACTERS = 20 * _MOST_TOKENS


@dataclass(frozen=True)
class Encoder:
    """What a model records of its encoder. The files are opened only when there is a text to encode."""

    name: str
    revision: str | None
    checksum: str
    strip_html: bool

    @classmethod
    def find(cls, name: str, strip_html: bool) -> Self:
        files = EncoderFiles.find(name)
        name = name.partition("@")[0] if files.revision else str(files.folder)
        return cls(name, files.revision, files.checksum(), strip_html)

    @property
    def digest(self) -> str:
        """All that decides a text's vector."""
        return digest(self.checksum, self.strip_html, _MOST_TOKENS, version("onnxruntime"))

    @property
    def column(self) -> str:
        """Under this name, a frame of documents may carry their vectors."""
        return f"vector {self.checksum} {self.strip_html}"

    def encode(self, texts: pl.Series, threads: int | None) -> np.ndarray:
        """Documents x dimensions, each of length 1.

        Each text runs alone, on one thread. An 8-bit graph scales by its whole input, so in a batch a
        vector would depend on its neighbours.
        """
        from lablda_core.compiled import in_threads

        session, texts = _open(self), texts.fill_null("")
        if self.strip_html:
            texts = texts.map_elements(strip_markup, return_dtype=pl.String)
        # Texts that differ only in spacing have one fingerprint, and so must have one vector.
        texts = texts.str.replace_all(r"[ \t-\r]+", " ").str.strip_chars(" ").str.head(_MOST_CHARACTERS)
        vectors = in_threads(session.encode, texts, threads)
        return np.array(vectors, np.float32).reshape(len(texts), session.dimensions)


@lru_cache(maxsize=2)
def _open(encoder: Encoder) -> "_Session":
    files = EncoderFiles.find(encoder.name, encoder.revision)
    if files.checksum() != encoder.checksum:
        raise InputError(
            f"The encoder {encoder.name!r} is not the one that this model was trained with: its checksum is "
            f"{files.checksum()}, not {encoder.checksum}. Give that one with --encoder, or train again."
        )
    try:
        return _Session(files.folder, files.graph)
    except Exception as error:  # ONNX Runtime's and the tokenizer's errors have no narrower base
        reason = " ".join(str(error).split())[:200]
        raise InputError(f"The encoder {encoder.name!r} cannot turn a text into a vector: {reason}") from None


class _Session:
    def __init__(self, folder: Path, graph: str) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # It would report to its makers from the import on.
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        self._graph = onnxruntime.InferenceSession(folder / graph, options, ["CPUExecutionProvider"])
        self._inputs = [each.name for each in self._graph.get_inputs()]
        outputs = [each.name for each in self._graph.get_outputs()]
        self._output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]
        self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER)).compile()
        pooling, length = _configuration(folder / POOLING), _configuration(folder / LENGTH)
        self._truncation = Truncation(min(length.get("max_seq_length") or _MOST_TOKENS, _MOST_TOKENS))
        self._pooled = slice(1 if pooling.get("pooling_mode_cls_token") else None)
        self.dimensions = len(self.encode("a"))

    def encode(self, text: str) -> np.ndarray:
        ids = np.array(
            [self._tokenizer.encode(text, padding=None, truncation=self._truncation).ids], np.int64
        )
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        ((vector,),) = self._graph.run([self._output], {name: known[name] for name in self._inputs})
        if vector.ndim > 1:  # one for each token
            vector = vector[self._pooled].mean(axis=0)
        return np.asarray(vector / (np.sqrt(np.square(vector).sum()) + 1e-12))


def _configuration(path: Path) -> dict[str, Any]:
    return read_json(path) if path.is_file() else {}
