"""Grids whose points are computed from their neighbours."""

from contextlib import nullcontext

from fuzz.arrays import Array, array, rotate
from fuzz.function import Function
from fuzz.index import ONE, ZERO, Index
from fuzz.loops import loop, loops, whole


def stencil(f: Function) -> None:
    c = f.choices
    rank, radius = c.weighted("rank", {1: 2, 2: 4, 3: 1}), c.weighted("radius", {1: 4, 2: 1})
    shape = tuple(f.size(name, 22 if rank == 3 else 70) for name in "nml"[:rank])
    scheme = f.feature("scheme", {"once": 1, "there and back": 3, "copy back": 3, "swap": 3, "in place": 3})
    u = array(f, "u", shape, written=True, swappable=True)
    v = u if scheme == "in place" else u.twin("v")
    points = [
        [c.integer(f"point{number}.{axis}", 0, 2 * radius) - radius for axis in range(rank)]
        for number in range(c.integer("points", 2, 5))
    ]
    edge = c.weighted("edge", {"fixed": 6, "copied": 2, "periodic": 1})
    margin = 0 if edge == "periodic" else radius
    interior = whole(shape, margin)

    def neighbour(at: tuple[Index, ...], point: list[int]) -> tuple[Index, ...]:
        moves = zip(at, point, shape, strict=True)
        return tuple((i + n + d) % n if edge == "periodic" and d else i + d for i, d, n in moves)

    def sweep(source: Array, target: Array) -> None:
        with loops(f, *interior, parallel=source is not target) as at:
            total = " + ".join(source[neighbour(at, point)] for point in points)
            f.emit(f"{target[at]} = {f.constant(0.25)} * ({total});")
            if c.chance("residual", 0.1):
                f.emit(f"{f.reduced('residual')} += {target[at]};")
        if edge == "copied":
            with loops(f, *((name, 0, size) for name, size in zip("jk", shape[1:], strict=False))) as rest:
                f.emit(f"{target[(ZERO, *rest)]} = {target[(ONE, *rest)]};")

    if edge == "periodic":
        f.non_negative += [size - radius for size in shape]
    with nullcontext() if scheme == "once" else loop(f, "t", 0, f.size("steps", 20)):
        sweep(u, v)
        if scheme == "there and back":
            sweep(v, u)
        elif scheme == "copy back":
            with loops(f, *interior, parallel=True) as at:
                f.emit(f"{u[at]} = {v[at]};")
        elif scheme == "swap":
            rotate(f, u, v)
    if scheme == "swap":
        f.emit(f"{u[(ZERO,) * rank]} += 1;")  # Shows which buffer the pointer ended on.
