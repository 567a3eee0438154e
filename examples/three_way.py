"""Recover how simulated subjects weigh size and shape: python three_way.py [FIGURE]."""

import sys
from itertools import product

import numpy as np
from matplotlib.figure import Figure
from scipy.spatial.distance import pdist

import mds

SIZES = {"small": -1, "medium": 0, "large": 1}
SHAPES = {"tall": -1.2, "square": 0, "wide": 1.2}
#: The weight that each subject gives to size and to shape.
SUBJECTS = {"A": (1.8, 0.2), "B": (1.4, 0.6), "C": (1.0, 1.0), "D": (0.6, 1.4), "E": (0.2, 1.8)}

labels = [f"{size} {shape}" for size, shape in product(SIZES, SHAPES)]
rectangles = np.array(list(product(SIZES.values(), SHAPES.values())))
rng = np.random.default_rng(0)
ratings = {}
for subject, weights in SUBJECTS.items():
    distances = pdist(rectangles * np.sqrt(weights))
    ratings[subject] = distances * rng.lognormal(0, 0.08, len(distances))

result = mds.fit_indscal(ratings, labels=labels)
print(result)

figure = Figure(figsize=(9.6, 4.8), layout="constrained")
result.plot(ax=figure.add_subplot())
figure.savefig(sys.argv[1] if len(sys.argv) > 1 else "three_way.png", dpi=100)
