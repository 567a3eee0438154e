"""Plot the speedups: `python benchmarks/chart.py results.json docs/benchmarks.png`.

`results.json` comes from `make bench ARGS=--benchmark-json=results.json`.
"""

import json
import re
import sys
from collections import defaultdict
from pathlib import Path

from matplotlib.figure import Figure

CASE_PATTERN = re.compile(r"(?:medium|large)_matrix\[(\d+)-(\w+)-(\d+)\]")
MARKERS = {"braycurtis": "o", "cityblock": "s", "jaccard": "^", "genotypes": "D", "noise": "x"}

series = defaultdict(list)
for benchmark in json.loads(Path(sys.argv[1]).read_text())["benchmarks"]:
    row = benchmark["extra_info"]
    if match := CASE_PATTERN.fullmatch(row["case"]):
        series[int(match[3]), match[2]].append((int(match[1]), row["ratios"]["tuned SciPy"][0]))

figure = Figure(figsize=(9, 3.6), layout="constrained")
panels = dict(zip((2, 10), figure.subplots(1, 2, sharey=True), strict=True))
for (k, kind), speedups in sorted(series.items()):
    panels[k].plot(*zip(*sorted(speedups), strict=True), marker=MARKERS[kind], label=kind)
for k, ax in panels.items():
    ax.axhline(1, color="black", linewidth=0.8)
    ax.axhline(2, color="grey", linewidth=0.8, linestyle="--")
    ax.set(xscale="log", xlabel="samples", title=f"{k} components")
    ax.spines[["top", "right"]].set_visible(False)
panels[2].set(ylabel="speedup over tuned SciPy", ylim=(0, None))
panels[10].legend(frameon=False)
figure.savefig(sys.argv[2], dpi=110)
