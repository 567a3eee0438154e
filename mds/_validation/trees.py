"""Conversion of a phylogenetic tree, and the matching of features to its tips."""

import os
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from mds._exceptions import ApiName, LabelError, ParameterError, ParameterTypeError, ParseError
from mds._metrics.newick import Tree, parse_newick
from mds._typing import IndexArray
from mds._utils.bands import Bands
from mds._validation.containers import is_instance_of, to_labeled_values
from mds._validation.labels import align_by_label, make_label_keys


def check_tree(tree: object) -> Tree:
    if is_instance_of(tree, "skbio.tree", "TreeNode"):
        return _convert_tree_node(tree)
    if not isinstance(tree, str | os.PathLike):
        problem = "must be the path of a Newick file or a scikit-bio TreeNode"
        raise ParameterTypeError("tree", f"{problem}, not {type(tree).__name__}")
    if isinstance(tree, str) and tree.lstrip().startswith("(") and tree.rstrip().endswith(";"):
        raise ParameterError("tree", "must be the path of a Newick file, not its text")
    try:
        return parse_newick(Path(tree).read_text("utf-8-sig"))
    except UnicodeError:
        raise ParseError("this is not a Newick tree in UTF-8", path=os.fspath(tree)) from None
    except ParseError as error:
        error.path = os.fspath(tree)
        raise


def match_tips(tree: Tree, taxa: object, table: Bands) -> IndexArray:
    """Return the tip index of each feature, by `taxa` or else by the column names."""
    names = table.columns if taxa is None else to_labeled_values(taxa, "taxa").values
    if names is None:
        raise ParameterError(
            "data",
            "has no column names to match to the tips of the tree",
            hint=t"Pass a data frame, or the names as 'taxa' in {ApiName('metric_params')}.",
        )
    if len(names) != (n_features := table.values.shape[1]):
        raise ParameterError("taxa", f"has length {len(names)}; expected n_features={n_features}")
    features, tips = tuple(map(str, names)), tree.tip_names
    if not set(features) <= set(tips):
        # Newick defines an unquoted underscore as a space, which only some programs follow.
        features, tips = (tuple(s.replace(" ", "_") for s in each) for each in (features, tips))
    indices = align_by_label(tips, features, "tree", axis="tip", allow_extra=True)
    if indices is None:
        if make_label_keys(tips) != make_label_keys(features):
            raise LabelError("tree", "has tips whose names differ from those of the features")
        indices = np.arange(n_features)
    [(name, count)] = Counter(make_label_keys(features)).most_common(1)
    if count > 1:
        raise LabelError("data", f"has more than one feature named {name!r}")
    return indices


def _convert_tree_node(root: Any) -> Tree:
    names, starts, stops, lengths = list[str](), dict[int, int](), [], []
    for node in root.postorder(include_self=True):
        starts[id(node)] = starts[id(node.children[0])] if node.children else len(names)
        if not node.children:
            names.append("" if node.name is None else str(node.name))
        stops.append(len(names))
        lengths.append(node.length)
    bounds = np.array([list(starts.values()), stops])
    return Tree(
        tuple(names), bounds[0], bounds[1], np.array(lengths, np.float64), len(root.children)
    )
