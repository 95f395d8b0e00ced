"""The worked numbers for copies in local memory."""

from dataclasses import replace

from model.check.making import leaf, ports

from loopwright.model.language import Model, Repeated, Tiler
from loopwright.model.reuse import Reuse, Row, reuses
from loopwright.model.sizes import Sizes

SQUARES = Repeated(ports(x=[10, 29]), {}, "E", [5, 29], {"a": Tiler("x", paving=[[2, 0], [0, 2]])})


def reuse_of(task):
    model = Model("T", {"T": task, "E": leaf(ports(a=[2, 2]), {})})
    (found,) = reuses(model, Sizes(model))
    return found


def test_a_row_reads_58_elements_116_times():
    assert reuse_of(SQUARES) == Reuse("T.a", "x", 2, Row(reads=116, distinct=58))


def test_rows_along_the_other_dimension_share_nothing():
    turned = replace(SQUARES, over=[29, 5], tilers={"a": Tiler("x", paving=[[0, 2], [2, 0]])})
    assert reuse_of(turned) == Reuse("T.a", "x", 2, Row(20, 20))


def test_a_huge_row_is_not_followed():
    assert reuse_of(replace(SQUARES, over=[5, 29 << 40])) == Reuse("T.a", "x", 2 << 40, None)
