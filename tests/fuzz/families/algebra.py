"""Linear algebra that must be rearranged before a routine or a schedule fits it."""

from contextlib import nullcontext

from fuzz.arrays import Fill, array
from fuzz.function import REALS, Function
from fuzz.index import ZERO, Index
from fuzz.loops import loop, loops, whole


def passes(f: Function) -> None:
    """Two passes over one matrix, which may be joined unless the second needs all of the first."""
    c, (n, m) = f.choices, f.shape("nm", 60, 300)
    a, u, v = array(f, "a", (n, m), written=c.chance("updated", 0.3)), array(f, "u", 1), array(f, "v", 1)
    x, y = array(f, "x", 1, written=True), array(f, "y", 1, written=True)
    with loops(f, *whole((n, m))) as (i, j):
        f.emit(f"{a[i, j]} += {v[i]} * {u[j]};" if a.written else f"{x[i]} += {a[i, j]} * {u[j]};")
    order = c.shuffled("order", whole((n, m)))
    with loops(f, *order) as at:
        i, j = at if order[0][0] == "i" else at[::-1]
        factor = f.feature("second pass", {"apart": 3, "same row": 3, "next row": 1, "column": 1})
        read = v[i] if factor == "apart" else x[{"same row": i, "next row": i + 1, "column": j}[factor]]
        f.emit(f"{y[j]} += {a[i, j]} * {read};")


def operands(f: Function) -> None:
    """Matrix products whose terms are expressions, pairs of products, or calls."""
    c, (n, m) = f.choices, f.shape("nm", 40, 150)
    a, b, out = array(f, "a", (n, m)), array(f, "b", (n, m)), array(f, "c", (n, n), written=True)
    kind = f.feature("operands", {"centred": 3, "pair": 4, "fused": 2, "squares": 1, "diagonal": 1, "macro": 1})
    with (
        loop(f, "i", 0, n, parallel=True) as i,
        loop(f, "j", *c.pick("part", [(ZERO, i + 1), (i, n), (ZERO, n)])) as j,
    ):
        total = f.temporary("sum", "0") if c.chance("in a scalar", 0.3) else ""
        with loop(f, "k", 0, m) as k:
            z, x, y = total or out[i, j], a[i, k], b[j, k]
            match kind:
                case "centred":
                    mean, weight = array(f, "mean", 1), array(f, "weight", 1)
                    f.emit(f"{z} += ({x} - {mean[i]}) * {weight[k]} * ({y} - {c.pick('shift', ['1', mean[j]])});")
                case "pair":
                    second = c.weighted("second", {"+": 4, "-": 1, "+ 2 *": 1})
                    f.emit(f"{z} += {x} * {y} {second} {b[i, k]} * {a[j, k]};")
                case "fused":
                    f.emit(f"{z} = {f.maths('fma')}({x}, {y}, {z});")
                case "squares":
                    f.emit(f"{z} += {f.constant(1)} * {f.maths('pow')}({x} - {y}, {f.constant(2)});")
                case "diagonal":
                    f.emit(f"{z} = {i} == {j} ? {z} + {x} : {z} + {x} * {y};")
                case "macro":
                    f.emit(f"do {{ {z} += {x} * {y}; }} while (0);")
        f.emit(*[f"{out[i, j]} = {total};"] if total else [])


def prefix_sums(f: Function) -> None:
    """Often long enough for several blocks."""
    c, (n,) = f.choices, f.shape("n", 70, 30000)
    x = array(f, "x", 1, written=c.chance("in place", 0.3), fill=Fill(0, 4))
    y = x if x.written else array(f, "y", 1, written=True)
    with loop(f, "t", 0, f.size("steps", 4)) if f.element not in REALS and c.chance("again", 0.1) else nullcontext():
        if c.chance("in memory", 0.3):
            with loop(f, "i", 1, n, order="up") as i:
                f.emit(f"{y[i]} = {y[i - 1]} + {x[i]};")
            return
        total = f.variable("total", "1")
        with loop(f, "i", 0, n) as i:
            value = f.temporary("x", x[i])
            steps = [f"{total} += {value};", f"{total} = MAX({total}, {value});", f"if ({value} > 1) {total} += 1;"]
            f.emit(*c.shuffled("order", [c.pick("step", [steps[0], *steps]), f"{y[i]} = {total};"]))


def row_buffers(f: Function) -> None:
    """Each time step sweeps the rows, and fills a row of a second grid before it reads it."""
    c, (n, m) = f.choices, f.shape("nm", 30, 200)
    u, p = (array(f, name, (n, m), written=True, fill=Fill(1, 40)) for name in "up")

    def sweep(rows: Index, length: Index, turn: int) -> None:
        with loop(f, "i", 0, rows) as i:
            f.emit(*[f"{p[i, 0]} = 1;"] * (not c.chance(f"{turn}.stale", 0.15)))
            with loop(f, "j", 1, length, order="up") as j:
                f.emit(f"{p[i, j]} = ({p[i, j - 1]} + {u[(i, j)[::turn]]}) / 2;")
            with loop(f, "j", 0, length - 1, order="down") as j:
                f.emit(f"{u[(i, j)[::turn]]} = ({p[i, j]} + {u[(i, j + 1)[::turn]]}) / 2;")

    with loop(f, "t", 0, f.size("steps", 5)):
        sweep(n, m, 1)
        sweep(*((m, n, -1) if c.chance("turned", 0.5) else (n, m, 1)))
