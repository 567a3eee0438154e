"""Saving and loading the result of `fit_indscal`."""

import numpy as np
import pytest
from support import CITIES

import mds
from mds._io.archive import write_archive


@pytest.fixture(scope="module")
def result():
    return mds.fit_indscal({"a": CITIES, "b": CITIES**0.5}, labels="ABCDEF", n_init=2)


def test_load_restores_every_field(result, tmp_path):
    result.save(tmp_path / "model.npz")
    loaded = mds.load(tmp_path / "model.npz")
    assert type(loaded) is mds.IndscalEmbedding
    np.testing.assert_equal(vars(loaded), vars(result))


@pytest.mark.parametrize("name", ["coordinates", "subject_weights", "subject_stress"])
def test_load_validates_array_shape(result, tmp_path, name):
    state = result.to_state()
    state.arrays[name] = state.arrays[name][1:]
    write_archive(tmp_path / "model.npz", state)
    with pytest.raises(mds.CorruptArchiveError):
        mds.load(tmp_path / "model.npz")
