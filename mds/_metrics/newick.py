"""Phylogenetic trees, and their Newick format."""

import math
import re
from dataclasses import dataclass

import numpy as np

from mds._exceptions import ParseError
from mds._typing import Float64Array, IndexArray

# A comment, a quoted label, an unquoted label or number, or any other single character.
_TOKEN = re.compile(r"\[[^\[\]]*+\]|'(?:[^']++|'')*+'|[^\s()\[\]',:;][^()\[\],:;\r\n]*+|\S")
_NUMBER = re.compile(r"[+-]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][+-]?[0-9]++)?")


@dataclass(frozen=True, eq=False)
class Tree:
    """Tips in depth-first order. Branch b leads to the tips from `starts[b]` to `stops[b]`.

    The last branch is the one above the root. A missing length is NaN.
    """

    tip_names: tuple[str, ...]
    starts: IndexArray
    stops: IndexArray
    lengths: Float64Array
    root_degree: int


def parse_newick(text: str) -> Tree:
    """Parse one tree, without recursion. Underscores in labels are kept."""
    names: list[str] = []
    starts: list[int] = []
    stops: list[int] = []
    lengths: list[float] = []
    open_starts: list[int] = []
    root_degree = 1
    # What the current node has so far: "nothing", "children", "label", "colon" or "length".
    # After the ";", the state is "end".
    state = "nothing"
    for match in _TOKEN.finditer(text):
        token = match[0]
        if token[0] == "[" and len(token) > 1:
            continue
        if state == "end":
            raise _make_error("text follows the ';' of the first tree", text, match)
        if state == "colon":
            if not _NUMBER.fullmatch(token.rstrip()) or math.isinf(length := float(token)):
                raise _make_error("expected a finite branch length", text, match)
            lengths[-1], state = length, "length"
            continue
        if state == "nothing" and token == "(":
            open_starts.append(len(names))
            continue
        is_label = token not in ("(", ")", ",", ":", ";", "[", "]", "'")
        if state == "nothing":
            name = token[1:-1].replace("''", "'") if token[0] == "'" else token.rstrip()
            starts.append(len(names))
            names.append(name if is_label else "")
            stops.append(len(names))
            lengths.append(math.nan)
        if is_label and state in ("nothing", "children"):
            state = "label"
        elif token == ":" and state != "length":
            state = "colon"
        elif token == "," and open_starts:
            root_degree += len(open_starts) == 1
            state = "nothing"
        elif token == ")" and open_starts:
            starts.append(open_starts.pop())
            stops.append(len(names))
            lengths.append(math.nan)
            state = "children"
        elif token == ";" and not open_starts:
            state = "end"
        else:
            raise _make_error("unexpected text or unbalanced parentheses", text, match)
    if state != "end":
        raise ParseError("this is not a complete Newick tree: it must end with ';'")
    return Tree(tuple(names), np.array(starts), np.array(stops), np.array(lengths), root_degree)


def _make_error(problem: str, text: str, match: re.Match[str]) -> ParseError:
    column = match.start() - text.rfind("\n", 0, match.start())
    return ParseError(
        f"invalid Newick tree: {problem} at {match[0][:20]!r} in column {column}",
        line=text.count("\n", 0, match.start()) + 1,
    )
