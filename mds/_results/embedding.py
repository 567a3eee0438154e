"""Embeddings that can be saved, and those that also describe their input."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from mds._analysis.pairs import compute_condensed_distances, read_input_distances, sample_pairs
from mds._backends.base import DistanceMatrix
from mds._backends.schema import InputSchema
from mds._results.pairs import Pairs
from mds._results.plain_embedding import PlainEmbedding
from mds._typing import FilePath, Float64Array, IndexArray
from mds._validation.input import check_fitted_input
from mds._validation.parameters import check_integer

if TYPE_CHECKING:
    from mds._io.archive import ModelState


class Model(PlainEmbedding):
    """An embedding that `mds.load` can restore."""

    def save(self, path: FilePath) -> None:
        """Write the model as an ``.npz`` file without pickle. See `mds.load` for an example.

        The file contains the training rows if `transform` needs them.

        Raises
        ------
        ParameterError
            If `path` is an existing file that is neither named ``*.npz`` nor a saved model.
        """
        from mds._io.archive import write_archive
        from mds._io.overwrite import check_archive_path

        check_archive_path(path)
        write_archive(path, self.to_state())

    def to_state(self) -> ModelState:
        """Return the header and arrays that `save` writes."""
        from mds._io.archive import ModelState

        arrays = {"coordinates": self.coordinates, "weights": self._weights}
        return ModelState({"labels": self.labels}, arrays)

    @staticmethod
    def _read_coordinates(state: ModelState) -> dict[str, Any]:
        """Return the fields of this class."""
        from mds._io.archive import make_corruption_error

        coordinates = state.get_floats("coordinates", None, None)
        n, k = coordinates.shape
        if not 1 <= k <= n:
            raise make_corruption_error(f"coordinates has shape {coordinates.shape}")
        return {
            "coordinates": coordinates,
            "labels": state.get_labels("labels", n),
            "_weights": state.get_floats("weights", n) if "weights" in state.arrays else None,
        }


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Embedding(Model):
    """An embedding of n samples. ``np.asarray`` returns its coordinates.

    Attributes
    ----------
    coordinates : ndarray of shape (n_samples, n_components)
    labels : tuple or None
    """

    _description: str
    _schema: InputSchema

    def pairs(self, data: object, *, max_pairs: int | None = 1_000_000) -> Pairs:
        """Compare the input distance of each pair with its distance in the embedding.

        Parameters
        ----------
        data : array_like
            The input of the fit, which a result does not store. It is aligned by label.
        max_pairs : int or None, default=1_000_000
            Beyond this many pairs, a fixed random sample is taken.

        Returns
        -------
        Pairs

        Examples
        --------
        >>> import mds
        >>> distances = [3, 4, 5]
        >>> mds.classical(distances).pairs(distances).fitted.round(6)
        array([3., 4., 5.])
        """
        return self._compare_pairs(check_fitted_input(data, self._schema), max_pairs)

    def to_state(self) -> ModelState:
        from mds._results.state import write_schema

        state = super().to_state()
        state.header.update(description=self._description)
        write_schema(self._schema, state)
        return state

    @classmethod
    def _read_common_state(
        cls, state: ModelState, metric: Callable[..., float] | None
    ) -> tuple[dict[str, Any], IndexArray | None]:
        """Return the fields of this class, and the landmarks."""
        from mds._results.state import read_landmarks, read_schema

        fields = cls._read_coordinates(state)
        landmarks = read_landmarks(state, n := len(fields["coordinates"]))
        fields["_description"] = state.get_field("description", str)
        fields["_schema"] = read_schema(state, n, fields["labels"], landmarks, metric)
        return fields, landmarks

    def transform(
        self, new: object, *, n_threads: int | None = None, progress: bool = False
    ) -> Float64Array:
        raise NotImplementedError

    def _project_new(self, new: object) -> Float64Array:
        return self.transform(new)

    def _compare_pairs(self, distances: DistanceMatrix, max_pairs: int | None) -> Pairs:
        n = len(self.coordinates)
        i, j = sample_pairs(n, None if max_pairs is None else check_integer("max_pairs", max_pairs))
        original = read_input_distances(distances, n, self.labels, i, j)
        sampled = len(i) < n * (n - 1) // 2
        if (space := self._get_space()).sign or sampled:
            fitted = space.compute_distances(self.coordinates, i, j)
        else:
            fitted = compute_condensed_distances(self.coordinates)
        return Pairs(
            i=i, j=j, original=original, fitted=fitted, labels=self.labels, sampled=sampled
        )
