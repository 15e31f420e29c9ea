"""Place topics on a plane, each near those that share its words."""

import numpy as np

STEPS = 40
# Powers of the distances, and of how much more near neighbours matter. The first pair parts the groups,
# and the second settles each of them.
PHASES = ((2, 2), (1.3, 3))
MOST_FAMILIES = 6  # as many as there are colours


def place(similarity: np.ndarray) -> np.ndarray:
    """Coordinates in the unit square, wider side first, for a square matrix of similarities."""
    distances = _distances(similarity)
    # Stress majorisation (Gansner, Koren and North 2004), with points as complex numbers.
    points = _classical_scaling(distances)
    for stretch, focus in PHASES:
        weights = (1 - np.eye(len(distances))) / np.maximum(distances, 1) ** focus
        targets = distances**stretch
        targets *= np.abs(points[:, None] - points).mean() / targets.mean()
        for _ in range(STEPS):
            apart = points[:, None] - points
            wanted = points + targets * apart / np.maximum(np.abs(apart), 1e-9)
            points = 0.2 * points + 0.8 * (weights * wanted).sum(axis=1) / weights.sum(axis=1)

    plane = np.column_stack([points.real, points.imag])
    return (plane - plane.min(axis=0)) / np.maximum(np.ptp(plane, axis=0), 1e-9)


def families(points: np.ndarray) -> np.ndarray:
    """A few neighbourhoods of the map, numbered from 0, by Ward's clustering."""
    from scipy.cluster.hierarchy import fcluster, ward

    return fcluster(ward(points), min(MOST_FAMILIES, len(points) // 3), "maxclust") - 1


def _distances(similarity: np.ndarray) -> np.ndarray:
    """Topics are all about equally far apart, so their own distances give one heap and a few outliers.

    This uses ranks instead: among evenly spread points, the k-th nearest lies about √k away.
    """
    itself = np.eye(len(similarity))
    # A large topic resembles all others a little, and would be everyone's neighbour.
    excess = similarity - (similarity * (1 - itself)).mean(axis=0)
    ranks = np.argsort(np.argsort(-excess - 3 * itself, axis=1, kind="stable"), axis=1)
    return np.sqrt((ranks + ranks.T) / 2)


def _classical_scaling(distances: np.ndarray) -> np.ndarray:
    centring = np.eye(len(distances)) - 1 / len(distances)
    values, vectors = np.linalg.eigh(-0.5 * centring @ distances**2 @ centring)
    plane = vectors[:, -2:] * np.sqrt(np.abs(values[-2:]))
    plane += np.random.default_rng(0).normal(0, 0.01, plane.shape)  # Points that coincide would never part.
    return plane[:, 1] + 1j * plane[:, 0]
