"""The messages of the warning flags."""

import numpy as np

from _cymds import WarningFlag
from mds._exceptions import ApiName, Message, warn
from mds._typing import Array, Float64Array, Labels
from mds._utils.text import format_label

_MESSAGES: dict[WarningFlag, Message] = {
    WarningFlag.ZERO_COMPONENTS: (
        t"{ApiName('n_components')} exceeds the number of positive eigenvalues; the remaining "
        t"columns are zero."
    ),
    WarningFlag.TIED_EIGENVALUES: (
        t"The last retained eigenvalue is tied with the next one, so the tied components are "
        t"arbitrary. Increase or decrease {ApiName('n_components')}."
    ),
    WarningFlag.NEGATIVE_DOMINATES: (
        t"The most negative eigenvalue exceeds the largest positive one in magnitude. If the input "
        t"is similarities with a zero diagonal, convert it with {ApiName('mds.from_similarity')}."
    ),
    WarningFlag.OUT_OF_RANGE: (
        "The eigenvalues overflow or underflow float64. Coordinates and proportions are correct; "
        "for the eigenvalues, rescale the distances."
    ),
}


def warn_for_flags(flags: int, coordinates: Float64Array, labels: Labels) -> None:
    for flag, message in _MESSAGES.items():
        if flags & flag == WarningFlag.ZERO_COMPONENTS:
            warn(
                t"{ApiName('n_components', coordinates.shape[1])} exceeds the number of positive "
                t"eigenvalues ({np.count_nonzero(coordinates.any(axis=0))}); the remaining columns "
                t"are zero.{_describe_outlier(coordinates[:, 0], labels)}"
            )
        elif flags & flag:
            warn(message)


def warn_for_batch(flags: Array) -> None:
    """Emit one warning for all items."""
    summary, separator = t"", ""
    for flag, message in _MESSAGES.items():
        if (items := np.flatnonzero(flags & np.uint8(flag))).size:
            summary += t"{separator}In {len(items):,} of {len(flags):,} items, "
            summary += t"first in item {items[0]}: {message}"
            separator = "\n"
    if separator:
        warn(summary)


def _describe_outlier(column: Float64Array, labels: Labels) -> str:
    offsets = np.abs(column - np.median(column))
    if len(column) < 4 or offsets.max() <= 1e5 * np.median(offsets):
        return ""
    return (
        f" Sample {format_label(offsets.argmax(), labels)} is so distant that any differences "
        "between the others are below the rounding error."
    )
