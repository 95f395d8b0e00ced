"""A length to check a stream at, when none is given."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from math import lcm

from loopwright.errors import InputError
from loopwright.model.extents import lengths_in
from loopwright.model.formula import STREAM, Formula
from loopwright.model.language import Model
from loopwright.model.sizes import USUAL_STREAM, Sizes

MOST_TRIED = 4096


def stream_length(model: Model, tasks: Sequence[str], settings: Mapping[str, int]) -> int:
    """One at which extents such as `*/1024` or `(* - 1000)/7` are whole and positive, if a short search finds it."""
    sizes = Sizes(model, settings, [STREAM])
    lines = set()
    for extent in {it for name in tasks for it in lengths_in(model.tasks[name])}:
        with suppress(InputError):  # It is reported later, with its place.
            formula = sizes.formula(extent)
            offset = dict(formula.terms).get(frozenset(), Fraction())
            slope = ((formula - Formula.of(offset)) / Formula.atom(STREAM)).number
            if slope is not None and slope > 0:
                lines.add((slope, offset))
    period = lcm(*(slope.denominator for slope, _ in lines))
    least = max([Fraction(USUAL_STREAM), *((2 - offset) / slope for slope, offset in lines)])
    start = -(-least // period) * period
    tried = range(start, start + min(period, MOST_TRIED))
    return next((n for n in tried if all((a * n + b).denominator == 1 for a, b in lines)), start)
