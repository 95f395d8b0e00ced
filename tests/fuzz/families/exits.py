"""Loops that may stop before their last iteration."""

from contextlib import nullcontext

from fuzz.arrays import Fill, array
from fuzz.function import REALS, Function
from fuzz.index import ZERO, Index, opaque
from fuzz.loops import loop, loops, whole


def early_exit(f: Function) -> None:
    """Leaves one loop or all of them, so that any later iteration that does run shows in the output."""
    c, (n, m) = f.choices, f.shape("nm", 40, 400)
    a = array(f, "a", (n, m), fill=Fill(0, c.pick("rarity", [8, 60, 2000])))
    out, sums = array(f, "out", (n, m), written=True), array(f, "sums", 1, written=True)
    way = f.feature("exit", {"break": 4, "next row": 2, "flag": 2, "outer break": 2, "return": 2, "goto": 1})
    tested = f.feature("exit on", {"data": 5, "a sum": 2, "a counter": 1, "sizes": 1})
    label = f.fresh("after")
    leave = {"return": "return;", "goto": f"goto {label};", "next row": f"goto {label};"}.get(way, "break;")

    with loop(f, "i", 0, n, jumps=way == "next row") as i:
        total = f.temporary("sum", "0")
        flag = f.temporary("stopped", "0", "int") if way == "flag" else ""

        def test(j: Index) -> str:
            tests = {"a sum": f"{total} > 100", "a counter": f"{i + j} == 37", "sizes": f"{n} > {m + 9}"}
            return tests.get(tested) or f"{a[i, j]} == 1"

        with loop(f, "j", 0, m) as j:
            lines = [f"{total} += {a[i, j]};"]
            if c.chance("stores", 0.7):
                lines.append(f"{out[i, j]} = {a[i, j]} + {c.pick('stored', ['1', total])};")
            if way != "outer break":
                lines.append(f"if ({test(j)}) {{ {f'{flag} = 1; ' * bool(flag)}{leave} }}")
            f.emit(*c.shuffled("order", lines))
        if way == "outer break":
            f.emit(f"if ({test(ZERO)}) break;")
        f.emit(f"{f'if (!{flag}) ' * bool(flag)}{sums[i]} = {total};", *[f"{label}:;"] * (way == "next row"))
    if c.chance("more work", 0.6):
        # In C++ a jump may not pass a declaration.
        with f.block("") if f.dialect.cpp else nullcontext(), loops(f, *whole((n, m))) as at:
            f.emit(f"{out[at]} += {a[at]};")
    f.emit(*[f"{label}:;"] * (way == "goto"))


def escape(f: Function) -> None:
    """Each point iterates for as long as its own data says."""
    c, shape = f.choices, f.shape("nm", 30, 300)
    limit, counts = f.size("limit", 24), array(f, "counts", shape, written=True, element="int")
    real = f.element in REALS
    seeds = array(f, "seed", shape, fill=Fill(-32, 12, 16) if real else Fill(1, 200))
    also = c.weighted("also", {"": 3, "total": 2, "tally": 1, "longest": 1})
    with loops(f, *whole(shape), parallel=also != "tally") as (i, j):
        if real:
            from_place = f"({f.element})({j % 48}) / 16 - 2"
            going, steps = _orbit(f, seeds[i, j] if c.chance("from data", 0.5) else from_place, i)
        else:
            x = f.temporary("x", seeds[i, j])
            going, steps = f"{x} > 1", [c.pick("step", [f"{x} = {x} % 2 ? 3 * {x} + 1 : {x} / 2;", f"{x} /= 3;"])]
        count = f.temporary("count", "0", "int")
        body, more = " ".join(steps), f"{count} < {limit}"
        forms = {
            "while": f"while ({more} && {going}) {{ {body} {count}++; }}",
            "for": f"for (; {going} && {more}; {count}++) {{ {body} }}",
            "break first": f"for (; {more}; {count}++) {{ if (!({going})) break; {body} }}",
            "break last": f"for (; {more}; {count}++) {{ {body} if (!({going})) break; }}",
            "do": f"do {{ {body} }} while (++{more} && {going});",
            "endless": f"for (;;) {{ {body} if (!({going}) || ++{count} >= {limit}) break; }}",
        }
        f.emit(forms[f.feature("escape", dict.fromkeys(forms, 1))])
        f.emit(f"{counts[i, j]} = {c.pick('stored', [count, f'{more} ? {count} : -1'])};")
        match also:
            case "total":
                f.emit(f"{f.reduced('total', kind='long')} += {count};")
            case "tally":
                f.emit(f"{array(f, 'tally', 1, written=True, element='long')[opaque(count, limit + 2)]} += 1;")
            case "longest":
                f.emit(f"if ({count} > {f.reduced('longest', 'max', kind='int')}) longest = {count};")


def _orbit(f: Function, real_part: str, row: Index) -> tuple[str, list[str]]:
    """The test and the step of z = z * z + c."""
    a, b = f.temporary("a", real_part), f.temporary("b", f"({f.element})({row % 32}) / 16 - 1")
    x, y = f.temporary("x", "0"), f.temporary("y", "0")
    steps = [f"{f.element} next = {x} * {x} - {y} * {y} + {a};", f"{y} = 2 * {x} * {y} + {b};", f"{x} = next;"]
    return f"{x} * {x} + {y} * {y} <= 4", steps
