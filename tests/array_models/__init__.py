"""What array models mean, and random ones to try the product on.

sample = random_model(seed, folder, having=["delay"], without=["stream"])
for each in sample.at_each_size():
    assert_same(run(each.model, each.inputs, each.settings), each.expected)
"""

from array_models.definition import assert_same, evaluate
from array_models.features import FEATURES, features
from array_models.samples import Sample, coverage, random_model

__all__ = ["FEATURES", "Sample", "assert_same", "coverage", "evaluate", "features", "random_model"]
