"""UniFrac distances, Newick files, and the matching of features to tips."""

import random
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from support import make_counts

import mds

NEWICK = "((a_1:1,'b c':2):0.5,(d:3,e:1.5e0):2);"
TABLE = pd.DataFrame([[1, 0, 0], [1, 1, 0], [0, 1, 3]], columns=["a_1", "b c", "d"])
WEIGHTED = [1.5, 1 + 0.5 + 0.375 + 3.75, 0.5 + 0.5 + 0.375 + 3.75]


@pytest.fixture
def compute_distances(tmp_path):
    def compute(tree, table=TABLE, metric="weighted_unifrac", **params):
        if isinstance(tree, str | bytes):
            path = tmp_path / "tree.nwk"
            path.write_bytes(tree.encode() if isinstance(tree, str) else tree)
            tree = path
        result = mds.classical(table, 1, metric=metric, metric_params={"tree": tree, **params})
        return result.pairs(table, max_pairs=None).original

    return compute


def make_newick(tip_count, seed):
    """A random rooted tree with polytomies, unary nodes, zero lengths and a root length."""
    rng = random.Random(seed)
    nodes = [f"t{j}" for j in range(tip_count)]
    while len(nodes) > 1:
        rng.shuffle(nodes)
        count = rng.choice([1, 2, 2, 3]) if len(nodes) > 3 else 2
        children = [f"{nodes.pop()}:{rng.choice([0, 1, 1]) * rng.random()}" for _ in range(count)]
        nodes.append(f"({','.join(children)})")
    return nodes[0] + (":0.25;" if seed % 2 else ";")


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    ("metric", "params"),
    [
        ("unweighted_unifrac", {}),
        ("weighted_unifrac", {}),
        ("weighted_unifrac", {"normalized": True}),
    ],
)
def test_unifrac_matches_scikit_bio(compute_distances, seed, metric, params):
    skbio = pytest.importorskip("skbio")
    newick, counts = make_newick(90, seed), make_counts(30, 70).astype(int)
    counts[[4] if params else [4, 9]] = 0
    tree, taxa = skbio.TreeNode.read([newick]), [f"t{j}" for j in range(10, 80)]
    expected = skbio.diversity.beta_diversity(metric, counts, taxa=taxa, tree=tree, **params)
    for source in newick, tree:
        actual = compute_distances(source, pd.DataFrame(counts, columns=taxa), metric, **params)
        assert_allclose(actual, expected.condensed_form(), rtol=1e-12)


@pytest.mark.parametrize(
    "text",
    [
        NEWICK,
        "\ufeff[&R] (\r\n\t(a_1 : 1 , b_c:2[x]) 0.98 :.5,\r\n (d:+3,e)'it''s':2\r\n)root;\r\n",
        "(('a 1':1,b c:2):0.5,d:5):0;",
        "((a_1:1,'b c':2):.5,d:5,e:-1);",
    ],
)
def test_newick_variants_give_equal_distances(compute_distances, text):
    assert_allclose(compute_distances(text), WEIGHTED)
    assert_allclose(compute_distances(text, TABLE.iloc[:, ::-1] / 7), WEIGHTED)


def test_newick_depth_has_no_limit(compute_distances):
    assert_allclose(compute_distances("(" * 5000 + NEWICK[:-1] + ":0)" * 5000 + ";"), WEIGHTED)


@pytest.mark.parametrize(
    "text",
    [
        *("", NEWICK[:-1], NEWICK[1:], "(" + NEWICK, NEWICK * 2, NEWICK.replace("c'", "c")),
        *(NEWICK.replace(":3", length) for length in (":", ":nan", ":1e999", ":3:3", ":1_0")),
        "[" + NEWICK,
        NEWICK.encode("utf-16"),
    ],
)
def test_malformed_newick_raises(compute_distances, text):
    with pytest.raises(mds.ParseError) as error:
        compute_distances(text)
    assert error.value.path.endswith("tree.nwk")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (NEWICK.replace(":3", ""), "above 'd' has no length"),
        (NEWICK.replace(":3", ":-3"), "above 'd' has length -3"),
        (NEWICK.replace("d:", "x:"), "no tip labeled 'd'"),
        (NEWICK.replace("e:", "d:"), "'d' is not unique"),
        ("(a_1:1,'b c':2,d:3);", "unrooted"),
    ],
)
def test_unusable_tree_raises(compute_distances, text, message):
    with pytest.raises(mds.ParameterError, match=message) as error:
        compute_distances(text, metric="unweighted_unifrac")
    assert error.value.parameter == "tree"


def test_features_need_unique_names(compute_distances):
    assert_allclose(compute_distances(NEWICK, TABLE.to_numpy(), taxa=TABLE.columns), WEIGHTED)
    for taxa, message in (
        (None, "no column names"),
        (["d"], "length 1"),
        ([*"dde"], "more than one"),
    ):
        with pytest.raises(mds.ParameterError, match=message):
            compute_distances(NEWICK, TABLE.to_numpy(), taxa=taxa)


@pytest.mark.filterwarnings("ignore::mds.MDSWarning")
def test_fuzzed_newick_gives_result_or_value_error(compute_distances):
    rng, result_count = random.Random(0), 0
    for _ in range(500):
        text = list(NEWICK)
        for _ in range(rng.randint(1, 3)):
            start = rng.randrange(len(text))
            text[start : start + rng.randint(0, 2)] = rng.choices(
                "(),:;[]' \n\0é-e09", k=rng.randint(0, 2)
            )
        with suppress(mds.ParseError, mds.ParameterError):
            assert np.isfinite(compute_distances("".join(text))).all()
            result_count += 1
    assert 10 < result_count < 400


def test_newick_text_in_place_of_a_path_raises():
    parameters = {"tree": "((a:1,b:1):1,c:2);\n", "taxa": list("abc")}
    with pytest.raises(mds.ParameterError, match="not its text"):
        mds.classical(np.eye(4, 3) + 1, metric="weighted_unifrac", metric_params=parameters)
