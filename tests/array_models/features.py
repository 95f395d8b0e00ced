"""What a model makes use of."""

from collections import Counter

import numpy as np

from array_models.definition import elements
from loopwright.model.formula import STREAM, Formula
from loopwright.model.language import Compound, Elementary, Repeated
from loopwright.model.sizes import Sizes

FEATURES = {
    *("negative", "skewed", "wrapping", "overlapping", "several-writers"),
    *("nested", "nested-3", "compound", "chain", "fan-out", "shared-task", "reshape", "joint-reshapes"),
    *("delay", "delay-2d", "delay-forward", "delay-distance-2", "two-delays", "output-default", "condition"),
    *("stream", "symbolic", "symbolic-pattern", "rank-0", "float", "parameter-order"),
}


def features(model):
    sizes = Sizes(model, {STREAM: 3})
    tests = {Elementary: _of_elementary, Repeated: _of_repeated, Compound: _of_compound}
    found = [pair for task in model.tasks.values() for pair in tests[type(task)](task, model, sizes)]
    ports = [port for task in model.tasks.values() for port in task.ports.values()]
    names = {name for port in ports for extent in port.shape for name in Formula.of(extent).names}
    found += [
        ("stream", STREAM in names),
        ("symbolic", names - {STREAM}),
        ("rank-0", any(not it.shape for it in ports)),
        ("float", any(it.type.startswith("float") for it in ports)),
        ("nested", _depth(model, model.top) >= 2),
        ("nested-3", _depth(model, model.top) >= 3),
    ]
    return {name for name, is_there in found if is_there}


def _depth(model, name):
    task = model.tasks[name]
    return isinstance(task, Repeated) + max((_depth(model, it) for it in task.uses), default=0)


def _of_elementary(task, model, sizes):
    parameters = task.implementations[0].parameters or list(task.ports)
    yield "symbolic-pattern", any(it not in task.ports for it in parameters)
    yield "parameter-order", [it for it in parameters if it in task.ports] != list(task.ports)


def _of_repeated(task, model, sizes):
    inner, over = model.tasks[task.repeat], sizes.values(task.over)
    for name, tiler in task.tilers.items():
        shape, pattern = sizes.values(task.ports[tiler.array].shape), sizes.values(inner.ports[name].shape)
        origin, paving, fitting = tiler.spelt_out(len(shape), over, pattern)
        columns = np.array([sizes.values(it) for it in (*paving, *fitting)], int).reshape(
            len(over + pattern), -1 if shape else 0
        )
        reach = columns * (np.array(over + pattern)[:, None] - 1)
        lowest, highest = (sizes.values(origin) + side(reach, 0).sum(0) for side in (np.minimum, np.maximum))
        yield "negative", (reach < 0).any()
        yield "skewed", ((reach != 0).sum(1) > 1).any()
        yield "wrapping", (lowest < 0).any() or (highest >= shape).any()
        if name in inner.inputs and np.prod(over) > 1:
            touched = elements(tiler, shape, over, pattern, sizes)
            first, second = list(np.ndindex(*over))[:2]
            yield "overlapping", set(touched(first)) & set(touched(second))
    written = [it.array for name, it in task.tilers.items() if name in inner.outputs]
    yield "several-writers", len(set(written)) < len(written)
    yield "two-delays", len(task.delays) > 1
    yield "output-default", any(name in inner.outputs for name in task.defaults)
    yield "condition", task.condition
    for delay in task.delays.values():
        yield "delay", True
        yield "delay-2d", len(over) > 1
        yield "delay-forward", max(delay.dependence) > 0
        yield "delay-distance-2", max(map(abs, delay.dependence)) > 1


def _of_compound(task, model, sizes):
    repeated = {part for part, name in task.parts.items() if isinstance(model.tasks[name], Repeated)}
    yield "compound", True
    yield "chain", any(not it.reshape and {end.part for end in it.ends} <= repeated for it in task.links)
    yield "fan-out", max(Counter(it.source for it in task.links).values()) > 1
    yield "shared-task", len(set(task.uses)) < len(task.uses)
    yield "reshape", any(it.reshape for it in task.links)
    yield "joint-reshapes", max(Counter(it.target for it in task.links).values()) > 1
