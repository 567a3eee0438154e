import signal
from itertools import groupby
from math import ceil

import matplotlib
import pytest
from support import CITIES

import mds

matplotlib.use("agg")


def pytest_addoption(parser):
    parser.addoption("--max-cases", type=int, help="run at most this many cases of each test")


def pytest_collection_modifyitems(config, items):
    """With --max-cases, keep evenly spaced cases of each parametrized test."""
    if limit := config.getoption("--max-cases"):
        tests = [list(cases) for _, cases in groupby(items, lambda item: item.location[:2])]
        items[:] = [case for cases in tests for case in cases[:: ceil(len(cases) / limit)]]


@pytest.fixture(autouse=True)
def install_sigint_handler():
    """A background job inherits an ignored SIGINT, and would pass it on to its subprocesses."""
    previous_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous_handler)


@pytest.fixture
def cities():
    return mds.classical(CITIES, labels="ABCDEF")
