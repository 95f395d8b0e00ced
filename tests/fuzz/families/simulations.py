"""Time loops over grids, with several statements, several buffers and boundaries to mend."""

from collections.abc import Callable
from contextlib import AbstractContextManager

from fuzz.arrays import Array, Fill, array, rotate
from fuzz.choices import Choices
from fuzz.function import REALS, Function
from fuzz.index import ONE, ZERO, Index
from fuzz.loops import loop, loops, whole

Point = tuple[Index, ...]
Field = Callable[[Point], str]
"""Spells the element of a grid at one time."""

SCHEMES = {
    "there and back": 3,
    "copy back": 3,
    "swap": 3,
    "three buffers": 2,
    "staggered": 3,
    "two species": 2,
    "fluxes": 2,
    "red and black": 1,
    "in place": 1,
    "parity": 1,
    "history": 1,
}
_GRIDS = {1: ("n", 70, 5000), 2: ("nm", 50, 300), 3: ("nml", 14, 100)}
"""For each rank, the arguments of `Function.shape`."""


def time_steps(f: Function) -> None:
    _Simulation(f).write()


class _Simulation:
    def __init__(self, f: Function) -> None:
        self.f, self.c = f, f.choices
        self.scheme = f.feature("time scheme", SCHEMES)
        self.indexed_by_time = self.scheme in ("parity", "history")
        self.rank = f.feature("rank", {1: 2, 2: 4} | ({} if self.indexed_by_time else {3: 2}))
        self.shape = f.shape(*_GRIDS[self.rank])
        # Tiles of a line are far taller than those of a plane.
        self.steps = f.size("steps", 300 if self.rank == 1 and self.c.chance("many steps", 0.25) else 40)
        self.radius = self.c.weighted("radius", {1: 5, 2: 1})
        self.fill = Fill(1, 60) if f.element in REALS else None
        self.t = ZERO
        f.non_negative += [size - 2 for size in self.shape]

    def write(self) -> None:
        f = self.f
        u = array(
            f,
            "u",
            self.rank + 1 if self.indexed_by_time else self.shape,
            written=True,
            fill=self.fill,
            swappable=self.scheme in ("swap", "three buffers"),
        )
        with loop(f, "t", self.c.integer("first step", 0, 1), self.steps) as self.t:
            if self.indexed_by_time:
                now, then = (self.t % 2, (self.t + 1) % 2) if self.scheme == "parity" else (self.t, self.t + 1)
                self._sweep("sweep", lambda at: u[(now, *at)], lambda at: u[(then, *at)])
            else:
                self._step(u)
                if self.c.chance("probe", 0.15):
                    f.emit(f"{array(f, 'probe', 1, written=True)[self.t]} = {u[tuple(n // 2 for n in self.shape)]};")
        f.emit(f"{u[(ZERO,) * u.rank]} += 1;")  # Shows which buffer the pointer ended on.

    def _step(self, u: Array) -> None:
        f, old = self.f, u.__getitem__
        if self.scheme == "in place":
            self._sweep("sweep", old, old)
        elif self.scheme == "red and black":
            self._red_and_black(u)
        elif self.scheme in ("staggered", "fluxes"):
            self._staggered(u)
        elif self.scheme == "two species":
            self._two_species(u)
        elif self.scheme == "three buffers":
            self._wave(u)
        else:
            v = self._like(u, "v")
            self._sweep("sweep", old, v.__getitem__)
            if self.scheme == "swap":
                rotate(f, u, v)
            elif self.scheme == "copy back":
                self._copy((u, v))
            else:
                self._sweep("back", v.__getitem__, old)

    def _like(self, u: Array, name: str) -> Array:
        if self.scheme in ("swap", "three buffers"):
            return u.twin(name)
        return array(self.f, name, self.shape, written=True, fill=self.fill)

    def _interior(self) -> AbstractContextManager[Point]:
        parallel = self.scheme not in ("in place", "red and black") and not self.c.chance("has a peak", 0.1)
        return loops(self.f, *whole(self.shape, self.radius), parallel=parallel)

    def _mean(self, c: Choices, source: Field, at: Point) -> str:
        """Of a star or of any few neighbours, so that values neither die out nor blow up."""
        if c.chance("lopsided", 0.4):
            offsets = [
                [c.integer(f"point{number}.{axis}", 0, 2 * self.radius) - self.radius for axis in range(self.rank)]
                for number in range(c.integer("points", 2, 4))
            ]
            points = [tuple(i + d for i, d in zip(at, offset, strict=True)) for offset in offsets]
        else:
            points = [_moved(at, axis, d) for axis in range(self.rank) for d in (-self.radius, self.radius)]
        return f"({' + '.join(map(source, points))}) / {len(points)}"

    def _sweep(self, key: str, source: Field, target: Field) -> None:
        f, c = self.f, self.c.within(key)
        early = c.chance("boundary first", 0.3)
        if early:
            self._boundary(c, source)
        with self._interior() as at:
            value = self._mean(c, source, at)
            if c.chance("named", 0.3):
                value = f.temporary("mean", value)
            if c.chance("forced", 0.25):
                value += f" + {array(f, f'{key}_force', self.shape, fill=self.fill)[at]}"
            f.emit(f"{target(at)} = {value};")
            if self.c.chance("has a peak", 0.1):
                f.emit(f"{f.variable('peak')} = MAX(peak, {target(at)});")
        if not early:
            self._boundary(c, target)

    def _boundary(self, c: Choices, field: Field) -> None:
        f = self.f
        kind = f.feature("boundary", {"fixed": 4, "mirrored": 3, "driven": 2, "wrapped": 1}, f"{c.prefix}boundary")
        for axis, size in enumerate(self.shape if kind != "fixed" else ()):
            if c.chance(f"boundary{axis}.left alone", 0.3):
                continue
            with loops(f, *(each for other, each in enumerate(whole(self.shape)) if other != axis)) as rest:
                first, second, before_last, last = (
                    (*rest[:axis], i, *rest[axis:]) for i in (ZERO, ONE, size - 2, size - 1)
                )
                if kind == "driven":
                    f.emit(f"{field(first)} = {self.t % 7 + 1};")
                else:
                    near, far = (second, before_last) if kind == "mirrored" else (before_last, second)
                    f.emit(f"{field(first)} = {field(near)};", f"{field(last)} = {field(far)};")

    def _copy(self, *pairs: tuple[Array, Array]) -> None:
        with loops(self.f, *whole(self.shape)) if self.c.chance("copies all", 0.4) else self._interior() as at:
            self.f.emit(*(f"{target[at]} = {source[at]};" for target, source in pairs))

    def _red_and_black(self, u: Array) -> None:
        for colour in range(2):
            with self._interior() as at, self.f.block(f"if ({sum(at, ZERO) % 2} == {colour})"):
                self.f.emit(f"{u[at]} = {self._mean(self.c, u.__getitem__, at)};")

    def _wave(self, u: Array) -> None:
        before, after = self._like(u, "before"), self._like(u, "after")
        with self._interior() as at:
            self.f.emit(f"{after[at]} = {u[at]} / 2 + {self._mean(self.c, u.__getitem__, at)} - {before[at]} / 2;")
        self._boundary(self.c, after.__getitem__)
        if self.c.chance("copied", 0.3):
            self._copy((before, u), (u, after))
        else:
            rotate(self.f, before, u, after)

    def _two_species(self, u: Array) -> None:
        v, next_u, next_v = (self._like(u, name) for name in ("v", "next_u", "next_v"))
        with self._interior() as at:
            for key, target, own, other in (("u", next_u, u, v), ("v", next_v, v, u)):
                self.f.emit(
                    f"{target[at]} = ({self._mean(self.c.within(key), own.__getitem__, at)} + {other[at]}) / 2;"
                )
        self._copy((u, next_u), (v, next_v))
        self._boundary(self.c, u.__getitem__)

    def _staggered(self, u: Array) -> None:
        """A field on the faces for each axis, which either keeps its value between steps or is made anew."""
        f, faces = self.f, [self._like(u, f"face{axis}") for axis in range(self.rank)]
        self._boundary(self.c, u.__getitem__)
        store = "+=" if self.scheme == "staggered" else "="
        for axis, face in enumerate(faces):
            ranges = [(name, int(other == axis), n) for other, (name, _, n) in enumerate(whole(self.shape))]
            with loops(f, *ranges, parallel=True) as at:
                f.emit(f"{face[at]} {store} ({u[at]} - {u[_moved(at, axis, -1)]}) / 4;")
        with loops(f, *((name, 0, n - 1) for name, _, n in whole(self.shape)), parallel=True) as at:
            flows = " + ".join(f"{face[_moved(at, axis, 1)]} - {face[at]}" for axis, face in enumerate(faces))
            f.emit(f"{u[at]} += ({flows}) / 2;")


def _moved(at: Point, axis: int, distance: int) -> Point:
    return (*at[:axis], at[axis] + distance, *at[axis + 1 :])
