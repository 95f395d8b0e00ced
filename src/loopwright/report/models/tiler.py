"""A tiler as a grid of the array's elements, in the colours of the repetitions that touch them."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, pairwise
from math import prod
from xml.etree.ElementTree import Element

from loopwright.model.check.findings import bracketed
from loopwright.report.models.svg import LINE, add, captions, document, label, number, place, width_of
from loopwright.report.models.touches import Index, SizedTiler, Touch, Touches

_COLOURS = "8fbcf5 f7b977 93d6a0 f29c9c c6aceb f2e27a 84d8dc f3b0dc bdd675 d2b48f a9b3d9 c4c9cf"
_CELL, _BREAK, _PAGE = 24, 16, 1000
_MOST_INDICES, _MOST_IN_SLICES, _MOST_SLICES, _MOST_STRIPES = 40, 24, 6, 4


def tiler_picture(tiler: SizedTiler) -> str:
    touches, page, rank = Touches(tiler), Element("g"), len(tiler.shape)
    slices = touches.slices(_MOST_SLICES)
    axes = [touches.indices(n, _MOST_IN_SLICES if slices[1:] else _MOST_INDICES) for n in range(max(rank - 2, 0), rank)]
    found = touches.within([*zip(*slices, strict=True), *axes], _MOST_STRIPES)

    title = f"{tiler.subject} {'writes' if tiler.is_output else 'reads'} {tiler.array}{bracketed(tiler.shape)}"
    label(page, 0, LINE - 3, title, "strong")
    heading, top = captions(page, LINE, _definition(tiler))
    grids = [_Grid(touches, it, axes).drawn(found) for it in slices]
    width, top = _flow(page, top + 14, grids, _PAGE, 20)
    width = max(width, heading, width_of(title), 480)
    _, top = captions(page, top + 8, [_choice(len(touches.repetitions), prod(tiler.over))])
    _, top = _flow(page, top + 8, [_chip(n, it) for n, it in enumerate(touches.repetitions)], width, 6)
    notes, bottom = captions(page, top + 2, _notes(tiler, found, len(slices)))
    return document(title, page, max(width, notes), bottom)


_Piece = tuple[Element, float, float]
"""With its width and its height."""


class _Grid:
    """One plane of the array. Where indices are left out, there is a gap."""

    def __init__(self, touches: Touches, plane: Index, axes: Sequence[Sequence[int]]) -> None:
        self.tiler, self.repetitions, self.plane, self.rank = touches.tiler, touches.repetitions, plane, len(axes)
        self.rows, self.columns = (_offsets(it) for it in [[0], [0], *axes][-2:])
        self.picture = Element("g")

    def drawn(self, found: Mapping[Index, list[Touch]]) -> _Piece:
        title = self.tiler.array + bracketed([*self.plane, ":", ":"]) if self.plane else ""
        left = width_of(str(max(self.rows))) * 0.75 + 6 if self.rank == 2 else 0
        top = LINE * (1 + bool(title))
        self._number_the_edges(left, top)
        if title:
            label(self.picture, left, LINE - 4, title)
        for row, y in self.rows.items():
            for column, x in self.columns.items():
                element = (*self.plane, *(row, column)[2 - self.rank :])
                self._cell(left + x, top + y, element, found.get(element, []))
        outlines = (
            f"M{number(left + x)} {top + y}h{_CELL}v{_CELL}h-{_CELL}z"
            for y in self.rows.values()
            for x in self.columns.values()
        )
        add(self.picture, "path", "grid", d="".join(outlines))
        width, height = (max(it.values()) + _CELL for it in (self.columns, self.rows))
        return self.picture, left + max(width, width_of(title)), top + height

    def _number_the_edges(self, left: float, top: float) -> None:
        free = -float(_CELL)
        for column, x in self.columns.items() if self.rank else ():
            half = width_of(str(column)) * 0.75 / 2
            if x - half >= free:
                label(self.picture, left + x + _CELL / 2, top - 4, str(column), "tiny quiet middle")
                free = x + half + 3
            if column and column - 1 not in self.columns:
                label(self.picture, left + x - _BREAK / 2, top + _CELL / 2 + 3, "…", "quiet middle")
        for row, y in self.rows.items() if self.rank == 2 else ():
            label(self.picture, left - 4, top + y + _CELL / 2 + 3, str(row), "tiny quiet end")
            if row and row - 1 not in self.rows:
                label(self.picture, left + _CELL / 2, top + y - 4, "⋮", "quiet middle")

    def _cell(self, x: float, y: float, element: Index, touches: Sequence[Touch]) -> None:
        height = _CELL / max(len(touches), 1)
        for n, touch in enumerate(touches):
            tip = f"{bracketed(element)} is element {touch.element} of {bracketed(self.repetitions[touch.repetition])}"
            top, fill = y + n * height, _colour(touch.repetition)
            add(self.picture, "rect", "", tip, x=x, y=top, width=_CELL, height=height, fill=fill)
            if len(touches) <= 2 and touch.element < 10_000 and not (self.tiler.is_crowded and touch.repetition):
                label(self.picture, x + _CELL / 2, top + height / 2 + 3.3, str(touch.element), "tiny middle")
            if touch.is_wrapped:
                side = number(min(height, 7))
                add(self.picture, "path", "wrapped", d=f"M{number(x)} {number(top)}h{side}l-{side} {side}z")


def _offsets(indices: Sequence[int]) -> dict[int, int]:
    steps = (_CELL + _BREAK * (b > a + 1) for a, b in pairwise(indices))
    return dict(zip(indices, accumulate(steps, initial=0), strict=True))


def _flow(page: Element, top: float, pieces: Sequence[_Piece], limit: float, gap: float) -> tuple[float, float]:
    """Sets them like words. Returns their width, and their bottom."""
    x, widest, bottom = 0.0, 0.0, top
    for picture, width, height in pieces:
        if x and x + width > limit:
            x, top = 0, bottom + gap
        place(page, picture, x, top)
        x, widest, bottom = x + width + gap, max(widest, x + width), max(bottom, top + height)
    return widest, bottom


def _chip(n: int, repetition: Index) -> _Piece:
    picture, width = Element("g"), width_of(text := bracketed(repetition)) + 10
    add(picture, "rect", width=width, height=20, rx=3, fill=_colour(n))
    label(picture, width / 2, 14, text, "middle")
    return picture, width, 20


def _colour(n: int) -> str:
    return f"#{_COLOURS.split()[n]}"


def _definition(tiler: SizedTiler) -> Iterator[str]:
    yield f"over {bracketed(tiler.over)}, pattern {bracketed(tiler.pattern)}, origin {bracketed(tiler.origin)}"
    yield f"paving {bracketed(map(bracketed, tiler.paving))}"
    yield f"fitting {bracketed(map(bracketed, tiler.fitting))}"


def _choice(shown: int, count: int) -> str:
    return "The repetitions:" if shown == count else f"Only these {shown} of the {count:,} repetitions are shown:"


def _notes(tiler: SizedTiler, found: Mapping[Index, list[Touch]], slices: int) -> Iterator[str]:
    yield "A number in a cell is its place in the flattened pattern."
    if any(it[1:] for it in found.values()):
        yield "A cell with stripes is touched more than once."
    if any(touch.is_wrapped for it in found.values() for touch in it):
        yield "A black corner marks an index that wrapped around."
    if slices < (planes := prod(tiler.shape[:-2])):
        yield f"Only {slices} of the {planes:,} planes are shown."
    if tiler.is_default:
        yield "This is a default link: only repetitions at a delay's ends use it."
