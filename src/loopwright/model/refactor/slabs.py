"""Dimensions of a repetition that cut an array into slabs, so that an index tells which repetition wrote it."""

from typing import NamedTuple

from loopwright.model.formula import Formula
from loopwright.model.refactor.algebra import Algebra, UnknownOrderError, along
from loopwright.model.refactor.levels import Level


class Slabs(NamedTuple):
    """Repetition `r` writes `thickness` indices along the axis, from `base + sign * thickness * r`."""

    axis: int
    base: Formula
    thickness: Formula
    sign: int


def slabs(level: Level, dimension: int, array: str, algebra: Algebra) -> Slabs | None:
    writers = [it for it in level.tilings if it.array == array]
    column = writers[0].paving[dimension]
    if not any(column) or dimension in level.ordered:
        return None
    axis = next(n for n, step in enumerate(column) if step)
    if any(it.paving[dimension] != along(axis, len(column), column[axis]) for it in writers):
        return None
    try:
        spans = [it.held(dimension, Formula()).span(axis, level.over, algebra) for it in writers]
        low, high = algebra.bounds(end for span in spans for end in span)
    except UnknownOrderError:
        return None
    thickness = high - low + 1
    if column[axis] not in (thickness, -thickness) or thickness * level.over[dimension] != writers[0].shape[axis]:
        return None
    return Slabs(axis, low, thickness, 1 if column[axis] == thickness else -1)
