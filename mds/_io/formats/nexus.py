"""The DISTANCES block of a NEXUS file (Maddison, Swofford and Maddison, 1997).

SplitsTree's spellings, such as ``labels=no``, are accepted too.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import groupby
from math import comb
from typing import NamedTuple

import numpy as np

from mds._exceptions import ParseError
from mds._io.comments import remove_comments
from mds._io.dialect import MISSING, Dialect
from mds._io.errors import format_cell, make_length_error
from mds._io.labels import check_unique_labels
from mds._io.options import ReadOptions
from mds._io.source import Source
from mds._io.triangles import Shape, build_pairwise_table, expand_values, get_row_spans
from mds._table import Table

_TOKEN = re.compile(r"""'(?:[^']|'')*+'|"[^"]*+"|;|[^\s;]+""")
_SETTING = re.compile(r"(\w++)(?:\s*=\s*(\S+))?")
_SHAPES: dict[str, Shape] = {"lower": "lower", "upper": "upper", "both": "square"}


class _Command(NamedTuple):
    """The tokens after a command's name, and the line of each."""

    tokens: list[str]
    lines: list[int]

    def add_tokens(self, tokens: list[str], line: int) -> None:
        self.tokens.extend(tokens)
        self.lines.extend([line] * len(tokens))


class _MatrixFormat(NamedTuple):
    shape: Shape
    has_diagonal: bool
    has_labels: bool
    is_interleaved: bool
    missing_symbol: str


type _Block = dict[str, _Command]


def is_nexus(source: Source) -> bool:
    return re.match(r"(?i)\s*#nexus\b", source.prefix) is not None


def read_nexus(source: Source, options: ReadOptions) -> Table:
    blocks = _parse_blocks(remove_comments(source.read_text(), has_quotes=True))
    matches = [block for name, block in blocks if name == "distances"]
    if len(matches) != 1 or not (matrix := matches[0].get("matrix")) or not matrix.tokens:
        raise ParseError(f"expected one DISTANCES block with a MATRIX; got {len(matches)} blocks")
    block = next((block for name, block in blocks if name == "taxa"), {}) | matches[0]
    format = _parse_format(matches[0])
    taxa = list(map(_unquote, block["taxlabels"].tokens)) if "taxlabels" in block else []
    if format.is_interleaved and format.has_labels:
        matrix = _deinterleave(matrix)
    elif format.is_interleaved:
        raise ParseError("an interleaved MATRIX needs labels", line=matrix.lines[0])
    n_samples = _count_samples(matrix, format, _parse_settings(block, "dimensions").get("ntax"))
    starts, stops = get_row_spans(n_samples, format.shape, format.has_diagonal)
    token_counts = stops - starts + format.has_labels
    row_starts, labels = np.cumsum(token_counts) - token_counts, taxa
    if format.has_labels:
        labels = [_unquote(matrix.tokens[index]) for index in row_starts]
        is_numbered = labels == [str(number) for number in range(1, len(taxa) + 1)]
        if is_numbered and set(labels) != set(taxa):  # Rows may refer to taxa by number.
            labels = taxa
        for index in row_starts:
            matrix.tokens[index] = ""
    elif taxa and len(taxa) != n_samples:
        raise ParseError(f"TAXLABELS has {len(taxa)} labels, but MATRIX has {n_samples} rows")
    values = Dialect(missing=MISSING | {format.missing_symbol}).parse_cells(*matrix)
    if format.has_labels:
        values = np.delete(values, row_starts)
    names = check_unique_labels(labels) or None
    return build_pairwise_table(expand_values(values, starts, stops), names, options)


def _parse_blocks(text: str) -> list[tuple[str, _Block]]:
    blocks: list[tuple[str, _Block]] = []
    for tokens, lines in _iter_commands(re.sub(r"(?i)#nexus", "", text, count=1)):
        if (name := tokens[0].lower()) == "begin":
            blocks.append(("".join(tokens[1:]).lower(), {}))
        elif blocks:
            blocks[-1][1][name] = _Command(tokens[1:], lines[1:])
    return blocks


def _iter_commands(text: str) -> Iterator[_Command]:
    command = _Command([], [])
    for line, content in enumerate(text.split("\n"), 1):
        # Only the words up to the last quote or semicolon need the slower regular expression.
        last = max(map(content.rfind, "'\";"))
        stop = f"{content} ".index(" ", last) if last >= 0 else 0
        for token in _TOKEN.findall(content, 0, stop):
            if token != ";":
                command.add_tokens([token], line)
            elif command.tokens:
                yield command
                command = _Command([], [])
        command.add_tokens(content[stop:].split(), line)
    if command.tokens and command.tokens[0].lower() == "matrix":
        raise ParseError("the MATRIX command has no closing ';'", line=command.lines[0])


def _parse_settings(block: _Block, name: str) -> dict[str, str]:
    text = " ".join(block[name].tokens) if name in block else ""
    text = re.sub(r"(?i)(?<!=)(?<!= )\bno (?=labels|diagonal)", "no", text)
    return {key.lower(): value for key, value in _SETTING.findall(text)}


def _parse_format(block: _Block) -> _MatrixFormat:
    settings = _parse_settings(block, "format")

    def get_flag(name: str, default: bool) -> bool:
        if name in settings:
            return settings[name].lower() not in ("no", "false")
        return default and f"no{name}" not in settings

    if (shape := _SHAPES.get(settings.get("triangle", "lower").lower())) is None:
        problem = f"got {format_cell(settings['triangle'])}"
        raise ParseError(f"expected TRIANGLE=LOWER, UPPER or BOTH; {problem}")
    if shape == "square" and not get_flag("diagonal", True):
        raise ParseError("TRIANGLE=BOTH requires the diagonal")
    flags = get_flag("diagonal", True), get_flag("labels", True), get_flag("interleave", False)
    return _MatrixFormat(shape, *flags, settings.get("missing", "?"))


def _deinterleave(matrix: _Command) -> _Command:
    """Concatenate the lines that start with the same label."""
    rows: dict[str, list[tuple[str, int]]] = {}
    for _, group in groupby(zip(*matrix, strict=True), lambda pair: pair[1]):
        label, *values = group
        rows.setdefault(label[0], [label]).extend(values)
    pairs = [pair for row in rows.values() for pair in row]
    return _Command([token for token, _ in pairs], [line for _, line in pairs])


def _count_samples(matrix: _Command, format: _MatrixFormat, declared: str | None) -> int:
    """Return NTAX, or without it the size that the number of tokens implies."""

    def count_tokens(n: int) -> int:
        value_count = n * n if format.shape == "square" else comb(n + format.has_diagonal, 2)
        return value_count + n * format.has_labels

    token_count = len(matrix.tokens)
    if declared is None:
        n_samples = bisect_left(range(token_count + 2), token_count, key=count_tokens)
    elif re.fullmatch(r"[0-9]{1,9}", declared):
        n_samples = int(declared)
    else:
        raise ParseError(f"NTAX must be an integer; got {format_cell(declared)}")
    if count_tokens(n_samples) != token_count:
        noun = f"tokens in the MATRIX of {n_samples} taxa"
        raise make_length_error(count_tokens(n_samples), token_count, matrix.lines[0], noun)
    return n_samples


def _unquote(token: str) -> str:
    if len(token) > 1 and token[0] == token[-1] in "'\"":
        return token[1:-1].replace("''", "'")
    return token
