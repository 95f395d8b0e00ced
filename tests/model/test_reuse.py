"""The worked numbers for copies in local memory."""

from dataclasses import replace
from fractions import Fraction

import pytest
from model.check.making import leaf, ports

from loopwright.errors import InputError
from loopwright.model.files import load
from loopwright.model.language import Model, Repeated, Tiler
from loopwright.model.reuse import WORTH_A_COPY, GroupReads, group_reads, reuse
from loopwright.model.sizes import Sizes

SQUARES = Repeated(ports(x=[10, 29]), {}, "E", [5, 29], {"a": Tiler("x", paving=[[2, 0], [0, 2]])})
MODEL = Model("T", {"T": SQUARES, "E": leaf(ports(a=[2, 2]), {})}, {"N": 10})


def test_a_group_reads_58_elements_116_times():
    assert reuse(SQUARES, "a", MODEL, Sizes(MODEL)) == WORTH_A_COPY == 2
    assert group_reads(SQUARES, "a", MODEL, Sizes(MODEL)) == GroupReads(reads=116, distinct=58, along=(0,), share=2)


def test_groups_along_the_other_dimension_share_nothing():
    assert group_reads(SQUARES, "a", MODEL, Sizes(MODEL), between=1) == GroupReads(20, 20, (0, 1), 4)


@pytest.mark.parametrize("left_open", [(), ("H", "W")])
def test_the_downscaler_reuses_too_little(pytestconfig, left_open):
    model = load(pytestconfig.rootpath / "examples/models/downscaler/downscaler.toml")
    found = [reuse(model.tasks[it], "pixels", model, Sizes(model, {}, left_open)) for it in ("Horizontal", "Vertical")]
    assert [round(float(it), 3) for it in found] == [1.375, 1.556]


def test_reuse_that_depends_on_an_open_size_takes_its_usual_value():
    assert reuse(replace(SQUARES, over=["N", 1]), "a", MODEL, Sizes(MODEL, {}, ["N"])) == Fraction(40, 290)


def test_a_huge_group_is_refused():
    with pytest.raises(InputError, match="at most 1048576 can be followed"):
        group_reads(replace(SQUARES, over=[5, 1 << 40]), "a", MODEL, Sizes(MODEL))
