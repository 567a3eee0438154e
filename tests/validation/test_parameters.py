"""Validation of the parameters of `classical`."""

import pandas as pd
import pytest
from support import CITIES

import mds


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_components": 0}, "at least 1"),
        ({"n_components": 7}, "at most n_samples=6"),
        ({"n_components": 1.5}, "proportion"),
        ({"n_components": True}, "must be an integer"),
        ({"n_components": "2"}, "must be an integer"),
        ({"solver": "arpack"}, "'auto', 'syevr', 'lanczos'"),
        ({"total": "all"}, "total must be"),
        ({"correction": ["sqrt"]}, "correction must be"),
        ({"n_threads": 0}, "n_threads"),
        ({"random_state": -1}, "random_state"),
        ({"labels": "abc"}, "length 3; expected n_samples=6"),
        ({"weights": [1, 2]}, "weights has shape"),
        ({"weights": [1, 1, 0, 1, 1, 1]}, "sample 2; got 0"),
        ({"metric": 3}, "string or a callable"),
        ({"metric_params": {"p": 3}}, "requires a metric"),
        ({"metric": "cosine", "squared": True}, "squared"),
        ({"metric": "euclidean"}, "already contains distances"),
        ({"landmarks": 4, "n_components": 0.5}, "landmarks cannot be used with a proportion"),
        ({"landmarks": 4, "total": "positive"}, "landmarks cannot be used with total"),
        ({"landmarks": 4, "correction": "lingoes"}, "landmarks cannot be used with correction"),
    ],
)
def test_invalid_parameters_raise(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        mds.classical(CITIES, **options)


@pytest.mark.parametrize("labels", [set("abcdef"), 6, pd.DataFrame({"name": list("abcdef")})])
def test_labels_must_be_flat_sequence(labels):
    with pytest.raises(TypeError, match="1-D ordered sequence"):
        mds.classical(CITIES, labels=labels)
