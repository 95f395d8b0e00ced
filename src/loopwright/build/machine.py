"""The name under which measurements of this machine are kept."""

import math
import os
import re
from collections.abc import Iterator
from pathlib import Path


def machine_name(root: Path = Path("/")) -> str:
    """Such as `AMD EPYC 7B13, 2 cores`."""
    cores = _usable_cores(root)
    return f"{_processor(root)}, {cores} core{'' if cores == 1 else 's'}"


def _processor(root: Path) -> str:
    description = _text(root / "proc/cpuinfo")
    if model := re.search(r"^(?:model name|cpu)\s*:(.*)", description, re.MULTILINE):
        return " ".join(model[1].split())
    arm_codes = re.findall(r"^CPU (?:implementer|part)\s*: *(\S+)", description, re.MULTILINE)
    return " ".join([os.uname().machine, *dict.fromkeys(arm_codes)])


def _usable_cores(root: Path) -> int:
    """As `lw_threads` would count them for a program started from here, before any MPI ranks divide them."""
    if asked := re.match(r"\s*([1-9][0-9]{0,5})", os.environ.get("OMP_NUM_THREADS", "")):
        return int(asked[1])
    return min([len(os.sched_getaffinity(0)), *_quotas(root)])


def _quotas(root: Path) -> Iterator[int]:
    """Of our control groups and those above them, in cores."""
    for controllers, group in re.findall(r"^\d+:([^:]*):/(.*)", _text(root / "proc/self/cgroup"), re.MULTILINE):
        if controllers and "cpu" not in controllers.split(","):
            continue
        top, files = ("cpu", ["cpu.cfs_quota_us", "cpu.cfs_period_us"]) if controllers else ("", ["cpu.max"])
        for folder in (Path(group), *Path(group).parents):
            text = " ".join(_text(root / "sys/fs/cgroup" / top / folder / file) for file in files)
            if share := re.match(r"([1-9]\d*)\s+([1-9]\d*)", text):
                yield math.ceil(int(share[1]) / int(share[2]))


def _text(path: Path) -> str:
    """The start only: listing every core of a large machine takes the system a while."""
    try:
        with path.open(errors="replace") as file:
            return file.read(4096)
    except OSError:
        return ""
