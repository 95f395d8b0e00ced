"""Products with a matrix in compressed rows, inside an iteration."""

from fuzz.arrays import Array, Fill, array, index_array, rotate
from fuzz.function import Function
from fuzz.index import Index, opaque
from fuzz.loops import loop

_LONGEST_ROW = 8


def sparse_iteration(f: Function) -> None:
    c, (n,) = f.choices, f.shape("n", 70, 900)
    kind = f.feature("iteration", {"copy back": 3, "swap": 2, "normalised": 3, "descent": 2, "in place": 1})
    x = array(f, "x", 1, written=True, fill=Fill(1, 20), swappable=kind == "swap")
    y = x.twin("y") if kind == "swap" else x if kind == "in place" else array(f, "y", 1, written=True)
    with loop(f, "t", 0, f.size("steps", 12)):
        _product(f, n, x, y)
        if kind == "swap":
            rotate(f, x, y)
        elif kind == "copy back":
            with loop(f, "i", 0, n) as i:
                f.emit(f"{x[i]} = {y[i]}{c.pick('damping', ['', ' / 2 + 1'])};")
        elif kind == "normalised":
            norm = f.temporary("norm", f"{f.maths('sqrt')}(1 + {_dot(f, n, y, y)})")
            with loop(f, "i", 0, n) as i:
                f.emit(f"{x[i]} = {y[i]} / {norm};")
        elif kind == "descent":
            step = f.temporary("step", f"{_dot(f, n, x, y)} / (1 + 4 * {_dot(f, n, y, y)})")
            with loop(f, "i", 0, n) as i:
                f.emit(f"{array(f, 'solution', 1, written=True)[i]} += {step} * {x[i]};", f"{x[i]} -= {step} * {y[i]};")
        if c.chance("stops early", 0.15):
            f.emit(f"if ({x[0]} > 17.3) break;")
    f.emit(f"{x[0]} += 1;")  # Shows which buffer the pointer ended on.


def _product(f: Function, n: Index, x: Array, y: Array) -> None:
    """Rows may be empty, and may name a column twice."""
    start = index_array(f, "start", Fill(0, _LONGEST_ROW + 1, ascending=True))
    column, value = index_array(f, "column", Fill(0, n)), array(f, "value", 1, fill=Fill(1, 8, 16))
    form = f.feature("sparse product", {"sum": 4, "in memory": 2, "transposed": 1.5}) if x is not y else "sum"
    if form == "transposed":
        with loop(f, "i", 0, n) as i:
            f.emit(f"{y[i]} = 0;")
    with loop(f, "i", 0, n, parallel=x is not y and form != "transposed") as i:
        bounds = [opaque(start[at], n * _LONGEST_ROW + 1) for at in (i, i + 1)]
        if f.choices.chance("named bounds", 0.3):
            bounds = [f.index_temporary("bound", str(bound), n * _LONGEST_ROW + 1) for bound in bounds]
        total = f.temporary("sum", "0") if form == "sum" else ""
        if form == "in memory":
            f.emit(f"{y[i]} = 0;")
        with loop(f, "k", *bounds) as k:
            j = opaque(column[k], n)
            f.emit(
                f"{y[j]} += {value[k]} * {x[i]};"
                if form == "transposed"
                else f"{total or y[i]} += {value[k]} * {x[j]};"
            )
        if total:
            f.emit(f"{y[i]} = {total};")


def _dot(f: Function, n: Index, a: Array, b: Array) -> str:
    total = f.temporary("dot", "0")
    with loop(f, "i", 0, n, parallel=True) as i:
        f.note_use(total, "+")
        f.emit(f"{total} += {a[i]} * {b[i]};")
    return total
