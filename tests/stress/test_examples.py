"""The examples of the manual give the results that it describes."""

import runpy
import sys
from pathlib import Path

import numpy as np
import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def run_example(tmp_path, monkeypatch):
    def run_example(script):
        monkeypatch.setattr(sys, "argv", [script, str(tmp_path / "figure.png")])
        namespace = runpy.run_path(str(EXAMPLES / script), run_name="__main__")
        assert (tmp_path / "figure.png").read_bytes().startswith(b"\x89PNG")
        return namespace

    return run_example


def test_sphere_example_recovers_radius(run_example):
    results = run_example("sphere.py")
    assert results["globe"].curvature ** -0.5 == pytest.approx(6371, abs=2)
    assert results["globe"].stress < 0.001 < 0.1 < results["flat"].stress


def test_tree_example_reduces_stress(run_example):
    results = run_example("tree.py")
    assert results["fitted"].stress < results["moderate"].stress < results["flat"].stress / 2


def test_three_way_example_recovers_weights(run_example):
    results = run_example("three_way.py")
    expected = np.array(list(results["SUBJECTS"].values()))[:, ::-1]  # shape has more variance
    np.testing.assert_allclose(results["result"].subject_weights, expected, atol=0.15)
