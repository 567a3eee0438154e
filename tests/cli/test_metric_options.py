"""The options of the command for metrics, preprocessing and publication figures."""

import io
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import mds
from mds._cli.main import main


@pytest.fixture
def run_command(tmp_path, monkeypatch, capsys):
    shutil.copytree(Path(__file__).parents[2] / "examples", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)

    def run(arguments):
        try:
            status = main(arguments.split())
        except SystemExit as system_exit:
            status = system_exit.code
        return status, *capsys.readouterr()

    return run


def parse_coordinates(text):
    return pd.read_csv(io.StringIO(text), index_col=0).to_numpy()


@pytest.mark.parametrize(
    ("arguments", "options"),
    [
        ("gut.csv --metric braycurtis --preprocess relative", {"preprocess": "relative"}),
        ("gut.csv --metric euclidean --preprocess standardize", {"preprocess": "standardize"}),
        (
            "gut.csv --metric aitchison --metric-param pseudocount=1",
            {"metric_params": {"pseudocount": 1}},
        ),
        (
            "gut.csv --metric weighted_unifrac --tree gut.nwk --metric-param normalized=true",
            {"metric_params": {"tree": "gut.nwk", "normalized": True}},
        ),
        ("genotypes.bed --metric ibs", {}),
    ],
)
def test_fit_and_model_match_library(run_command, arguments, options):
    path, _, metric, *_ = arguments.split()
    expected = mds.classical(mds.read(path, layout="table"), metric=metric, **options).coordinates
    for command in f"{arguments} --save m.npz --scree s.png --compare", f"{path} --model m.npz":
        status, output, summary = run_command(command)
        assert status == 0, summary
        assert_allclose(parse_coordinates(output), expected, atol=1e-9)


def test_gower_uses_text_columns_except_identifiers_and_excluded(run_command):
    frame = pd.DataFrame({"ph": [4, np.nan, 7, 5], "soil": [*"aabc"]}, [*"wxyz"])
    frame.assign(subject_id=[*"ppqq"], group=[*"ghgh"]).to_csv("sites.csv")
    expected = mds.classical(frame, metric="gower").coordinates
    for options in "--metric gower --save m.npz", "--model m.npz":
        _, output, summary = run_command(f"sites.csv --exclude group {options}")
        assert_allclose(parse_coordinates(output), expected, atol=1e-9)
        assert "4 samples and 2 features" in summary


def test_plot_options_reach_both_figures(run_command, monkeypatch):
    calls = []
    for method in "plot", "plot_axis_grid":
        original = getattr(mds.ClassicalEmbedding, method)

        def record(self, original=original, **options):
            calls.append(options)
            return original(self, **options)

        monkeypatch.setattr(mds.ClassicalEmbedding, method, record)
    status, _, summary = run_command(
        "gut.csv --metric braycurtis --preprocess relative -k 3 --metadata gut_samples.csv --color "
        "diet --markers site --ellipses --arrows gut.csv --max-arrows 2 --plot p.png --grid g.png"
    )
    assert status == 0, summary
    assert len(calls) == 2
    for options in calls:
        assert (options["ellipses"], options["max_arrows"]) == (0.95, 2)
        assert set(options["markers"]) == {"rural", "urban"}
        assert_allclose(options["arrows"].values.sum(axis=1), 1)
    assert Path("g.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("gut.csv --metric weighted_unifrac", 1, "--tree tree.nwk"),
        ("gut.csv --metric aitchison", 1, "--metric-param pseudocount=1"),
        ("gut.csv --metric bray", 1, "'braycurtis'"),
        ("gut.csv --metric braycurtis --tree gut.nwk", 1, "tree"),
        ("gut.csv --metric weighted_unifrac --tree gut.csv", 1, "gut.csv: line 1"),
        ("gut.csv --metric weighted_unifrac --tree gut.nwk -o gut.nwk --format csv", 1, "an input"),
        ("genotypes.bed --metric ibs -o genotypes.fam --format csv", 1, "an input"),
        ("cities.csv --preprocess relative", 2, "requires --metric"),
        ("cities.csv --ellipses", 2, "requires --plot or --grid"),
    ],
)
def test_error_names_option(run_command, arguments, status, message):
    actual, output, error = run_command(arguments)
    assert (actual, output) == (status, "")
    assert message in error
