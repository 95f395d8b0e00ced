"""Collapse: two levels of repetition become one."""

from dataclasses import replace

from loopwright.model.formula import Formula
from loopwright.model.language import Model
from loopwright.model.refactor.algebra import Column, changed, moved, scaled, written, zeros
from loopwright.model.refactor.draft import Draft, changed_model, joined_comments
from loopwright.model.refactor.levels import Level, Tiling, links


def collapse(model: Model, name: str) -> Model:
    """The task repeats what its inner task did, and dimensions that carry on from each other become one.

    T = U over [H/4, W],  U = F over [4, 3]   ->   T = F over [H, W, 3]
    """
    return changed_model(model, "collapse", name, lambda draft: _collapse(draft, Level.of(draft, name)))


def _collapse(draft: Draft, outer: Level) -> None:
    inner = Level.of(draft, outer.task.repeat)
    if outer.dependences:
        raise draft.refusal(f"its delays carry whole arrays between repetitions of `{inner.name}`")
    if len(processors := draft.processors(outer.name, inner.name)) > 1:
        raise draft.refusal(f"it and `{inner.name}` are on different processors: {', '.join(sorted(processors))}")
    around = {it.port: it for it in outer.tilings}
    tilings = [_composed(draft, around[it.array], it, inner) for it in inner.tilings]
    dependences = [(*zeros(len(outer.over)), *it) for it in inner.dependences.values()]

    # Each dimension that is left, with the one whose steps it takes.
    extents, steps = dict(enumerate((*outer.over, *inner.over))), {n: n for n in range(len(outer.over + inner.over))}
    for fine in (len(outer.over) + n for n in range(len(inner.over)) if n not in inner.ordered):
        for coarse in range(len(outer.over)):
            if all(it.paving[steps[coarse]] == scaled(it.paving[fine], extents[fine]) for it in tilings):
                extents[coarse] *= extents.pop(fine)
                steps[coarse] = steps.pop(fine)
                break
    tilings = [replace(it, paving=tuple(it.paving[n] for n in steps.values())) for it in tilings]
    draft.allocate_alike({inner.name: outer.name})
    draft.tasks[outer.name] = replace(
        outer.task,
        repeat=inner.task.repeat,
        over=written(extents.values()),
        **links(tilings),
        delays=inner.delays(tuple(it[n] for n in extents) for it in dependences),
        group=outer.task.group or inner.task.group,
        comment=joined_comments(outer.task, inner.task),
    )


def _composed(draft: Draft, outer: Tiling, inner: Tiling, level: Level) -> Tiling:
    """One tiler can do the work of two if the inner one never wraps around, or does so just where the array does."""
    for axis, (extent, step) in enumerate(zip(inner.shape, outer.fitting, strict=True)):
        if draft.algebra.is_whole_turn(scaled(step, extent), outer.shape):
            continue
        spellings = (inner, _reduced(inner, axis))
        if not (inside := [it for it in spellings if it.stays_inside(axis, level.over, draft.algebra)]):
            raise draft.refusal(
                f"the tiler of `{inner.port}` in `{level.name}` wraps around dimension {axis} of `{inner.array}`, "
                f"which is only a part of `{outer.array}`"
            )
        inner = inside[0]

    def through(column: Column) -> Column:
        return moved(zeros(len(outer.shape)), outer.fitting, column)

    return replace(
        inner,
        array=outer.array,
        shape=outer.shape,
        origin=moved(outer.origin, outer.fitting, inner.origin),
        paving=(*outer.paving, *map(through, inner.paving)),
        fitting=tuple(map(through, inner.fitting)),
    )


def _reduced(tiling: Tiling, axis: int) -> Tiling:
    """The same without whole turns along an axis: in an extent of 4, steps of 3 from -1 are steps of -1 from 3."""
    if (extent := tiling.shape[axis].value) is None:
        return tiling

    def within(value: Formula) -> Formula:
        return value if value.value is None else Formula.of(value.value % extent)

    start = within(tiling.origin[axis])

    def step(column: Column) -> Column:
        return changed(column, axis, within(start + column[axis]) - start)

    paving, fitting = tuple(map(step, tiling.paving)), tuple(map(step, tiling.fitting))
    return replace(tiling, origin=changed(tiling.origin, axis, start), paving=paving, fitting=fitting)
