"""Closed curves. Points are complex numbers here, x + iy."""

import numpy as np


def as_points(numbers: np.ndarray) -> np.ndarray:
    """(..., 2), without a copy."""
    return numbers.view(np.float64).reshape(*numbers.shape, 2)


def resample(points: np.ndarray, count: int) -> np.ndarray:
    """Points at equal distances along the closed polygon."""
    closed = np.append(points, points[0])
    lengths = np.concatenate([[0], np.abs(np.diff(closed)).cumsum()])
    return np.interp(np.arange(count) * (lengths[-1] / count), lengths, closed)


def closed_spline(knots: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Points and unit tangents of the periodic cubic spline through the knots."""
    # The B-spline coefficients solve a circulant system, which the Fourier transform makes diagonal.
    turns = np.arange(len(knots)) * (2 * np.pi / len(knots))
    coefficients = np.fft.ifft(np.fft.fft(knots) * 3 / (2 + np.cos(turns)))
    t, segment = np.modf(np.arange(count) * (len(knots) / count))
    a, b, c, d = coefficients.take(segment.astype(int) + np.arange(-1, 3)[:, None], mode="wrap")
    linear, square, cube = (c - a) / 2, (a + c) / 2 - b, (d - a) / 6 + (b - c) / 2
    tangents = linear + t * (2 * square + t * 3 * cube)
    points = (a + 4 * b + c) / 6 + t * (linear + t * (square + t * cube))
    return points, tangents / np.maximum(np.abs(tangents), 1e-12)
