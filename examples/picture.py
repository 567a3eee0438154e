"""Draw the figure in the README: `python examples/picture.py docs/embedding.png`.

Needs the plot, pandas and sklearn extras. The wines are the data set of Forina and others from the
UCI Machine Learning Repository, as scikit-learn ships it.
"""

import sys

import numpy as np
from matplotlib import pyplot
from mpl_toolkits.axes_grid1.anchored_artists import AnchoredSizeBar
from sklearn.datasets import load_wine
from sklearn.metrics.pairwise import haversine_distances

import mds

EARTH_RADIUS_KM = 6371
# Latitude and longitude, in degrees.
CITIES = {
    "Amsterdam": (52.4, 4.9),
    "Ankara": (39.9, 32.9),
    "Athens": (38.0, 23.7),
    "Barcelona": (41.4, 2.2),
    "Belgrade": (44.8, 20.5),
    "Berlin": (52.5, 13.4),
    "Bucharest": (44.4, 26.1),
    "Copenhagen": (55.7, 12.6),
    "Dublin": (53.3, -6.3),
    "Edinburgh": (56.0, -3.2),
    "Helsinki": (60.2, 24.9),
    "Kyiv": (50.5, 30.5),
    "Lisbon": (38.7, -9.1),
    "London": (51.5, -0.1),
    "Madrid": (40.4, -3.7),
    "Oslo": (59.9, 10.8),
    "Palermo": (38.1, 13.4),
    "Paris": (48.9, 2.4),
    "Riga": (56.9, 24.1),
    "Rome": (41.9, 12.5),
    "Stockholm": (59.3, 18.1),
    "Vienna": (48.2, 16.4),
    "Warsaw": (52.2, 21.0),
    "Zürich": (47.4, 8.5),
}

figure, (left, right) = pyplot.subplots(1, 2, figsize=(10.5, 4.2), layout="constrained")

distances = EARTH_RADIUS_KM * haversine_distances(np.radians(list(CITIES.values())))
mds.classical(distances, total="positive", labels=CITIES).plot(ax=left)
# Distances determine an embedding only up to rotation and reflection. This puts north at the top.
left.invert_xaxis()
left.invert_yaxis()
left.set(xticks=[], yticks=[])
scale_bar = AnchoredSizeBar(left.transData, 500, "500 km", "lower left", pad=0.8, frameon=False)
left.add_artist(scale_bar)
left.set_title("24 cities, from their distances alone", loc="left")

wine = load_wine(as_frame=True)
measurements = wine.data.rename(columns=lambda name: name.replace("_", " "))
measurements = measurements.rename(columns={"od280/od315 of diluted wines": "OD280/OD315"})
cultivars = wine.target.map(dict(enumerate("ABC"))).rename("Cultivar")
options = {"metric": "cityblock", "preprocess": "standardize"}
mds.classical(measurements, **options).plot(
    color=cultivars,
    markers=cultivars,
    ellipses=0.95,
    arrows=measurements,
    max_arrows=6,
    s=22,
    alpha=0.8,
    ax=right,
)
test = mds.run_permanova(measurements, cultivars, **options)
summary = f"PERMANOVA: R² = {test.r_squared[0]:.2f}, p = {test.pvalue[0]:.3f}"
right.text(0.02, 0.02, summary, transform=right.transAxes, fontsize="small")
right.set_title("178 wines, from 13 chemical measurements", loc="left")

for ax in left, right:
    ax.spines[["top", "right"]].set_visible(False)
figure.savefig(sys.argv[1] if len(sys.argv) > 1 else "embedding.png", dpi=160)
