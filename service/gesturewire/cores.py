"""What this process may really use of the machine."""

import math
import os
import sys
from pathlib import Path

import psutil

_CGROUP_QUOTA = Path("/sys/fs/cgroup/cpu.max")


def usable_cores(quota_file: Path = _CGROUP_QUOTA) -> int:
    """The cores it may run on, capped by a container's CPU quota, which the core count ignores."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if not quota_file.exists():
        return cores
    quota, period = quota_file.read_text().split()
    return cores if quota == "max" else min(cores, math.ceil(int(quota) / int(period)))


def allow_many_sockets() -> None:
    """The usual soft limit of 1,024 files is for programs that use select."""
    if sys.platform == "linux":
        _, most = psutil.Process().rlimit(psutil.RLIMIT_NOFILE)
        psutil.Process().rlimit(psutil.RLIMIT_NOFILE, (most, most))
