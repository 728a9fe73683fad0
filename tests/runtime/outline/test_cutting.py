import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import CubicSpline

from headseg_runtime.outline.closed_path import best_closed_path
from headseg_runtime.outline.cluster_tree import boundary_strengths
from headseg_runtime.outline.spline import closed_spline


def test_clusters_merge_by_size_weighted_means():
    values = np.zeros((1, 4, 4), np.float32)
    values[0, :, 0] = [0, 1, 3.5, 10]
    # 0 and 1 merge to 0.5, which takes in 3.5 to give 1.5, which then meets 10.
    assert boundary_strengths(values, 0.0)[0].tolist() == pytest.approx([1, 3, 8.5])


def test_evidence_adds_to_the_colour_difference():
    values = np.array([[[0, 0, 0, 1], [0, 0.3, 0.4, 0]]], np.float32)
    assert boundary_strengths(values, 0.4)[0, 0] == pytest.approx(0.5 + 0.4)


@given(st.integers(0, 10_000))
def test_the_tree_agrees_with_the_papers_list_of_trees(seed):
    values = np.random.default_rng(seed).random((9, 4)).astype(np.float32)
    trees, expected = [[index] for index in range(9)], np.zeros(8)
    while len(trees) > 1:
        steps = np.diff([values[tree].mean(axis=0) for tree in trees], axis=0)
        alphas = np.linalg.norm(steps[:, :3], axis=1) + 0.4 * np.abs(steps[:, 3])
        first = alphas.argmin()
        expected[trees[first][-1]] = alphas[first]
        trees[first : first + 2] = [trees[first] + trees[first + 1]]
    assert np.allclose(boundary_strengths(values[None].copy(), 0.4)[0], expected, atol=1e-5)


@given(st.integers(0, 10_000), st.floats(0, 0.6))
def test_the_closed_path_is_the_best_of_all(seed, penalty):
    scores = np.random.default_rng(seed).random((5, 4))
    scores[seed % 5, 1:] = -np.inf if seed % 2 else 0.5

    def total(path):
        return scores[np.arange(5), path].sum() - penalty * np.abs(path - np.roll(path, 1)).sum()

    best = max(total(np.array(path)) for path in itertools.product(range(4), repeat=5))
    assert total(best_closed_path(scores, penalty)) == pytest.approx(best, abs=1e-5)


def test_the_spline_agrees_with_scipy():
    knots = np.random.default_rng(0).random((9, 2)) @ (1, 1j)
    reference = CubicSpline(np.arange(10), np.append(knots, knots[0]), bc_type="periodic")
    points, tangents = closed_spline(knots, 50)
    places = np.arange(50) * 9 / 50
    assert np.allclose(points, reference(places))
    assert np.allclose(tangents, reference(places, 1) / np.abs(reference(places, 1)))
