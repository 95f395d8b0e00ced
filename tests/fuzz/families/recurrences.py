"""Loops in which each element needs the ones before it."""

from fuzz.arrays import Fill, array
from fuzz.function import Function
from fuzz.loops import loop, loops


def recurrence(f: Function) -> None:
    c, n, m = f.choices, f.size("n"), f.size("m")
    a, w = array(f, "a", (n, m), written=True), array(f, "w", (n, m))
    half = f.constant(0.5)
    match f.feature("recurrence", {"prefix": 2, "lines": 3, "filter": 2, "wavefront": 3, "paths": 2, "intervals": 3}):
        case "prefix":
            with loop(f, "i", 0, n) as i:
                running = f.temporary("running", "0") if c.chance("restart", 0.6) else f.variable("running")
                with loop(f, "j", 0, m) as j:
                    f.emit(*c.shuffled("order", [f"{running} += {w[i, j]};", f"{a[i, j]} = {running};"]))
        case "lines":
            with loop(f, "i", 0, n) as i:
                with loop(f, "j", 1, m, order="up") as j:
                    f.emit(f"{a[i, j]} = {half} * {a[i, j - 1]} + {w[i, j]};")
                with loop(f, "j", 0, m - 1, order="down") as j:
                    f.emit(f"{a[i, j]} -= {half} * {a[i + c.chance('coupled', 0.2), j + 1]};")
        case "filter":
            with loop(f, "i", 0, n) as i:
                last, before = f.temporary("last", "0"), f.temporary("before", "0")
                with loop(f, "j", 0, m) as j:
                    f.emit(f"{a[i, j]} = {w[i, j]} + {half} * {last} - {f.constant(0.25)} * {before};")
                    f.emit(*c.shuffled("order", [f"{before} = {last};", f"{last} = {a[i, j]};"]))
        case "wavefront":
            with loops(f, ("i", 1, n), ("j", 1, m)) as (i, j):
                across = a[i - 1, j + c.integer("lean", 0, 2) - 1]
                f.emit(f"{a[i, j]} = MAX({across} + {w[i, j]}, MIN({a[i - 1, j]}, {a[i, j - 1]}) + 1);")
        case "paths":
            a.fill = Fill(0 if c.chance("no negative cycles", 0.8) else -1, 60)
            order = c.pick("order", ["kij", "kji", "ijk"])
            with loops(f, *((name, 0, n) for name in order)) as index:
                i, j, k = (index[order.index(name)] for name in "ijk")
                f.emit(f"{a[i, j]} = MIN({a[i, j]}, {a[i, k]} + {a[k, j]});")
        case "intervals":
            with (
                loop(f, "i", 0, n, order="down") as i,
                loop(f, "j", i + 1, n) as j,
                loop(f, "k", i + c.chance("inner splits", 0.8), j) as k,
            ):
                f.emit(f"{a[i, j]} = MAX({a[i, j]}, {a[i, k]} + {a[k + 1, j]});")
