"""Tiling: one repetition becomes two levels."""

from collections.abc import Sequence
from dataclasses import replace

from loopwright.model.formula import ONE, Formula
from loopwright.model.language import Delay, Model
from loopwright.model.refactor.algebra import along, written, zeros
from loopwright.model.refactor.blocks import Block
from loopwright.model.refactor.draft import Draft, changed_model
from loopwright.model.refactor.levels import Level, Tiling, divided, links


def tile(model: Model, name: str, factors: Sequence[int]) -> Model:
    """The task repeats a new one, which holds a block of the old repetitions.

    T = F over [H, W]   ->   T = TTile over [H/4, W/8],  TTile = F over [4, 8]
    """
    return changed_model(model, "tile", name, lambda draft: _tile(draft, Level.of(draft, name), factors))


def _tile(draft: Draft, level: Level, factors: Sequence[int]) -> None:
    over, extents, rank = divided(draft, level, factors), tuple(map(Formula.of, factors)), len(factors)
    block = Block(draft, level, extents, zeros(rank), [along(n, rank, it) for n, it in enumerate(extents)])
    cut = [n for n, extent in enumerate(over) if extent != ONE]
    crossing = [port for port, dependence in level.dependences.items() if any(dependence[n] for n in cut)]
    sources = [level.task.delays[port].source for port in crossing]
    for source in sources:
        if not level.neighbour(source):
            raise draft.refusal(
                f"the delays from `{source}` would cross tiles, which works only for one step along one dimension; "
                "give the dimensions that they run along their whole extents"
            )
    defaults = {it.port: it for it in level.tilings if it.is_default}
    tilings = [block.take(it) for it in level.tilings if not (it.is_default and it.port in (*crossing, *sources))]

    # A tile hands its last layer of results to the next, which takes it through its default link.
    delays, layers = {}, dict[str, str]()
    for port in crossing:
        source = level.task.delays[port].source
        if source not in layers:
            pattern = draft.algebra.column(draft.tasks[level.task.repeat].outputs[source].shape)
            layer = _layer(block, replace(defaults[port], port=source, is_output=True, pattern=pattern))
            layers[source] = layer.array
            tilings += [_edge(block, defaults[source], layer)] if source in defaults else []
        tilings.append(_edge(block, defaults[port], layer := _layer(block, defaults[port])))
        delays[layer.array] = Delay(layers[source], written(level.dependences[port]))
    inner = draft.add(f"{level.name}Tile", block.task(), after=level.name)
    draft.tasks[level.name] = replace(level.task, repeat=inner, over=written(over), **links(tilings), delays=delays)


def _across(block: Block, port: str) -> list[int]:
    """The dimensions of a layer: those of the block that the port's delay does not run along."""
    steps = block.level.dependences[block.level.delays_of(port)[0]]
    return [n for n, extent in enumerate(block.over) if extent != ONE and not steps[n]]


def _layer(block: Block, default: Tiling) -> Tiling:
    """Gives the block a port with a pattern for each repetition on one of its faces."""
    across = _across(block, default.port)
    shape = (*(block.over[n] for n in across), *_squeezed(default))
    rank = len(shape)
    layer = replace(
        default,
        array=block.port_name(f"{default.port}_{'last' if default.is_output else 'first'}"),
        shape=shape,
        origin=zeros(rank),
        paving=tuple(along(across.index(n), rank) if n in across else zeros(rank) for n in range(len(block.over))),
        fitting=tuple(along(n, rank) for n in range(len(across), rank)) or (zeros(rank),) * len(default.pattern),
    )
    block.inner.append(layer)
    return layer


def _edge(block: Block, default: Tiling, layer: Tiling) -> Tiling:
    """The default link of the outer level."""
    fitting = (*(default.paving[n] for n in _across(block, default.port)), *default.fitting[: len(_squeezed(default))])
    return replace(default, port=layer.array, pattern=layer.shape, paving=block.paving(default), fitting=fitting)


def _squeezed(tiling: Tiling) -> tuple[Formula, ...]:
    """The two ends of a delay may spell a scalar differently."""
    return () if tiling.pattern == (ONE,) else tiling.pattern
