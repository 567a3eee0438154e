"""The input of the embedding plots."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple, Self

from mds._analysis.spaces import Space
from mds._typing import Float64Array, Labels


class EmbeddingData(NamedTuple):
    """What a result contributes to its plot."""

    coordinates: Float64Array
    labels: Labels
    weights: Float64Array | None
    #: The projected new samples; without any, an array with no rows.
    new_coordinates: Float64Array
    new_labels: Labels
    #: If it is curved, all coordinates have been projected to the unit ball.
    space: Space
    proportions: Float64Array | None
    stress: float | None = None
    object_stress: Float64Array | None = None
    #: For a consensus, the m × n × k embeddings that are aligned to it.
    replicates: Float64Array | None = None


class PlotOptions(NamedTuple):
    """The arguments of `plot` and `plot_axis_grid`, not yet validated."""

    #: Keyword arguments of `Axes.scatter`.
    style: dict[str, Any]
    axes: Sequence[int] | None = None
    color: object = None
    color_title: str | None = None
    palette: object = None
    markers: object = None
    marker_title: str | None = None
    size_by_stress: bool = False
    ellipses: float | None = None
    labels: bool | Iterable[Hashable] | None = None
    arrows: object = None
    max_arrows: int = 10
    centroids: object = None
    legend: bool = True
    title: str | None = None

    @classmethod
    def from_keywords(cls, **keywords: Any) -> Self:
        """Collect the keywords that are not fields in `style`."""
        options = {name: keywords.pop(name) for name in cls._fields[1:] if name in keywords}
        return cls(keywords, **options)
