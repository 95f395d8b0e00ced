"""Recurrences that run along each row or each column of a grid, there and back."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

from fuzz.arrays import Array, Fill, array
from fuzz.function import Function
from fuzz.index import ZERO, Index
from fuzz.loops import loop

Line = Callable[[Index], str]
"""Spells the element at one place along the current line."""


def line_solves(f: Function) -> None:
    c, shape = f.choices, f.shape("nm", 40, 400)
    f.non_negative += [size - 1 for size in shape]
    grids = [array(f, name, shape, written=True, fill=Fill(1, 40)) for name in "uv"[: c.integer("grids", 1, 2)]]
    directions = f.feature("lines", {"rows": 2, "columns": 3, "rows, columns": 2, "columns, rows": 2}).split(", ")
    scratch = _Scratch(f, shape)
    with loop(f, "t", 0, f.size("steps", 5)) if c.chance("repeated", 0.35) else nullcontext():
        for direction in directions:
            _pass(f, shape, direction == "columns", grids[0], grids[-1], scratch)
            grids.reverse()


class _Scratch:
    """Room for two values at each place of a line."""

    def __init__(self, f: Function, shape: tuple[Index, ...]) -> None:
        self.f = f
        self.kind = f.feature("line scratch", {"grids": 4, "passed": 2, "local": 2, "vla": 1, "allocated": 1})
        extents = {"grids": shape, "passed": 1}.get(self.kind)
        self.arrays = [array(f, name, extents, written=True) for name in "pq"] if extents else []

    @contextmanager
    def lines(self, point: Callable[[Index], tuple[Index, Index]], length: Index) -> Iterator[list[Line]]:
        f = self.f
        if self.arrays:
            yield [lambda j, each=each: each[point(j) if each.rank == 2 else j] for each in self.arrays]
            return
        for name in "pq":
            if self.kind == "local":
                f.locals[name] = f"{f.element} {name}[{f.largest}];"
                f.note_use(name, "private")
            elif self.kind == "vla" and f.dialect.cpp:
                f.emit(f"std::vector<{f.element}> {name}({length});")
            elif self.kind == "vla":
                f.emit(f"{f.element} {name}[{length}];")
            elif f.dialect.cpp:
                f.emit(f"{f.element} *{name} = new {f.element}[{length}];")
            else:
                f.emit(f"{f.element} *{name} = malloc({length} * sizeof *{name});")
        yield [lambda j: f"p[{j}]", lambda j: f"q[{j}]"]
        if self.kind == "allocated":
            f.emit(*(f"delete[] {name};" if f.dialect.cpp else f"free({name});" for name in "pq"))


def _pass(
    f: Function, shape: tuple[Index, ...], columns: bool, source: Array, target: Array, scratch: _Scratch
) -> None:
    c = f.choices.within("columns" if columns else "rows")
    count, length = shape[:: -1 if columns else 1]
    reach = f.feature("neighbouring lines", {"unread": 4, "read": 2}, f"{c.prefix}neighbours") == "read"
    is_filter = c.chance("filter", 0.35)
    parallel = scratch.kind != "passed" and not (reach and source is target) and not is_filter
    with loop(f, "i", int(reach), count - reach, parallel=parallel) as i:

        def point(j: Index, line: Index = i) -> tuple[Index, Index]:
            return (j, line) if columns else (line, j)

        def given(j: Index) -> str:
            return f"({source[point(j, i - 1)]} + {source[point(j, i + 1)]}) / 2" if reach else source[point(j)]

        with scratch.lines(point, length) as (p, q):
            solve = _two_way_filter if is_filter else _tridiagonal
            solve(f, length, given, lambda j: target[point(j)], p, q)


def _tridiagonal(f: Function, n: Index, given: Line, x: Line, p: Line, q: Line) -> None:
    """Thomas's algorithm for -x[j - 1] + 3 x[j] - x[j + 1] = given[j]."""
    named = f.choices.chance("named pivot", 0.5)
    f.emit(f"{p(ZERO)} = {f.constant(0.25)};", f"{q(ZERO)} = {given(ZERO)};")
    with loop(f, "j", 1, n, order="up") as j:
        pivot = f.temporary("pivot", f"3 - {p(j - 1)}") if named else f"(3 - {p(j - 1)})"
        f.emit(f"{p(j)} = 1 / {pivot};", f"{q(j)} = ({given(j)} + {q(j - 1)}) / {pivot};")
    f.emit(f"{x(n - 1)} = {q(n - 1)};")
    with loop(f, "j", 0, n - 1, order="down") as j:
        f.emit(f"{x(j)} = {p(j)} * {x(j + 1)} + {q(j)};")


def _two_way_filter(f: Function, n: Index, given: Line, x: Line, p: Line, q: Line) -> None:
    for order, half in (("up", p), ("down", q)):
        if f.choices.chance(f"{order}.carried between lines", 0.1):
            last, before = f.variable("last"), f.variable("before")
        else:
            last, before = f.temporary("last", "0"), f.temporary("before", "0")
        with loop(f, "j", 0, n, order=order) as j:
            f.emit(f"{half(j)} = {given(j)} / 4 + {last} / 2 + {before} / 4;")
            f.emit(f"{before} = {last};", f"{last} = {half(j)};")
    with loop(f, "j", 0, n) as j:
        f.emit(f"{x(j)} = ({p(j)} + {q(j)}) / 2;")
