"""Stress MDS as a scikit-learn estimator."""

import math
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from sklearn.base import TransformerMixin

from mds._estimators.base import EmbeddingEstimator
from mds._results.stress import StressEmbedding
from mds._stress.api import smacof
from mds._table import Table
from mds._typing import Float64Array, RandomState
from mds._validation.parameters import check_option
from mds._validation.tables import to_pairwise


class MDS(TransformerMixin, EmbeddingEstimator):  # type: ignore[misc]
    """A replacement for `sklearn.manifold.MDS`, on top of `mds.smacof`, that can `transform`.

    Parameters
    ----------
    n_components : int
        The number of components.
    metric_mds : bool
        False fits only the order of the distances. As in scikit-learn, a precomputed 0 then marks
        a missing distance, as NaN always does.
    n_init : int or "auto"
        The number of starts. All but the first are random.
    init : {"classical_mds", "random"}
        The first start.
    max_iter : int
        The maximum number of iterations per start.
    verbose : int
        Above 0, a progress bar is shown.
    eps : float
        The `tol` of `mds.smacof`, which is stricter than the same number is in scikit-learn.
    n_jobs : int, optional
        At most this many threads; -1 and the default use every CPU.
    random_state : int, RandomState or None
        Seeds the random starts.
    metric : str or callable
        The default treats rows as features. For distances, ``"precomputed"``.
    metric_params : dict, optional
        Keyword arguments for the metric.
    normalized_stress : bool or "auto"
        Whether ``stress_`` is normalized. ``"auto"`` does so for a non-metric fit.

    Attributes
    ----------
    embedding_ : ndarray of shape (n_samples, n_components)
        A non-metric embedding is scaled so that its disparities have a mean square of 1.
    stress_ : float
        Σ(d − d̂)² over the pairs or, if normalized, √(Σ(d − d̂)² / Σd²). As in scikit-learn, d̂ is
        not refitted to the scale of the embedding, so this is slightly above ``result_.stress``.
    n_iter_ : int
        The number of iterations of the best start.
    dissimilarity_matrix_, result_, n_features_in_, feature_names_in_
        As for `mds.ClassicalMDS`.

    Examples
    --------
    >>> import mds
    >>> mds.MDS(1).fit_transform([[0, 0], [3, 4], [9, 12]]).round(3).ravel()
    array([-6.667, -1.667,  8.333])
    """

    def __init__(
        self,
        n_components: int = 2,
        *,
        metric_mds: bool = True,
        n_init: int | str = 1,
        init: str = "classical_mds",
        max_iter: int = 300,
        verbose: int = 0,
        eps: float = 1e-6,
        n_jobs: int | None = None,
        random_state: RandomState = None,
        metric: str | Callable[..., float] = "euclidean",
        metric_params: dict[str, Any] | None = None,
        normalized_stress: bool | str = "auto",
    ) -> None:
        self.n_components = n_components
        self.metric_mds = metric_mds
        self.n_init = n_init
        self.init = init
        self.max_iter = max_iter
        self.verbose = verbose
        self.eps = eps
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.metric = metric
        self.metric_params = metric_params
        self.normalized_stress = normalized_stress

    def fit(self, X: object, y: object = None, init: object = None) -> Self:
        """Embed the rows of X, starting only from the coordinates `init` if given. y is ignored."""
        ordinal = check_option("metric_mds", self.metric_mds, {True: False, False: True})
        normalized = check_option(
            "normalized_stress", self.normalized_stress, {True: True, False: False, "auto": ordinal}
        )
        start = check_option("init", self.init, {"classical_mds": "classical", "random": "random"})
        zeros_are_missing = ordinal and self.metric == "precomputed"
        result = self._fit(
            X,
            _fit_with_zeros_missing if zeros_are_missing else smacof,
            n_components=self.n_components,
            ordinal=ordinal,
            init=start if init is None else init,
            n_init=self.n_init if init is None else 1,
            max_iter=self.max_iter,
            tol=self.eps,
            n_threads=self._get_n_threads(),
            progress=bool(self.verbose),
            random_state=self.random_state,
        )
        self._zeros_are_missing = zeros_are_missing
        norm, self._scale = result.input_norm, 1.0
        if ordinal and norm:
            norm = math.sqrt(math.comb(len(self.embedding_), 2))
            self._scale = norm / result.input_norm
            self.embedding_ *= self._scale
        # At the least-squares scale, Σ(d − d̂)² and Σd² split Σd̂² as stress² and 1 − stress².
        residual = result.stress * norm
        self.stress_ = (
            result.stress / math.sqrt(1 - result.stress**2) if normalized else residual * residual
        )
        self.n_iter_ = result.n_iter
        return self

    def fit_transform(self, X: object, y: object = None, init: object = None) -> Float64Array:
        """Fit, and return the coordinates."""
        return self.fit(X, init=init).embedding_.copy()

    def transform(self, X: object) -> Float64Array:
        """Project rows of features or, if precomputed, of distances to the fitted samples."""
        new = self._check_new_samples(X)
        if self._zeros_are_missing and isinstance(new, Table):
            new = Table(np.where(new.values == 0, np.nan, new.values), new.labels, new.columns)
        n_threads, progress = self._get_n_threads(), bool(self.verbose)
        return self.result_.transform(new, n_threads=n_threads, progress=progress) * self._scale

    def _get_n_threads(self) -> int | None:
        return None if self.n_jobs is None else effective_n_jobs(self.n_jobs)


def _fit_with_zeros_missing(X: object, **options: Any) -> StressEmbedding:
    values, labels = to_pairwise(X)
    diagonal = np.count_nonzero(values.diagonal() == 0) if values.ndim == 2 else 0
    if values.size - np.count_nonzero(values) > diagonal:
        values = np.where(values == 0, np.nan, values)
    return smacof(Table(values, labels), **options)
