"""What only OpenMP programs have: a team that lasts for many loops, directives in helpers, and clauses."""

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


_ROLES = {
    "private($)": "$ = # + 1; % += $;",
    "lastprivate($)": "$ = # + 2; % += $;",
    "firstprivate($) lastprivate($)": "$ = #;",
    "firstprivate($)": "% += $;",
    "shared($)": "% -= $;",
    "reduction(+: $)": "$ += #;",
    "reduction(-: $)": "$ -= #;",
    "reduction(*: $)": "$ *= # > 2 ? -1 : 1;",
    "reduction(max: $)": "if (# > $) $ = #;",
    "reduction(min: $)": "$ = MIN($, #);",
    "reduction(^: $)": "$ ^= #;",
    "reduction(&&: $)": "$ = $ && # > -3;",
    "reduction(||: $)": "$ = $ || # > 3;",
    "linear($: 2)": "% += $; $ += 2;",
}
"""A clause for the variable `$`, and what a loop may then do with it, an input `#` and an output `%`."""


def sharing(f: Function) -> None:
    """A few variables change their roles from loop to loop, so each loop sees what the one before left in them."""
    c, (n,) = f.choices, f.shape("n", 70, 3000)
    x, y = array(f, "x", 1), array(f, "y", 1, written=True)
    names = [f.variable(name, first) for name, first in (("one", "1"), ("other", "3"))]
    counter = Index("counter", text=f.variable("i", "7", kind="int"), within=(ZERO, n))
    f.non_negative.append(n - 1)
    with f.block(f"for (int t = 0; t < {f.size('steps', 4)}; t++)") if c.chance("repeated", 0.5) else nullcontext():
        for number in range(c.integer("loops", 1, 3)):
            each = c.within(str(number))
            roles = {name: f.feature("role", dict.fromkeys(_ROLES, 1), f"{number}.{name}") for name in names}
            clauses = [role.replace("$", name) for name, role in roles.items()]
            clauses.append(each.pick("counter", ["", "private(i)", "lastprivate(i)"]))
            if not each.chance("serial", 0.15):
                f.emit(*pragma(f, " ".join(["parallel for", *clauses])))
            with f.block(f"for (i = 0; i < (int){n}; i++)"):
                for name, role in roles.items():
                    f.emit(_ROLES[role].replace("$", name).replace("%", y[counter]).replace("#", x[counter]))
            f.emit(*each.pick("between", [[], [], [f"{y[0]} += one + i;"], ["other = one & 7;"]]))
