"""The nested square-bracket comments of NEXUS and MEGA."""

import re

from mds._exceptions import ParseError

_BRACKET = re.compile(r"[\[\]]")
_OPENING = re.compile(r"\[")
_OPENING_OR_QUOTED = re.compile(r"\[|'[^'\n]*'")


def remove_comments(text: str, has_quotes: bool) -> str:
    """Replace each comment by a space and its line breaks, which preserves the line numbers."""
    parts, start, position, depth = [], 0, 0, 0
    outer_pattern = _OPENING_OR_QUOTED if has_quotes and "[" in text else _OPENING
    while match := (_BRACKET if depth else outer_pattern).search(text, position):
        position = match.end()
        if match[0] == "[":
            if not depth:
                parts.append(text[start : match.start()])
                start = match.start()
            depth += 1
        elif depth and not (depth := depth - 1):
            parts.append(" " + "\n" * text.count("\n", start, position))
            start = position
    if depth:
        raise ParseError("a comment is never closed", line=text.count("\n", 0, start) + 1)
    return "".join([*parts, text[start:]])
