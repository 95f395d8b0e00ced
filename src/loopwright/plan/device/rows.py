"""Rows that the host reaches through a table of pointers lie evenly spaced on the device.

a[i][j]   ->   a[i * a_pitch + j]
"""

from __future__ import annotations

from dataclasses import replace

from loopwright.ir.expr import Access, Array, Poly, Symbol
from loopwright.ir.refusal import Declined
from loopwright.ir.rewrite import on_accesses
from loopwright.ir.tree import Block, rewritten_block
from loopwright.plan.footprints import Rows
from loopwright.plan.guard import Guard


def pitch_of(table: Array) -> Symbol:
    return Symbol(f"lw_pitch_{table.name}", "parameter")


def evenly_spaced(array: Array) -> Array:
    if not array.table:
        return array
    return replace(array, table=False, spacing=(1, 0), strides=(Poly.of(pitch_of(array)), *array.strides[1:]))


def with_even_rows(body: Block, guard: Guard) -> Block:
    tables: dict[Array, Rows] = {}
    for each in guard.footprints:
        if each.array and each.rows and tables.setdefault(each.array, each.rows) is not each.rows:
            raise Declined("device", None, f"the structs of {each.label} hold several pointers")

    def spaced(access: Access) -> Access:
        if (rows := tables.get(access.array)) is None:
            return access
        row = (access.entry - rows.first).divided(rows.step)
        assert row is not None
        return evenly_spaced(access.array)[(row, *access.subscripts[1:])]

    return rewritten_block(body, on_accesses(spaced))
