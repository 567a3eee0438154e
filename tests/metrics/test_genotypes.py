"""PLINK .bed files, packed genotypes and the ibs metric."""

import gzip
import json
import random
import shutil
import subprocess
import tracemalloc
from contextlib import suppress

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import DATA, assert_exact, needs_data

import mds
from mds._io.formats import bed


def make_genotypes(n, d, missing=0.1):
    rng = np.random.default_rng([n, d])
    counts = rng.binomial(2, rng.random((n, 1)) * rng.random(d))
    return np.where(rng.random((n, d)) < missing, np.nan, counts)


def compute_ibs(table, others):
    return np.nanmean(abs(table[:, None] - others), axis=2) / 2


@pytest.fixture
def write_bed(tmp_path):
    def write(table, chromosomes=None):
        n, d = table.shape
        codes = np.zeros((d, (n + 3) // 4 * 4), np.uint8)
        codes[:, :n] = np.select([table == 0, table == 1, table == 2], [3, 2, 0], 1).T
        packed = (codes.reshape(-1, 4) << [0, 2, 4, 6]).sum(axis=1).astype(np.uint8)
        (path := tmp_path / "g.bed").write_bytes(b"\x6c\x1b\x01" + packed.tobytes())
        path.with_suffix(".fam").write_text("".join(f"f s{i} 0 0 {i % 3} -9\n" for i in range(n)))
        rows = (f"{c}\tv{j}\t0\t{j + 1}\tA\tC\n" for j, c in enumerate(chromosomes or [1] * d))
        path.with_suffix(".bim").write_text("".join(rows))
        return path

    return write


@pytest.mark.parametrize("shape", [(1, 1), (5, 31), (32, 64), (33, 65), (70, 200)])
def test_read_bed_values(write_bed, shape, monkeypatch):
    monkeypatch.setattr(bed, "_CHUNK_SIZE", 1)
    table = mds.read(write_bed(expected := make_genotypes(*shape)))
    assert_array_equal(table, expected)
    assert (table.kind, table.labels[0], table.columns[0]) == ("features", "s0", "v0_A")
    assert table.metadata["SEX"].tolist() == [
        [None, "male", "female"][i % 3] for i in range(shape[0])
    ]
    assert f"{shape[0]} × {shape[1]}" in repr(table)


def test_packed_genotypes_index_like_an_array(write_bed):
    values = mds.read(write_bed(expected := make_genotypes(9, 40))).values
    keys = np.s_[3, 2:5, [4, 1], -1], np.s_[:, :7], np.s_[:, ::-1], np.s_[:, 33], np.s_[2, 35]
    for key in (
        *keys[0],
        *keys[1:],
        np.s_[1, 3:9],
        np.s_[[1, 2], [3, 4]],
        np.s_[:0],
        np.s_[:, [5, 2]],
    ):
        assert_array_equal(values[key], expected[key], strict=True)


def test_read_bed_selects_variants(write_bed, monkeypatch):
    monkeypatch.setattr(bed, "_CHUNK_SIZE", 1)
    path = write_bed(expected := make_genotypes(7, 130))
    table = mds.read(path, columns=["v99_A", 3])
    assert_array_equal(table, expected[:, [99, 3]])
    assert table.columns == ("v99_A", "v3_A")
    for excluded in range(0, 130, 3), range(64, 130), range(40):
        assert_array_equal(mds.read(path, exclude=excluded), np.delete(expected, excluded, axis=1))


def test_read_compressed_bed(write_bed):
    path = write_bed(expected := make_genotypes(7, 40))
    for each in path, path.with_suffix(".bim"):
        each.with_name(each.name + ".gz").write_bytes(gzip.compress(each.read_bytes()))
        each.unlink()
    assert_array_equal(mds.read(f"{path}.gz"), expected)


def test_bed_works_with_each_entry_point(write_bed, tmp_path):
    path = write_bed(genotypes := make_genotypes(40, 300))
    table, matrix = mds.read(path), compute_ibs(genotypes, genotypes)
    result = mds.classical(table, metric="ibs")
    assert_exact(result, matrix)
    result.save(tmp_path / "model.npz")
    model = mds.load(tmp_path / "model.npz")
    for new in table, genotypes, mds.read(path, columns=range(299, -1, -1)):
        assert_allclose(model.transform(new), result.coordinates, atol=1e-12)
    pairs = model.pairs(table, max_pairs=10)
    assert_allclose(pairs.original, matrix[pairs.i, pairs.j])
    for coordinates in (
        mds.classical(table, metric="ibs", landmarks=40).coordinates,
        mds.classical_batch([table], metric="ibs").coordinates[0],
        mds.ClassicalMDS(metric="ibs").fit(table).transform(table),
    ):
        assert_allclose(coordinates, result.coordinates, atol=1e-9)
    stress = mds.smacof(matrix, n_init=1).stress
    assert mds.smacof(table, metric="ibs", n_init=1).stress == pytest.approx(stress, rel=1e-4)
    expected = mds.classical(genotypes, metric="nan_euclidean").coordinates
    assert_array_equal(mds.classical(table, metric="nan_euclidean").coordinates, expected)


@pytest.mark.parametrize(("n", "d"), [(67, 130), (600, 40), (6, 40_000)])
@pytest.mark.parametrize("missing", [0, 0.1])
def test_ibs_at_panel_and_counter_boundaries(n, d, missing):
    table = make_genotypes(n, d, missing)
    table[0], table[1] = 0, 2  # the largest sums
    matrix = np.array([compute_ibs(table, row[None])[:, 0] for row in table])
    result = mds.classical(table, metric="ibs")
    for max_pairs in 1, None:
        pairs = result.pairs(table, max_pairs=max_pairs)
        assert_array_equal(pairs.original, matrix[pairs.i, pairs.j])
    assert_allclose(result.transform(table[:2]), result.coordinates[:2], atol=1e-9)


def test_transform_rejects_swapped_allele(write_bed):
    path = write_bed(make_genotypes(9, 40))
    result = mds.classical(mds.read(path), metric="ibs")
    bim = path.with_suffix(".bim")
    bim.write_text(bim.read_text().replace("A\tC", "C\tA", 1))
    with pytest.raises(mds.LabelError, match="v0_A"):
        result.transform(mds.read(path))


def test_bed_is_not_expanded(write_bed):
    path = write_bed(make_genotypes(512, 512))
    path.write_bytes(path.read_bytes()[:3] + path.read_bytes()[3:] * 64)
    path.with_suffix(".bim").write_text(path.with_suffix(".bim").read_text() * 64)
    tracemalloc.start()
    repr(table := mds.read(path))
    mds.classical(table, metric="ibs")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.5 * 512 * 512 * 64  # float16 would take 2 bytes per call


@pytest.mark.skipif(not shutil.which("plink1.9"), reason="PLINK is not installed")
@pytest.mark.parametrize("missing", [0, 0.1])
def test_ibs_matches_plink(write_bed, missing):
    chromosomes = [0] * 5 + [1] * 300 + ["X"] * 20 + [24] * 5 + ["XY"] * 5 + ["MT"] * 5
    path = write_bed(make_genotypes(37, len(chromosomes), missing), chromosomes)
    command = "plink1.9 --bfile g --out g --memory 256 --distance square bin 1-ibs flat-missing"
    subprocess.run(command.split(), cwd=path.parent, capture_output=True, check=True)
    with pytest.warns(mds.MDSWarning, match="30 variants"):
        table = mds.read(path)
    pairs = mds.classical(table, metric="ibs").pairs(table)
    expected = mds.read(path.with_suffix(".mdist.bin")).values
    assert_allclose(pairs.original, expected[pairs.i, pairs.j], rtol=1e-13)


def test_read_bed_keeps_autosomes_of_other_species(write_bed):
    path = write_bed(make_genotypes(5, 4), [1, 23, 29, "chrX"])
    with pytest.warns(mds.MDSWarning, match="1 variant on chromosome chrX"):
        assert mds.read(path).columns == ("v0_A", "v1_A", "v2_A")
    assert mds.read(path, columns=range(4)).values.shape == (5, 4)


@pytest.mark.parametrize(
    ("suffix", "change", "message"),
    [
        (".bed", lambda content: content[:-1], "size of the file"),
        (".bed", lambda content: content + b"\0", "size of the file"),
        (".bed", lambda content: content[:2] + b"\0" + content[3:], "variant-major"),
        (".fam", lambda content: content.split(b"\n", 1)[1], "size of the file"),
        (".fam", lambda content: content.replace(b"s1", b"s0"), "s0"),
        (".bim", lambda content: content.replace(b"\tC", b"", 1), "6 fields"),
        (".bim", lambda content: b"", "no data"),
        (".bim", None, "missing"),
    ],
)
def test_inconsistent_files_raise(write_bed, suffix, change, message):
    path = write_bed(make_genotypes(7, 40))
    target = path.with_suffix(suffix)
    if change:
        target.write_bytes(change(target.read_bytes()))
    else:
        target.unlink()
    with pytest.raises(mds.ParseError, match=message):
        mds.read(path)


@pytest.mark.filterwarnings("ignore::mds.MDSWarning")
def test_fuzzed_bed_gives_result_or_value_error(write_bed):
    path, rng, result_count = write_bed(make_genotypes(6, 10)), random.Random(0), 0
    for _ in range(400):
        target = path.with_suffix(rng.choice([".bed", ".bim", ".fam"]))
        content = bytearray(original := target.read_bytes())
        start = rng.randrange(len(content))
        content[start : start + rng.randint(0, 2)] = rng.choices(
            b"\0\1U\xff\n\r #X9-", k=rng.randint(0, 2)
        )
        target.write_bytes(content)
        with suppress(mds.ParseError, mds.InvalidFeaturesError):
            assert np.isfinite(mds.classical(mds.read(path), metric="ibs").coordinates).all()
            result_count += 1
        target.write_bytes(original)
    assert 20 < result_count < 380


@needs_data
def test_ibs_of_real_genotypes_matches_r():
    expected = json.loads((DATA / "large/expected.json").read_bytes())["kg_phase1.bed.gz"]
    result = mds.classical(mds.read(DATA / "large/kg_phase1.bed.gz"), 3, metric="ibs")
    assert_allclose(result.eigenvalues, expected["top3_eigenvalues"], rtol=1e-12)
    assert result.labels[-1] == expected["last_label"]
