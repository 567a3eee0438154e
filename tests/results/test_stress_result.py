"""The result of `smacof`: pairs, summary, serialization and plots."""

import pickle

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from stress_oracle import INCOMPLETE, TIED_DISTANCES
from support import make_points

import mds


def compute_pair_stress(pairs, weights=1):
    residuals = pairs.fitted - pairs.disparities
    return np.sqrt(np.sum(weights * residuals**2) / np.sum(weights * pairs.fitted**2))


def test_metric_pairs_reproduce_stress():
    result = mds.smacof(INCOMPLETE)
    pairs = result.pairs(INCOMPLETE)
    assert (len(pairs), pairs.disparities) == (180, None)
    assert pairs.relative_error == pytest.approx(result.stress)


def test_ordinal_disparities_reproduce_stress():
    result = mds.smacof(INCOMPLETE, ordinal=True)
    pairs = result.pairs(INCOMPLETE.iloc[::-1, ::-1])
    assert compute_pair_stress(pairs) == pytest.approx(result.stress)
    assert list(pairs.to_frame()) == ["from", "to", "original", "fitted", "disparity"]
    assert "disparity" in repr(pairs)
    (line,) = pairs.plot(ax=Figure().add_subplot()).lines
    x, y = line.get_xydata().T
    assert set(zip(x, y, strict=True)) <= set(zip(pairs.original, pairs.disparities, strict=True))
    assert (set(y), x[-1]) == (set(pairs.disparities), pairs.original.max())


def test_weighted_disparities_require_pair_weights():
    weights = np.arange(190) % 4
    result = mds.smacof(TIED_DISTANCES, ordinal=True, pair_weights=weights)
    pairs = result.pairs(TIED_DISTANCES, pair_weights=weights)
    assert compute_pair_stress(pairs, weights[weights > 0]) == pytest.approx(result.stress)
    with pytest.raises(ValueError, match="pair_weights is required"):
        result.pairs(TIED_DISTANCES)


def test_summary_text():
    result = mds.smacof(INCOMPLETE, ordinal=True)
    assert repr(result).splitlines() == [
        "Ordinal MDS of 20 samples with 2 components, "
        "from a square matrix of distances with 10 missing",
        f"Stress-1 {result.stress:.4g}, converged in {result.n_iter} iterations",
        f"{np.count_nonzero(result.start_stresses < result.stress + 2e-5)} of 64 starts reached "
        "the lowest stress",
    ]


@pytest.mark.parametrize("options", [{}, {"metric": "cityblock", "ordinal": True}])
def test_result_supports_save_pickle_write_and_plot(options, tmp_path):
    data = pd.DataFrame(make_points(20), INCOMPLETE.index) if options else INCOMPLETE
    result = mds.smacof(data, **options)
    result.save(tmp_path / "model.npz")
    for copy in mds.load(tmp_path / "model.npz"), pickle.loads(pickle.dumps(result)):
        assert (repr(copy), repr(copy.pairs(data))) == (repr(result), repr(result.pairs(data)))
        assert not copy.coordinates.flags.writeable
    result.write(tmp_path / "embedding.csv")
    np.testing.assert_array_equal(mds.read(tmp_path / "embedding.csv", layout="table"), result)
    assert result.plot(ax=Figure().add_subplot()).get_xlabel() == "MDS1"
