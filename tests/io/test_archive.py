"""Saving and loading model archives."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from support import CITIES, make_distances, make_points

import mds

VERSION_1_DIRECTORY = Path(__file__).parent / "version1"
# Computed by formula, so that the version 1 archives do not depend on a random generator.
TABLE = (np.arange(1, 61).reshape(12, 5) ** 3 % 11 // 2).astype(float) * [1, 2, 3, 4, 5]
MATRIX = cdist(TABLE, TABLE, "cityblock")
LABELS = [f"s{i}" for i in range(12)]
FRAME = pd.DataFrame(TABLE, LABELS, list("vwxyz"))
WEIGHTS = np.arange(1.0, 13)
LANDMARK_INDICES = [0, 2, 3, 5, 7, 8, 11]

VERSION_1_MODELS = {
    "distances": (MATRIX, {"labels": LABELS}),
    "cailliez": (MATRIX**2, {"squared": True, "correction": "cailliez", "weights": WEIGHTS}),
    "landmarks": (MATRIX, {"landmarks": LANDMARK_INDICES}),
    "points": (FRAME, {"metric": "euclidean"}),
    "sparse": (csr_array(TABLE), {"metric": "braycurtis", "correction": "lingoes"}),
    "minkowski": (FRAME, {"metric": "minkowski", "metric_params": {"p": 3, "w": [1, 2, 1, 2, 1]}}),
}
MODELS = VERSION_1_MODELS | {
    "sqrt": (MATRIX, {"correction": "sqrt", "total": "absolute"}),
    "large scale": (MATRIX * 1e200, {}),
    "small scale": (MATRIX * 1e-200, {"correction": "lingoes"}),
    "null components": (CITIES, {"n_components": 6}),
    "one sample": (np.zeros((1, 1)), {"n_components": 1}),
    "lanczos": (make_distances(300), {"solver": "lanczos"}),
    "integers": (TABLE.astype(">i2"), {"metric": "cityblock"}),
    "boolean": (TABLE > 4, {"metric": "jaccard"}),
    "float32": (np.asfortranarray(TABLE, np.float32), {"metric": "cosine", "weights": WEIGHTS}),
    "mahalanobis": (FRAME, {"metric": "mahalanobis"}),
    "seuclidean landmarks": (FRAME, {"metric": "seuclidean", "landmarks": LANDMARK_INDICES}),
    "large offset": (TABLE + 1e9, {"metric": "euclidean", "weights": WEIGHTS}),
    "wide points": (make_points(5, 30), {"metric": "euclidean"}),
    "sqrt points": (TABLE, {"metric": "euclidean", "correction": "sqrt"}),
    "sparse points": (csr_array(TABLE), {"metric": "euclidean", "landmarks": 8}),
}


def assert_same_model(loaded, result, data, tolerance=0):
    assert (type(loaded), loaded.labels) == (type(result), result.labels)
    for name in "coordinates", "eigenvalues", "explained":
        np.testing.assert_allclose(getattr(loaded, name), getattr(result, name), tolerance)
    np.testing.assert_allclose(loaded.transform(data * 2), result.transform(data * 2), tolerance)
    np.testing.assert_array_equal(loaded.pairs(data).original, result.pairs(data).original)


def read_archive(path):
    with np.load(path) as file:
        arrays = dict(file)
    return json.loads(arrays.pop("header").tobytes()), arrays


def write_archive(path, header, arrays):
    np.savez(path, header=np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays)


@pytest.mark.filterwarnings("ignore::mds.MDSWarning")
@pytest.mark.parametrize("kind", MODELS)
def test_save_load_round_trip_is_exact(tmp_path, kind):
    data, options = MODELS[kind]
    result = mds.classical(data, **options)
    result.save(tmp_path / "model")
    loaded = mds.load(tmp_path / "model")
    assert_same_model(loaded, result, data)
    assert (repr(loaded), loaded.report) == (repr(result), result.report)
    variables = make_points(len(result.coordinates))
    np.testing.assert_array_equal(loaded.arrows(variables), result.arrows(variables))
    assert not loaded.coordinates.flags.writeable


@pytest.mark.parametrize("kind", VERSION_1_MODELS)
def test_load_reads_version_1_archives(kind):
    """The archives define format version 1 and must never be regenerated."""
    data, options = VERSION_1_MODELS[kind]
    assert_same_model(
        mds.load(VERSION_1_DIRECTORY / f"{kind}.npz"), mds.classical(data, **options), data, 1e-8
    )


@pytest.mark.parametrize("kind", ["distances", "cailliez", "landmarks", "points"])
def test_documented_projection_formula_matches_transform(kind):
    header, file = read_archive(VERSION_1_DIRECTORY / f"{kind}.npz")
    new = np.asarray(VERSION_1_MODELS[kind][0]) + 0.5
    if header["placement"] == "points":
        entries = new - file["origin"]
    else:
        scaled = np.maximum(
            new[:, file.get("landmarks", slice(None))] * file["scale"], file["floor"]
        )
        entries = np.polyval(
            file["polynomial"][::-1], np.sqrt(scaled) if header["root"] else scaled
        )
    projected = mds.load(VERSION_1_DIRECTORY / f"{kind}.npz").transform(new)
    np.testing.assert_allclose(entries @ file["loadings"] + file["offset"], projected)


def test_labels_keep_type_or_become_strings(tmp_path):
    labels = ["007", 7, ("a", (np.int64(1), 2.5)), None, "=é\0\udc80", pd.Timestamp("2020-01-02")]
    mds.classical(CITIES, labels=labels).save(tmp_path / "model")
    assert mds.load(tmp_path / "model").labels == (*labels[:-1], "2020-01-02 00:00:00")


def test_load_requires_callable_metric(tmp_path):
    def compute_scaled_l1(first, second, factor):
        return factor * np.abs(first - second).sum()

    path = tmp_path / "model"
    result = mds.classical(TABLE, metric=compute_scaled_l1, metric_params={"factor": np.float32(2)})
    result.save(path)
    with pytest.raises(ValueError, match=r"function compute_scaled_l1, .* mds.load\(path, metric="):
        mds.load(path)
    with pytest.raises(ValueError, match="is not a function"):
        mds.load(VERSION_1_DIRECTORY / "points.npz", metric=compute_scaled_l1)
    with pytest.raises(TypeError, match="metric_params cannot be saved, because 'by'"):
        mds.classical(
            TABLE, 1, metric=lambda a, b, by: by(a - b), metric_params={"by": np.std}
        ).save(path)
    assert_same_model(mds.load(path, metric=compute_scaled_l1), result, TABLE)


def test_load_rejects_other_files(tmp_path):
    header, arrays = read_archive(VERSION_1_DIRECTORY / "distances.npz")
    path = tmp_path / "other.npz"
    for write, message in [
        (lambda: path.write_text("a,b"), "other.npz: the file is not a saved model"),
        (lambda: np.savez(path, x=[1]), "no header"),
        (lambda: np.savez(path, header=np.array([print])), "not numeric"),
        (lambda: write_archive(path, header | {"version": 3}, arrays), "version 3 needs a newer"),
    ]:
        write()
        with pytest.raises(ValueError, match=message):
            mds.load(path)


def test_load_validates_array_shape(tmp_path):
    npy_header = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        npy_header, {"descr": "<f8", "fortran_order": False, "shape": (10**12,)}
    )
    with zipfile.ZipFile(tmp_path / "model", "w") as file:
        file.writestr("coordinates.npy", npy_header.getvalue())
    with pytest.raises(ValueError, match="corrupt"):
        mds.load(tmp_path / "model")


def try_load(path):
    try:
        return mds.load(path)
    except ValueError as error:
        if not str(error).startswith(f"{path}: "):
            raise
    return None


@pytest.mark.parametrize("kind", VERSION_1_MODELS)
@pytest.mark.parametrize("seed", [0])
def test_corrupted_bytes_raise_or_load_unchanged(tmp_path, kind, seed):
    rng, path = np.random.default_rng(seed), tmp_path / "model"
    original, expected = (
        (VERSION_1_DIRECTORY / f"{kind}.npz").read_bytes(),
        mds.load(VERSION_1_DIRECTORY / f"{kind}.npz"),
    )
    for _ in range(100):
        offset, content = rng.integers(len(original)), bytearray(original)
        removed_count, inserted_count = [(1, 1), (4, 4), (9, 0), (0, 3), (len(original), 0)][
            rng.integers(5)
        ]
        content[offset : offset + removed_count] = rng.bytes(inserted_count)
        path.write_bytes(content)
        if loaded := try_load(path):
            assert_same_model(loaded, expected, VERSION_1_MODELS[kind][0])


def test_save_does_not_replace_other_files(cities, tmp_path):
    (path := tmp_path / "other.csv").write_text("a,b\n")
    with pytest.raises(ValueError, match="not a saved model"):
        cities.save(path)
    assert path.read_text() == "a,b\n"
