"""The work of a check, counted in calls: it is linear in the tasks, and the same for any size of array."""

import cProfile
import pstats

from model.check.making import leaf, ports

from loopwright.model.check import check
from loopwright.model.language import Compound, Link, Model, Repeated, Tiler


def pipeline(count, side, skew):
    """No two stages have one tiler, so that none is proved by another."""
    arrays, tasks = (ports(x=["N", "N"]), ports(y=["N", "N"])), {"Copy": leaf(ports(a=[8]), ports(b=[8]))}
    for n in range(count):
        tilers = {"a": Tiler("x", paving=[[1, 0], [0, 8]]), "b": Tiler("y", paving=[[1, skew + n], [0, 8]])}
        tasks[f"T{n}"] = Repeated(*arrays, "Copy", ["N", "N/8"], tilers)
    parts = {f"p{n}": f"T{n}" for n in range(count)}
    links = map(Link, ["x", *(f"{it}.y" for it in parts)], [*(f"{it}.x" for it in parts), "y"])
    return Model("Top", {**tasks, "Top": Compound(*arrays, parts, list(links))}, {"N": side})


def calls(model):
    with cProfile.Profile() as profile:
        assert check(model, code=False).open_sizes == ("N",)
    return pstats.Stats(profile).total_calls


def test_work_grows_with_the_tasks_alone():
    calls(pipeline(1, 8, 0))
    small = calls(pipeline(50, 8, 1000))
    assert calls(pipeline(50, 1 << 28, 2000)) < 1.05 * small
    assert calls(pipeline(500, 8, 3000)) < 10.5 * small
