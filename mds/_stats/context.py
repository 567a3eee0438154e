"""What the tests share: validated distances on a thread pool, and a progress bar."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

from _cymds import ThreadPool
from mds._analysis.permutations import Permutations
from mds._backends.base import DistanceMatrix, ValidatedDistances, validate_distances
from mds._backends.forms import QuadraticForms
from mds._classical.eigenproblem import make_gram_problem
from mds._classical.options import Options
from mds._classical.routes import open_product_reader
from mds._typing import CodeArray
from mds._utils.resources import get_effective_n_threads
from mds._validation.parameters import check_n_threads


class Progress:
    """Counts permutations. Within a batch, it follows the pool's progress through a pass."""

    def __init__(self, bar: Any = None) -> None:
        self.bar, self.completed_count, self.batch_size = bar, 0, 0

    def update(self, stage: int, completed: int, total: int) -> None:
        count = self.completed_count + self.batch_size * completed // max(total, 1)
        self.bar.update(max(count - self.bar.n, 0))

    def advance(self, count: int) -> None:
        self.completed_count, self.batch_size = self.completed_count + count, 0
        if self.bar is not None:
            self.update(0, 0, 0)


class Context(NamedTuple):
    validated: ValidatedDistances
    forms: QuadraticForms
    pool: ThreadPool
    progress: Progress

    def iter_batches(self, permutations: Permutations, batch_size: int) -> Iterator[CodeArray]:
        """Like `Permutations.iter_batches`, with progress."""
        for index, batch in enumerate(permutations.iter_batches(batch_size, self.pool)):
            self.progress.batch_size = len(batch) - (index == 0)
            yield batch
            self.progress.advance(self.progress.batch_size)

    def compute_total(self) -> float:
        """Return tr B, the total sum of squares, in the units of `forms`."""
        return make_gram_problem(self.validated, Options()).operator.trace


@contextmanager
def open_context(
    distances: DistanceMatrix,
    permutation_count: int,
    cost_ns: float,
    n_threads: int | None,
    progress: bool,
) -> Iterator[Context]:
    """Validate the distances. `cost_ns` is the time of the permutations on one thread."""
    size = get_effective_n_threads(
        check_n_threads(n_threads), distances.estimate_cost_ns() + cost_ns
    )
    with ExitStack() as stack:
        counter = Progress()
        if progress:
            from tqdm.auto import tqdm

            counter.bar = stack.enter_context(tqdm(total=permutation_count, unit=" permutations"))
        pool = stack.enter_context(ThreadPool(size, counter.update if progress else None))
        validated = validate_distances(distances, open_product_reader(distances, pool))
        reader, summary = validated
        forms = reader.make_forms(summary.transform, summary.symmetrize)
        yield Context(validated, forms, pool, counter)
