"""Procrustes alignment with `align`."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import orthogonal_procrustes
from scipy.spatial import procrustes
from scipy.spatial.distance import pdist
from support import CITIES, make_points

import mds


@pytest.mark.parametrize("k", [1, 2, 3])
def test_align_matches_scipy(k):
    reference = make_points(15, k) + 4
    embeddings = np.array([3 * make_points(15, k, seed) - seed for seed in range(1, 6)])
    originals = reference.copy(), embeddings.copy()
    rigid, scaled = mds.align(embeddings, reference), mds.align(embeddings, reference, scale=True)
    for index, embedding in enumerate(embeddings):
        centered, center = embedding - embedding.mean(axis=0), reference.mean(axis=0)
        rotation, singular_value_sum = orthogonal_procrustes(centered, reference - center)
        assert_allclose(rigid.coordinates[index], centered @ rotation + center)
        factor = singular_value_sum / (centered**2).sum()
        assert_allclose(scaled.coordinates[index], factor * centered @ rotation + center)
        assert rigid.disparity[index] == pytest.approx(procrustes(reference, embedding)[2])
    single = mds.align(embeddings[2] * 1e200, reference * 1e200)
    assert_allclose(single.coordinates / 1e200, rigid.coordinates[2])
    assert single.disparity == pytest.approx(rigid.disparity[2])
    assert (reference == originals[0]).all()
    assert (embeddings == originals[1]).all()


def test_align_is_rigid_for_rank_deficient_embeddings():
    points, line = make_points(15, 3), make_points(15, 1) * [1, 2, 0]
    for embedding, reference in (points, line), (line, points):
        result = mds.align(embedding, reference)
        assert_allclose(pdist(result.coordinates), pdist(embedding))
        assert result.disparity == pytest.approx(procrustes(reference, embedding)[2])
    collapsed = mds.align(np.full((15, 3), 0.1), points, scale=True)
    assert_allclose(collapsed.coordinates - points.mean(axis=0), 0, atol=1e-15)
    assert collapsed.disparity == 1


def test_align_reorders_by_label():
    frame = pd.DataFrame(CITIES, list("ABCDEF"), list("ABCDEF"))
    reference, reversed_frame = mds.classical(frame), frame.iloc[::-1, ::-1]
    aligned = mds.align(mds.classical(reversed_frame), reference)
    assert aligned.labels == tuple("FEDCBA")
    assert_allclose(aligned.coordinates, reference.coordinates[::-1])
    for embeddings in (
        mds.classical_batch([frame, reversed_frame]),
        [reference, mds.classical(reversed_frame)],
    ):
        assert_allclose(mds.align(embeddings, reference).coordinates, [reference.coordinates] * 2)
    with pytest.raises(ValueError, match="no row labeled 'x'"):
        mds.align(mds.classical(CITIES, labels="ABCDEx"), reference)


@pytest.mark.parametrize(
    ("embeddings", "reference", "message"),
    [
        (make_points(5, 2), make_points(6, 2), "shapes"),
        (make_points(5, 2), np.ones((5, 2)), "identical rows"),
        (make_points(5, 2), np.full((5, 2), np.nan), "reference contains NaN"),
        ([[0, 1], [np.nan, 2]], make_points(2, 2), "NaN or infinity in item 0"),
    ],
)
def test_align_rejects_invalid_input(embeddings, reference, message):
    with pytest.raises(ValueError, match=message):
        mds.align(embeddings, reference)


def test_align_raises_for_labeled_stack_as_reference():
    frame = pd.DataFrame(make_points(5, 2), index=list("abcde"))
    with pytest.raises(mds.ParameterError) as error:
        mds.align(frame[::-1], [frame, frame])
    assert error.value.parameter == "reference"
