"""CPU and memory limits from cgroups and the environment."""

import os
import sys

import pytest
from support import run_python

from _cymds import get_default_n_threads, limits


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        (
            "0::/jobs/one",
            {
                "jobs/memory.max": "9000",
                "jobs/memory.current": "5000",
                "jobs/memory.stat": "anon 4000\nactive_file 300\ninactive_file 700",
                "jobs/one/memory.max": "max",
                "jobs/one/cpu.max": "50000 100000",
            },
        ),
        (
            "0::/one",
            {
                "one/memory.max": "20000",
                "one/memory.high": "9000",
                "one/memory.current": "4000",
                "one/cpu.max": "100000 100000",
            },
        ),
        (
            "4:memory:/one\n1:cpu,cpuacct:/",
            {
                "memory/one/memory.limit_in_bytes": "9000",
                "memory/one/memory.usage_in_bytes": "5000",
                "memory/one/memory.stat": "total_inactive_file 1000",
                "cpu,cpuacct/cpu.cfs_quota_us": "100000",
                "cpu,cpuacct/cpu.cfs_period_us": "100000",
            },
        ),
    ],
)
def test_cgroup_limits(tmp_path, monkeypatch, membership, files):
    for name, text in {"membership": membership, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(limits, "_CGROUPS", tmp_path)
    monkeypatch.setattr(limits, "_MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(limits, "_get_cpu_quota", limits._get_cpu_quota.__wrapped__)
    assert limits.get_available_memory() == 5000
    assert limits.get_default_n_threads() == 1


def test_omp_num_threads_limits_default(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1,4")
    assert get_default_n_threads() == 1


def test_python_cpu_count_limits_default(monkeypatch):
    monkeypatch.setenv("PYTHON_CPU_COUNT", "1")
    assert run_python("import _cymds; print(_cymds.get_default_n_threads())") == "1\n"


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc/self/statm")
@pytest.mark.skipif("ASAN_OPTIONS" in os.environ, reason="AddressSanitizer maps its own memory")
def test_calls_near_address_space_limit_succeed_or_raise_memory_error(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    output = run_python("""
        import os, resource, numpy as np, mds
        from scipy.spatial.distance import pdist
        points = np.random.default_rng(0).random((600, 80))
        distances = pdist(points, "cityblock")
        calls = [
            lambda: mds.classical(distances),
            lambda: mds.classical(distances, solver="syevr"),
            lambda: mds.classical(points, metric="euclidean", solver="syevr"),
            lambda: mds.classical(points, metric="cityblock", landmarks=300),
            lambda: mds.classical_batch([distances] * 2),
            lambda: mds.smacof(pdist(points[:40])),
            lambda: mds.align(points**2, points),
        ]
        for megabytes in (2, 12, 24, 48):
            for index, call in enumerate(calls):
                if not (pid := os.fork()):
                    size = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
                    resource.setrlimit(resource.RLIMIT_AS, (size + megabytes * 2**20, -1))
                    try:
                        call()
                    except MemoryError:
                        os._exit(megabytes == 48)
                    os._exit(0)
                if status := os.waitpid(pid, 0)[1]:
                    print(megabytes, index, status)
    """)
    assert output == ""
