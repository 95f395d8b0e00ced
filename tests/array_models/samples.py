"""Small valid models from seeds, with all that is needed to run them."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from random import Random

import numpy as np

from array_models.definition import evaluate
from array_models.features import FEATURES, features
from array_models.functions import random_array
from array_models.tasks import OTHER_SIZES, Maker
from loopwright.model.formula import STREAM
from loopwright.model.language import Elementary, Model
from loopwright.model.sizes import Sizes


@dataclass(frozen=True)
class Sample:
    seed: int
    model: Model
    functions: dict
    features: frozenset
    settings: dict
    """Only the length of the stream, if there is one, until the sample is resized."""

    @cached_property
    def inputs(self):
        sizes, generator = Sizes(self.model, self.settings), np.random.default_rng(self.seed)
        ports = self.model.tasks[self.model.top].inputs
        return {name: random_array(generator, sizes.values(it.shape), it.type) for name, it in ports.items()}

    @cached_property
    def expected(self):
        return evaluate(self.model, self.inputs, self.functions, self.settings)

    def at_each_size(self):
        """Itself, and if it has sizes or a stream, the same model at other ones."""
        other = (OTHER_SIZES if self.model.sizes else {}) | ({STREAM: 5} if self.settings else {})
        return [self, replace(self, settings=other)] if other else [self]


def random_model(seed, folder, having=(), without=(), maker=Maker):
    """Writes its C file into the folder. `having` and `without` are among `FEATURES`."""
    sample = _drawn(seed, Path(folder) / f"functions{seed}.c", set(having), set(without), maker)
    sources = [function.source for function in sample.functions.values()]
    (Path(folder) / f"functions{seed}.c").write_text("\n".join(["#include <stdint.h>\n", *sources]))
    return sample


def coverage(seeds, having=(), without=()):
    """How many of these seeds' models have each feature."""
    counts = Counter(dict.fromkeys(FEATURES, 0))
    for seed in seeds:
        counts.update(_drawn(seed, Path("functions.c"), set(having), set(without)).features)
    return counts


def _drawn(seed, file, having, without, kind=Maker):
    assert having | without <= FEATURES
    random = Random(seed)
    for _ in range(5000):
        maker = kind(random, file)
        model = maker.model()
        if having <= (found := features(model)) and not without & found:
            names = [it.implementations[0].function for it in model.tasks.values() if isinstance(it, Elementary)]
            functions = {name: maker.functions[name] for name in names}
            return Sample(seed, model, functions, frozenset(found), {STREAM: 3} if "stream" in found else {})
    raise AssertionError(f"no model has {having} without {without}")
