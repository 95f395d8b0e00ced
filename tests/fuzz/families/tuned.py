"""Products that were tuned by hand, often with a slip that undoing the tuning must keep."""

from contextlib import nullcontext

from fuzz.arrays import array
from fuzz.function import Function
from fuzz.index import Index, minimum
from fuzz.loops import loop, loops, unrolled


def hand_tuned(f: Function) -> None:
    writer = _Writer(f)
    kinds = ["flags", "edges", "first_tile", "tile_buffer", "jammed", "staged", "rebased"]
    getattr(writer, f.feature("tuning", dict.fromkeys(kinds, 1)))()


class _Writer:
    def __init__(self, f: Function) -> None:
        self.f, self.c = f, f.choices
        self.n, self.m, self.l = f.shape("nml", 40, 150)
        self.a, self.b = array(f, "a", (self.n, self.l)), array(f, "b", (self.l, self.m))
        self.out = array(f, "c", (self.n, self.m), written=True)
        self.width = self.c.pick("tile", [8, 4, 16, 5])
        self.slip = int(f.feature("slip", {"none": 3, "one": 1}) == "one")

    def flags(self) -> None:
        f, flag, other = self.f, self.f.size("flag", 4), array(self.f, "other", (self.l, self.n))
        with loops(f, ("i", 0, self.n), ("j", 0, self.m)) as (i, j):
            total = f.temporary("sum", "0")
            with loop(f, "k", 0, self.l) as k:
                test, x, y = f"{k if self.slip else flag} > 3", self.a[i, k], other[k, i]
                if self.c.chance("branches", 0.5):
                    f.emit(f"if ({test}) {total} += {x} * {self.b[k, j]};", f"else {total} += {y} * {self.b[k, j]};")
                else:
                    f.emit(f"{total} += ({test} ? {x} : {y}) * {self.b[k, j]};")
            keeps = f"{f.size('keeps', 4)} > 3 ? {self.out[i, j]} + {total} : " if self.c.chance("keeps", 0.5) else ""
            f.emit(f"{self.out[i, j]} = {keeps}{total};")

    def edges(self) -> None:
        f, width, breaks = self.f, self.width, self.c.chance("breaks", 0.4)
        with (
            loop(f, "ii", 0, self.n, width, order="up") as ii,
            loop(f, "jj", 0, self.m, width, order="up") as jj,
            loop(f, "x", 0, width, order="up") as x,
            loop(f, "y", 0, width + self.slip, order="up") as y,
        ):
            f.emit(*[f"if ({jj + y} >= {self.m}) break;"] * breaks)
            inside = f"{ii + x} < {self.n}" + f" && {jj + y} < {self.m}" * (not breaks)
            with f.block(f"if ({inside})"), loop(f, "k", 0, self.l) as k:
                self._add(ii + x, jj + y, k)

    def first_tile(self) -> None:
        f = self.f
        with (
            loop(f, "kk", 0, self.l, self.width, order="up") as kk,
            loops(f, ("i", 0, self.n), ("j", 0, self.m)) as (i, j),
        ):
            start = self.c.pick("start", ["= 0", "*= 2"])
            f.emit(f"if ({kk} == {self.slip * self.width}) {self.out[i, j]} {start};")
            with loop(f, "k", kk, minimum(kk + self.width, self.l)) as k:
                self._add(i, j, k)

    def tile_buffer(self) -> None:
        f, width = self.f, self.width
        with loop(f, "i", 0, self.n) as i, loop(f, "jj", 0, self.m, width, order="up") as jj:
            end = minimum(jj + width, self.m)
            f.emit(f"{f.element} sums[{width}];")
            with loop(f, "x", 0, width) as x:
                f.emit(f"sums[{x}] = 0;")
            with loop(f, "k", 0, self.l) as k, loop(f, "j", jj, end) as j:
                f.emit(f"sums[{j - jj}] += {self.a[i, k]} * {self.b[k, j]};")
            with loop(f, "j", jj + self.slip, end) as j:
                f.emit(f"{self.out[i, j]} {self.c.pick('store', ['=', '+='])} sums[{j - jj}];")

    def jammed(self) -> None:
        f, in_scalars = self.f, self.c.chance("in scalars", 0.6)

        def rows(indices: list[Index]) -> None:
            if self.slip:
                indices = [*indices[:-1], indices[0]]
            with loop(f, "j", 0, self.m) as j:
                sums = [f.temporary("sum", "0") for _ in indices] if in_scalars else []
                with loop(f, "k", 0, self.l) as k:
                    for lane, i in enumerate(indices):
                        f.emit(f"{sums[lane] if sums else self.out[i, j]} += {self.a[i, k]} * {self.b[k, j]};")
                f.emit(*(f"{self.out[i, j]} = {total};" for i, total in zip(indices, sums, strict=False)))

        unrolled(f, "i", 0, self.n, self.c.pick("lanes", [2, 4, 3]), rows)

    def staged(self) -> None:
        f, lanes = self.f, self.c.pick("lanes", [4, 8, 2])
        blocked = self.n // lanes * lanes
        with loop(f, "ii", 0, blocked, lanes, order="up") as ii, loop(f, "j", 0, self.m) as j:
            f.emit(f"{f.element} sums[{lanes}];")
            with loop(f, "r", 0, lanes) as r:
                f.emit(f"sums[{r}] = {self.out[ii, j] if self.slip else 0};")
            with loop(f, "k", 0, self.l) as k, loop(f, "r", 0, lanes) as r:
                f.emit(f"sums[{r}] += {self.a[ii + r, k]} * {self.b[k, j]};")
            with loop(f, "r", 0, lanes) as r:
                f.emit(f"{self.out[ii + r, j]} = sums[{r}];")

    def rebased(self) -> None:
        f, column = self.f, self.c.chance("one column", 0.5)
        with (
            nullcontext(self.m) if column else loop(f, "j", 0, self.m) as j,
            loop(f, "k", 0, self.n) as k,
            loop(f, "x", 0, self.n - k + self.slip) as x,
        ):
            self._add(k + x, j, k)

    def _add(self, i: Index, j: Index, k: Index) -> None:
        self.f.emit(f"{self.out[i, j]} += {self.a[i, k]} * {self.b[k, j]};")
