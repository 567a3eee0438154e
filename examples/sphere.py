"""Recover the globe and its radius from distances between cities: python sphere.py [FIGURE]."""

import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.spatial.distance import pdist

import mds

EARTH_RADIUS_KM = 6371

cities = mds.read(Path(__file__).with_name("world_cities.csv"), layout="table")
latitude, longitude = np.radians(cities.values.T)
directions = np.column_stack(
    [np.cos(latitude) * np.cos(longitude), np.cos(latitude) * np.sin(longitude), np.sin(latitude)]
)
kilometers = np.round(2 * EARTH_RADIUS_KM * np.arcsin(pdist(directions) / 2), -1)

flat = mds.smacof(kilometers, labels=cities.labels)
globe = mds.smacof(kilometers, labels=cities.labels, geometry="spherical")
print(flat, globe, sep="\n\n")

figure = Figure(figsize=(6.4, 5.4), layout="constrained")
globe.plot(color=cities.metadata["region"], ax=figure.add_subplot())
figure.savefig(sys.argv[1] if len(sys.argv) > 1 else "sphere.png", dpi=120)
