"""The result of stress minimization."""

from __future__ import annotations

from collections.abc import Callable
from copy import replace
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from mds._analysis.pairs import compute_disparities, compute_relative_error
from mds._analysis.spaces import SPACES, Space, make_space
from mds._analysis.stress_projection import DisparityTable, StressProjection
from mds._exceptions import ParameterError
from mds._results.base import Summary
from mds._results.embedding import Embedding
from mds._results.pairs import Pairs
from mds._typing import Float64Array
from mds._utils.condensed import get_condensed_index
from mds._utils.costs import estimate_stress_projection_ns
from mds._utils.resources import open_pool
from mds._utils.text import pluralize
from mds._validation.input import check_fitted_input, check_query
from mds._validation.labels import align_by_label
from mds._validation.pair_weights import check_pair_weights
from mds._validation.parameters import check_n_threads

if TYPE_CHECKING:
    from mds._io.archive import ModelState
    from mds._plotting.records import EmbeddingData

# Starts whose stresses agree to these tolerances count as having reached the same minimum.
_SAME_STRESS_RTOL, _SAME_STRESS_ATOL = 1e-4, 1e-6


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class StressEmbedding(Embedding):
    """An embedding of minimal stress, on its principal axes. ``np.asarray`` returns coordinates.

    Attributes
    ----------
    coordinates : ndarray of shape (n_samples, n_components)
        On a sphere there is one more column, for the axis through the center of the samples. In
        hyperbolic space they are in the unit Poincaré ball.
    labels : tuple or None
    stress : float
        Kruskal's stress-1, √(Σ w·(d − d̂)² / Σ w·d²). Here d are the embedded distances, and d̂
        their least-squares fit: proportional to the input or, if `ordinal`, monotone in it.
    n_iter : int
        The number of iterations of the best start.
    converged : bool
    ordinal : bool
    weighted : bool
        Whether the fit had ``pair_weights``.
    geometry : {"euclidean", "spherical", "hyperbolic"}
    curvature : float
        That of the space, whether given or fitted; 0 for Euclidean space.
    object_stress : ndarray of shape (n_samples,)
        The proportion of Σ w·(d − d̂)² that is due to each sample. None in a version 1 model.
    start_stresses : ndarray
        The final stress of each start that was tried, in order. None in a version 1 model.
    input_norm : float
        √Σ w·δ² of the input distances δ, with the largest weight scaled to 1.
    """

    stress: float
    n_iter: int
    converged: bool
    ordinal: bool
    weighted: bool
    input_norm: float
    geometry: str
    curvature: float
    object_stress: Float64Array | None
    start_stresses: Float64Array | None
    _disparities: DisparityTable | None

    def transform(
        self, new: object, *, n_threads: int | None = None, progress: bool = False
    ) -> Float64Array:
        """Project new samples into the embedding, which does not change.

        Each new sample minimizes the stress of its distances to the fitted samples, all with equal
        weight. An ordinal fit first converts them by its own isotonic regression.

        Parameters
        ----------
        new : array_like
            For a fit of distances, the m × n distances from the new samples to the fitted ones,
            with NaN for missing values. Otherwise m rows of features. The columns of a data frame
            are aligned by label.
        n_threads, progress
            As in `mds.classical`.

        Returns
        -------
        ndarray
            m rows with the columns of `coordinates`.

        Raises
        ------
        ValueError
            If `new` has the wrong shape or labels or invalid values, or if the model is from a
            version 1 file of an ordinal fit or of features.

        Examples
        --------
        >>> import mds
        >>> line = mds.smacof([1, 3, 2], 1)  # samples at 0, 1 and 3
        >>> (line.transform([[2, 1, 1]]) - line.coordinates[0]).round(6)
        array([[2.]])
        """
        lacks_rows = self._schema.metric is not None and self._schema.rows is None
        if lacks_rows or (self.ordinal and self.input_norm and self._disparities is None):
            missing = "rows" if lacks_rows else "isotonic regression"
            problem = f"cannot be projected: a version 1 file lacks the {missing} of the fit"
            raise ParameterError("new", problem, hint="Fit the model again.")
        query = check_query(new, self._schema)
        projection = StressProjection(self._get_space(), self.coordinates, self._disparities)
        sample_cost_ns = query.sample_cost_ns + estimate_stress_projection_ns(len(self.coordinates))
        cost_ns = query.n_samples * sample_cost_ns
        with open_pool(check_n_threads(n_threads), cost_ns, progress) as pool:
            return query.apply(projection.project_samples, pool)

    def pairs(
        self, data: object, *, max_pairs: int | None = 1_000_000, pair_weights: object = None
    ) -> Pairs:
        """Compare each known input distance with the embedded one, and with its disparity.

        Parameters
        ----------
        data : array_like
            The input of the fit, which a result does not store. It is aligned by label.
        max_pairs : int or None, default=1_000_000
            Beyond this many pairs, a fixed random sample is taken.
        pair_weights : array_like, default=None
            Those of the fit, which the disparities of a weighted ordinal fit require. Pairs of
            weight 0 are omitted.

        Returns
        -------
        Pairs

        Examples
        --------
        >>> import mds
        >>> distances = [1, 3, 2]
        >>> mds.smacof(distances, 1, ordinal=True).pairs(distances).disparities.round(6)
        array([1., 3., 2.])
        """
        if self.ordinal and self.weighted and pair_weights is None:
            raise ParameterError("pair_weights", "is required for a weighted ordinal fit")
        distances = check_fitted_input(data, self._schema)
        if (indexer := align_by_label(distances.labels, self.labels, "data")) is not None:
            distances = distances.take(indexer)
        distances = distances.mask_missing()
        pairs = self._compare_pairs(distances, max_pairs)
        weights = (~np.isnan(pairs.original)).astype(np.float64)
        if pair_weights is not None:
            all_weights = check_pair_weights(pair_weights, distances, self.labels)
            assert all_weights is not None
            weights *= all_weights[get_condensed_index(distances.n_samples, pairs.i, pairs.j)]
        if not (used := weights > 0).all():
            names = "i", "j", "original", "fitted"
            pairs = replace(pairs, **{name: getattr(pairs, name)[used] for name in names})
            weights = weights[used]
        if not self.ordinal:
            return pairs
        disparities = compute_disparities(pairs.original, pairs.fitted, weights)
        roots = np.sqrt(weights / weights.max(initial=0))
        stress = compute_relative_error(roots * pairs.fitted, roots * disparities)
        return replace(pairs, disparities=disparities, stress=stress)

    def to_state(self) -> ModelState:
        state = super().to_state()
        state.header.update(
            method="ordinal" if self.ordinal else "metric",
            n_iter=self.n_iter,
            converged=self.converged,
            weighted=self.weighted,
            geometry=self.geometry,
        )
        state.arrays.update(
            stress=self.stress,
            norm=self.input_norm,
            curvature=self.curvature or None,
            object_stress=self.object_stress,
            start_stresses=self.start_stresses,
        )
        if self._disparities:
            knots, expansion = self._disparities
            state.arrays.update(disparity_knots=knots, disparity_expansion=expansion)
        return state

    @classmethod
    def from_state(cls, state: ModelState, metric: Callable[..., float] | None = None) -> Self:
        """Restore a result from `read_archive`. `metric` is as in `mds.load`."""
        fields = cls._read_common_state(state, metric)[0]
        coordinates = fields["coordinates"]
        geometry, curvature = _read_space(state, coordinates)
        for name, length in {"object_stress": len(coordinates), "start_stresses": None}.items():
            fields[name] = state.get_floats(name, length) if name in state.arrays else None
        return cls(
            **fields,
            geometry=geometry,
            curvature=curvature,
            _disparities=_read_disparities(state),
            stress=state.get_scalar("stress"),
            n_iter=state.get_field("n_iter", int),
            converged=state.get_field("converged", bool),
            ordinal=state.header["method"] == "ordinal",
            weighted=state.get_field("weighted", bool),
            input_norm=state.get_scalar("norm", finite=False),
        )

    def _get_space(self) -> Space:
        return make_space(self.geometry, self.curvature)

    def _get_plot_data(self, new: object) -> EmbeddingData:
        data = super()._get_plot_data(new)
        return data._replace(stress=self.stress, object_stress=self.object_stress)

    def _summarize(self) -> Summary:
        space = self._get_space()
        n, k = len(self.coordinates), self.coordinates.shape[1] - space.extra_column_count
        title = (
            f"{'Ordinal' if self.ordinal else 'Metric'} MDS of {pluralize(n, 'sample')} with "
            f"{pluralize(k, 'component')}, from {self._description}"
        )
        notes = [format_convergence(self.stress, self.weighted, self.converged, self.n_iter)]
        if space.sign:
            notes.append(
                f"{self.geometry.capitalize()} geometry with curvature {self.curvature:.6g} "
                f"(radius {space.radius:.6g})"
            )
        return Summary(title, notes=notes + format_starts(self.start_stresses))


def format_convergence(stress: float, weighted: bool, converged: bool, n_iter: int) -> str:
    outcome = "converged in" if converged else "not converged after"
    name = "Weighted stress" if weighted else "Stress"
    return f"{name}-1 {stress:.4g}, {outcome} {pluralize(n_iter, 'iteration')}"


def format_starts(stresses: Float64Array | None) -> list[str]:
    """Return a line on how many starts reached the lowest stress, if there were several."""
    if stresses is None or len(stresses) < 2:
        return []
    threshold = stresses.min() * (1 + _SAME_STRESS_RTOL) + _SAME_STRESS_ATOL
    count = np.count_nonzero(stresses <= threshold)
    return [f"{count:,} of {len(stresses):,} starts reached the lowest stress"]


def _read_space(state: ModelState, coordinates: Float64Array) -> tuple[str, float]:
    from mds._io.archive import make_corruption_error

    geometry = state.get_choice("geometry", None, *SPACES) or "euclidean"
    if geometry == "euclidean":
        return geometry, 0.0
    curvature = state.get_scalar("curvature")
    if np.sign(curvature) != SPACES[geometry].sign:
        raise make_corruption_error(f"the curvature of {geometry} geometry is {curvature}")
    norms = np.hypot.reduce(coordinates, axis=1, initial=0)
    if geometry == "hyperbolic":
        is_valid = bool((norms < 1).all())
    else:
        is_valid = coordinates.shape[1] > 1 and np.allclose(norms, curvature**-0.5, atol=0)
    if not is_valid:
        raise make_corruption_error(f"coordinates are not in {geometry} space")
    return geometry, curvature


def _read_disparities(state: ModelState) -> DisparityTable | None:
    from mds._io.archive import make_corruption_error

    if "disparity_knots" not in state.arrays:
        return None
    knots = state.get_floats("disparity_knots", None, 3)
    if not (len(knots) and knots.min() >= 0 and (np.diff(knots[:, 0]) > 0).all()):
        raise make_corruption_error("disparity_knots are not ascending distances")
    return DisparityTable(knots, state.get_scalar("disparity_expansion"))
