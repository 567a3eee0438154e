"""Labels of samples and arrows. They are placed at draw time, so they follow the layout."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.collections import LineCollection
from matplotlib.text import Text
from matplotlib.transforms import Affine2D
from mpl_toolkits.mplot3d import Axes3D, proj3d

from mds._exceptions import ApiName, LabelError, ParameterError, warn
from mds._plotting.canvas import POINTS_PER_INCH, get_axes_size
from mds._plotting.palette import BLACK, DARK_GRAY
from mds._plotting.placement import Placement, Scene, has_arrow_conflict, place_labels
from mds._plotting.records import EmbeddingData
from mds._plotting.text import LITERAL_TEXT, format_short_text
from mds._typing import BoolArray, Float64Array
from mds._utils.text import format_list
from mds._validation.labels import make_label_keys

_MAX_LABELS = 500
_MAX_LARGE_FONT_LABELS = 25
# Names must fit with this margin, because later additions to the figure can shrink the axes.
_TEXT_SCALE = 1.08


def select_labels(
    data: EmbeddingData, selection: bool | Iterable[Hashable] | None, max_default_count: int
) -> dict[int, str]:
    """Return the text of each labeled row. New samples follow the fitted samples."""
    n_samples, n_new = len(data.coordinates), len(data.new_coordinates)
    names = (*(data.labels or range(n_samples)), *(data.new_labels or [None] * n_new))
    rows: Iterable[int]
    if selection is None:
        is_small = data.labels is not None and len(names) <= max_default_count
        first_row = 0 if is_small else n_samples
        rows = range(first_row, len(names)) if n_new <= max_default_count else ()
    elif isinstance(selection, bool | np.bool_):
        rows = range(len(names) if selection else 0)
    else:
        if isinstance(selection, str) or not isinstance(selection, Iterable):
            selection = [str(selection)]
        keys = set(make_label_keys(selection))
        name_keys = make_label_keys(names)
        if unknown := sorted(keys.difference(name_keys)):
            raise LabelError(
                "labels", f"has unknown labels: {format_list(list(map(repr, unknown)))}"
            )
        rows = [row for row, key in enumerate(name_keys) if key in keys]
    rows = [row for row in rows if row < n_samples or data.new_labels]
    if len(rows) > _MAX_LABELS:
        raise ParameterError("labels", f"must select at most {_MAX_LABELS} samples", len(rows))
    return {row: format_short_text(names[row]) for row in rows}


class LabelLayer(Artist):
    """Moves its annotations to free positions before they are drawn, and draws their leaders."""

    zorder = 2.9  # just below text

    def __init__(
        self,
        ax: Axes,
        points: Float64Array,
        point_radius: float,
        sample_labels: dict[int, str],
        arrow_tips: Float64Array,
        arrow_color: str,
    ) -> None:
        super().__init__()
        self._ax, self._points, self._point_radius = ax, points, point_radius
        self._anchors = np.vstack([arrow_tips, points[list(sample_labels)]])
        self._scene_key = b""
        self._placement: Placement | None = None
        self._omitted = np.zeros(len(self._anchors), bool)
        self._has_warned = False
        self._text_sizes: dict[Hashable, Float64Array] = {}

        size = "small" if len(self._anchors) <= _MAX_LARGE_FONT_LABELS else "x-small"
        texts = [*[""] * len(arrow_tips), *sample_labels.values()]
        style: dict[str, Any] = {"color": BLACK, "fontsize": size, "ha": "center", "va": "center"}
        style |= {"annotation_clip": False, "in_layout": False, **LITERAL_TEXT}
        self._annotations = [
            Axes.annotate(ax, text, (x, y), (0, 0), textcoords="offset points", **style)
            for text, (x, y, *_) in zip(texts, self._anchors, strict=True)
        ]
        self.arrow_annotations = self._annotations[: len(arrow_tips)]
        for annotation in self.arrow_annotations:
            annotation.set(color=arrow_color, fontsize="x-small", style="italic", linespacing=1)
        # A background keeps text legible over ellipses, and over samples where none is free.
        background = {"facecolor": ax.get_facecolor(), "alpha": 0.8, "linewidth": 0, "pad": 0.5}
        if ax.patches or len(points) > _MAX_LABELS:
            for annotation in self._annotations:
                annotation.set_bbox(background)
        self.set_in_layout(False)
        ax.add_artist(self)

    def has_arrow_conflict(self) -> bool:
        """Return whether the labels of the arrows conflict in the current layout."""
        scene = self._make_scene(None, self.arrow_annotations)
        return has_arrow_conflict(scene._replace(label_sizes=_TEXT_SCALE * scene.label_sizes))

    def draw(self, renderer: RendererBase) -> None:
        scene = self._make_scene(renderer, self._annotations)
        geometry = np.vstack([scene.axes_size, scene.anchors, scene.label_sizes])
        key = geometry.round(1).tobytes()
        if self._placement is None or key != self._scene_key:
            self._scene_key, self._placement = key, place_labels(scene)
        boxes, leaders, has_conflict = self._placement

        is_in_view = ((scene.anchors >= 0) & (scene.anchors <= scene.axes_size)).all(axis=1)
        is_shown = np.array([text.get_visible() and bool(text.axes) for text in self._annotations])
        self._omitted = is_shown & (np.isnan(boxes[:, 0]) | ~is_in_view)
        offsets = np.nan_to_num((boxes[:, :2] + boxes[:, 2:]) / 2 - scene.anchors)
        for index, annotation in enumerate(self._annotations):
            annotation.xyann = tuple(offsets[index])
            if self._omitted[index]:
                annotation.set_visible(False)
        self._draw_leaders(renderer, leaders, is_shown & ~self._omitted)

        is_invalid = self._omitted.copy()
        is_invalid[: len(scene.shafts)] |= has_conflict[: len(scene.shafts)]
        if (count := int((is_invalid & is_in_view).sum())) and not self._has_warned:
            self._has_warned = True
            warn(
                t"{count} of {len(boxes)} labels have no free position, so they are omitted or "
                t"cover other marks. Use a larger figure, fewer {ApiName('labels')} or a lower "
                t"{ApiName('max_arrows')}."
            )

    def _draw_leaders(
        self, renderer: RendererBase, leaders: Float64Array, is_shown: BoolArray
    ) -> None:
        is_arrow = np.arange(len(leaders)) < len(self.arrow_annotations)
        transform = self._get_points_transform()
        for rows, style in (
            (is_arrow, {"linestyle": (0, (1.5, 1.5)), "color": BLACK}),
            (~is_arrow, {"color": DARK_GRAY}),
        ):
            segments = list(leaders[rows & is_shown].reshape(-1, 2, 2))
            lines = LineCollection(segments, linewidth=0.6, transform=transform, **style)
            lines.set_figure(self._ax.figure)
            lines.draw(renderer)

    def _make_scene(self, renderer: RendererBase | None, texts: Sequence[Text]) -> Scene:
        """Return the scene with the sizes of `texts`, which are the leading annotations."""
        to_points = self._ax.transData + self._get_points_transform().inverted()
        anchors = self._project(self._anchors)
        for annotation, anchor, omitted in zip(
            self._annotations, anchors, self._omitted, strict=True
        ):
            annotation.xy = tuple(anchor)
            if omitted:
                annotation.set_visible(True)
        anchors = to_points.transform(anchors)
        tips = anchors[: len(self.arrow_annotations)]
        origins = to_points.transform(self._project(np.zeros_like(self._anchors[: len(tips)])))
        return Scene(
            axes_size=np.array(get_axes_size(self._ax)),
            anchors=anchors,
            label_sizes=np.array([self._measure_text(text, renderer) for text in texts]),
            shafts=np.hstack([origins, tips]),
            points=to_points.transform(self._project(self._points)),
            point_radius=self._point_radius,
        )

    def _measure_text(self, text: Text, renderer: RendererBase | None) -> Float64Array:
        """Return the size in points. It is cached, because text layout costs as much as drawing."""
        if not (text.axes and text.get_visible()):
            return np.zeros(2)
        key = (text.get_text(), hash(text.get_fontproperties()), text.get_rotation())
        if key not in self._text_sizes:
            size = np.array(text.get_window_extent(renderer).size)
            self._text_sizes[key] = size * (POINTS_PER_INCH / self._ax.figure.dpi)
        return self._text_sizes[key]

    def _get_points_transform(self) -> Affine2D:
        """Return the transform from points, measured from the corner of the axes, to pixels."""
        return Affine2D().scale(self._ax.figure.dpi / POINTS_PER_INCH).translate(*self._ax.bbox.p0)

    def _project(self, points: Float64Array) -> Float64Array:
        if not isinstance(self._ax, Axes3D):
            return points
        return np.column_stack(proj3d.proj_transform(*points.T, self._ax.get_proj())[:2])
