"""Place topics on a plane, each near those that share its words."""

import numpy as np

STEPS = 80


def place(similarity: np.ndarray) -> np.ndarray:
    """Coordinates in the unit square, wider side first, for a square matrix of similarities.

    Topics are all about equally far apart, so scaling their distances gives one heap and a few outliers.
    This scales ranks instead: among evenly spread points, the k-th nearest lies about √k away.
    """
    size = len(similarity)
    ranks = np.argsort(np.argsort(-similarity - 2 * np.eye(size), axis=1, kind="stable"), axis=1)
    distances = np.sqrt((ranks + ranks.T) / 2)
    weights = (1 - np.eye(size)) / np.maximum(distances, 1) ** 3  # near neighbours matter most

    # Stress majorisation (Gansner, Koren and North 2004), with points as complex numbers.
    points = _classical_scaling(distances)
    for _ in range(STEPS):
        apart = points[:, None] - points
        wanted = points + distances * apart / np.maximum(np.abs(apart), 1e-9)
        points = 0.2 * points + 0.8 * (weights * wanted).sum(axis=1) / weights.sum(axis=1)

    plane = np.column_stack([points.real, points.imag])
    return (plane - plane.min(axis=0)) / np.maximum(np.ptp(plane, axis=0), 1e-9)


def _classical_scaling(distances: np.ndarray) -> np.ndarray:
    centring = np.eye(len(distances)) - 1 / len(distances)
    values, vectors = np.linalg.eigh(-0.5 * centring @ distances**2 @ centring)
    plane = vectors[:, -2:] * np.sqrt(np.abs(values[-2:]))
    plane += np.random.default_rng(0).normal(0, 0.01, plane.shape)  # Points that coincide would never part.
    return plane[:, 1] + 1j * plane[:, 0]
