"""The classes and fields of the public exceptions, as the public functions raise them."""

import pickle

import numpy as np
import pandas as pd
import pytest

import mds

FIELDS = ("parameter", "value", "index", "item", "path", "line")
TRIANGLE = np.array([[0.0, 3, 4], [3, 0, 5], [4, 5, 0]])
NEGATIVE = np.array([[0.0, 3, 4], [3, 0, -5], [4, -5, 0]])
INFINITE = np.array([[1.0, 2], [3, 4], [5, np.inf]])

CASES = {
    "invalid option": (
        lambda: mds.classical(TRIANGLE, solver="arpack"),
        (mds.ParameterError, ValueError),
        {"parameter": "solver", "value": "arpack"},
    ),
    "invalid type": (
        lambda: mds.smacof(TRIANGLE, max_iter=1.5),
        (mds.ParameterTypeError, TypeError),
        {"parameter": "max_iter", "value": 1.5},
    ),
    "invalid weight": (
        lambda: mds.classical(TRIANGLE, weights=[1, -2, 1]),
        (mds.ParameterError, ValueError),
        {"parameter": "weights", "value": -2, "index": 1},
    ),
    "missing label": (
        lambda: mds.classical(TRIANGLE, labels="ABC", weights=pd.Series(1, ["A", "B", "X"])),
        (mds.LabelError, ValueError),
        {"parameter": "weights"},
    ),
    "negative distance": (
        lambda: mds.classical(NEGATIVE),
        (mds.InvalidDistancesError, ValueError),
        {"value": -5, "index": (1, 2)},
    ),
    "infinite feature": (
        lambda: mds.classical(INFINITE, metric="cityblock"),
        (mds.InvalidFeaturesError, ValueError),
        {"value": np.inf, "index": (2, 1)},
    ),
    "invalid batch item": (
        lambda: mds.classical_batch(np.stack([TRIANGLE, NEGATIVE])),
        (mds.InvalidDistancesError, ValueError),
        {"value": -5, "index": (1, 2), "item": 1},
    ),
    "short row": (
        lambda: mds.read("short_row.csv", layout="table"),
        (mds.ParseError, ValueError),
        {"path": "short_row.csv", "line": 4},
    ),
    "invalid archive": (
        lambda: mds.load("short_row.csv"),
        (mds.CorruptArchiveError, ValueError),
        {"path": "short_row.csv"},
    ),
}


@pytest.fixture(params=CASES)
def raised(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "short_row.csv").write_text("name,x,y\na,1.5,2\nb,3,4\nc,5\nd,7,1\n")
    function, classes, expected_fields = CASES[request.param]
    with pytest.raises(mds.MDSError) as info:
        function()
    return info.value, classes, expected_fields


def get_fields(error):
    return {name: value for name in FIELDS if (value := getattr(error, name)) is not None}


def test_exception_has_class_and_fields(raised):
    error, (expected_class, builtin_class), expected_fields = raised
    assert type(error) is expected_class
    assert isinstance(error, builtin_class)
    assert get_fields(error) == expected_fields


def test_pickle_preserves_fields_and_message(raised):
    error, _, _ = raised
    restored = pickle.loads(pickle.dumps(error))
    assert type(restored) is type(error)
    assert get_fields(restored) == get_fields(error)
    assert str(restored) == str(error)


def test_message_starts_with_location():
    assert str(mds.ParseError("problem", path="a.csv", line=3)) == "a.csv: line 3: problem"
    assert str(mds.ParseError("problem", path="-")) == "standard input: problem"


def test_format_message_renders_parameter_names():
    error = mds.ParameterError("tol", "must be positive", -1)
    assert str(error) == "tol must be positive; got -1."
    assert error.format_message(lambda name: f"--{name.name}") == "--tol must be positive; got -1."


def test_memory_error_has_size_in_bytes():
    n_samples = 2_000_000
    with pytest.raises(MemoryError) as info:
        mds.double_center(np.arange(float(n_samples))[:, None], metric="cityblock")
    assert type(info.value) is mds.InsufficientMemoryError
    assert info.value.value == 8 * n_samples**2
