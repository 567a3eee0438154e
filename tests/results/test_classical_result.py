"""The result of `classical`: immutability, summary and solver report."""

import dataclasses
import pickle

import numpy as np
import pytest
from support import CITIES, make_distances

import mds


def test_result_is_immutable_after_pickling():
    result = mds.classical(make_distances(300))
    pickled = pickle.dumps(result, protocol=4)
    assert len(pickled) < 300 * 100
    for instance in (result, pickle.loads(pickled)):
        assert (np.asarray(instance) == result.coordinates).all()
        assert (
            instance.transform(make_distances(300)) == result.transform(make_distances(300))
        ).all()
        with pytest.raises(dataclasses.FrozenInstanceError):
            instance.labels = ()
        with pytest.raises(ValueError, match="read-only"):
            instance.coordinates[0] = 0


def test_summary_text():
    assert str(mds.classical(CITIES, total="positive")).splitlines() == [
        "Classical MDS (exact) of 6 samples, from a square matrix of distances",
        "component  eigenvalue  proportion of positive eigenvalues  cumulative",
        "        1      112095                             85.95 %     85.95 %",
        "        2       16588                             12.72 %     98.66 %",
        "Not Euclidean: the lowest eigenvalue is -2174 (1.9 % of the largest in magnitude)",
    ]


def test_report_describes_lanczos_run():
    result = mds.classical(make_distances(300), 3, solver="lanczos")
    assert result.report.solver == "lanczos"
    assert result.report.passes == pytest.approx(15, abs=1)  # rounding can shift convergence
    assert (result.report.residuals <= 1e-8 * result.eigenvalues).all()


def test_fit_sets_every_dataclass_field():
    result = mds.classical([3, 4, 5])
    assert vars(result).keys() == {field.name for field in dataclasses.fields(result)}


def test_summary_prints_a_large_negative_eigenvalue_without_an_exponent():
    with pytest.warns(mds.MDSWarning):
        result = mds.classical(np.kron(np.eye(2), 1 - np.eye(6)), 1)
    assert "(500 % of the largest in magnitude)" in repr(result)
