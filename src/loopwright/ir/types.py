"""The types of values in a kernel."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Type:
    kind: Literal["bool", "int", "float", "complex", "pointer", "runtime"]
    size: int
    name: str
    """As C spells it."""
    signed: bool = True

    @property
    def integral(self) -> bool:
        return self.kind in ("bool", "int")

    @property
    def floating(self) -> bool:
        return self.kind in ("float", "complex")

    @property
    def limits(self) -> tuple[int, int]:
        """The least and the greatest value of an integer type."""
        if self.kind == "bool":
            return 0, 1
        bits = 8 * self.size
        return (-(1 << bits - 1), (1 << bits - 1) - 1) if self.signed else (0, (1 << bits) - 1)

    def holds(self, other: "Type") -> bool:
        """Whether every value of the integer type `other` is one of this type too."""
        return self.limits[0] <= other.limits[0] and other.limits[1] <= self.limits[1]

    def wrapped(self, value: int) -> int:
        """`value` converted to this integer type."""
        if self.kind == "bool":
            return int(value != 0)
        low, high = self.limits
        return (value - low) % (high - low + 1) + low

    def __str__(self) -> str:
        return self.name


def integer(size: int, signed: bool = True) -> Type:
    name = {1: "char", 2: "short", 4: "int", 8: "long"}[size]
    prefix = "unsigned " if not signed else "signed " if size == 1 else ""
    return Type("int", size, prefix + name, signed)


BOOL = Type("bool", 1, "_Bool", signed=False)
INT = integer(4)
LONG = integer(8)
FLOAT = Type("float", 4, "float")
DOUBLE = Type("float", 8, "double")
COMPLEX_FLOAT = Type("complex", 8, "float _Complex")
COMPLEX_DOUBLE = Type("complex", 16, "double _Complex")
POINTER = Type("pointer", 8, "char *", signed=False)
RANGE = Type("runtime", 16, "lw_range")
VECTOR = Type("runtime", 16, "lw_vector")
MATRIX = Type("runtime", 32, "lw_matrix")
TABLE = Type("runtime", 32, "lw_table")
BANDS = Type("runtime", 48, "lw_bands")
SKEWED_AXIS = Type("runtime", 24, "lw_skewed_axis")
SWEEP = Type("runtime", 104, "lw_sweep")
GRID = Type("runtime", 40, "lw_grid")
