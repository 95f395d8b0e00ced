"""Which sizes may stay run-time arguments. An open size must check at any other value that makes the extents whole."""

from collections import Counter
from dataclasses import replace
from random import Random

import pytest
from array_models import random_model
from model.check.making import filled, leaf, mistakes, ports, write

from loopwright.model.check import check
from loopwright.model.files import load
from loopwright.model.formula import Formula
from loopwright.model.language import Allocation, Compound, Delay, Link, Model, Processor, Repeated, Tiler


def open_sizes(model, **settings):
    return " ".join(check(model, settings, code=False).open_sizes)


def checked_elsewhere(model, checked, random, tries):
    """How many other values of the open sizes could be checked."""
    count = 0
    for _ in range(tries):
        settings = {**checked.values, **{it: random.choice([1, 2, 3, 4, 6, 12]) for it in checked.open_sizes}}
        found = mistakes(model, settings)
        assert all("not a whole number" in it or "must be at least 1" in it for it in found), (model, settings, found)
        count += not found
    return count


@pytest.mark.parametrize(
    ("name", "expected"),
    [("downscaler/downscaler", "H W"), ("downscaler/video", "* H W"), ("product/blocked", "M N K B")],
)
def test_the_examples_keep_their_sizes_open(pytestconfig, name, expected):
    assert open_sizes(load(pytestconfig.rootpath / f"examples/models/{name}.toml")) == expected


@pytest.mark.parametrize(
    ("shape", "writes", "expected"),
    [
        (["N*M"], [write(["N/2"], [(["-M"], "N")], [([1], "M")])], "N M"),
        (["N", "M"], [write([0, 0], [([1, "M - 1"], "N"), ([0, "M - 1"], "M")])], "N M"),
        (["N + M"], [write([0], [([1], "N")]), write([-1], [([-1], "M")])], "N M"),
        (["2*N - 4", "M"], [write([0, 0], [([1, 0], "N - 2"), (["N - 2", 1], 2), ([0, 1], "M")])], "N M"),
        (["2*N", "M"], [write([n, 0], [([2, 0], "N"), ([0, 1], "M")]) for n in range(2)], "N M"),
        (["N", "M"], [write([0, 0], [([3, 0], "N"), ([0, 1], "M")])], "M"),
        (["N", "M"], [write([0, 0], [([1, 0], 4), ([0, 1], "M")])], "M"),
        (["N", "M"], [write([0, 0], [([1, 0], "M"), ([0, 1], "N")])], ""),
        (["N + M"], [write([0], [([1], "N")]), write([4], [([1], "M")])], "M"),
        (["N*M", 2, 3], [write([0, 0, 0], [([1, 0, 0], "N*M"), ([0, 1, 1], 6)])], "N M"),
    ],
)
def test_only_the_sizes_that_a_proof_rests_on_are_closed(shape, writes, expected):
    model = filled(shape, writes, N=4, M=4)
    assert open_sizes(model) == expected
    assert checked_elsewhere(model, check(model, code=False), Random(0), 12)


def random_symbolic(random):
    """A sound tiler, in which some sizes are then swapped for what has their value only by chance."""

    def spelt(formula):
        swaps = [{"N": 2}, {"M": 2}, {"N": Formula.of("M")}, {"K": Formula.of("N + 1")}, {"K": Formula.of("K*N/2")}]
        return (formula.given(random.choice(swaps)) if random.random() < 0.12 else formula).extent

    rank, shape, columns = random.randint(1, 2), [], []
    for axis in range(rank):
        step = Formula.of(1)
        for extent in map(Formula.of, random.choices([2, 3, "N", "M", "K", "N + 1", "N/2", "K - 1"], k=2)):
            vector = [Formula.of(random.choice([0, 1, "N"]) if it < axis else 0) for it in range(rank)]
            vector[axis] = step * random.choice([1, -1])
            columns.append((vector, extent))
            step *= extent
        shape.append(step)
    random.shuffle(columns)
    boxes = [([Formula.of(random.choice([0, -1, "M"])) for _ in shape], columns)]
    if random.random() < 0.5 and columns[0][1] != Formula.of("N/2"):
        (origin, ((vector, extent), *rest)), first = boxes[0], Formula.of(random.choice([1, "M - 1"]))
        after = [a + b * first for a, b in zip(origin, vector, strict=True)]
        boxes = [(origin, [(vector, first), *rest]), (after, [(vector, extent - first), *rest])]
    writes = [write(map(spelt, start), [([*map(spelt, v)], spelt(n)) for v, n in steps]) for start, steps in boxes]
    return filled([*map(spelt, shape)], writes, N=2, M=2, K=3)


def test_random_symbolic_tilers_hold_at_other_values():
    seen = Counter()
    for random in map(Random, range(100)):
        checked = check(model := random_symbolic(random), code=False)
        seen["closed"] += any("written once" in it for it in checked.closed.values())
        seen["elsewhere"] += checked_elsewhere(model, checked, random, 4) * bool(checked.open_sizes)
    assert seen["closed"] > 15
    assert seen["elsewhere"] > 60


def test_random_models_hold_at_other_values(tmp_path):
    count = 0
    for seed in range(60):
        sample = random_model(seed, tmp_path)
        checked = check(sample.model, sample.settings, code=False)
        count += checked_elsewhere(sample.model, checked, Random(seed), 3) * bool(checked.open_sizes)
    assert count > 50


def passed_on(source, target, **sizes):
    return Model("T", {"T": Compound(ports(x=source), ports(y=target), {}, [Link("x", "y")])}, sizes)


def test_shapes_must_be_equal_as_formulas():
    assert open_sizes(passed_on(["2*HALF", "M"], ["N", "M"], N=8, M=3, HALF="N/2")) == "N M"
    checked = check(passed_on(["N", "K"], ["M", "K"], N=8, M=8, K=2, SPARE=1), code=False)
    assert checked.open_sizes == ("K",)
    assert checked.closed["N"] == "`x` and `y` have one shape only at this value (task `T`, link `x -> y`)"
    assert checked.closed["SPARE"] == "no task uses it"


def test_a_size_that_is_set_no_longer_follows_the_others():
    assert open_sizes(passed_on(["2*HALF"], ["N"], N=8, HALF="N/2"), HALF=4) == ""


def test_a_bounded_memory_closes_its_arrays_unless_it_is_global():
    hardware = {"gpu": Processor("device", 1, {"global": 512, "constant": 64, "local": None})}
    for memory, expected in ("global", "* N"), ("constant", "*"), ("local", "* N"):
        model = replace(passed_on(["*", "N"], ["*", "N"], N=8), hardware=hardware)
        assert open_sizes(replace(model, allocations=[Allocation("T.x", "gpu", memory)])) == expected


def test_delays_close_what_decides_the_last_repetitions():
    def model(dependence, count):
        defaults = {"i": Tiler("x"), "o": Tiler("y", paving=[[1]])}
        delays = {"i": Delay("o", [dependence])}
        top = Repeated(ports(x=[]), ports(y=[count]), "E", ["N"], {}, delays=delays, defaults=defaults)
        return Model("T", {"T": top, "E": leaf(ports(i=[]), ports(o=[]))}, {"N": 8, "D": 1})

    assert open_sizes(model("-D", 1)) == "N"
    assert open_sizes(model(-2, 2)) == ""
    assert "never written" in mistakes(model(-2, 2), {"N": 1})[0]


@pytest.mark.parametrize("extent", ["*", "*/1024", "(* - 1000)/7"])
def test_a_stream_is_checked_at_a_length_that_suits_it(extent):
    assert open_sizes(passed_on([extent], [extent])) == "*"


def test_a_stream_that_works_at_one_length_gets_a_warning():
    (warning,) = check(passed_on(["*"], [5]), {"*": 5}, code=False).warnings
    assert warning.startswith("the stream's length is fixed at 5")
