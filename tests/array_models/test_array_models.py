"""The reference must be right before anything is compared with it."""

import ctypes
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from array_models import coverage, evaluate, random_model
from array_models.functions import random_array
from loopwright.model.language import Delay, Elementary, Implementation, Model, Port, Repeated, Tiler
from loopwright.model.sizes import Sizes

SCALAR = Port("int32")
ADD = Elementary({"a": SCALAR, "b": SCALAR}, {"sum": SCALAR}, [Implementation(Path("add.c"), "add")])
FUNCTIONS = {"add": lambda a, b, total: np.add(a, b, out=total)}


def running_sum(dependence=-1, paving=1, **more):
    task = Repeated(
        {"x": Port("int32", [4]), "start": SCALAR},
        {"sums": Port("int32", [4]), "total": SCALAR},
        "Add",
        [4],
        {"a": Tiler("x", [1], [[1]]), "sum": Tiler("sums", [0], [[paving]])},
        delays={"b": Delay("sum", [dependence])},
        defaults={"b": Tiler("start"), "sum": Tiler("total")},
    )
    model = Model("Sum", {"Sum": replace(task, **more), "Add": ADD})
    results = evaluate(model, {"x": np.int32([1, 2, 4, 8]), "start": np.int32(100)}, FUNCTIONS)
    return {name: it.tolist() for name, it in results.items()}


def test_delays_run_either_way():
    assert running_sum(-1) == {"sums": [102, 106, 114, 115], "total": 115}
    assert running_sum(1) == {"sums": [115, 113, 109, 101], "total": 115}


def test_a_condition_is_tested_after_each_repetition():
    loop = {"outputs": {"total": SCALAR}, "tilers": {"a": Tiler("x", [1], [[1]])}}
    assert running_sum(condition="sum < 105", **loop) == {"total": 106}
    assert running_sum(condition="sum < 999", **loop) == {"total": 115}


def test_each_element_must_be_written_once():
    with pytest.raises(AssertionError, match=r"sums\[0\] is written twice"):
        running_sum(paving=2)
    with pytest.raises(AssertionError, match=r"sums\[3\] is never written"):
        running_sum(over=[3])


def test_a_few_seeds_cover_every_feature():
    assert min(coverage(range(100)).values()) >= 2


@pytest.mark.parametrize("seed", range(20))
def test_random_models_are_well_defined(seed, tmp_path):
    for sample in random_model(seed, tmp_path).at_each_size():
        assert sample.expected


@pytest.mark.parametrize("seed", range(6))
def test_the_c_functions_equal_the_python_ones(seed, tmp_path):
    sample, generator = random_model(seed, tmp_path, having=["compound"]), np.random.default_rng(seed)
    subprocess.run(["gcc", "-Wall", "-Werror", "-shared", "-fPIC", *tmp_path.glob("*.c")], cwd=tmp_path, check=True)
    library, sizes = ctypes.CDLL(tmp_path / "a.out"), Sizes(sample.model)
    for name, function in sample.functions.items():
        ports = function.inputs | function.outputs
        ours = {key: random_array(generator, sizes.values(it.shape), it.type).flatten() for key, it in ports.items()}
        theirs = {key: it.copy() for key, it in ours.items()}
        function(*(ours[it] if it in ours else sizes.value(it) for it in function.parameters))
        library[name](
            *(theirs[it].ctypes if it in ours else ctypes.c_long(sizes.value(it)) for it in function.parameters)
        )
        np.testing.assert_equal(theirs, ours)
