"""Classical scaling as a scikit-learn transformer."""

from collections.abc import Callable
from typing import Any, Self

from sklearn.base import TransformerMixin

from mds._classical.api import classical
from mds._estimators.base import EmbeddingEstimator
from mds._typing import Float64Array, RandomState


class ClassicalMDS(TransformerMixin, EmbeddingEstimator):  # type: ignore[misc]
    """A replacement for `sklearn.manifold.ClassicalMDS` that can also `transform`.

    Parameters
    ----------
    n_components : int or float, default=2
        The number of components, or a proportion in (0, 1) for the fewest that explain it.
    metric : str or callable, default="euclidean"
        As in scikit-learn, the default treats rows as features. For distances, ``"precomputed"``.
    metric_params, preprocess, squared, total, correction, compute_min_eigenvalue
        As in `mds.classical`.
    landmarks, solver, n_threads, progress, random_state
        As in `mds.classical`.

    Attributes
    ----------
    embedding_ : ndarray of shape (n_samples, k)
    eigenvalues_, explained_ : ndarray of shape (k,)
        The largest eigenvalues, and each as a proportion of the `total`.
    explained_variance_ratio_ : ndarray of shape (k,)
        `explained_`, under the name that `sklearn.decomposition.PCA` uses.
    dissimilarity_matrix_ : ndarray of shape (n_samples, n_samples)
        Precomputed input itself. Otherwise computed on first use, for up to 50,000 samples.
    result_ : ClassicalEmbedding
        The embedding with its labels, plots and writers.
    n_features_in_ : int
    feature_names_in_ : ndarray of str
        If the input's columns have names.

    Examples
    --------
    >>> import mds
    >>> model = mds.ClassicalMDS(1).fit([[0, 0], [3, 4], [9, 12]])
    >>> model.embedding_.round(3).ravel()
    array([-6.667, -1.667,  8.333])
    >>> model.transform([[6, 8]]).round(3)
    array([[3.333]])
    """

    def __init__(
        self,
        n_components: int | float = 2,
        *,
        metric: str | Callable[..., float] = "euclidean",
        metric_params: dict[str, Any] | None = None,
        preprocess: str | None = None,
        squared: bool = False,
        total: str = "trace",
        correction: str | None = None,
        compute_min_eigenvalue: bool = False,
        landmarks: object = None,
        solver: str = "auto",
        n_threads: int | None = None,
        progress: bool = False,
        random_state: RandomState = 0,
    ) -> None:
        self.n_components = n_components
        self.metric = metric
        self.metric_params = metric_params
        self.preprocess = preprocess
        self.squared = squared
        self.total = total
        self.correction = correction
        self.compute_min_eigenvalue = compute_min_eigenvalue
        self.landmarks = landmarks
        self.solver = solver
        self.n_threads = n_threads
        self.progress = progress
        self.random_state = random_state

    def fit(self, X: object, y: object = None, *, weights: object = None) -> Self:
        """Embed the rows of X, each with a positive weight if `weights` is given. y is ignored."""
        options = {name: getattr(self, name) for name in _OPTIONS}
        result = self._fit(X, classical, weights=weights, **options)
        self.eigenvalues_, self.explained_ = result.eigenvalues.copy(), result.explained.copy()
        self.explained_variance_ratio_ = self.explained_.copy()
        return self

    def fit_transform(self, X: object, y: object = None, *, weights: object = None) -> Float64Array:
        """Fit, and return the coordinates."""
        return self.fit(X, weights=weights).embedding_.copy()

    def transform(self, X: object) -> Float64Array:
        """Project new samples: feature rows or, if precomputed, distances to the fitted ones."""
        new = self._check_new_samples(X)
        return self.result_.transform(new, n_threads=self.n_threads, progress=self.progress)


_OPTIONS = ClassicalMDS().get_params().keys() - {"metric", "metric_params"}
