"""What only OpenMP programs have: a team that lasts for many loops, and directives in helpers."""

from contextlib import nullcontext

from fuzz.arrays import Fill, array, rotate
from fuzz.directives import pragma, team
from fuzz.function import Function
from fuzz.index import ZERO, Index
from fuzz.loops import loop, loops, whole


def lasting_team(f: Function) -> None:
    c, shape = f.choices, f.shape("nm", 40, 300)
    u = array(f, "u", shape, written=True, swappable=True, fill=Fill(1, 60))
    v, steps = u.twin("v"), f.size("steps", 12)
    outside = c.chance("team outside", 0.5)
    with team(f) if outside else nullcontext(), loop(f, "t", 0, steps), nullcontext() if outside else team(f):
        with loops(f, *whole(shape, 1), parallel=True) as (i, j):
            f.emit(f"{v[i, j]} = ({u[i - 1, j]} + {u[i + 1, j]} + {u[i, j - 1]} + {u[i, j + 1]}) / 4;")
            if c.chance("summed", 0.3):
                f.emit(f"{f.reduced('total')} += {v[i, j]};")
        if c.chance("swaps", 0.3):
            f.emit(*pragma(f, "single"))
            with f.block(""):
                rotate(f, u, v)
        else:
            with loops(f, *whole(shape, 1), parallel=True) as at:
                f.emit(f"{u[at]} = {v[at]};")


def threaded_helpers(f: Function) -> None:
    """Their directives count even where the caller's loop is the one that becomes a kernel."""
    c, (n, m) = f.choices, f.shape("nm", 40, 400)
    a, x, y = array(f, "a", 2, written=True), array(f, "x", 1), array(f, "y", 1, written=True)
    kept = c.pick("clause", ["private", "firstprivate", "lastprivate"])

    def helper(name: str, head: str, clauses: str, step: str, result: str) -> str:
        lines = [f"static $T @(long count, {head}) {{", "    $T sum = 1, item = 2;", "    long at = 3;"]
        lines += [
            *pragma(f, f"parallel for {kept}(item) {clauses}"),
            f"    for (at = 0; at < count; at++) {{ {step} }}",
        ]
        return f.helper(name, "\n".join([*lines, f"    return {result};", "}"]))

    rows = "const $T *u, long du, $T *v, long dv"
    dot = helper("dot", rows, "reduction(+: sum)", "item = u[at * du]; sum += item * v[at * dv];", "sum + item + at")
    add = helper("add", rows, "", "item = u[at * du]; v[at * dv] += item;", "item + at")
    f.non_negative.append(m - 1)
    with loop(f, "i", 0, n, parallel=c.chance("nested", 0.2)) as i:
        j = Index("counter", text="j", within=(ZERO, m))
        lines = x.line((j,), j, ZERO), a.line((i, j), j, ZERO)
        arguments = ", ".join(f"{line[0]}, {line[1]}" for line in lines if line)
        f.emit(f"{y[i]} = {c.pick('helper', [dot, add])}({m}, {arguments});" if all(lines) else f"{y[i]} = {x[0]};")
