"""Temporary arrays that iterations reuse."""

from fuzz.arrays import array
from fuzz.function import Function
from fuzz.index import ZERO, Index
from fuzz.loops import loop


def scratch(f: Function) -> None:
    """Each row passes through a temporary array, which can be private only if no value crosses between rows."""
    c, n, m = f.choices, f.size("n"), f.size("m")
    a, b = array(f, "a", (n, m), written=True), array(f, "b", (m, m))
    passed = array(f, "work", 1, written=True) if c.chance("passed in", 0.5) else None
    if not passed:
        f.locals["work"] = f"std::vector<{f.element}> work(80);" if f.dialect.cpp else f"{f.element} work[80] = {{0}};"

    def work(index: Index) -> str:
        return passed[index] if passed else f"work[{index}]"

    leak = f.feature("scratch", {"private": 5, "partly written": 1, "conditionally written": 1, "read beyond": 1})
    with loop(f, "i", 0, n, parallel=leak == "private" and not passed and not f.dialect.cpp) as i:
        f.note_use("work", "private")
        with loop(f, "j", int(leak == "partly written"), m) as j:
            f.emit(f"{f'if ({a[i, j]} > 0) ' * (leak == 'conditionally written')}{work(j)} = {a[i, j]};")
            if c.chance("product", 0.5):
                with loop(f, "k", 0, m) as k:
                    f.emit(f"{work(j)} += {a[i, k]} * {b[k, j]};")
        with loop(f, "j", 0, m) as j:
            f.emit(f"{a[i, j]} = {work(j + (leak == 'read beyond'))} + {work(m - 1 - j)};")
        if leak in ("partly written", "read beyond"):
            f.emit(f"{work(ZERO if leak == 'partly written' else m)} = {a[i, 0]};")
