"""Latency from SIGINT to `KeyboardInterrupt`, in calls that would run for a minute or more."""

import os
import signal
import threading
import time
from functools import partial

import numpy as np
import pytest
from workloads import make_counts, make_distances

import mds

SIGNAL_DELAY_SECONDS = 0.7
MAX_LATENCY_SECONDS = 1

CALL_FACTORIES = {
    "lanczos": lambda: partial(mds.classical, np.broadcast_to(1.0, 400_000 * 399_999 // 2)),
    "metric": lambda: partial(mds.classical, make_counts(200_000, 10), metric="canberra"),
    "batch": lambda: partial(
        mds.classical_batch, np.broadcast_to(make_distances("cityblock", 300), (5000, 300, 300)), 70
    ),
    "transform": lambda: partial(
        mds.classical(make_counts(500, 300), metric="minkowski").transform,
        np.broadcast_to(1.0, (10**6, 300)),
    ),
}


@pytest.mark.parametrize("name", CALL_FACTORIES)
def test_interrupt_latency(name):
    call = CALL_FACTORIES[name]()
    timer = threading.Timer(SIGNAL_DELAY_SECONDS, os.kill, (os.getpid(), signal.SIGINT))
    previous_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    started = time.monotonic()
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            call()
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, previous_handler)
    assert time.monotonic() - started - SIGNAL_DELAY_SECONDS < MAX_LATENCY_SECONDS
