"""Confidence regions for an embedding of sites: `python examples/bootstrap.py regions.png`.

Each site's individuals are resampled with replacement, all replicates are embedded in one call,
and the embeddings are aligned to the original. Requires the plot extra.
"""

import sys
from pathlib import Path

import numpy as np
from matplotlib.patches import Ellipse
from scipy.stats import chi2

import mds

sites = mds.read(Path(__file__).with_name("counts.csv"), layout="table")
reference = mds.classical(sites, metric="braycurtis")

individual_counts = sites.values.sum(axis=1).astype(int)
resampled = np.random.default_rng(0).multinomial(
    individual_counts,
    sites.values / individual_counts[:, None],
    size=(2000, len(individual_counts)),
)
replicates = mds.classical_batch(resampled, metric="braycurtis")
aligned = mds.align(replicates, reference)

reflected = np.linalg.det(replicates.coordinates.swapaxes(1, 2) @ reference.coordinates) < 0
print(f"{reflected.mean():.0%} of the replicates were reflected before alignment")

ax = reference.plot()
for site_replicates in aligned.coordinates.swapaxes(0, 1):
    variances, directions = np.linalg.eigh(np.cov(site_replicates.T))
    width, height = 2 * np.sqrt(chi2.ppf(0.95, 2) * variances)
    angle = np.degrees(np.arctan2(directions[1, 0], directions[0, 0]))
    ax.add_patch(Ellipse(site_replicates.mean(axis=0), width, height, angle=angle, alpha=0.15))
ax.autoscale()
ax.set_title("95 % confidence regions from 2,000 bootstrap replicates")
ax.figure.savefig(sys.argv[1])
