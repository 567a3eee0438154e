"""The text, HTML and data frame of each result."""

from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform

import mds

POINTS = np.random.default_rng(0).normal(size=(300, 3))
DISTANCES = pdist(POINTS)
LABELS = [f"<script>&{index}" for index in range(300)]


@pytest.mark.parametrize(
    "make_result",
    [
        lambda: mds.classical(DISTANCES, labels=LABELS),
        lambda: mds.classical(DISTANCES, labels=LABELS).pairs(DISTANCES),
        lambda: mds.smacof(pdist(POINTS[:20]), labels=LABELS[:20]),
        lambda: mds.classical_batch([DISTANCES] * 3),
        lambda: mds.align(POINTS**2, POINTS),
        lambda: mds.align([POINTS, POINTS**2], POINTS),
    ],
)
def test_html_is_escaped_and_has_the_words_of_repr(make_result):
    result = make_result()
    assert repr(result).count("\n") < 35
    assert "<script>" not in result._repr_html_()
    text = " ".join(ElementTree.fromstring(result._repr_html_()).itertext())
    assert text.split() == repr(result).split()


def test_summary_explains_proportions_above_100_percent():
    distances = [1, 1, 2.5]
    assert 'total="positive"' in repr(mds.classical(distances, 1))
    assert "exceed" not in repr(mds.classical(distances, 1, total="positive"))
    assert "exceed" not in repr(mds.classical(DISTANCES, 3))


@pytest.mark.parametrize("second_labels", ["abc", "cxy"])
def test_stack_frame_is_indexed_by_item_and_label(second_labels):
    items = [
        pd.DataFrame(squareform(values), list(labels), list(labels))
        for values, labels in (([3, 4, 5], "abc"), ([6, 8, 9], second_labels))
    ]
    batch = mds.classical_batch(items)
    assert batch.to_frame().index.names == ["item", "label"]
    for index, item in enumerate(items):
        pd.testing.assert_frame_equal(batch.to_frame().loc[index], mds.classical(item).to_frame())


def test_alignment_frame_has_the_coordinates():
    single, stack = mds.align(-POINTS, POINTS), mds.align([-POINTS, POINTS], POINTS)
    np.testing.assert_allclose(single.to_frame(), POINTS, atol=1e-12)
    np.testing.assert_allclose(stack.to_frame().loc[1], POINTS, atol=1e-12)
