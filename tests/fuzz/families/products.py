"""Sums of products."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from fuzz.arrays import Array, array
from fuzz.function import Function
from fuzz.index import ZERO, Index, monus
from fuzz.loops import loop, loops


def contraction(f: Function) -> None:
    """A product, often one step away from an idiom."""
    c = f.choices
    target, left, right = c.pick(
        "shape",
        [
            *[("ij", "ik", "kj")] * 4,
            ("ij", "ki", "kj"),
            ("i", "ik", "k"),
            ("i", "ki", "k"),
            ("ij", "i", "j"),
            ("", "k", "k"),
            ("pij", "pik", "pkj"),
            ("pij", "pik", "kj"),
        ],
    )
    names = list(dict.fromkeys(target + left + right))
    size = {name: f.size(f"n{name}", 6 if name == "p" else 30 if "p" in names else 70) for name in names}
    twists = ["triangle", "band", "stride", "shift", "partial sums", "skip zeros", "operator", "distance", "min-plus"]
    twist = f.feature("twist", {"none": 6, **dict.fromkeys([*twists, "side work", "feedback", "overwrite"], 1)})
    a, b = (array(f, name, tuple(size[x] for x in axes)) for name, axes in (("a", left), ("b", right)))
    out = array(f, "c", tuple(size[x] for x in target) or 1, written=True)
    at: dict[str, Index] = {}

    def element(of: Array, axes: str, shift: int = 0) -> str:
        return of[tuple(at[x] + shift for x in axes) or 0]

    def statement() -> None:
        x, y, z = element(a, left), element(b, right, twist == "shift"), element(out, target)
        scale = f"{f.scalar('alpha')} * " if c.chance("alpha", 0.4) else ""
        special = {
            "skip zeros": f"if ({x} != 0) {z} += {x} * {y};",
            "operator": f"{z} += {x} + {y};",
            "distance": f"{z} += ({x} - {y}) * ({x} - {y});",
            "min-plus": f"{z} = MIN({z}, {x} + {y});",
            "overwrite": f"{z} = {x} * {y};",
        }
        f.emit(special.get(twist, f"{z} {c.pick('sign', '+-')}= {scale}{x} * {y};"))
        if twist == "partial sums":
            f.emit(f"{f.variable('seen')} += {z};")
        elif twist == "side work":
            f.emit(f"{array(f, 'side', 1, written=True)[at[names[-1]]]} += {x};")
        elif twist == "feedback" and len(target) < 3:
            f.emit(f"{element(out, target, 1)} -= {y};")

    def nest(order: list[str]) -> None:
        if not order:
            return statement()
        name, low, high = order[0], ZERO, size[order[0]]
        if at and twist in ("triangle", "band") and (len(order) == 1 or c.chance(f"{name}.cut", 0.3)):
            outer = c.pick(f"{name}.outer", list(at.values()))
            triangles = [(ZERO, outer + 1), (ZERO, outer), (outer, high), (outer + 1, high)]
            low, high = (monus(outer, 3), outer + 2) if twist == "band" else c.pick(f"{name}.side", triangles)
        step = 2 if twist == "stride" and len(order) == 1 else 1
        parallel = name in target and twist not in ("partial sums", "side work", "feedback", "band", "triangle")
        with loop(f, name, low, high, step, parallel=parallel) as at[name]:
            nest(order[1:])
        return None

    if target and (start := c.pick("start", ["", "= 0", "*= beta"])):
        with loops(f, *((x, 0, size[x]) for x in target), parallel=True) as index:
            f.emit(f"{out[index]} {start};")
        if "beta" in start:
            f.scalar("beta")
    nest(c.shuffled("order", names))


def batch(f: Function) -> None:
    """The products of a batch, added into one result."""
    c = f.choices
    size = dict(zip("ijk", f.shape("nml", 24, 300), strict=True)) | {"p": f.size("count", 7)}
    target, left, right = c.pick(
        "shape",
        [
            *[("ij", "pik", "pkj")] * 3,
            ("ij", "pik", "pjk"),
            ("ij", "pki", "pkj"),
            ("ij", "ipk", "pkj"),
            ("ij", "pik", "kj"),
            ("ij", "ik", "kj"),
            ("i", "pik", "pk"),
            ("ij", "pi", "pj"),
        ],
    )
    operands = (("a", left), ("b", right), ("c", target))
    a, b, out = (array(f, name, tuple(size[x] for x in axes), written=name == "c") for name, axes in operands)
    summed = [x for x in "pk" if x == "p" or x in left]
    form = f.feature("batch", {"in place": 5, "one sum": 2, "a sum for each": 2, "decaying": 1, "running": 1})
    weights = array(f, "weight", 1) if c.chance("weighted", 0.3) else None
    at: dict[str, Index] = {}

    @contextmanager
    def over(names: Sequence[str]) -> Iterator[None]:
        with loops(f, *((x, 0, size[x]) for x in names)) as index:
            at.update(zip(names, index, strict=True))
            yield

    def element(of: Array, axes: str) -> str:
        return of[tuple(at[x] for x in axes)]

    def term() -> str:
        return " * ".join([*([element(weights, "p")] if weights else []), element(a, left), element(b, right)])

    if c.chance("cleared", 0.5):
        with over(target):
            f.emit(f"{element(out, target)} = 0;")
    if form == "in place":
        with over(c.shuffled("order", [*summed, *target])):
            f.emit(f"{element(out, target)} += {term()};")
    elif form in ("one sum", "a sum for each"):
        outer = [*target] if form == "one sum" else c.shuffled("order", ["p", *target])
        with over(outer):
            total = f.temporary("sum", "0")
            with over([x for x in summed if x not in outer]):
                f.emit(f"{total} += {term()};")
            f.emit(f"{element(out, target)} {c.pick('store', ['+=', '-=', '='])} {total};")
    else:
        with over("p"):
            with over(c.shuffled("order", [*summed[1:], *target])):
                f.emit(f"{element(out, target)} += {term()};")
            with over(target):
                z = element(out, target)
                f.emit(f"{z} /= 2;" if form == "decaying" else f"{f.variable('seen', kind='long')} += {z} > 0;")
