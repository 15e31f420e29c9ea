"""Random numbers without state: each is a hash of a key and a counter (SplitMix64, Steele et al. 2014).

A draw depends on what it is for, never on which thread or process makes it, or on what was drawn before.
"""

from typing import Any

import numpy as np

from lablda_core.compiled import inline
from lablda_core.model.lanes import LANES, count_at_most, floats, load


@inline
def mix(key: Any, counter: Any) -> np.uint64:
    """A new key, or 64 random bits."""
    bits = np.uint64(key) + (np.uint64(counter) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inline
def uniform(key: Any, counter: Any) -> np.float32:
    """A number in [0, 1)."""
    return np.float32(np.int64(mix(key, counter) >> np.uint64(40))) * np.float32(2.0**-24)


@inline
def draw(sums: np.ndarray, start: Any, width: Any, choices: Any, fraction: Any) -> np.uint64:
    """The choice that holds `fraction` of the way along the `width` running sums at `start`. No branch."""
    point, chosen = floats(sums[start + width - np.uint64(1)] * fraction), 0
    for lane in range(np.uint64(0), width, np.uint64(LANES)):
        chosen += count_at_most(load(sums, start + lane), point)
    return min(np.uint64(chosen), choices - np.uint64(1))  # against rounding
