"""Greedy placement of labels around their anchors. All lengths are in points.

A box is (x0, y0, x1, y1), and so is a segment from (x0, y0) to (x1, y1).
"""

from typing import NamedTuple

import numpy as np

from mds._typing import BoolArray, Float64Array, IndexArray

_ANGLES = np.radians(np.arange(0, 360, 15))
_DIRECTIONS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
# Lengths of the leader line. A later stage is searched only if it can lower the cost.
_DISTANCE_STAGES = (
    np.array([3.0, 6]),
    np.array([9.0, 13, 18, 24, 31, 39]),
    np.array([48.0, 58, 70, 85]),
    np.array([100.0, 120, 145, 175, 210]),
)
_MAX_SAMPLE_LEADER, _PREFERRED_MAX_ARROW_LEADER = 85, 40
_PADDING = 1.0
# A label this close to another label, sample or arrow can seem to belong to it.
_CLEARANCE = 6.0
# Positions on a leader that must be clear of other arrows, or it seems to continue one of them.
_LEADER_PROBE_DISTANCES = (4, 8, 12)
# Costs, in points of leader length.
_PROXIMITY_COST, _AMBIGUITY_COST, _CONFLICT_COST = 4, 25, 1000
_SAMPLE_DIRECTION_COST, _ARROW_DIRECTION_COST = 1, 15
_MAX_ATTEMPTS = 5


class Scene(NamedTuple):
    """The labels and the obstacles. The first ``len(shafts)`` labels belong to arrows."""

    axes_size: Float64Array
    anchors: Float64Array
    label_sizes: Float64Array
    #: The segment from the origin to the anchor of each arrow.
    shafts: Float64Array
    points: Float64Array
    point_radius: float


class Placement(NamedTuple):
    #: NaN for a label that does not fit.
    boxes: Float64Array
    leaders: Float64Array
    #: Whether a label is omitted, covers a point or a line, or its leader crosses another label.
    has_conflict: BoolArray


def place_labels(scene: Scene) -> Placement:
    """Place the labels of arrows, and then those of samples."""
    counter = _PointCounter(scene.points, scene.axes_size)
    placement, remaining = _place_arrow_labels(scene, counter, _PREFERRED_MAX_ARROW_LEADER)
    if placement.has_conflict.any():
        placement, remaining = _place_arrow_labels(scene, counter, np.inf)
    for index in remaining:
        _place_label(scene, counter, index, placement, np.inf)
    for index in range(len(scene.shafts), len(scene.anchors)):
        _place_label(scene, counter, index, placement, _MAX_SAMPLE_LEADER)
    return placement


def has_arrow_conflict(scene: Scene) -> bool:
    """Return whether the label of an arrow has no free position near its tip."""
    counter = _PointCounter(scene.points, scene.axes_size)
    placement, _ = _place_arrow_labels(scene, counter, _PREFERRED_MAX_ARROW_LEADER)
    return bool(placement.has_conflict.any())


class _PointCounter:
    """Counts the points in a box in constant time, with a summed-area table of 1-point bins."""

    def __init__(self, points: Float64Array, size: Float64Array) -> None:
        self.shape = size.astype(np.intp) + 1
        x, y = points[((points >= 0) & (points <= size)).all(axis=1)].astype(np.intp).T + 1
        width, height = self.shape + 1
        counts = np.bincount(x * height + y, minlength=width * height).reshape(width, height)
        self.table = counts.cumsum(axis=0).cumsum(axis=1)

    def count_points(self, boxes: Float64Array) -> IndexArray:
        x0, y0 = np.floor(boxes[:, :2]).clip(0, self.shape).astype(np.intp).T
        x1, y1 = np.ceil(boxes[:, 2:]).clip(0, self.shape).astype(np.intp).T
        table = self.table
        return np.asarray(table[x1, y1] - table[x0, y1] - table[x1, y0] + table[x0, y0])


def _place_arrow_labels(
    scene: Scene, counter: _PointCounter, max_leader: float
) -> tuple[Placement, list[int]]:
    """Place labels up to the first conflict, and return the indices of the remaining ones.

    The longest arrow is first. After a conflict, the next attempt starts with the affected label.
    """
    lengths = np.hypot(*(scene.shafts[:, 2:] - scene.shafts[:, :2]).T)
    order = np.argsort(-lengths, kind="stable").tolist()
    for _ in range(_MAX_ATTEMPTS):
        boxes, leaders = np.full((2, len(scene.anchors), 4), np.nan)
        placement = Placement(boxes, leaders, np.zeros(len(boxes), bool))
        remaining = order.copy()
        while remaining and not placement.has_conflict.any():
            _place_label(scene, counter, index := remaining.pop(0), placement, max_leader)
        if not placement.has_conflict.any() or index == order[0]:
            break
        order = [index, *(other for other in order if other != index)]
    return placement, remaining


def _place_label(
    scene: Scene, counter: _PointCounter, index: int, placement: Placement, max_leader: float
) -> None:
    best_cost = np.inf
    for distances in _DISTANCE_STAGES:
        if min(best_cost, max_leader) < distances[0]:
            break
        boxes, leaders, costs = _generate_candidates(scene, index, distances)
        # These tests are cheap, and leave few candidates for the others.
        point_counts = counter.count_points(_pad_boxes(boxes, scene.point_radius))
        costs += _CONFLICT_COST * np.log2(1 + point_counts)
        nearby_counts = counter.count_points(_pad_boxes(boxes, scene.point_radius + _CLEARANCE))
        costs += _PROXIMITY_COST * (nearby_counts > 1)  # one can be the label's own sample
        is_inside = ((boxes[:, :2] >= _PADDING) & (boxes[:, 2:] <= scene.axes_size)).all(axis=1)
        is_valid = is_inside & (costs < best_cost)
        padded = _pad_boxes(boxes[is_valid], _PADDING)
        is_valid[is_valid] = ~_intersect_boxes(padded, placement.boxes).any(axis=1)
        if is_valid.any():
            boxes, leaders, costs = boxes[is_valid], leaders[is_valid], costs[is_valid]
            costs += _compute_penalties(scene, placement, index, boxes, leaders)
            if costs[best := costs.argmin()] < best_cost:
                best_cost = costs[best]
                placement.boxes[index], placement.leaders[index] = boxes[best], leaders[best]
    placement.has_conflict[index] = best_cost >= _CONFLICT_COST


def _generate_candidates(
    scene: Scene, index: int, distances: Float64Array
) -> tuple[Float64Array, Float64Array, Float64Array]:
    """Return boxes around the anchor, with their leaders and their costs without obstacles."""
    anchor, half_size = scene.anchors[index], scene.label_sizes[index] / 2
    directions = np.tile(_DIRECTIONS, (len(distances), 1))
    distances = distances.repeat(len(_DIRECTIONS))
    if index < len(scene.shafts):
        shaft = anchor - scene.shafts[index, :2]
        cosines = directions @ shaft / (np.hypot(*shaft) or 1)
        costs, gap = distances + _ARROW_DIRECTION_COST * (1 - cosines), 0.0
    else:
        costs = distances + _SAMPLE_DIRECTION_COST * (1 - directions @ [0.6, 0.8])
        gap = scene.point_radius
    ends = anchor + directions * (distances[:, None] + gap)
    # The leader ends on the edge of the box that faces the anchor.
    centers = ends + half_size * directions / np.abs(directions).max(axis=1, keepdims=True)
    boxes = np.hstack([centers - half_size, centers + half_size])
    leaders = np.hstack([anchor + directions * max(gap, 0.1), ends])
    return boxes, leaders, costs


def _compute_penalties(
    scene: Scene, placement: Placement, index: int, boxes: Float64Array, leaders: Float64Array
) -> Float64Array:
    """Return the cost of the arrows, leaders and labels near each candidate."""
    padded, clearances = _pad_boxes(boxes, _PADDING), _pad_boxes(boxes, _CLEARANCE)
    corners = np.vstack([clearances, leaders]).reshape(-1, 2)
    region = np.array([[*corners.min(axis=0), *corners.max(axis=0)]])
    labels = placement.boxes[_intersect_boxes(region, placement.boxes)[0]]
    lines = np.vstack([scene.shafts, placement.leaders])
    lines = lines[_intersect_boxes(region, _get_bounds(lines))[0]]

    penalties = np.zeros(len(boxes))
    if index < len(scene.shafts):
        penalties += _AMBIGUITY_COST * _count_ambiguities(scene, index, clearances, leaders)
    if len(lines):
        penalties += _CONFLICT_COST * _intersect_box_segment(padded, lines).sum(axis=1)
        penalties += _AMBIGUITY_COST * _intersect_segments(leaders, lines).sum(axis=1)
    if len(labels):
        penalties += _PROXIMITY_COST * _intersect_boxes(clearances, labels).any(axis=1)
        penalties += _CONFLICT_COST * _intersect_box_segment(labels, leaders).sum(axis=0)
    return penalties


def _count_ambiguities(
    scene: Scene, index: int, clearances: Float64Array, leaders: Float64Array
) -> IndexArray:
    """Count how often an arrow's label or leader is close to another arrow or a labeled sample."""
    shafts = np.delete(scene.shafts, index, axis=0)
    samples = _pad_boxes(np.tile(scene.anchors[len(scene.shafts) :], 2), scene.point_radius)
    counts = _intersect_box_segment(samples, leaders).sum(axis=0)
    counts += _intersect_box_segment(clearances, shafts).any(axis=1)
    starts, offsets = leaders[:, :2], leaders[:, 2:] - leaders[:, :2]
    for distance in _LEADER_PROBE_DISTANCES:
        probes = starts + offsets * np.minimum(distance / np.hypot(*offsets.T), 1)[:, None]
        counts += _intersect_box_segment(_pad_boxes(np.tile(probes, 2), 2), shafts).any(axis=1)
    return np.asarray(counts)


def _pad_boxes(boxes: Float64Array, padding: float) -> Float64Array:
    return boxes + padding * np.array([-1, -1, 1, 1])


def _get_bounds(segments: Float64Array) -> Float64Array:
    starts, ends = segments[:, :2], segments[:, 2:]
    return np.hstack([np.minimum(starts, ends), np.maximum(starts, ends)])


def _intersect_boxes(first: Float64Array, second: Float64Array) -> BoolArray:
    x0, y0, x1, y1 = first.T[:, :, None]
    return np.asarray(
        (x0 <= second[:, 2]) & (y0 <= second[:, 3]) & (x1 >= second[:, 0]) & (y1 >= second[:, 1])
    )


def _intersect_box_segment(boxes: Float64Array, segments: Float64Array) -> BoolArray:
    """Separating axis test, on the x axis, the y axis and the normal of the segment."""
    centers, half_sizes = (boxes[:, 2:] + boxes[:, :2]) / 2, (boxes[:, 2:] - boxes[:, :2]) / 2
    reach = half_sizes @ np.abs(segments[:, 2:] - segments[:, :2]).T[::-1]
    crosses_line = np.abs(_compute_orientations(centers, segments)) <= reach
    return np.asarray(crosses_line & _intersect_boxes(boxes, _get_bounds(segments)))


def _intersect_segments(first: Float64Array, second: Float64Array) -> BoolArray:
    def crosses_line(segments: Float64Array, lines: Float64Array) -> BoolArray:
        starts, ends = segments[:, :2], segments[:, 2:]
        return _compute_orientations(starts, lines) * _compute_orientations(ends, lines) < 0

    return np.asarray(crosses_line(first, second) & crosses_line(second, first).T)


def _compute_orientations(points: Float64Array, segments: Float64Array) -> Float64Array:
    """Return the cross products whose sign is the side of each segment that each point is on."""
    x0, y0, x1, y1 = segments.T
    return np.asarray((x1 - x0) * (points[:, 1:] - y0) - (y1 - y0) * (points[:, :1] - x0))
