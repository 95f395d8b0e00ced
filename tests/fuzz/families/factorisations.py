"""Factorisations and solves as textbooks spell them."""

from collections.abc import Callable
from contextlib import nullcontext

from fuzz.arrays import Array, Fill, array
from fuzz.function import Function
from fuzz.index import ZERO, Index
from fuzz.loops import loop


def textbook(f: Function) -> None:
    writer = _Writer(f)
    kinds = {"elimination": 3, "pivoted": 3, "doolittle": 3, "outer_products": 2, "cholesky": 5, "substitution": 3}
    getattr(writer, f.feature("textbook", kinds))()


class _Writer:
    def __init__(self, f: Function) -> None:
        self.f, self.c = f, f.choices
        (self.n,) = f.shape("n", 50, 150)
        self.a = self._matrix("a")
        self.slip = int(f.feature("slip", {"none": 6, "one": 1}) == "one")

    def elimination(self) -> None:
        self._dominate()
        with loop(self.f, "k", 0, self.n, order="up") as k:
            self._eliminate(k)

    def pivoted(self) -> None:
        f, a, n, size = self.f, self.a, self.n, self.f.maths("fabs")
        with loop(f, "i", 0, n) as i:
            f.emit(f"{a[i, n - 1 - i]} += 4;")
        with loop(f, "k", 0, n, order="up") as k:
            row = f.index_temporary("row", str(k), n)
            best = f.temporary("best", f"{size}({a[k, k]})") if self.c.chance("best is kept", 0.5) else ""
            with loop(f, "i", k + 1, n, order="up") as i:
                candidate, relation = f"{size}({a[i, k]})", self.c.pick("relation", [">", ">", ">="])
                noted = f" {best} = {candidate};" * bool(best)
                f.emit(f"if ({candidate} {relation} {best or f'{size}({a[row, k]})'}) {{ {row} = {i};{noted} }}")
            if self.c.chance("recorded", 0.6):
                f.emit(f"{array(f, 'pivots', 1, written=True, element='int')[k]} = {row};")
            tested, first = self.c.chance("tested", 0.5), self.c.pick("swapped from", [ZERO, ZERO, k])
            with f.block(f"if ({row} != {k})") if tested else nullcontext(), loop(f, "j", first, n) as j:
                old = f.temporary("old", a[k, j])
                f.emit(f"{a[k, j]} = {a[row, j]};", f"{a[row, j]} = {old};")
            self._eliminate(k)

    def doolittle(self) -> None:
        f, a, n, lower, upper = self.f, self.a, self.n, self._matrix("lower"), self._matrix("upper")
        self._dominate()
        with loop(f, "k", 0, n, order="up") as k:
            with loop(f, "j", k, n) as j:
                f.emit(f"{upper[k, j]} = {self._less(a[k, j], k, lambda p: f'{lower[k, p]} * {upper[p, j]}')};")
            form = f.feature("doolittle", {"plain": 2, "unit diagonal": 2, "each term divided": 2})
            with loop(f, "i", k + (form != "unit diagonal"), n) as i:
                if form == "each term divided":
                    f.emit(f"{lower[i, k]} = {a[i, k]} / {upper[k, k]};")
                    with loop(f, "p", self.slip, k) as p:
                        f.emit(f"{lower[i, k]} -= {lower[i, p]} * {upper[p, k]} / {upper[k, k]};")
                else:
                    rest = self._less(a[i, k], k, lambda p: f"{lower[i, p]} * {upper[p, k]}")
                    f.emit(f"{lower[i, k]} = {f'{i} == {k} ? 1 : ' * (form != 'plain')}{rest} / {upper[k, k]};")

    def outer_products(self) -> None:
        f, a, n, lower, upper = self.f, self.a, self.n, self._matrix("lower"), self._matrix("upper")
        self._dominate()
        with loop(f, "k", 0, n, order="up") as k:
            f.emit(f"{upper[k, k]} = {a[k, k]};")
            with loop(f, "i", k + 1, n) as i:
                f.emit(f"{lower[i, k]} = {a[i, k]} / {upper[k, k]};", f"{upper[k, i]} = {a[k, i]};")
            with loop(f, "i", k + 1 - self.slip, n) as i, loop(f, "j", k + 1, n) as j:
                f.emit(f"{a[i, j]} -= {lower[i, k]} * {upper[k, j]};")

    def cholesky(self) -> None:
        f, a, n, root = self.f, self.a, self.n, self.f.maths("sqrt")
        self._dominate()
        form = f.feature("cholesky", {"chosen": 2, "tested": 3, "diagonal apart": 3, "scaled": 1})
        lower = self._matrix("lower") if form != "diagonal apart" and self.c.chance("apart", 0.5) else a

        def rest(i: Index, j: Index) -> str:
            return self._less(
                a[j, i] if form == "diagonal apart" else a[i, j], j, lambda p: f"{lower[i, p]} * {lower[j, p]}"
            )

        with loop(f, "j", 0, n, order="up") as j:
            if form == "chosen":
                with loop(f, "i", 0, j + 1, order="up") as i:
                    x = rest(j, i)
                    f.emit(f"{lower[j, i]} = {i} == {j} ? {root}({x}) : {x} / {lower[i, i]};")
                return
            square = rest(j, j)
            if self.c.chance("named square", 0.3):
                square = f.temporary("square", square)
            if form == "tested":
                f.emit(f"if ({square} <= {self.c.pick('least', ['0', '0', '3.9951'])}) return;")
            diagonal = array(f, "diagonal", 1, written=True) if form == "diagonal apart" else None
            f.emit(f"{diagonal[j] if diagonal else lower[j, j]} = {root}({square});")
            scale = f.temporary("scale", f"1 / {root}({square})") if form == "scaled" else ""
            with loop(f, "i", j + 1, n) as i:
                x = rest(i, j)
                divided = f"* {scale}" if scale else f"/ {diagonal[j] if diagonal else lower[j, j]}"
                f.emit(f"{lower[i, j]} = {x} {divided};")

    def substitution(self) -> None:
        f, a, x, b = self.f, self.a, array(self.f, "x", 1, written=True), array(self.f, "b", 1)
        self._dominate()
        peeled = self.c.chance("peeled", 0.4)
        f.emit(*[f"{x[0]} = {b[0]} / {a[0, 0]};"] if peeled else [])
        with loop(f, "i", int(peeled), self.n, order="up") as i:
            if self.c.chance("tallied", 0.4):
                f.emit(f"{x[i]} = 0;")
                with loop(f, "p", 0, i + self.slip) as p:
                    f.emit(f"{x[i]} += {a[i, p]} * {x[p]};")
                f.emit(f"{x[i]} = ({b[i]} - {x[i]}) / {a[i, i]};")
            else:
                f.emit(f"{x[i]} = {self._less(b[i], i, lambda p: f'{a[i, p]} * {x[p]}')} / {a[i, i]};")

    def _matrix(self, name: str) -> Array:
        return array(self.f, name, (self.n, self.n), written=True, fill=Fill(divisor=128))

    def _dominate(self) -> None:
        with loop(self.f, "i", 0, self.n) as i:
            self.f.emit(f"{self.a[i, i]} += 4;")

    def _less(self, start: str, count: Index, term: Callable[[Index], str]) -> str:
        """`start`, less the sum of the terms before `count`."""
        from_zero = self.c.chance("sums from zero", 0.3)
        total = self.f.temporary("sum", "0" if from_zero else start)
        with loop(self.f, "p", self.slip, count) as p:
            self.f.emit(f"{total} {'+' if from_zero else '-'}= {term(p)};")
        return f"({start} - {total})" if from_zero else total

    def _eliminate(self, k: Index) -> None:
        f, a, n = self.f, self.a, self.n
        form = f.feature("multiplier", {"stored": 3, "reciprocal": 2, "named": 2, "negated": 2})
        scale = f.temporary("scale", f"1 / {a[k, k]}") if form == "reciprocal" else ""
        with loop(f, "i", k + 1, n, parallel=True) as i:
            if form in ("stored", "reciprocal"):
                f.emit(f"{a[i, k]} *= {scale};" if scale else f"{a[i, k]} /= {a[k, k]};")
                factor, first = "", k + 1 + self.slip
            else:
                factor = f.temporary("factor", f"{'-' * (form == 'negated')}{a[i, k]} / {a[k, k]}")
                first = self.c.pick("first column", [k, k + 1, ZERO])
            with loop(f, "j", first, n) as j:
                f.emit(f"{a[i, j]} {'+' if form == 'negated' else '-'}= {factor or a[i, k]} * {a[k, j]};")
