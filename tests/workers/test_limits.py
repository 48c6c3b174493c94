import pytest
from support import write

from featscale.workers import limits


@pytest.mark.parametrize(
    ("files", "jobs"),
    [
        ({}, 16),
        ({"cpu.max": "max 100000", "memory.max": "max"}, 16),
        ({"cpu.max": "250000 100000"}, 3),
        ({"pod/cpu.max": "200000 100000", "pod/job/cpu.max": "max 100000"}, 2),
        ({"pod/job/memory.max": str(1 << 30)}, 5),
        ({"memory.max": "1000"}, 1),
        ({"cpu/cpu.cfs_quota_us": "400000", "cpu/cpu.cfs_period_us": "100000"}, 4),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 16),
        ({"memory/memory.limit_in_bytes": str(500 << 20)}, 2),
    ],
)
def test_the_default_respects_a_containers_limits(monkeypatch, tmp_path, files, jobs):
    for name, content in files.items():
        write(f"cgroup/{name}", content + "\n")
    monkeypatch.setattr(limits, "_CGROUPS", tmp_path / "cgroup")
    monkeypatch.setattr(limits, "_MEMBERSHIP", tmp_path / write("own", "1:cpu:/\n0::/pod/job\n"))
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(64), raising=False)
    assert limits.default_jobs.__wrapped__() == jobs
