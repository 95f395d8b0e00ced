"""Loops whose elements are independent, and costly."""

from fuzz.arrays import Fill, array
from fuzz.function import Function
from fuzz.loops import loops


def maths(f: Function) -> None:
    c, n, m = f.choices, f.size("n"), f.size("m")
    a, out = array(f, "a", (n, m), fill=Fill(1, 40, 8)), array(f, "out", (n, m), written=True)
    with loops(f, ("i", 0, n), ("j", 0, m), parallel=True) as (i, j):
        x = f.temporary("x", a[i, j])
        if c.chance("iterates", 0.25):
            f.emit(f"while ({x} > 1 && {x} < 100) {x} = {x} * {x} * 2;")
        value = f"{f.maths(c.pick('function', ['sqrt', 'log', 'sin', 'cos', 'tanh', 'floor', 'atan']))}({x})"
        decay = f" + 2 * {f.maths('exp')}(-{x})" if c.chance("decay", 0.5) else ""
        f.emit(f"{out[i, j]} = {value}{decay};")
