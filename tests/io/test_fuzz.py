"""Mutated input to each parser gives a consistent result or one of our `ValueError` classes.

For a longer run, set MDS_FUZZ_COUNT to the number of inputs per target.
"""

import gzip
import io
import json
import os
import random
import re
import zipfile
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import format_samples as samples
import numpy as np
import pandas as pd
import pytest
from format_samples import DISTANCES, LABELS
from scipy.sparse import csr_array
from support import CITIES

import mds

INPUT_COUNT = int(os.environ.get("MDS_FUZZ_COUNT", "50"))
FRAGMENTS = [
    *"[]()'`!=:*^~%/<>{}_+\r\n\t ,;|\"#.-0159eA\0\x0c\x85\xa0\ufeffé²٣",
    *("", "NA", "inf", "1e999", "-1", "99999", "9" * 12, "9" * 30, "9" * 5000, "**", "(" * 2000),
]
JSON_VALUES = [
    *(None, True, -1, 0, 1, 7, 10**9, 10**30, 10**400, 1.5, np.nan, np.inf, "", [], [[]], [{}], {}),
    *(
        "points",
        "features",
        "distances",
        "ordinal",
        "metric",
        "classical",
        "spherical",
        "hyperbolic",
    ),
    *("euclidean", "mahalanobis", "dice", "gower", "ibs", "minkowski", "scipy.dice", "scipy."),
    *({"p": "x"}, {"p": 10**400}, {"out": 1}, {"w": [1]}, {"metric": 1}, "standardize"),
]
ARRAY_EDITS = [
    *(np.ravel, np.transpose, np.negative, np.zeros_like, np.sum, np.float32, np.int8, np.bool),
    *(np.flip, np.uint64, lambda a: np.atleast_1d(a)[1:], lambda a: np.atleast_1d(a)[..., :0]),
    *(lambda a: a * np.nan, lambda a: a + 99, lambda a: a * 1e308, lambda a: a[None]),
]
OPTIONS = {
    "layout": ["matrix", "phylip", "pairs", "table"],
    "kind": ["distances", "similarities", "features"],
    "missing": ["nan"],
    "cutoff": [1],
    "decimal": [".", ","],
    "delimiter": [" ", ","],
    **{name: [0, 2, "x"] for name in ("label_column", "columns", "exclude", "column")},
    **{name: [True, False] for name in ("header", "row_labels", "diagonal", "transpose")},
    "symmetrize": [True],
}

TABLE = ',id,x,g,Total\n0,a,1.5,"p",2\n1,b,3,q,4\n'
METADATA = "#SampleID\tx\ty\n#q2:types\tnumeric\tcategorical\na\t1\tp\nb\t2\tq\n"
NEWICK = "[&R] ((x:1,'y':2.5e0)95:0.5,(z:1,w:2[c]):1)root;\n"
FORMULAS = ["a + b", "a * log(b) - a:log(b)", "(a + C(c)) ** 2", "a / `b`", ". + b %in% a"]
FEATURES = pd.DataFrame(np.arange(1.0, 25).reshape(6, 4) ** 2 % 7 + 1, columns=list("xyzw"))
DESIGN = {"a": list("pqpqpq"), "b": [1, 2, 4, 3, 9, 5], "c": [1, 1, 2, 2, 3, 3]}


def mutate_sequence(rng, content, fragments):
    """Replace up to four spans of text or bytes by a fragment, or by a copy of another span."""
    for _ in range(rng.choice([1, 1, 2, 4])):
        start, other = rng.choices(range(len(content) + 1), k=2)
        length = rng.choice([0, 1, 1, 1, 2, 5, 30, len(content)])
        copy = content[other : other + rng.choice([2, 20])]
        inserted = rng.choice(fragments) if rng.random() < 0.8 else copy
        content = content[:start] + inserted + content[start + length :]
    return content


def mutate_text(rng, text):
    if rng.random() < 0.7:
        return mutate_sequence(rng, text, FRAGMENTS)
    parts = re.split(rng.choice([r"(\w+)", r"(\d+)", r"(.*\n)"]), text)
    parts[rng.randrange(len(parts))] = rng.choice([rng.choice(FRAGMENTS), rng.choice(parts)])
    return "".join(parts)


def mutate_bytes(rng, content):
    if rng.random() < 0.3:
        return mutate_sequence(rng, content, [text.encode() for text in FRAGMENTS])
    mutated = bytearray(content)  # The offsets in a binary format stay valid.
    for index in rng.choices(range(len(content)), k=rng.choice([1, 2, 8])):
        mutated[index] = rng.choice([0, 1, 127, 255, rng.randrange(256)])
    return bytes(mutated)


def mutate_json(rng, value):
    """Return a copy in which one nested value is replaced or removed."""
    if not value or not isinstance(value, dict | list):
        return rng.choice(JSON_VALUES)
    value, action = value.copy(), rng.random()
    key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if action < 0.1:
        del value[key]
    else:
        value[key] = mutate_json(rng, value[key]) if action < 0.7 else rng.choice(JSON_VALUES)
    return value


def mutate_zip_member(rng, content):
    """Mutate the text of one member, and keep the checksums valid."""
    stream = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(stream, "w") as new:
        names = old.namelist()
        selected = rng.choice([*names, *[n for n in names if re.search("sheet1|/data/", n)] * 8])
        for name in names:
            text = old.read(name).decode("latin-1")
            text = mutate_text(rng, text) if name == selected else text
            new.writestr(name, text.encode("latin-1", "replace"))
    return stream.getvalue()


def mutate_content(rng, content):
    if isinstance(content, bytes):
        is_zip = content.startswith(b"PK") and rng.random() < 0.6
        return mutate_zip_member(rng, content) if is_zip else mutate_bytes(rng, content)
    if content.startswith("{") and rng.random() < 0.7:
        return json.dumps(mutate_json(rng, json.loads(content)))
    return mutate_text(rng, content)


def serialize(write):
    write(stream := io.BytesIO())
    return stream.getvalue()


@cache
def make_files(format):
    """Return valid inputs, each as the content of its files. The first file is the one to read."""
    frame = pd.DataFrame(DISTANCES, LABELS, LABELS)
    if format == "parquet":
        pytest.importorskip("pyarrow")
        mixed = frame.add_prefix("f").assign(g=["p", None, "q"], n=[1, 2, 2])
        return [{"d.parquet": table.to_parquet()} for table in (frame, mixed)]
    if format == "hdf5":
        return [{"d.biom": samples.make_biom_hdf5()}]
    if format == "xlsx":
        return [{"d.xlsx": serialize(frame.to_excel)}]
    npy, ids = serialize(partial(np.save, arr=DISTANCES)), "f A\nf B\ng C\n"
    fam, bim = ids.replace("\n", " 0 0 1 -9\n"), "1 x 0 1 A G\n2 y 0 5 C T\n"
    return {
        "compressed": [{"d.gz": gzip.compress(samples.TSV.encode(), mtime=0)}],
        "npy": [{"d.npy": npy}],
        "qza": [{"d.qza": samples.make_artifact("distance-matrix.tsv", samples.TSV)}],
        "plink-matrix": [
            {"d.dist.bin": DISTANCES.tobytes(), "d.dist.id": ids},
            {"d.mibs": "0.5\n0.25\t0.75\n", "d.mibs.id": ids},
        ],
        "plink-bed": [{"d.bed": b"\x6c\x1b\x01\x2c\x0b", "d.fam": fam, "d.bim": bim}],
    }.get(format) or [{"d.txt": text} for text in TEXTS[format]]


TEXTS = {
    "matrix": [
        *(samples.TSV, "1.5\n2 3\n", "A,0,1.5,2\nB,0,3\nC,0\n", "0,1,2\n1,0,3\n2,3,0\n"),
        *('"";"A";"B"\r\n"B";1,5;\r\n"C";2;1.234,5\r\n', "A,B,C\n,1.5,2\n,,3\n"),
    ],
    "phylip": ["3\nA\nB 1\nC 2\n  3\n", "2\nSample 0010.0 1.5\nSample 0021.5 0.0\n"],
    "pairs": ["a,b,d\nA,B,1\nA,C,2\nB,C,3\n", "A\tB\t.1\t0\t9/10\nB\tA\t.1\t0\t9/10\n"],
    "table": [TABLE, "1;2,5\n3;4\n", ",x,y,All\na,1,2,3\nb,3,4,7\nAll,4,6,10\n"],
    "metadata": [METADATA, TABLE],
    "nexus": samples.NEXUS,
    "mega": samples.MEGA,
    "clustal": [samples.CLUSTAL],
    "biom": [samples.BIOM_TSV, samples.make_biom_json(), samples.make_biom_json("dense")],
    "metaphlan": samples.METAPHLAN,
    "mothur": [samples.MOTHUR],
    "plink-text": [samples.PLINK_GENOME, samples.PLINK_RAW],
}
FORMATS = [
    *TEXTS,
    "parquet",
    "hdf5",
    "xlsx",
    "compressed",
    "npy",
    "qza",
    "plink-matrix",
    "plink-bed",
]


def write_mutated_files(rng, directory, format):
    files = dict(rng.choice(make_files(format)))
    name = rng.choice(list(files))
    if rng.random() < 0.9:  # The other inputs test the options on a valid file.
        files[name] = mutate_content(rng, files[name])
    for name, content in files.items():
        (directory / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return directory / next(iter(files))


def draw_options(rng, format):
    options = {"layout": "table"} if format in ("table", "metadata") else {}
    names = rng.sample(sorted(OPTIONS), rng.choice([0, 0, 1, 2]))
    return options | {name: rng.choice(OPTIONS[name]) for name in names}


def fuzz_read(rng, directory, format):
    path, options = write_mutated_files(rng, directory, format), draw_options(rng, format)
    table = mds.read(path, **options)
    assert repr(table)
    if table.kind is None or path.suffix == ".npy":
        return
    n_samples, width = table.values.shape
    assert n_samples > 0
    assert table.labels is None or len(set(table.labels)) == len(table.labels) == n_samples
    assert table.columns is None or len(table.columns) == width
    assert table.metadata is not None or width == n_samples
    assert "missing" in options or table.kind != "distances" or not np.isnan(table).any()


def fuzz_read_metadata(rng, directory):
    format = rng.choice(["metadata"] * 8 + ["table", "matrix", "xlsx", "parquet"])
    options = {"label_column": rng.choice([None, None, 1, "x"])}
    metadata = mds.read_metadata(write_mutated_files(rng, directory, format), **options)
    assert repr(metadata)
    assert len(set(metadata.labels)) == len(metadata.labels)
    assert all(len(metadata[name]) == len(metadata.labels) for name in metadata)


def fuzz_newick(rng, directory):
    (path := directory / "tree.nwk").write_bytes(mutate_text(rng, NEWICK).encode())
    result = mds.classical(FEATURES, 1, metric="weighted_unifrac", metric_params={"tree": path})
    assert np.isfinite(result.coordinates).all()


def fuzz_formula(rng, directory):
    formula = mutate_text(rng, rng.choice(FORMULAS))
    assert mds.run_permanova(CITIES, DESIGN, formula, permutations=0).terms


@cache
def make_models():
    """Return the archive of each kind of model, with data that it can transform."""
    genotypes, mixed = FEATURES.to_numpy() % 3, FEATURES.assign(g=DESIGN["a"])
    fits = [
        (mds.classical, CITIES, {"labels": list("ABCDEF"), "correction": "cailliez"}),
        (mds.classical, CITIES, {"landmarks": 4}),
        (mds.classical, CITIES, {"constraints": DESIGN["b"], "n_components": 1}),
        (mds.classical, FEATURES, {"metric": "euclidean", "preprocess": "standardize"}),
        (mds.classical, FEATURES, {"metric": "minkowski", "metric_params": {"w": [1, 2, 3, 1]}}),
        (mds.classical, FEATURES, {"metric": "mahalanobis"}),
        (mds.classical, csr_array(FEATURES.to_numpy()), {"metric": "braycurtis"}),
        (mds.classical, genotypes, {"metric": "ibs"}),
        (mds.classical, mixed, {"metric": "gower"}),
        (mds.classical, FEATURES, {"metric": "weighted_unifrac"}),
        (mds.smacof, CITIES, {"ordinal": True}),
        (mds.smacof, CITIES, {"geometry": "spherical"}),
        (mds.smacof, FEATURES, {"metric": "chisquare", "geometry": "hyperbolic"}),
    ]
    models = []
    with TemporaryDirectory() as directory:
        (tree := Path(directory, "tree.nwk")).write_text(NEWICK)
        for fit, data, options in fits:
            if options.get("metric") == "weighted_unifrac":
                options["metric_params"] = {"tree": tree}
            fit(data, **options).save(path := Path(directory, "model.npz"))
            models.append((path.read_bytes(), data))
    return models


def fuzz_load(rng, directory):
    content, data = rng.choice(make_models())
    if (action := rng.random()) < 0.3:
        content = mutate_content(rng, content)
    else:
        with np.load(io.BytesIO(content)) as file:
            arrays = dict(file)
        header = json.loads(arrays.pop("header").tobytes())
        name = rng.choice(sorted(arrays))
        if action < 0.6:
            header = mutate_json(rng, header)
        elif action < 0.65:
            del arrays[name]
            header["arrays"].remove(name)
        else:
            with np.errstate(all="ignore"):
                arrays[name] = rng.choice(ARRAY_EDITS)(arrays[name])
        arrays["header"] = np.frombuffer(json.dumps(header).encode(), np.uint8)
        content = serialize(partial(np.savez, **arrays))
    (path := directory / "model.npz").write_bytes(content)
    model = mds.load(path)
    with np.errstate(all="ignore"):  # Valid arrays may still have values that overflow.
        assert repr(model)
        with suppress(mds.ParameterTypeError):  # Another valid metric may not accept text.
            assert len(model.transform(data)) == 6


TARGETS = {format: partial(fuzz_read, format=format) for format in FORMATS} | {
    "read_metadata": fuzz_read_metadata,
    "newick": fuzz_newick,
    "formula": fuzz_formula,
    "load": fuzz_load,
}


@pytest.mark.filterwarnings("ignore::mds.MDSWarning")
@pytest.mark.parametrize("target", TARGETS)
def test_mutated_input_gives_result_or_value_error(tmp_path, target):
    error_count = 0
    for seed in range(INPUT_COUNT):
        try:
            TARGETS[target](random.Random(seed), tmp_path)
        except Exception as error:
            if not isinstance(error, mds.MDSError) or not isinstance(error, ValueError):
                error.add_note(f"seed {seed}")
                raise
            error_count += 1
    assert 0 < error_count < INPUT_COUNT


@pytest.mark.parametrize("formula", ["a ** 999999999999", "(a + b + c) ^ 30", "*".join("abc" * 9)])
def test_formula_with_exponential_expansion_raises(formula):
    with pytest.raises(mds.ParameterError, match="expands to more than"):
        mds.run_permanova(CITIES, DESIGN, formula)


def test_formula_length_limit():
    with pytest.raises(mds.ParameterError, match="exceeds the limit"):
        mds.run_permanova(CITIES, DESIGN, "a + " * 3000 + "b")
