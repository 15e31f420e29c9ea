"""Kernel ridge regression on a sentence encoder's vectors, as a scorer for the blend."""

from dataclasses import asdict, dataclass, fields
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
from scipy import linalg, sparse
from threadpoolctl import threadpool_limits

from lablda_core.archive import Members
from lablda_core.encoder.encoding import Encoder
from lablda_core.model.dense import DenseMatrix
from lablda_core.scoring.batch import Batch
from lablda_core.scoring.examples import Examples
from lablda_core.scoring.scorer import DefaultWeights, Features, LabelStatistics, margin_features
from lablda_core.tables import evenly

_SHARPNESS = 2.0  # of the Gaussian kernel, against the mean distance between two documents
_RIDGE = 0.1
_MOST_EXACT, _LANDMARKS = 12_000, 5000  # documents; past the first, the second stand for them all
_MOST_COEFFICIENTS = 12_000_000
_ROWS_AT_ONCE = 4096


@dataclass(frozen=True)
class KernelRidge:
    rankings: ClassVar[tuple[str, ...]] = ("encoder_margin",)
    default_weights: ClassVar[DefaultWeights] = DefaultWeights(alone=10.0, in_blend=20.0)

    encoder: Encoder
    landmarks: np.ndarray  # training documents x dimensions, at half precision
    scale: float
    coefficients: np.ndarray  # landmarks x labels
    centroids: np.ndarray  # labels x dimensions, of length 1

    @classmethod
    def fit(cls, examples: Examples, seed: int, threads: int | None) -> Self:
        examples = examples.with_label_texts()
        vectors, targets = _vectors(examples.documents), examples.targets.astype(np.float32)
        assert examples.encoder
        most = _MOST_COEFFICIENTS // targets.shape[1]
        is_exact = len(vectors) <= min(_MOST_EXACT, most)
        rows = evenly(np.arange(len(vectors)), len(vectors) if is_exact else min(_LANDMARKS, most))
        stored = vectors[rows].astype(np.float16)
        scale = _SHARPNESS / max(1 - float(np.square(vectors.mean(axis=0)).sum()), 1e-3)
        with threadpool_limits(1):  # so that rounding does not depend on the cores
            solve = _solve_exactly if is_exact else _solve_on_landmarks
            coefficients = solve(vectors, stored.astype(np.float32), scale, targets).astype(np.float32)
        sums = targets.T @ vectors
        centroids = sums / (np.linalg.norm(sums, axis=1, keepdims=True) + np.float32(1e-12))
        return cls(examples.encoder, stored, scale, coefficients, centroids)

    def features(self, batch: Batch, labels: LabelStatistics, main_only: bool) -> Features:
        vectors, (landmarks, coefficients, centroids) = _vectors(batch), self._matrices
        margin = coefficients.times(_kernel(landmarks.times(vectors), self.scale))
        features = margin_features("encoder_margin", margin, labels, main_only)
        if main_only:
            return features
        return features | margin_features("likeness", centroids.times(vectors), labels, main_only)

    def recognises(self, batch: Batch) -> np.ndarray:
        return batch.has_text

    @cached_property
    def _matrices(self) -> list[DenseMatrix]:
        return [DenseMatrix(each) for each in (self.landmarks.T, self.coefficients, self.centroids.T)]

    def to_members(self) -> Members:
        return {field.name: getattr(self, field.name) for field in fields(self)} | {
            "encoder": asdict(self.encoder)
        }

    @classmethod
    def from_members(cls, members: Members) -> Self:
        stored: Members = members | {"encoder": Encoder(**members["encoder"])}
        return cls(**stored)


def _vectors(batch: Batch) -> np.ndarray:
    assert batch.vectors is not None
    return batch.vectors


def _kernel(cosines: np.ndarray, scale: float) -> np.ndarray:
    """In place."""
    cosines -= 1
    cosines *= scale
    return np.exp(cosines, out=cosines)


def _solve_exactly(
    vectors: np.ndarray, landmarks: np.ndarray, scale: float, targets: sparse.csr_array
) -> np.ndarray:
    kernel = _kernel(landmarks @ landmarks.T, scale)
    kernel[np.diag_indices_from(kernel)] += _RIDGE
    return linalg.cho_solve(linalg.cho_factor(kernel.T, overwrite_a=True), targets.toarray())


def _solve_on_landmarks(
    vectors: np.ndarray, landmarks: np.ndarray, scale: float, targets: sparse.csr_array
) -> np.ndarray:
    """Nyström's approximation (Williams and Seeger 2001). Its equations need double precision."""
    landmarks = landmarks.astype(np.float64)
    system = _RIDGE * _kernel(landmarks @ landmarks.T, scale)
    system[np.diag_indices_from(system)] += 1e-4  # two landmarks may be one text
    sums = np.zeros((len(landmarks), targets.shape[1]))
    for first in range(0, len(vectors), _ROWS_AT_ONCE):
        rows = slice(first, first + _ROWS_AT_ONCE)
        kernel = _kernel(vectors[rows] @ landmarks.T, scale)
        system += kernel.T @ kernel
        sums += (targets[rows].T @ kernel).T
    return linalg.cho_solve(linalg.cho_factor(system, overwrite_a=True), sums)
