"""Embed a binary tree in the plane and in the Poincaré disk: python tree.py [FIGURE]."""

import sys

import numpy as np
from matplotlib.figure import Figure
from scipy.sparse import csr_array
from scipy.sparse.csgraph import shortest_path

import mds

NODE_COUNT = 63

children = np.arange(1, NODE_COUNT)
parents = (children - 1) // 2
edges = csr_array((np.ones(len(children)), (children, parents)), shape=(NODE_COUNT, NODE_COUNT))
path_lengths = shortest_path(edges, directed=False)
depths = path_lengths[0].astype(int)

flat = mds.smacof(path_lengths)
# The fitted curvature gives a lower stress, but draws all nodes near the boundary of the disk.
fitted = mds.smacof(path_lengths, geometry="hyperbolic")
moderate = mds.smacof(path_lengths, geometry="hyperbolic", curvature=-0.6)
print(flat, fitted, moderate, sep="\n\n")

figure = Figure(figsize=(9.6, 4.8), layout="constrained")
for result, ax in zip([flat, moderate], figure.subplots(1, 2), strict=True):
    result.plot(color=depths, color_title="Depth", legend=result is moderate, ax=ax)
    ends = np.stack([result.coordinates[children], result.coordinates[parents]])
    ax.plot(ends[..., 0], ends[..., 1], color="0.7", linewidth=0.6, zorder=0)
figure.savefig(sys.argv[1] if len(sys.argv) > 1 else "tree.png", dpi=100)
