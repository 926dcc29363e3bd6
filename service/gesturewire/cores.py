"""How many processor cores this process may really use."""

import math
import os
from pathlib import Path

_CGROUP_QUOTA = Path("/sys/fs/cgroup/cpu.max")


def usable_cores(quota_file: Path = _CGROUP_QUOTA) -> int:
    """The cores it may run on, capped by a container's CPU quota, which the core count ignores."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if not quota_file.exists():
        return cores
    quota, period = quota_file.read_text().split()
    return cores if quota == "max" else min(cores, math.ceil(int(quota) / int(period)))
