"""Forces between all pairs of particles."""

from collections.abc import Callable
from contextlib import nullcontext

from fuzz.arrays import Fill, array
from fuzz.function import Function
from fuzz.index import ZERO, Index, lift
from fuzz.loops import loop

Vectors = Callable[[Index, int], str]
"""Spells one component for one particle."""


def forces(f: Function) -> None:
    c, (n,) = f.choices, f.shape("n", 60, 300)
    axes = range(c.integer("dimensions", 2, 3))
    place, force = _vectors(f, "r", axes, Fill(0, 64, 8)), _vectors(f, "f", axes, Fill(1, 9))
    moving = c.chance("moving", 0.3)
    with loop(f, "t", 0, f.size("steps", 4)) if moving else nullcontext():
        # A cut-off is exact only while the places are as they were given.
        _interact(f, n, axes, place, force, cut_off=not moving and c.chance("cut-off", 0.3))
        if moving:
            with loop(f, "i", 0, n) as i:
                f.emit(*(f"{place(i, axis)} += {force(i, axis)} / 1024;" for axis in axes))


def _vectors(f: Function, name: str, axes: range, fill: Fill) -> Vectors:
    storage = f.feature("particles", {"apart": 3, "rows": 2, "interleaved": 1})
    if storage == "apart":
        components = [array(f, name + "xyz"[axis], 1, written=True, fill=fill) for axis in axes]
        return lambda i, axis: components[axis][i]
    together = array(f, name, 2 if storage == "rows" else 1, written=True, fill=fill)
    return lambda i, axis: together[(i, axis) if storage == "rows" else lift(len(axes)) * i + axis]


def _interact(f: Function, n: Index, axes: range, place: Vectors, force: Vectors, *, cut_off: bool) -> None:
    c = f.choices
    pairs = f.feature("pairs", {"all": 3, "others": 2, "continue": 2, "later": 2, "earlier": 1})
    mutual = pairs in ("later", "earlier")
    with loop(f, "i", 0, n, parallel=not mutual) as i:
        sums = [f.temporary("sum", "0") for _ in axes] if c.chance("in scalars", 0.65) else []
        low, high = {"later": (i + 1, n), "earlier": (ZERO, i)}.get(pairs, (ZERO, n))
        with loop(f, "j", low, high, jumps=pairs == "continue") as j:
            if pairs == "continue":
                f.emit(f"if ({j} == {i}) continue;")
            with f.block(f"if ({j} != {i})") if pairs == "others" else nullcontext():
                gaps = [f.temporary("gap", f"{place(j, axis)} - {place(i, axis)}") for axis in axes]
                square = f.temporary("square", " + ".join([*(f"{gap} * {gap}" for gap in gaps), "1"]))
                with f.block(f"if ({square} < 9)") if cut_off else nullcontext():
                    pull = _pull(f, square, j)
                    for axis, gap in enumerate(gaps):
                        f.emit(f"{sums[axis] if sums else force(i, axis)} += {pull} * {gap};")
                        if mutual:
                            f.emit(f"{force(j, axis)} -= {pull} * {gap};")
                    if c.chance("energy", 0.4):
                        f.emit(f"{f.reduced('energy', kind='double')} += 1 / {square};")
                    if cut_off and c.chance("neighbours", 0.5):
                        f.emit(f"{f.reduced('neighbours', kind='int')}++;")
        store = "+=" if mutual else c.pick("store", ["=", "+="])
        f.emit(*(f"{force(i, axis)} {store} {total};" for axis, total in enumerate(sums)))


def _pull(f: Function, square: str, j: Index) -> str:
    mass = array(f, "mass", 1, fill=Fill(1, 5))[j] if f.choices.chance("masses", 0.5) else "1"
    laws = [
        f"{mass} / ({square} * {f.maths('sqrt')}({square}))",
        f"{mass} / ({square} * {square})",
        f"{mass} * {f.maths('pow')}({square}, {f.constant(-1.5)})",
        f"{mass} * {f.maths('exp')}(-{square} / 16)",
    ]
    return f.temporary("pull", f.choices.pick("law", laws))
