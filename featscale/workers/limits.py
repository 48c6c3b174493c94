"""How many workers this machine, or the container on it, has room for."""

import math
import os
from contextlib import suppress
from functools import cache
from pathlib import Path

# Past this many, the one reader cannot keep them busy.
_MOST_JOBS = 16
_BYTES_PER_JOB = 200 << 20
_CGROUPS = Path("/sys/fs/cgroup")
_MEMBERSHIP = Path("/proc/self/cgroup")


@cache
def default_jobs() -> int:
    limits = [os.process_cpu_count() or 1, _MOST_JOBS]
    for folder in _own_cgroups():
        # The first file of each pair is version 2's, and the second version 1's.
        cpu = _numbers(folder, "cpu.max") or _numbers(
            folder, "cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"
        )
        memory = _numbers(folder, "memory.max") or _numbers(folder, "memory/memory.limit_in_bytes")
        if len(cpu) == 2 and cpu[0] > 0:
            limits.append(math.ceil(cpu[0] / cpu[1]))
        limits += [size // _BYTES_PER_JOB for size in memory]
    return max(min(limits), 1)


def _own_cgroups() -> list[Path]:
    """A limit on any group above ours holds too. In a container, ours is usually the root."""
    with suppress(OSError):
        for line in _MEMBERSHIP.read_text().splitlines():
            if line.startswith("0::"):
                own = Path(line.removeprefix("0::").lstrip("/"))
                return [_CGROUPS / path for path in (own, *own.parents)]
    return [_CGROUPS]


def _numbers(folder: Path, *names: str) -> list[int]:
    """Empty where a file is absent or says `max`."""
    try:
        return [int(word) for name in names for word in (folder / name).read_text().split()]
    except OSError, ValueError:
        return []
