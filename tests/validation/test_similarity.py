"""Conversion of similarities to distances."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist, squareform
from support import load_reference, make_points, needs_data

import mds


def test_from_similarity_gower_inverts_inner_products():
    points = make_points(20)
    assert_allclose(mds.from_similarity(points @ points.T, "gower"), squareform(pdist(points)))


def test_from_similarity_preserves_labels():
    frame = pd.DataFrame([[2, 5], [5, 2]], ["a", "b"], ["b", "a"])
    converted = mds.from_similarity(frame, "linear")
    assert converted.loc["a", "b"] == 3
    assert mds.classical(converted, 1).labels == ("a", "b")


@pytest.mark.parametrize(
    ("similarities", "method", "maximum", "message"),
    [
        ([[1, 0], [0, 2]], "linear", None, "not constant"),
        ([[0, 3], [3, 0]], "linear", None, r"entry \(0, 1\) is 3, which exceeds 0"),
        ([[0, 3], [3, 0]], "linear", 2, "exceeds 2"),
        ([[0, 3], [3, 0]], "gower", None, "diagonal"),
        ([[np.nan, 3], [3, 0]], "gower", None, "needs a finite diagonal"),
        ([[1, 0], [0, 1]], "gower", 1, "only"),
        ([[1, 0], [0, 1]], "log", None, "method must be"),
        ([1, 0, 1], "gower", None, "square"),
    ],
)
def test_from_similarity_rejects_invalid_input(similarities, method, maximum, message):
    with pytest.raises(ValueError, match=message):
        mds.from_similarity(similarities, method, maximum=maximum)


@needs_data
@pytest.mark.parametrize(("name", "maximum"), [("ekman", 1), ("wish", 7)])
def test_from_similarity_linear_matches_r(name, maximum):
    converted = mds.from_similarity(
        load_reference(name, "source.csv")[0], "linear", maximum=maximum
    )
    assert_allclose(converted, load_reference(name)[0])
