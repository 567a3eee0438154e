"""INDSCAL against planted weights and reference formulas."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.spatial.distance import pdist, squareform
from stress_oracle import compute_stress_1

import mds


def make_subjects(m=6, n=25, k=2, noise=0):
    rng = np.random.default_rng(m)
    points = rng.standard_normal((n, k))
    points -= points.mean(axis=0)
    points *= np.arange(k + 1, 1, -1) / points.std(axis=0)
    weights = rng.uniform(0.1, 2, (m, k))
    weights /= weights.mean(axis=0)
    stack = np.array([pdist(points * np.sqrt(row)) for row in weights])
    return stack * rng.lognormal(0, noise, stack.shape), points, weights


def compute_subject_distances(result):
    return np.array([pdist(result.coordinates * np.sqrt(row)) for row in result.subject_weights])


@pytest.mark.parametrize("scale", [1e-120, 1, 1e120])
@pytest.mark.parametrize("k", [1, 2, 3, 5])
def test_planted_weights_are_recovered(k, scale):
    stack, points, weights = make_subjects(k=k)
    result = mds.fit_indscal(stack * scale, k)
    np.testing.assert_allclose(result.subject_weights, weights, rtol=1e-6)
    np.testing.assert_allclose(np.abs(result.coordinates / scale), np.abs(points), atol=1e-6)


def test_zero_weight_is_recovered():
    _, points, _ = make_subjects()
    weights = np.array([[1.5, 0], [0, 2], [1.5, 1]])
    result = mds.fit_indscal([pdist(points * np.sqrt(row)) for row in weights])
    np.testing.assert_allclose(result.subject_weights, weights, atol=1e-5)


def test_missing_distances_are_recovered():
    stack, _, _ = make_subjects()
    incomplete = np.where(np.random.default_rng(0).random(stack.shape) < 0.6, np.nan, stack)
    np.testing.assert_allclose(
        compute_subject_distances(mds.fit_indscal(incomplete)), stack, atol=1e-5
    )


def test_ordinal_fit_recovers_weight_ratios():
    stack, _, weights = make_subjects(n=40)
    result = mds.fit_indscal(stack ** np.linspace(0.5, 2, 6)[:, None], ordinal=True, n_init=1)
    ratios = np.divide(*result.subject_weights.T) / np.divide(*weights.T)
    assert result.stress < 1e-4
    np.testing.assert_allclose(ratios, ratios[0], rtol=0.01)


@pytest.mark.parametrize("ordinal", [False, True])
def test_solution_is_local_minimum_with_reported_stress(ordinal):
    stack, _, _ = make_subjects(m=3, n=10, noise=0.15)
    result = mds.fit_indscal(stack, ordinal=ordinal, n_init=3)

    def compute_stresses(flat):
        points, factors = flat[:20].reshape(10, 2), flat[20:].reshape(3, 2)
        return np.array(
            [compute_stress_1(points * factors[s], stack[s], ordinal) for s in range(3)]
        )

    solution = np.append(result.coordinates, np.sqrt(result.subject_weights))
    np.testing.assert_allclose(result.subject_stress, compute_stresses(solution), rtol=1e-8)
    refined = minimize(lambda flat: np.sqrt(np.mean(compute_stresses(flat) ** 2)), solution)
    assert refined.fun == pytest.approx(result.stress, rel=1e-4)


def test_subject_scale_changes_only_its_weights():
    stack, _, _ = make_subjects(noise=0.1)
    scales = np.array([[1], [1000], [1], [0.01], [1], [1]])
    expected, actual = (mds.fit_indscal(each, n_init=1) for each in (stack, stack * scales))
    np.testing.assert_allclose(
        compute_subject_distances(actual) / scales, compute_subject_distances(expected), atol=1e-5
    )


def test_single_subject_equals_smacof():
    stack, _, _ = make_subjects(m=1, noise=0.1)
    assert mds.fit_indscal(list(stack)).stress == pytest.approx(mds.smacof(stack[0]).stress, 1e-5)


def test_subjects_are_aligned_by_label():
    stack, _, _ = make_subjects(noise=0.1)
    labels, rng = [f"s{index}" for index in range(25)], np.random.default_rng(0)
    frames = {}
    for index, distances in enumerate(stack):
        order = rng.permutation(25) if index else np.arange(25)
        frames[f"<{index}>"] = pd.DataFrame(squareform(distances), labels, labels).iloc[
            order, order
        ]
    result = pickle.loads(pickle.dumps(mds.fit_indscal(frames, n_init=1)))
    np.testing.assert_allclose(result, mds.fit_indscal(stack, n_init=1), atol=1e-7)
    assert list(result.to_frame().index) == labels
    assert list(result.to_subject_frame().index) == list(frames)
    assert "<td>&lt;3&gt;</td>" in result._repr_html_()
    assert repr(result).startswith("Metric INDSCAL of 25 samples and 6 subjects with 2 components")
    assert not result.subject_weights.flags.writeable


def test_features_equal_their_distances():
    _, points, weights = make_subjects()
    result = mds.fit_indscal(points * np.sqrt(weights)[:, None], metric="euclidean")
    np.testing.assert_allclose(result.subject_weights, weights, rtol=1e-6)


@pytest.mark.parametrize(
    ("second", "error_class"),
    [
        (mds.Table(np.array([3.0, 4, 5]), tuple("abd")), mds.LabelError),
        ([1, 1, 1, 1, 1, 1], mds.ParameterError),
        ([0, 0, np.nan], mds.InvalidDistancesError),
        ([3, -4, 5], mds.InvalidDistancesError),
    ],
)
def test_invalid_subject_raises_with_its_index(second, error_class):
    with pytest.raises(error_class) as error:
        mds.fit_indscal([mds.Table(np.array([3.0, 4, 5]), tuple("abc")), second])
    assert error.value.item == 1


@pytest.mark.parametrize("stack", [[], [3, 4, 5], 1 - np.eye(3)])
def test_input_that_is_no_stack_raises(stack):
    with pytest.raises(mds.ParameterError) as error:
        mds.fit_indscal(stack)
    assert error.value.parameter == "stack"


@pytest.mark.parametrize("metric", ["precomputed", "euclidean"])
@pytest.mark.parametrize("convert", [np.array, list, lambda stack: list(map(pd.DataFrame, stack))])
def test_smacof_error_for_stack_names_indscal(metric, convert):
    with pytest.raises(mds.ParameterError, match="fit_indscal"):
        mds.smacof(convert([1 - np.eye(4)] * 3), metric=metric)
