"""Every element of an output is written exactly once, by all the tilers that write it together."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from loopwright.model.check.cover import Box, Column, Cover, Point, from_zero, reduced
from loopwright.model.check.findings import Place, bracketed
from loopwright.model.check.openness import Openness, Reading
from loopwright.model.check.quantities import Quantity, minus, plus, times
from loopwright.model.formula import Formula
from loopwright.model.language import Extent, Vector

if TYPE_CHECKING:
    from loopwright.polyhedra.toroidal import Write


@dataclass(frozen=True)
class Writer:
    """A tiler, spelt out."""

    place: Place
    name: str
    over: Vector
    pattern: Vector
    origin: Vector
    paving: Sequence[Vector]
    fitting: Sequence[Vector]
    dependence: tuple[int, ...] | None = None
    """If it writes only in the repetitions that have no successor."""

    @property
    def entries(self) -> list[Extent]:
        return [it for vector in (self.origin, *self.paving, *self.fitting) for it in vector]


class _Block(NamedTuple):
    """A box of a writer's repetitions."""

    writer: Writer
    first: Point
    extents: Point


class _Unknown(Exception):
    """Which repetitions write depends on the sizes."""


def check_written_once(array: str, shape: Vector, writers: Sequence[Writer], openness: Openness) -> None:
    """There must be a writer. Raises `InputError`, or closes the sizes that the proof does not hold for."""
    extents = [*shape, *(it for each in writers for it in (*each.over, *each.pattern))]

    def holds(read: Reading) -> bool:
        try:
            cover = _cover(shape, _blocks(writers, read), read)
        except _Unknown:
            return False
        return _is_proved(from_zero(cover), frozenset(it for it in map(read, extents) if isinstance(it, Formula)))

    involved = [*extents, *(it for each in writers for it in each.entries)]
    why = f"`{array}` is proved to be written once only at this value"
    if not openness.require(involved, holds, writers[0].place, why):
        _refute(array, shape, writers, openness.value)


@lru_cache(maxsize=4096)
def _is_proved(cover: Cover, facts: frozenset[Formula]) -> bool:
    rest = reduced(cover, facts)
    if rest is None or rest.is_trivial:
        return rest is not None
    from loopwright.model.check.witnesses import is_exact  # isl is slow to import, and few tilers need it.

    return is_exact(rest)


def _blocks(writers: Sequence[Writer], read: Reading) -> list[_Block]:
    return [block for each in writers for block in _blocks_of(each, read) if 0 not in block.extents]


def _blocks_of(writer: Writer, read: Reading) -> Iterator[_Block]:
    """Repetition `r` has no successor if `r - d` leaves the space; a block for each first way out."""
    first: list[Quantity] = [0] * len(writer.over)
    extents = list(map(read, writer.over))
    if writer.dependence is None:
        yield _Block(writer, tuple(first), tuple(extents))
    for axis, (step, extent) in enumerate(zip(writer.dependence or (), list(extents), strict=False)):
        if not isinstance(extent, int) and abs(step) > 1:
            raise _Unknown
        width = min(abs(step), extent) if isinstance(extent, int) else abs(step)
        rest = minus(extent, width)
        first[axis], extents[axis] = rest if step < 0 else 0, width
        yield _Block(writer, tuple(first), tuple(extents))
        first[axis], extents[axis] = 0 if step < 0 else width, rest


def _cover(shape: Vector, blocks: Sequence[_Block], read: Reading) -> Cover:
    boxes = []
    for writer, first, extents in blocks:
        origin, *vectors = (tuple(map(read, it)) for it in (writer.origin, *writer.paving, *writer.fitting))
        for steps, vector in zip(first, vectors, strict=False):
            origin = tuple(plus(a, times(steps, b)) for a, b in zip(origin, vector, strict=True))
        boxes.append(Box(origin, tuple(map(Column, vectors, (*extents, *map(read, writer.pattern))))))
    return Cover(tuple(map(read, shape)), tuple(boxes))


def _refute(array: str, shape: Vector, writers: Sequence[Writer], read: Reading) -> None:
    from loopwright.model.check.witnesses import Miscount, Never, Twice, Undecided, fault

    blocks, place = _blocks(writers, read), writers[0].place
    match fault(_cover(shape, blocks, read)):
        case Twice(element, (one, other)):
            by = " and by ".join(_described(it, blocks[it.lattice], len(writers) > 1) for it in (one, other))
            place = blocks[other.lattice].writer.place
            raise place.mistake(f"element {bracketed(element)} of `{array}` is written twice: by {by}")
        case Never(element):
            raise place.mistake(f"element {bracketed(element)} of `{array}` is never written")
        case Miscount(writes, elements):
            raise place.mistake(f"`{array}` has {elements} elements, but there are {writes} writes to it")
        case Undecided():
            raise place.mistake(
                f"it cannot be decided whether each element of `{array}` is written once; "
                "write it in plain blocks, and read it through the irregular tiler instead"
            )


def _described(write: Write, block: _Block, has_rivals: bool) -> str:
    repetition, index = map(plus, block.first, write.steps), write.steps[len(block.first) :]
    words = f"repetition {bracketed(repetition)}" + f" at pattern index {bracketed(index)}" * bool(index)
    return words + f" of {block.writer.name}" * has_rivals
