"""Probabilities to log odds and back."""

import numpy as np

# No prior is so sure that evidence could not outweigh it.
_LEAST_CHANCE = 0.01


def logit(chance: np.ndarray, surest: float = _LEAST_CHANCE) -> np.ndarray:
    chance = np.clip(chance, surest, 1 - surest)
    return np.log(chance / (1 - chance))


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(logits / 2)
