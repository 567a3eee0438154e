"""Long calls check for signals."""

from functools import partial

import numpy as np
import pytest
from support import (
    interrupt_after_signal_checks,
    make_counts,
    make_distances,
)

import mds

LONG_CALLS = {
    "lanczos": lambda: partial(mds.classical, np.broadcast_to(1.0, 400_000 * 399_999 // 2)),
    "metric": lambda: partial(mds.classical, make_counts(200_000, 10), metric="canberra"),
    "batch": lambda: partial(
        mds.classical_batch, np.broadcast_to(make_distances(300), (5000, 300, 300)), 70
    ),
    "transform": lambda: partial(
        mds.classical(make_counts(500, 300), metric="minkowski", metric_params={"p": 3}).transform,
        np.broadcast_to(1.0, (10**6, 300)),
    ),
}


@pytest.mark.parametrize("name", LONG_CALLS)
def test_sigint_interrupts_long_call(name):
    """Each factory builds the input and returns a call that runs for a minute or more."""
    call = LONG_CALLS[name]()
    with pytest.raises(KeyboardInterrupt), interrupt_after_signal_checks(7):
        call()
