"""Writing coordinates, and saving and loading models."""

import pickle

import numpy as np
import pytest
from workloads import make_counts, make_labelled_result, make_labels

import mds


@pytest.mark.parametrize("n", [101, 200_003])
def test_write(compare_timings, tmp_path, n):
    result, path = make_labelled_result(n), tmp_path / "embedding.csv"
    frame = result.to_frame()
    compare_timings(
        lambda: result.write(path),
        {"pandas": (lambda: frame.to_csv(path), 2)},
        error=lambda _: np.abs(mds.read(path, layout="table").values - result.coordinates).max(),
    )


@pytest.mark.parametrize("n", [101, 5003])
def test_save_and_load(compare_timings, tmp_path, n):
    table, path = make_counts(n, 200), tmp_path / "model"
    result = mds.classical(table, metric="braycurtis", labels=make_labels(n))

    def round_trip_archive():
        result.save(path)
        return mds.load(path)

    def round_trip_pickle():
        (pickle_path := tmp_path / "model.pickle").write_bytes(pickle.dumps(result))
        return pickle.loads(pickle_path.read_bytes())

    def round_trip_npz():
        arrays = {"rows": table, "coordinates": result.coordinates, "labels": result.labels}
        np.savez(tmp_path / "arrays.npz", **arrays)
        with np.load(tmp_path / "arrays.npz") as file:
            return dict(file)

    compare_timings(
        round_trip_archive,
        {"pickle": (round_trip_pickle, None), "np.savez": (round_trip_npz, None)},
        error=lambda model: np.abs(model.transform(table[:9]) - result.coordinates[:9]).max(),
    )
