"""Compares what two programs print. It needs only the standard library, so that it can travel with them."""

import math
import re
from itertools import zip_longest

TOLERANCE = 1e-9

_NUMBER = re.compile(r"([-+]?(?:(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|\bnan\b|\binf\b))")
_INTEGER = re.compile(r"[-+]?\d+")


def difference(expected: str, actual: str, tolerance: float = TOLERANCE) -> str:
    """The first line on which two outputs disagree, or nothing. Only non-integer numbers get the tolerance."""
    for number, (want, got) in enumerate(zip_longest(expected.split("\n"), actual.split("\n")), 1):
        if want is None or got is None or not _same_line(want, got, tolerance):
            return f"line {number} is {got!r}, where the original prints {want!r}"
    return ""


def _same_line(want: str, got: str, tolerance: float) -> bool:
    if want == got:
        return True
    wanted, found = _NUMBER.split(want), _NUMBER.split(got)
    return wanted[::2] == found[::2] and all(
        _same_number(a, b, tolerance) for a, b in zip(wanted[1::2], found[1::2], strict=True)
    )


def _same_number(want: str, got: str, tolerance: float) -> bool:
    if _INTEGER.fullmatch(want) and _INTEGER.fullmatch(got):
        return int(want) == int(got)
    a, b = float(want), float(got)
    if math.isnan(a) or math.isnan(b):
        return math.isnan(a) and math.isnan(b)
    # A sum that cancels has no relative accuracy, hence the floor.
    return math.isclose(a, b, rel_tol=tolerance, abs_tol=tolerance / 1000)
