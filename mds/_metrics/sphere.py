"""Great-circle distances, as a function of the chord between unit vectors."""

import numpy as np

from mds._exceptions import InvalidFeaturesError
from mds._metrics.preprocessing import Preprocessor, to_dense_float64
from mds._typing import DenseOrSparse
from mds._utils.bands import Bands
from mds._utils.text import format_entry

# The maximum latitude and longitude, with a margin for float32.
_LIMITS = np.array([np.pi / 2, 2 * np.pi]) * (1 + 1e-6)


class UnitVectors(Preprocessor):
    """From latitude and longitude in radians to Cartesian coordinates."""

    def check_domain(self, table: Bands, subject: str) -> None:
        if (n_features := table.values.shape[1]) != 2:
            raise InvalidFeaturesError(
                f"The haversine distance needs 2 features, latitude and longitude, but the table "
                f"has {n_features}."
            )
        i, j, value = table.find_maximum(lambda band: abs(band / _LIMITS))
        if abs(value) > _LIMITS[j]:
            raise InvalidFeaturesError(
                f"The haversine distance needs latitude and longitude in radians, in that order, "
                f"but {format_entry(i, j, table.labels, table.columns)} is {value:g}. Convert "
                "degrees with numpy.radians.",
                value=value,
                index=(i, j),
            )

    def apply(self, values: DenseOrSparse) -> DenseOrSparse:
        latitudes, longitudes = to_dense_float64(values).T
        radii = np.cos(latitudes)
        return np.stack(
            [radii * np.cos(longitudes), radii * np.sin(longitudes), np.sin(latitudes)], 1
        )

    def get_width(self, n_features: int) -> int:
        return 3
