"""Generalized Procrustes alignment, and indexing of batches."""

import numpy as np
import pandas as pd
import pytest
from scipy.linalg import orthogonal_procrustes
from scipy.spatial.distance import pdist, squareform

import mds


def make_stack(noise, scales=1):
    rng = np.random.default_rng(0)
    points = rng.standard_normal((12, 3)) * [3, 2, 1]
    rotations = np.linalg.qr(rng.standard_normal((5, 3, 3)))[0]
    stack = (points + noise * rng.standard_normal((5, 12, 3))) @ rotations
    return stack * np.reshape(scales, (-1, 1, 1)) + rng.standard_normal((5, 1, 3)), points


def test_consensus_of_congruent_embeddings_is_their_shape():
    stack, points = make_stack(0)
    result = mds.align(stack)
    np.testing.assert_allclose(pdist(result.consensus), pdist(points))
    np.testing.assert_allclose(result.coordinates - result.consensus, 0, atol=1e-12)


@pytest.mark.parametrize("scale", [False, True])
def test_consensus_is_fixed_point_and_independent_of_order(scale):
    stack, _ = make_stack(0.7, [1, 2, 0.5, 1, 3])
    result = mds.align(stack, scale=scale)
    np.testing.assert_allclose(result.consensus, result.coordinates.mean(axis=0), atol=1e-12)
    for item in result.coordinates:
        rotation = orthogonal_procrustes(item, result.consensus)[0]
        np.testing.assert_allclose(rotation, np.eye(3), atol=1e-8)
    centered = stack - stack.mean(axis=1, keepdims=True)
    assert np.linalg.norm(result.coordinates) == pytest.approx(np.linalg.norm(centered))
    np.testing.assert_allclose(
        mds.align(stack[::-1], scale=scale).consensus, result.consensus, atol=1e-7
    )


def test_failed_items_do_not_affect_consensus():
    stack, _ = make_stack(0.5)
    result = mds.align(np.concatenate([np.full((1, 12, 3), np.nan), stack]))
    np.testing.assert_allclose(result.consensus, mds.align(stack).consensus)
    assert np.isnan(result.coordinates[0]).all()


@pytest.mark.parametrize(
    ("maps", "parameter"), [(np.eye(3), "reference"), (np.full((2, 3, 2), np.nan), "maps")]
)
def test_consensus_requires_a_valid_stack(maps, parameter):
    with pytest.raises(mds.ParameterError) as error:
        mds.align(maps)
    assert error.value.parameter == parameter


def test_batch_is_indexed_by_item():
    labels = list("abcdefghijkl")
    frames = [pd.DataFrame(squareform(pdist(x)), labels, labels) for x in make_stack(0.5)[0]]
    frames[3] = frames[3].iloc[::-1, ::-1]
    batch = mds.classical_batch(frames)
    for item, frame in zip(batch, frames, strict=True):
        expected = mds.classical(frame)
        pd.testing.assert_frame_equal(item.to_frame(), expected.to_frame())
        np.testing.assert_array_equal(item.explained, expected.explained)
    for key in slice(3, 0, -2), [3, 1], np.array([-2, 1]):
        np.testing.assert_array_equal(batch[key], batch.coordinates[[3, 1]])
        assert batch[key][np.int64(0)].labels == tuple(reversed(labels))
    assert len(batch[~batch.failed]) == 5
    assert repr(batch[-1]).startswith("Item of a batch: classical MDS of 12 samples")
    for key in 5, (0, 1):
        with pytest.raises(IndexError):
            batch[key]
