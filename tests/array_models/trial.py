"""Takes a random model through a refactoring, UML and the optimiser, and compares its program with the definition."""

from dataclasses import dataclass, replace
from random import Random

import harness
import numpy as np
from model_commands import forced, trace_in

from array_models.definition import assert_same
from array_models.pipelines import PipelineMaker
from array_models.refactorings import chains, repeated, with_factors
from array_models.samples import random_model
from loopwright import arrayol
from loopwright.build.models.interface import widest_interface
from loopwright.build.models.linking import program_of
from loopwright.build.models.staging import staged
from loopwright.model.formula import STREAM
from loopwright.options import Options

KINDS = ("plain", "fused", "plain", "tiled", "collapsed", "repaved")


@dataclass(frozen=True)
class Outcome:
    kind: str
    features: frozenset
    paths: frozenset
    """That the trace shows."""


def tried(seed, target, folder):
    kind = KINDS[seed % len(KINDS)]
    sample, model = next(found for n in range(100) if (found := _refactored(kind, 100 * seed + n, folder)))
    if not sample.settings and (seed % 5 or not model.sizes):  # or its loops would be too short to become kernels
        sample, model = replace(sample, model=_batched(sample.model), settings={STREAM: 3}), _batched(model)
    arrayol.save(model, folder / "model.uml")
    model = arrayol.load(folder / "model.uml")
    checked = arrayol.check(model, sample.settings)
    fixed = {name: value for name, value in sample.settings.items() if name not in checked.open_sizes}
    paths = set()
    with staged(widest_interface(model, fixed, checked), Options(target=target, strict=True)) as stage:
        program = program_of(stage).path
        for each in sample.at_each_size():
            if each is sample or (set(each.settings) <= set(checked.open_sizes) and _is_valid(model, each.settings)):
                assert_same(_outputs(program, each, stage.lowered.sizes, folder), each.expected)
                paths |= {row["path"] for row in trace_in(folder)}
    return Outcome(kind, sample.features, frozenset(paths))


def _refactored(kind, seed, folder):
    """The sample and its new model, or None if a refactoring is refused."""
    more = {"maker": PipelineMaker} if kind in ("fused", "repaved") else {}
    model = (sample := random_model(seed, folder, **more)).model
    try:
        if kind in ("fused", "repaved"):
            model = arrayol.fuse(model, *next(chains(model)))
        if kind == "repaved":
            model = arrayol.repave(model, *next(with_factors(sample, model, repeated(model, arrayol.Compound))))
        if kind in ("tiled", "collapsed"):
            name, factors = Random(seed).choice(list(with_factors(sample, model, repeated(model))))
            model = arrayol.tile(model, name, factors)
            model = arrayol.collapse(model, name) if kind == "collapsed" else model
    except (arrayol.InputError, StopIteration, IndexError):
        return None
    return sample, model


def _batched(model):
    top = model.tasks[model.top]
    inputs, outputs = (
        {name: replace(it, shape=(STREAM, *it.shape)) for name, it in ports.items()}
        for ports in (top.inputs, top.outputs)
    )
    tilers = {name: arrayol.Tiler(name, paving=[[1, *[0] * len(it.shape)]]) for name, it in top.ports.items()}
    batch = arrayol.Repeated(inputs, outputs, model.top, [STREAM], tilers)
    return replace(model, top="Batch", tasks={"Batch": batch, **model.tasks})


def _is_valid(model, settings):
    try:
        arrayol.check(model, settings, code=False)
    except arrayol.InputError:
        return False
    return True


def _outputs(program, sample, open_sizes, folder):
    words = [f"--set={name}={value}" for name, value in sample.settings.items() if name in open_sizes]
    for name, array in sample.inputs.items():
        np.save(folder / f"{name}.npy", array)
        words += ["--in", f"{name}={name}.npy"]
    words += [word for name in sample.expected for word in ("--out", f"{name}={name}.npy")]
    (folder / "trace").touch()
    harness.execute([program, *words], folder, forced(folder))
    return {name: np.load(folder / f"{name}.npy") for name in sample.expected}
