"""The lines between ports."""

from collections.abc import Sequence
from itertools import pairwise
from xml.etree.ElementTree import Element

from loopwright.report.models.layers import Point
from loopwright.report.models.svg import add, label, number, width_of

KINDS = {"link": "link", "tiler": "tiler", "default": "default link", "delay": "delay", "reshape": "reshape"}
_ARROW = 7


def wire(parent: Element, route: Sequence[Point], kind: str, tip: str = "", beyond: float = 0) -> None:
    """It runs on down `beyond` its route, to an arrow. A tiler or a reshape has a small grid on its last bend."""
    *points, (x, y) = route
    path = [f"M{_point(points[0])}"]
    for (x0, y0), (x1, y1) in pairwise([*points, (x, y - _ARROW)]):
        bend = f"C{_point((x0, (y0 + y1) / 2))} {_point((x1, (y0 + y1) / 2))} "
        path.append(f"{'L' if x0 == x1 or y0 == y1 else bend}{_point((x1, y1))}")
    add(parent, "path", f"wire {kind}", tip, d="".join(path) + f"v{number(beyond)}" * bool(beyond))
    add(parent, "path", f"tip {kind}", d=f"M{_point((x, y + beyond))}l-4 -{_ARROW}h8z")
    if kind in ("tiler", "default", "reshape"):
        middle = (points[-1][0] + x) / 2, (points[-1][1] + y - _ARROW) / 2
        add(parent, "path", f"mark {kind}", tip, d=f"M{_point(middle)}m-5 -5h10v10h-10zm5 0v10m-5 -5h10")


def key(parent: Element, top: float, kinds: Sequence[str]) -> tuple[float, float]:
    """Says which line is which. Returns its width, and its bottom."""
    x = 0.0
    for kind in kinds:
        wire(parent, [(x + 6, top), (x + 6, top + 30)], kind)
        label(parent, x + 18, top + 18, KINDS[kind], "quiet")
        x += width_of(KINDS[kind]) + 40
    return x, top + 30 * bool(kinds)


def _point(point: Point) -> str:
    return " ".join(map(number, point))
