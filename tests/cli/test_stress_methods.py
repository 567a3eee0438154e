"""The command with `--method metric` and `--method ordinal`."""

import numpy as np
import pandas as pd
import pytest
from stress_oracle import INCOMPLETE

import mds
from mds._cli.main import main


@pytest.fixture
def run_command(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    INCOMPLETE.to_csv("incomplete.csv")

    def run_command(arguments):
        try:
            status = main(["incomplete.csv", "--missing", "nan", *arguments.split()])
        except SystemExit as system_exit:
            status = system_exit.code
        return status, capsys.readouterr().err

    return run_command


@pytest.mark.parametrize("method", ["metric", "ordinal"])
def test_command_matches_smacof(method, run_command):
    status, stderr = run_command(
        f"--method {method} --n-init 3 -o embedding.csv --pairs pairs.csv --shepard shepard.png"
    )
    expected = mds.smacof(INCOMPLETE, ordinal=method == "ordinal", n_init=3)
    assert status == 0
    assert repr(expected) in stderr
    np.testing.assert_allclose(pd.read_csv("embedding.csv", index_col=0), expected, atol=1e-9)
    assert ("disparity" in pd.read_csv("pairs.csv")) == (method == "ordinal")


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("", 1, "--method metric accepts missing"),
        ("--method metric --correction sqrt", 2, "--correction requires --method classical"),
        ("--method ordinal --scree s.png", 2, "--scree requires --method classical"),
        ("--n-init 3", 2, "--n-init requires --method metric or ordinal"),
        ("--method metric -k 0.9", 1, "-k must be an integer"),
        ("--method metric --format ordination", 1, "requires the eigenvalues"),
        ("--method metric --max-iter 1", 0, "Increase --max-iter"),
    ],
)
def test_command_messages_name_options(arguments, status, message, run_command):
    actual, stderr = run_command(arguments)
    assert actual == status
    assert message in stderr


def test_geometry_options_reach_fit_and_stress_curve(run_command):
    status, stderr = run_command(
        "--method metric --geometry hyperbolic --curvature -1e-1 --n-init 1 -o embedding.csv "
        "--plot plot.png --size-by-stress --stress-curve curve.png --save model.npz"
    )
    options = {"geometry": "hyperbolic", "curvature": -0.1, "n_init": 1}
    expected = mds.smacof(INCOMPLETE, **options)
    assert status == 0
    assert f"{expected}\n\n{mds.compute_stress_curve(INCOMPLETE, **options)}" in stderr
    assert run_command("--model model.npz -o new.csv")[0] == 0
    np.testing.assert_allclose(pd.read_csv("new.csv", index_col=0), expected, atol=0.01)


@pytest.mark.parametrize("method", ["indscal", "ordinal-indscal"])
def test_indscal_reads_one_file_per_subject(method, run_command):
    other = (INCOMPLETE**2).iloc[::-1, ::-1]
    other.to_csv("other.csv")
    status, stderr = run_command(
        f"other.csv --method {method} --n-init 1 --subject-weights weights.csv --plot plot.png "
        "--save model.npz"
    )
    subjects = {"incomplete": INCOMPLETE, "other": other}
    expected = mds.fit_indscal(subjects, ordinal=method != "indscal", n_init=1)
    assert (status, stderr) == (0, f"{expected}\n")
    weights = pd.read_csv("weights.csv", index_col=0)
    pd.testing.assert_frame_equal(weights, expected.to_subject_frame(), check_index_type=False)
    assert repr(mds.load("model.npz")) == repr(expected)
    assert run_command("--model model.npz") == (
        1,
        "mds: error: --model is an INDSCAL model, which cannot project new samples.\n",
    )


@pytest.mark.parametrize(
    ("arguments", "expected_status", "text"),
    [
        ("other.csv", 2, "requires --method indscal"),
        ("--method indscal", 2, "one INPUT per subject"),
        ("incomplete.csv --method indscal", 2, "more than once"),
        ("other.csv --method indscal -o other.csv", 1, "is an input"),
        ("other.csv --method indscal", 1, "other.csv: INPUT has no row labeled 'o0'"),
        ("--geometry spherical", 2, "--geometry requires --method metric or ordinal"),
        ("--method metric --geometry spherical --curvature -1", 1, "--curvature must be positive"),
    ],
)
def test_invalid_combination_is_reported(arguments, expected_status, text, run_command):
    INCOMPLETE.iloc[1:, 1:].to_csv("other.csv")
    status, stderr = run_command(arguments)
    assert status == expected_status
    assert text in stderr
