"""The part of a multiprocessor's warps that a kernel's groups keep resident."""

from collections.abc import Iterable
from dataclasses import dataclass

from loopwright.model.advice.devices import Limits


@dataclass(frozen=True)
class Occupancy:
    """Of one kernel on one device, for any size of group."""

    limits: Limits
    registers: int
    """For each thread; 0 if that is unknown."""
    shared_bytes: int

    def at(self, threads: int) -> float:
        limits = self.limits
        if threads > limits.threads_per_group:
            return 0.0
        warps, most = -(-threads // limits.warp), limits.threads_per_multiprocessor // limits.warp
        bounds = [limits.groups_per_multiprocessor, most // warps]
        if self.registers:
            bounds.append(self._groups_by_registers(warps))
        if shared := self.shared_bytes + limits.reserved_shared_bytes_per_group:
            unit = 512 if limits.capability < (2, 0) else 256 if (3, 0) <= limits.capability < (8, 0) else 128
            bounds.append(limits.shared_bytes_per_multiprocessor // _rounded_up(shared, unit))
        return min(bounds) * warps / most

    def best(self, sizes: Iterable[int]) -> int | None:
        """The smallest of those with the highest occupancy."""
        return min(sizes, key=lambda threads: (-self.at(threads), threads), default=None)

    @property
    def whole_warps(self) -> range:
        """The sizes that waste no lane."""
        return range(self.limits.warp, self.limits.threads_per_group + 1, self.limits.warp)

    def _groups_by_registers(self, warps: int) -> int:
        """The first generation gives registers to whole groups; later ones to warps, in each of their partitions."""
        limits, capability = self.limits, self.limits.capability
        for_warp, registers = self.registers * limits.warp, limits.registers_per_multiprocessor
        if capability < (2, 0):
            return registers // _rounded_up(_rounded_up(warps, 2) * for_warp, 256 if capability < (1, 2) else 512)
        partitions = 2 if capability < (3, 0) or capability == (6, 0) else 4
        unit = 64 if capability < (3, 0) else 256
        return registers // partitions // _rounded_up(for_warp, unit) * partitions // warps


def _rounded_up(count: int, unit: int) -> int:
    return -(-count // unit) * unit
