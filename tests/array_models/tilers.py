"""Random tilers. Any tiler may read an array, but those that write one must cover it exactly once."""

from dataclasses import replace

from loopwright.model.formula import ONE, STREAM, ZERO, Formula
from loopwright.model.language import Tiler


def reading(random, array, rank, over, pattern, is_plain):
    """A plain one moves along one axis for each dimension, as filters do."""
    if is_plain:
        first = random.randrange(max(rank, 1))
        paving = [_along(first + n, rank, random.choice([1, 1, 2, 3])) for n in range(len(over))]
        fitting = [_along(first + n, rank, 1) for n in range(len(pattern))]
        origin = [random.choice([0, 0, -1, 1]) for _ in range(rank)]
        return Tiler(array, origin if any(origin) else None, paving, None if random.random() < 0.2 else fitting)

    def vector(steps):
        return [random.choice(steps) for _ in range(rank)]

    steps = [0, 0, 0, 1, 1, 2, 3, -1, -2]
    return Tiler(array, vector([0, 1, -1, 4, -7]), [vector(steps) for _ in over], [vector(steps) for _ in pattern])


def covering(random, array, over, pattern, is_plain, writers=1):
    """A shape, and a tiler for each writer.

    Each dimension is one digit of one axis. Shifting, mirroring and shearing a torus keep such a cover exact.
    """
    extents = [Formula.of(it) for it in (*over, *pattern, writers)]
    digits = [n for n, it in enumerate(extents) if it != ONE and it != Formula.of(STREAM)]
    rank = random.randint(1, min(3, len(digits))) if digits else random.randint(0, 1)
    if is_plain:
        axes = {n: (n if n < len(over) else n - len(over)) % max(rank, 1) for n in digits}
        digits.reverse()
    else:
        axes = {n: random.randrange(rank) for n in digits}
        random.shuffle(digits)
    shape, columns = [ONE] * rank, [[ZERO] * rank for _ in extents]
    for n in digits:
        columns[n][axes[n]] = shape[axes[n]] * (1 if is_plain else random.choice([1, 1, -1]))
        shape[axes[n]] *= extents[n]
        for later in range(axes[n] + 1, 0 if is_plain else rank):
            columns[n][later] = Formula.of(random.choice([0, 0, 1, -1, 2]))
    origin = [Formula.of(0 if is_plain else random.choice([0, 0, 1, -2, 5])) for _ in shape]
    *steps, apart = columns
    steps = [[it.extent for it in column] for column in steps]
    origins = [[(it + step * n).extent for it, step in zip(origin, apart, strict=True)] for n in range(writers)]
    tilers = [Tiler(array, it, steps[: len(over)], steps[len(over) :]) for it in origins]
    shape = [it.extent for it in shape]
    if STREAM in over:
        return (STREAM, *shape), [streamed(it, rank, over, pattern) for it in tilers]
    return tuple(shape), tilers


def streamed(tiler, rank, over, pattern, window=0):
    """For the same array with the stream as a new first axis, along which the pattern's first dimension may reach."""
    origin, paving, fitting = tiler.spelt_out(rank, over, pattern)
    return replace(
        tiler,
        origin=(0, *origin),
        paving=[(1, *[0] * rank) if extent == STREAM else (0, *it) for extent, it in zip(over, paving, strict=True)],
        fitting=[(window * (n == 0), *it) for n, it in enumerate(fitting)],
    )


def _along(axis, rank, step):
    return [step * (n == axis % rank) for n in range(rank)]
