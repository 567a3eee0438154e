"""The command's tests, covariates and constraints."""

import io
import shlex

import numpy as np
import pandas as pd
import pytest
from design_support import make_design
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist, squareform
from support import DATA, make_counts, needs_data

import mds
from mds._cli.main import main
from mds._metrics.metric import FittedMetric

N = 30
LABELS = [f"s{index}" for index in range(N)]
COUNTS, DESIGN = make_counts(N, 8), make_design(N) | {"run": np.arange(N) % 5}
MATRIX = squareform(pdist(COUNTS, "braycurtis"))
INPUTS = ["matrix.csv", "counts.csv --metric braycurtis"]


@pytest.fixture
def run_command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame(MATRIX, LABELS, LABELS).to_csv("matrix.csv")
    pd.DataFrame(COUNTS, LABELS, list("abcdefgh")).to_csv("counts.csv")
    metadata = pd.DataFrame(DESIGN, LABELS)
    metadata["sparse"] = metadata["site"].iloc[2:]
    metadata[::-1].to_csv("samples.csv")

    def run_command(arguments, metadata="samples.csv"):
        try:
            status = main([*shlex.split(arguments), "--metadata", str(metadata)])
        except SystemExit as system_exit:
            status = system_exit.code
        return status, *capsys.readouterr()

    return run_command


@pytest.mark.parametrize("source", INPUTS)
@pytest.mark.parametrize("method", ["classical", "ordinal"])
def test_tests_equal_the_library(run_command, source, method):
    status, _, summary = run_command(
        f"{source} --method {method} --permanova 'ph + C(run)' --by margin --strata batch "
        "--permdisp site --center centroid --permutations 99 --seed 3 --tests tests.tsv"
    )
    options = {"strata": DESIGN["batch"], "permutations": 99, "random_state": 3}
    permanova = mds.run_permanova(MATRIX, DESIGN, "ph + C(run)", by="margin", **options)
    permdisp = mds.run_permdisp(MATRIX, DESIGN["site"], center="centroid", **options)
    assert status == 0
    assert f"{permanova}\n\nsite: {permdisp}" in summary
    table = pd.read_csv("tests.tsv", sep="\t")
    assert table["term"].tolist() == ["ph", "C(run)", "residual", "site"]
    assert_allclose(table["pvalue"], [*permanova.pvalue, np.nan, permdisp.pvalue])


def test_covariates_adjust_the_embedding_and_the_test(run_command):
    status, output, summary = run_command(
        "matrix.csv --covariates batch,ph --constraints 'site + C(run)' --permanova site "
        "--permdisp --scree scree.png"
    )
    covariates = {name: DESIGN[name] for name in ("batch", "ph")}
    constraints = {"site": DESIGN["site"], "run": DESIGN["run"].astype(str)}
    expected = mds.classical(MATRIX, covariates=covariates, constraints=constraints)
    assert status == 0
    assert_allclose(pd.read_csv(io.StringIO(output), index_col=0), expected.coordinates)
    assert repr(mds.run_permanova(MATRIX, DESIGN, "site", covariates=covariates)) in summary
    assert "site: PERMDISP" in summary


def test_distances_are_computed_once(run_command, monkeypatch):
    shapes, make_source = [], FittedMetric.make_source

    def record_source(metric, table, *arguments):
        shapes.append(table.shape)
        return make_source(metric, table, *arguments)

    monkeypatch.setattr(FittedMetric, "make_source", record_source)
    assert run_command(f"{INPUTS[1]} --permanova site --permdisp --save model.npz")[0] == 0
    assert shapes == [COUNTS.shape]
    expected = mds.classical(MATRIX).coordinates
    assert_allclose(mds.load("model.npz").transform(COUNTS), expected, atol=1e-12)


@pytest.mark.parametrize("source", INPUTS)
def test_incomplete_samples_are_omitted_only_on_request(run_command, source):
    status, output, message = run_command(f"{source} --permanova sparse")
    assert (status, output) == (1, "")
    assert "'sparse' for 2 samples" in message
    assert "--drop-incomplete" in message
    status, output, summary = run_command(
        f"{source} --permanova sparse --drop-incomplete --compare --color batch --plot plot.png"
    )
    assert pd.read_csv(io.StringIO(output))["label"].tolist() == LABELS[2:]
    assert "Omitted 2 samples" in summary
    assert repr(mds.run_permanova(MATRIX[2:, 2:], {"sparse": DESIGN["site"][2:]})) in summary


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("--strata site", 2, "--strata requires --permanova or --permdisp"),
        ("--permdisp", 2, "requires a column"),
        ("--covariates ph --method metric", 2, "requires --method classical"),
        ("--permanova site --weights ph", 2, "cannot be used"),
        ("--permanova unknown", 1, "--permanova may contain only columns of --metadata"),
        ("--permanova ''", 2, "--permanova"),
        ("--permanova site --strata site", 1, "--strata makes a term untestable"),
        ("--permanova 'C(ph)'", 1, "--permanova leaves no residual"),
        ("--permanova ph --permdisp", 1, "no factor"),
        ("--permdisp unknown", 1, "--permdisp must name a metadata column"),
        ("--permanova site --tests samples.csv", 1, "would overwrite"),
    ],
)
def test_invalid_options_name_the_cause(run_command, arguments, status, message):
    outcome = run_command(f"matrix.csv {arguments}")
    assert outcome[:2] == (status, "")
    assert message in outcome[2]


@needs_data
def test_atlas_nationality_adjusted_for_extraction_method(run_command):
    status, _, summary = run_command(
        f"{DATA.as_posix()}/large/atlas1006.csv.gz --metric braycurtis --preprocess relative "
        "--permanova 'DNA_extraction_method + nationality' --drop-incomplete --tests tests.csv",
        DATA / "large/atlas1006_samples.csv.gz",
    )
    assert status == 0, summary
    table = pd.read_csv("tests.csv", index_col="term")
    assert table.loc["nationality", "pvalue"] == 0.001
