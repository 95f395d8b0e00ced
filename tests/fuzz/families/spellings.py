"""Spells `target += alpha * left * right`, for each product that BLAS has a name for."""

from collections.abc import Callable
from dataclasses import dataclass

from fuzz.arrays import Array, array
from fuzz.choices import Choices
from fuzz.function import Function
from fuzz.index import ONE, ZERO, Index, minimum
from fuzz.loops import loop, loops, unrolled


@dataclass(frozen=True)
class Product:
    """The counters that subscript each operand. Those that the target lacks are summed over."""

    target: str
    left: str
    right: str
    symmetric: bool = False
    """Both factors are one array, and only a triangle of the target is computed."""


PRODUCTS = {
    "dot": Product("", "k", "k"),
    "axpy": Product("i", "i", ""),
    "gemv": Product("i", "ik", "k"),
    "ger": Product("ij", "i", "j"),
    "gemm": Product("ij", "ik", "kj"),
    "syrk": Product("ij", "ik", "jk", symmetric=True),
}
_WEIGHTS = {"dot": 2, "axpy": 2, "gemv": 4, "ger": 2, "gemm": 7, "syrk": 3}

_DOT = """static $T @(long count, const $T *u, long du, const $T *v, long dv) {
    $T sum = 0;
    for (long at = 0; at < count; at++)
        sum += u[at * du] * v[at * dv];
    return sum;
}"""
_AXPY = """static void @(long count, $T factor, const $T *u, long du, $T *v, long dv) {
    for (long at = 0; at < count; at++)
        v[at * dv] += factor * u[at * du];
}"""
_MULTIPLY_ADD = "static inline $T @($T sum, $T u, $T v) { return sum + u * v; }"

At = dict[str, Index]


def spelling(f: Function, only: str | None = None) -> None:
    # The algorithm comes from the seed alone, so that shrinking a spelling cannot change it.
    algorithm = only or Choices(f.choices.seed).weighted("algorithm", _WEIGHTS)
    f.features.add(f"algorithm: {algorithm}")
    _Speller(f, PRODUCTS[algorithm]).write()


class _Speller:
    def __init__(self, f: Function, product: Product) -> None:
        self.f, self.product = f, product
        c = f.choices
        names = list(dict.fromkeys(product.target + product.left + product.right))
        self.order = c.shuffled("order", names)
        self.size = {name: f.size(f"n{name}") for name in names if not (product.symmetric and name == "j")}
        if product.symmetric:
            self.size["j"] = self.size["i"]
        self.triangle = f.feature("triangle", {"lower": 1, "upper": 1}) if product.symmetric else ""
        self.left = self._array("a", product.left)
        self.right = self.left if product.symmetric else self._array("b", product.right)
        self.target = self._array("c", product.target, written=True)
        if not self.target and f.feature("dot into", {"variable": 3, "memory": 1}) == "memory":
            self.target = array(f, "c", 1, written=True)
        self.alpha = f.feature("alpha", {"none": 3, "scaled": 2}) == "scaled" and bool(product.right)
        self.sign = f.feature("sign", {"+": 6, "-": 1})
        sums = "k" in names and bool(product.target)
        self.start = f.feature("start", {"kept": 2, "zeroed": 3, "scaled": 2}) if sums else "kept"
        self.reshaping = f.feature("reshaping", {"none": 6, "tiled": 2, "unrolled": 2, "tiled and unrolled": 0.5})
        self.tiled = [name for name in self.order if "tiled" in self.reshaping and not c.chance(f"{name}.whole", 0.3)]
        if self.triangle:  # The inner edge of the triangle is a bound already.
            self.tiled = [name for name in self.tiled if name != max("ij", key=self.order.index)]
        self.tiles: dict[str, tuple[Index, Index]] = {}
        f.features.add(f"order: {''.join(self.order)}")

    def write(self) -> None:
        innermost = self.order[-1] == "k" and "k" not in self.tiled
        if self.start != "kept" and not (innermost and self.f.choices.chance("starts in place", 0.7)):
            with loop(self.f, "i", 0, self.size["i"]) as i:
                rest = [("j", *self._bounds("j", {"i": i}))] if "j" in self.product.target else []
                with loops(self.f, *rest) as others:
                    self._start(dict(zip("ij", (i, *others), strict=False)))
            self.start = "kept"
        self._tile_loops(self.tiled)

    def _array(self, name: str, axes: str, written: bool = False) -> Array | None:
        return array(self.f, name, tuple(self.size[axis] for axis in axes), written=written) if axes else None

    def _target(self, at: At) -> str:
        return self.target[tuple(at[x] for x in self.product.target) or 0] if self.target else self.f.variable("dot")

    def _factors(self) -> list[tuple[Array | None, str]]:
        return [(self.left, self.product.left), (self.right, self.product.right)]

    def _factor(self, operand: Array | None, axes: str, at: At) -> str:
        return operand[tuple(at[x] for x in axes)] if operand else self.f.scalar("alpha")

    def _scale(self) -> str:
        return f"{self.f.scalar('alpha')} * " if self.alpha else ""

    def _start(self, at: At) -> None:
        if self.start != "kept":
            self.f.emit(self._target(at) + (" = 0;" if self.start == "zeroed" else f" *= {self.f.scalar('beta')};"))

    def _bounds(self, name: str, at: At) -> tuple[Index, Index]:
        other = {"i": "j", "j": "i"}.get(name)
        if self.triangle and other in at:
            below = (self.triangle == "lower") == (name == "j")
            return (ZERO, at[other] + 1) if below else (at[other], self.size[name])
        return self.tiles.get(name, (ZERO, self.size[name]))

    def _tile_loops(self, names: list[str]) -> None:
        if not names:
            self._point_loops(self.order, {})
            return
        name, width = names[0], self.f.choices.pick("tile", [16, 8, 32, 5])
        with loop(self.f, name * 2, 0, self.size[name], width, order="up") as first:
            self.tiles[name] = first, minimum(first + width, self.size[name])
            self._tile_loops(names[1:])

    def _point_loops(self, names: list[str], at: At) -> None:
        name = names[0]
        if len(names) > 1:
            with loop(self.f, name, *self._bounds(name, at)) as index:
                self._point_loops(names[1:], at | {name: index})
        elif name == "k":
            self._sum(at)
        else:
            self._update(name, at)

    def _innermost(self, name: str, at: At, statement: Callable[[At, int], None], lanes: int) -> None:
        def body(indices: list[Index]) -> None:
            for lane, index in enumerate(indices):
                statement(at | {name: index}, lane)

        if lanes > 1:
            unrolled(self.f, name, *self._bounds(name, at), lanes, body)
        else:
            with loop(self.f, name, *self._bounds(name, at)) as index:
                body([index])

    def _lanes(self) -> int:
        return self.f.choices.pick("lanes", [2, 4, 3]) if "unrolled" in self.reshaping else 1

    def _lines(self, name: str, at: At, operands: list[tuple[Array | None, str]]) -> list[str] | None:
        """The count, and a pointer and a step for each operand, where the innermost loop is to be a helper's."""
        if "unrolled" in self.reshaping or not self.f.choices.chance("loop in a helper", 0.25):
            return None
        low, high = self._bounds(name, at)
        counter = Index("counter", text=name, within=(low, high))
        arguments = [str(high - low)]
        for operand, axes in operands:
            line = operand and operand.line(tuple((at | {name: counter})[x] for x in axes), counter, low)
            if not line:
                return None
            arguments.append(f"{line[0]}, {line[1]}")
        self.f.features.add("helper: the innermost loop")
        self.f.non_negative.append(self.size[name] - ONE)
        return arguments

    def _add(self, target: str, sign: str, scale: str, factors: list[str]) -> None:
        f = self.f
        u, v = f.choices.shuffled("factors", factors)
        forms = {"compound": 8, "spelled out": 3, "sum last": 1, "product in a temporary": 2, "helper": 1}
        match f.feature("statement", forms):
            case "spelled out":
                f.emit(f"{target} = {target} {sign} {scale}{u} * {v};")
            case "sum last":
                f.emit(f"{target} = {'-' * (sign == '-')}{scale}{u} * {v} + {target};")
            case "product in a temporary":
                f.emit(f"{target} {sign}= {scale}{f.temporary('product', f'{u} * {v}')};")
            case "helper":
                helper = f.helper("multiply_add", _MULTIPLY_ADD)
                f.emit(f"{target} = {helper}({target}, {'-' * (sign == '-')}{scale}{u}, {v});")
            case _:
                f.emit(f"{target} {sign}= {scale}{u} * {v};")

    def _sum(self, at: At) -> None:
        """The innermost loop runs along the sum."""
        f, lanes = self.f, self._lanes()

        def factors(point: At) -> list[str]:
            return [self._factor(operand, axes, point) for operand, axes in self._factors()]

        if arguments := self._lines("k", at, self._factors()):
            total = f"{f.helper('dot', _DOT)}({', '.join(arguments)})"
        elif f.feature("accumulator", {"the target": 2, "a temporary": 3}) == "a temporary":
            count = lanes if f.choices.chance("a sum for each lane", 0.5) else 1
            sums = [f.temporary("sum", "0") for _ in range(count)]
            self._innermost("k", at, lambda point, lane: self._add(sums[lane % count], "+", "", factors(point)), lanes)
            total = sums[0] if count == 1 else f"({' + '.join(sums)})"
        else:
            self._start(at)
            self._innermost(
                "k",
                at,
                lambda point, _: self._add(self._target(point), self.sign, self._scale(), factors(point)),
                lanes,
            )
            return
        target, total = self._target(at), self._scale() + total
        if self.start == "scaled":
            f.emit(f"{target} = {f.scalar('beta')} * {target} {self.sign} {total};")
        else:
            f.emit(
                f"{target} = {'-' * (self.sign == '-')}{total};"
                if self.start == "zeroed"
                else f"{target} {self.sign}= {total};"
            )

    def _update(self, name: str, at: At) -> None:
        """The innermost loop runs along the target, so one factor stays the same throughout."""
        f = self.f
        fixed, moving = sorted(self._factors(), key=lambda factor: name in factor[1])
        if arguments := self._lines(name, at, [moving, (self.target, self.product.target)]):
            factor = f"{'-' * (self.sign == '-')}{self._scale()}{self._factor(*fixed, at)}"
            f.emit(f"{f.helper('axpy', _AXPY)}({', '.join([arguments[0], factor, *arguments[1:]])});")
            return
        hoisted = ""
        if f.feature("fixed factor", {"in place": 1, "hoisted": 1}) == "hoisted":
            hoisted = f.temporary("factor", self._scale() + self._factor(*fixed, at))

        def statement(point: At, _: int) -> None:
            factors = [hoisted or self._factor(*fixed, point), self._factor(*moving, point)]
            self._add(self._target(point), self.sign, "" if hoisted else self._scale(), factors)

        self._innermost(name, at, statement, self._lanes())
