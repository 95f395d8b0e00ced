"""A new layout for the arrays between two tasks, with an axis for each dimension of the producer and of its pattern.

Then every dimension of the producer writes slabs, however skewed or interleaved its own tiler is.
"""

from dataclasses import replace

from loopwright.model.formula import ONE
from loopwright.model.refactor.algebra import Algebra, Column, along, ratio, scaled, zeros
from loopwright.model.refactor.common_space import Chain
from loopwright.model.refactor.levels import Level, Tiling


def as_written(chain: Chain) -> Chain | None:
    """Possible where nobody else sees the arrays, and the consumer moves only along the producer's own vectors."""
    producer, consumer, made = chain.producer, chain.consumer, dict[Tiling, Tiling]()
    for array in set(chain.feeds.values()):
        writer, *others = (it for it in producer.tilings if it.array == array)
        if others or writer.is_default or array in chain.exported:
            return None
        shape, count = (*producer.over, *writer.pattern), len(producer.over)
        axes = tuple(along(n, len(shape)) for n in range(len(shape)))
        plain = replace(writer, shape=shape, origin=zeros(len(shape)), paving=axes[:count], fitting=axes[count:])
        readers = [it for it in chain.readers if chain.feeds[it.array] == array]
        for reader in readers:
            if not (found := _translated(reader, consumer, writer, shape, chain.draft.algebra)):
                return None
            made[reader] = found
        chain = replace(chain, producer=_with(chain.producer, {writer: plain}))
    return replace(chain, consumer=_with(consumer, made))


def _translated(reader: Tiling, level: Level, writer: Tiling, shape: Column, algebra: Algebra) -> Tiling | None:
    basis = (*writer.paving, *writer.fitting)

    def coordinates(column: Column) -> Column | None:
        ratios = [(n, ratio(column, unit)) for n, unit in enumerate(basis) if shape[n] != ONE]
        whole = [(abs(algebra.now(it)), n, it) for n, it in ratios if it is not None and algebra.is_whole(it)]
        return along(min(whole)[1], len(shape), min(whole)[2]) if whole else None

    if len(reader.shape) != len(writer.shape):
        return None
    offset = tuple(a - b for a, b in zip(reader.origin, writer.origin, strict=True))
    columns = [offset, *reader.paving, *reader.fitting]
    if len(found := [it for it in map(coordinates, columns) if it is not None]) < len(columns):
        return None
    steps, count = tuple(found[1:]), len(reader.paving)
    made = replace(reader, shape=shape, origin=found[0], paving=steps[:count], fitting=steps[count:])
    wraps = [n for n in range(len(shape)) if not made.stays_inside(n, level.over, algebra)]
    return made if all(algebra.is_whole_turn(scaled(basis[n], shape[n]), writer.shape) for n in wraps) else None


def _with(level: Level, tilings: dict[Tiling, Tiling]) -> Level:
    return replace(level, tilings=tuple(tilings.get(it, it) for it in level.tilings))
