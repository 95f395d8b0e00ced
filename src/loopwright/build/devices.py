"""This machine's devices. A driver may crash or hang, so another process asks it."""

import json
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from loopwright import process
from loopwright.options import Backend

_PROBE = Path(__file__).with_name("device_probe.py")
_PATIENCE = 30.0


@dataclass(frozen=True)
class Device:
    name: str
    platform: str
    version: str
    memory: int
    is_gpu: bool
    has_double: bool


@dataclass(frozen=True)
class Inventory:
    devices: tuple[Device, ...] = ()
    problem: str = "the driver has no device"
    """Why, if there are none."""
    has_library: bool = True
    """CUDA's driver, or OpenCL's loader."""


@cache
def inventory(target: Backend) -> Inventory:
    outcome = process.run([sys.executable, "-I", _PROBE, target], timeout=_PATIENCE)
    if outcome.status:
        return Inventory(problem=f"asked for its devices, the driver {outcome.ending}")
    answer = json.loads(next(line for line in reversed(outcome.stdout.splitlines()) if line.startswith(b"{")))
    return Inventory(tuple(Device(**each) for each in answer.pop("devices", ())), **answer)
