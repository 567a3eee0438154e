"""Write the synthetic data files of the tutorials: `python examples/make_data.py`."""

from pathlib import Path

import numpy as np
from scipy.spatial.distance import pdist, squareform

DIRECTORY = Path(__file__).parent
GENERA = [
    *("Bacteroides", "Parabacteroides", "Prevotella", "Alistipes", "Faecalibacterium"),
    *("Ruminococcus", "Blautia", "Roseburia", "Streptococcus", "Lactobacillus"),
    *("Bifidobacterium", "Collinsella", "Escherichia", "Akkermansia"),
]
# The genera that each diet favors.
DIETS = {
    "omnivore": ["Bacteroides", "Alistipes"],
    "vegan": ["Prevotella", "Roseburia"],
    "vegetarian": ["Bifidobacterium", "Faecalibacterium"],
}
POPULATIONS = ["north", "south", "east", "west", "island"]
# The invented sweetness and serving temperature of each drink.
DRINKS = {
    "water": (-1.4, -0.6),
    "tonic": (-0.3, -1.1),
    "lemonade": (0.8, -0.8),
    "cola": (1.3, -1.1),
    "apple juice": (1.0, -0.3),
    "milk": (-0.2, -0.2),
    "iced coffee": (-0.9, -1.2),
    "green tea": (-1.3, 0.8),
    "espresso": (-0.9, 1.3),
    "latte": (0.0, 0.8),
    "chai": (0.7, 1.2),
    "cocoa": (1.3, 0.9),
}
# The weights of sweetness and temperature in the ratings of each subject.
SUBJECT_WEIGHTS = {"A": (1.7, 0.3), "B": (1.2, 0.8), "C": (0.8, 1.2), "D": (0.3, 1.7)}
# The topics of each field. Topics of one field have correlated mean vectors.
TOPICS = {
    "science": ["biology", "physics"],
    "sport": ["football", "tennis"],
    "arts": ["film", "music"],
}


def write_lines(name, lines):
    (DIRECTORY / name).write_text("".join(f"{line}\n" for line in lines), newline="\n")


def make_clade(names, rng):
    if len(names) == 1:
        return names[0]
    halves = names[: len(names) // 2], names[len(names) // 2 :]
    children = (f"{make_clade(half, rng)}:{rng.uniform(0.02, 0.2):.3f}" for half in halves)
    return f"({','.join(children)})"


def write_microbiome(rng):
    baseline = rng.normal(0, 0.5, len(GENERA))
    rows, samples = [",".join(["sample", *GENERA])], ["sample,diet,site"]
    for index, diet in enumerate(np.repeat(list(DIETS), 20)):
        weights = np.exp(rng.normal(baseline + 1.5 * np.isin(GENERA, DIETS[diet]), 0.6))
        counts = rng.multinomial(rng.integers(100, 1000), weights / weights.sum())
        rows.append(",".join(map(str, [f"S{index + 1}", *counts])))
        samples.append(f"S{index + 1},{diet},{('rural', 'urban')[index % 2]}")
    write_lines("gut.csv", rows)
    write_lines("gut_samples.csv", samples)
    write_lines("gut.nwk", [make_clade(GENERA, rng) + ";"])


def write_genotypes(rng, n_variants=600, population_size=16):
    """Draw allele frequencies from the Balding–Nichols model, and drop 1 % of the calls."""
    ancestral = rng.uniform(0.2, 0.8, n_variants)
    precisions = 1 / np.linspace(0.2, 0.08, len(POPULATIONS))[:, None] - 1
    frequencies = rng.beta(ancestral * precisions, (1 - ancestral) * precisions)
    counts = rng.binomial(2, frequencies.repeat(population_size, axis=0))
    codes = np.where(rng.random(counts.shape) < 0.01, 1, np.array([3, 2, 0])[counts])
    packed = (codes.T.reshape(-1, 4) << [0, 2, 4, 6]).sum(axis=1).astype(np.uint8)
    (DIRECTORY / "genotypes.bed").write_bytes(b"\x6c\x1b\x01" + packed.tobytes())
    families = np.repeat(POPULATIONS, population_size)
    write_lines("genotypes.fam", (f"{name} P{i + 1} 0 0 0 -9" for i, name in enumerate(families)))
    write_lines("genotypes.bim", (f"1 v{j} 0 {j} A G" for j in range(1, n_variants + 1)))


def write_ratings(rng):
    """Write the lower triangle of similarities, from 1 to 9, of each subject."""
    names = list(DRINKS)
    for subject, weights in SUBJECT_WEIGHTS.items():
        distances = pdist(np.array(list(DRINKS.values())) * np.sqrt(weights))
        similarities = rng.normal(9 - 2.2 * distances, 0.5)
        ratings = squareform(similarities.round().clip(1, 9).astype(int))
        rows = [
            ",".join([name, *map(str, ratings[index, :index]), *[""] * (len(names) - index)])
            for index, name in enumerate(names)
        ]
        write_lines(f"ratings_{subject}.csv", [",".join(["", *names]), *rows])


def write_vectors(rng, n_features=32, topic_size=40):
    """Write vectors of random length around one mean direction per topic."""
    rows = [",".join(["id", "topic", *(f"x{index}" for index in range(n_features))])]
    for topics in TOPICS.values():
        field_mean = rng.normal(0, 1, n_features)
        for topic in topics:
            topic_mean = rng.normal(field_mean, 0.6)
            for vector in rng.normal(topic_mean, 0.7, (topic_size, n_features)):
                values = (f"{value:.2f}" for value in vector * rng.uniform(0.5, 2))
                rows.append(",".join([f"doc{len(rows)}", topic, *values]))
    write_lines("documents.csv", rows)


if __name__ == "__main__":
    write_microbiome(np.random.default_rng(0))
    write_genotypes(np.random.default_rng(0))
    write_ratings(np.random.default_rng(0))
    write_vectors(np.random.default_rng(0))
