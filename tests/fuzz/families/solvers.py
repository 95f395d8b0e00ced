"""Factorisations and triangular solves."""

from fuzz.arrays import Fill, array
from fuzz.function import Function
from fuzz.index import ZERO
from fuzz.loops import loop, loops


def solve(f: Function) -> None:
    c, n = f.choices, f.size("n")
    a = array(f, "a", (n, n), written=True, fill=Fill(divisor=64))
    with loop(f, "i", 0, n) as i:  # A dominant diagonal keeps rounding errors small.
        f.emit(f"{a[i, i]} += 4;")
    order = "any" if c.chance("any direction", 0.2) else "up"
    match f.feature("solve", {"trsv": 2, "trsm": 2, "trmm": 2, "lu": 2, "cholesky": 2}):
        case "trsv":
            x = array(f, "x", 1, written=True)
            upper = c.chance("upper", 0.4)
            with loop(f, "i", 0, n, order="down" if upper else order) as i:
                with loop(f, "k", *((i + 1, n) if upper else (ZERO, i))) as k:
                    f.emit(f"{x[i]} -= {a[i, k]} * {x[k]};")
                if not c.chance("unit diagonal", 0.3):
                    f.emit(f"{x[i]} /= {a[i, i]};")
        case "trsm" | "trmm" as which:
            b = array(f, "b", (n, m := f.size("m")), written=True)
            with loops(f, ("i", 0, n), ("j", 0, m), order=order) as (i, j):
                with loop(f, "k", *((ZERO, i) if which == "trsm" else (i + 1, n))) as k:
                    f.emit(f"{b[i, j]} {'-' if which == 'trsm' else '+'}= {a[i, k]} * {b[k, j]};")
                f.emit(f"{b[i, j]} {'/' if which == 'trsm' else '*'}= {a[i, i]};")
        case "lu":
            with loop(f, "k", 0, n, order=order) as k, loop(f, "i", k + 1, n, parallel=True) as i:
                f.emit(f"{a[i, k]} /= {a[k, k]};")
                with loop(f, "j", k + (not c.chance("one too many", 0.15)), n) as j:
                    f.emit(f"{a[i, j]} -= {a[i, k]} * {a[k, j]};")
        case "cholesky":
            with loop(f, "j", 0, n, order=order) as j:
                with loop(f, "i", j, n) as i, loop(f, "k", 0, j) as k:
                    f.emit(f"{a[i, j]} -= {a[i, k]} * {a[j, k]};")
                if c.chance("checks the pivot", 0.3):
                    f.emit(f"if ({a[j, j]} <= {c.pick('least', ['0', '3.9001'])}) break;")
                f.emit(f"{a[j, j]} = {f.maths('sqrt')}({a[j, j]});")
                with loop(f, "i", j + 1, n) as i:
                    f.emit(f"{a[i, j]} /= {a[j, j]};")
