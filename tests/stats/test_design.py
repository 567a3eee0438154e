"""Designs, formulas, strata and permutations: containers, alignment and errors."""

import sys

import numpy as np
import pandas as pd
import pytest
from design_support import make_design, make_permutations
from numpy.testing import assert_allclose, assert_array_equal
from support import make_distances

import mds

pl = pytest.importorskip("polars")

N = 24
LABELS = [f"s{index}" for index in range(N)]
MATRIX, DESIGN = make_distances(N), make_design(N)
FRAME = pd.DataFrame(DESIGN, LABELS)
SHUFFLED = FRAME.sample(frac=1, random_state=0)


def run_test(design, formula=None, **options):
    return mds.run_permanova(MATRIX, design, formula, labels=LABELS, **options)


def assert_same_test(result, expected):
    assert_array_equal(result.df, expected.df)
    assert_allclose(result.statistic, expected.statistic, rtol=1e-6)
    assert_array_equal(result.pvalue, expected.pvalue)


@pytest.mark.parametrize(
    "design",
    [
        SHUFFLED,
        SHUFFLED.astype({"site": "category"}),
        SHUFFLED.reset_index(),
        pd.concat([SHUFFLED, pd.DataFrame({"site": ["d"]}, ["unused"])]),
        pl.DataFrame(SHUFFLED.reset_index().to_dict("list")),
        pl.DataFrame(DESIGN),
        SHUFFLED.to_dict(),
        {name: SHUFFLED[name] for name in SHUFFLED},
        mds.Metadata({name: SHUFFLED[name].to_numpy() for name in SHUFFLED}, tuple(SHUFFLED.index)),
        FRAME.to_numpy().tolist(),
    ],
)
def test_tables_are_aligned_by_label(design):
    assert_same_test(run_test(design), run_test(DESIGN))


@pytest.mark.parametrize("convert", [pd.Series, dict, pd.DataFrame])
def test_vectors_and_strata_are_aligned_by_label(convert):
    result = run_test(convert(SHUFFLED["site"]), strata=convert(SHUFFLED["batch"]))
    assert_same_test(result, run_test(DESIGN["site"], strata=DESIGN["batch"]))


def test_column_equal_to_repeated_labels_remains_a_term():
    result = mds.run_permanova(MATRIX, pd.DataFrame(DESIGN), labels=DESIGN["site"])
    assert result.terms == tuple(DESIGN)


def test_level_names_do_not_affect_pvalues():
    renamed = FRAME.replace({"a": "z", "x": "zz"})
    result = run_test(renamed["site"], strata=renamed["batch"])
    assert_same_test(result, run_test(FRAME["site"], strata=FRAME["batch"]))


@pytest.mark.parametrize("design", [FRAME.iloc[1:], SHUFFLED.drop("s0").reset_index()])
def test_missing_sample_raises(design):
    with pytest.raises(mds.LabelError, match="'s0'"):
        run_test(design)


@pytest.mark.parametrize("missing", [None, np.nan, pd.NA, "", " "])
@pytest.mark.parametrize("parameter", ["design", "strata"])
def test_missing_group_raises(parameter, missing):
    arguments = {"design": DESIGN["site"].tolist(), "strata": DESIGN["batch"].tolist()}
    arguments[parameter][3] = missing
    with pytest.raises(mds.ParameterError, match="'s3'") as error:
        run_test(**arguments)
    assert (error.value.parameter, error.value.index) == (parameter, 3)


def test_column_name_as_strata_raises():
    with pytest.raises(mds.ParameterError, match=r"metadata\['batch'\]") as error:
        run_test(DESIGN["site"], strata="batch")
    assert error.value.parameter == "strata"


@pytest.mark.parametrize("value", [np.nan, np.inf, None, "n.d."])
def test_only_used_columns_must_be_finite(value):
    design = DESIGN | {"ph": [*DESIGN["ph"][:-1], value]}
    with pytest.raises(mds.ParameterError, match="'ph'") as error:
        run_test(design)
    assert error.value.index == N - 1
    assert run_test(design, "site + batch").terms == ("site", "batch")


def test_integers_among_text_are_groups():
    assert run_test(["control", 1, 2.0] * (N // 3)).df == [2]


def test_column_types_decide_the_term_type():
    codes = np.arange(N) % 4
    frame = pd.DataFrame({"code": codes, "category": pd.Categorical(codes), "flag": codes > 1})
    results = [run_test(frame, formula) for formula in ("code", "C(code)", "category", "flag")]
    assert [(each.term_types[0], each.df[0]) for each in results] == [
        ("numeric", 1),
        ("factor", 3),
        ("factor", 3),
        ("factor", 1),
    ]
    with pytest.warns(mds.MDSWarning, match="not 4 groups"):
        assert run_test(codes).term_types == ("numeric",)


@pytest.mark.parametrize(("scale", "offset"), [(1, 1e9), (1e-200, 0), (1e200, 0)])
def test_units_of_numeric_terms_have_no_effect(scale, offset):
    design = DESIGN | {"ph": DESIGN["ph"] * scale + offset}
    assert_same_test(run_test(design, "site * ph"), run_test(DESIGN, "site * ph"))


def test_formula_functions_and_quoted_names():
    design = {"body-site": DESIGN["site"], "p H": np.exp(DESIGN["ph"]), "run.id": DESIGN["batch"]}
    assert_same_test(run_test(design, "~ `body-site` + log(`p H`) + C(run.id)"), run_test(DESIGN))


def test_formula_never_evaluates_code(tmp_path):
    code = f"open({str(tmp_path / 'created')!r}, 'w')"
    design = {"site": DESIGN["site"], code: DESIGN["ph"]}
    assert run_test(design, ".").terms == run_test(design).terms == ("site", code)
    with pytest.raises(mds.ParameterError):
        run_test(DESIGN, f"site + {code}")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "formula",
    [
        *("", "1", "site +", "(site", "y ~ site", "site | batch", "site - 1", "unknown"),
        *("log(site)", "log(zero)", "exp(ph)", "ph + site-batch", "C(site, 1 +)"),
    ],
)
def test_invalid_formula_raises(formula):
    with pytest.raises(mds.ParameterError) as error:
        run_test(DESIGN | {"zero": np.arange(N), "site-batch": DESIGN["site"]}, formula)
    assert error.value.parameter == "formula"


def test_only_formulas_need_formulaic(monkeypatch):
    monkeypatch.setitem(sys.modules, "formulaic", None)
    assert run_test(DESIGN).terms == tuple(DESIGN)
    assert run_test(DESIGN, "site").terms == ("site",)
    with pytest.raises(ImportError, match=r"cymds\[formula\]"):
        run_test(DESIGN, "site + ph")


@pytest.mark.parametrize(
    ("design", "options", "parameter", "message"),
    [
        (["a"] * N, {}, "design", "same value"),
        (DESIGN | {"ph": np.ones(N)}, {}, "design", "same value in column 'ph'"),
        (LABELS, {}, "design", "no residual degrees"),
        (DESIGN | {"id": LABELS}, {}, "design", "no residual degrees"),
        (DESIGN | {"copy": DESIGN["site"]}, {}, "design", "no degrees of freedom; got 'copy'"),
        (DESIGN["site"][1:], {}, "design", "length 23"),
        ({}, {}, "design", "length 0"),
        (FRAME["site"], {"strata": DESIGN["site"]}, "strata", "got 'site'"),
        (DESIGN, {"strata": DESIGN["batch"]}, "strata", "got 'batch'"),
        (DESIGN, {"strata": FRAME}, "strata", "one column"),
        (DESIGN, {"by": "all"}, "by", "one of"),
        (DESIGN, {"permutations": -1}, "permutations", "at least 0"),
        (DESIGN, {"permutations": make_permutations(3, N) + 1}, "permutations", "once in row 0"),
        (DESIGN, {"permutations": [range(N), [0] * N]}, "permutations", "once in row 1"),
        (DESIGN, {"permutations": [range(N), [0]]}, "permutations", "differ in length"),
        (DESIGN, {"permutations": make_permutations(3, N - 1)}, "permutations", "shape"),
        (
            DESIGN["site"],
            {"permutations": make_permutations(3, N), "strata": DESIGN["batch"]},
            "permutations",
            "between strata",
        ),
    ],
)
def test_untestable_design_raises(design, options, parameter, message):
    with pytest.raises(mds.ParameterError, match=message) as error:
        run_test(design, **options)
    assert error.value.parameter == parameter


@pytest.mark.parametrize("value", [0, np.nan, -1])
def test_invalid_distances_raise(value):
    with pytest.raises(mds.InvalidDistancesError):
        mds.run_permanova(np.full(N * (N - 1) // 2, value), DESIGN)


def test_negative_residual_raises():
    with pytest.raises(mds.ParameterError, match="negative residual"):
        mds.run_permanova([1, 3, 1], [0.0, 1.0, 2.0])
