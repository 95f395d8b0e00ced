"""Calls a lowered model from a shared library, in this process."""

import ctypes

import harness
import numpy as np

from loopwright.model.lowering import lower
from loopwright.model.sizes import Sizes


class Fault(Exception):
    pass


def plainly_built(model, folder, settings=None, left_open=()):
    """With gcc alone. Gives a function of the inputs and of the settings, which raises `Fault` as the model does."""
    lowered = lower(model, Sizes(model, settings, left_open), "cpu", "model")
    source = harness.write(folder, lowered.source, f"model{len(list(folder.glob('model*.c')))}.c")
    library, checks = source.with_suffix(".so"), ["-Wall", "-Werror", "-Wno-unused", "-fsanitize=undefined"]
    words = [*checks, "-fsanitize-undefined-trap-on-error", "-fPIC", "-shared", *lowered.sources, *lowered.flags]
    harness.execute(["gcc", source, *words, "-lm", "-o", library], folder)
    loaded, top = ctypes.CDLL(library), model.tasks[model.top]
    loaded.model_fault.restype = ctypes.c_char_p

    def call(inputs, settings=settings, shaped_by=None):
        sizes, shapes = Sizes(model, settings), Sizes(model, settings if shaped_by is None else shaped_by)
        outputs = {name: np.full(shapes.values(it.shape), 77, it.type) for name, it in top.outputs.items()}
        arrays = [*(np.ascontiguousarray(inputs[name]) for name in top.inputs), *outputs.values()]
        lengths = (ctypes.c_long(sizes.value(each)) for each in lowered.sizes)
        if fault := loaded.model(*lengths, *(ctypes.c_void_p(each.ctypes.data) for each in arrays)):
            raise Fault(loaded.model_fault(fault).decode())
        return outputs

    call.lowered = lowered
    return call
