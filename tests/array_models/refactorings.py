"""Arguments with which a random model might be refactored."""

from random import Random

from loopwright.model.language import Compound, Elementary, Repeated
from loopwright.model.sizes import Sizes


def repeated(model, of=object):
    tasks = {name: it for name, it in model.tasks.items() if isinstance(it, Repeated)}
    return [name for name, it in tasks.items() if isinstance(model.tasks[it.repeat], of)]


def with_factors(sample, model, names):
    random = Random(sample.seed)
    for name in names:
        extents = Sizes(model, sample.settings).values(model.tasks[name].over)
        yield name, [random.choice([n for n in (1, 2, 2, 3, 3, extent) if extent % n == 0]) for extent in extents]


def chains(model):
    for name, task in model.tasks.items():
        ends = [it.ends for it in task.links] if isinstance(task, Compound) else []
        for pair in dict.fromkeys((source.part, target.part) for source, target in ends):
            if all(pair) and not any(isinstance(model.tasks[task.parts[it]], Elementary) for it in pair):
                yield name, *pair
