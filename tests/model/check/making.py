"""Short ways to make models for the checker, whose C files need not exist."""

from pathlib import Path
from typing import NamedTuple

from loopwright.errors import InputError
from loopwright.model.check import check
from loopwright.model.language import Compound, Elementary, Implementation, Link, Model, Port, Reshape, Tiler


class Writes(NamedTuple):
    origin: list
    paving: list
    fitting: list
    over: list
    pattern: list


def write(origin, paving, fitting=()):
    """From pairs of a vector and the steps along it."""
    return Writes(list(origin), *([it[n] for it in pairs] for n in (0, 1) for pairs in (paving, fitting)))


def ports(**shapes):
    return {name: Port("float32", shape) for name, shape in shapes.items()}


def leaf(inputs, outputs, **options):
    return Elementary(inputs, outputs, [Implementation(Path("f.c"), "f", **options)])


def filled(shape, writes, **sizes):
    """Reshapes that write the array `out` together."""
    links = [
        Link(f"s{n}", "out", Reshape(it.over, it.pattern, Tiler(""), Tiler("", it.origin, it.paving, it.fitting)))
        for n, it in enumerate(writes)
    ]
    sources = ports(**{it.source: [1] for it in links})
    return Model("Top", {"Top": Compound(sources, ports(out=shape), {}, links)}, sizes)


def mistakes(model, settings=None):
    try:
        check(model, settings, code=False)
    except InputError as error:
        return str(error).splitlines()
    return []
