"""Worked cases: the shapes that come out, what is kept, and what is refused."""

from dataclasses import replace
from pathlib import Path

import pytest

from loopwright.errors import InputError
from loopwright.model.check import check
from loopwright.model.files import load
from loopwright.model.language import (
    Allocation,
    Compound,
    Delay,
    Elementary,
    Implementation,
    Link,
    Model,
    Port,
    Processor,
    Repeated,
    Tiler,
)
from loopwright.model.refactor.collapse import collapse
from loopwright.model.refactor.fusion import fuse
from loopwright.model.refactor.paving import repave
from loopwright.model.refactor.tiling import tile
from loopwright.model.refactor.work import calls
from loopwright.model.sizes import Sizes

DOWNSCALER = load(Path(__file__).parents[3] / "examples/models/downscaler/downscaler.toml")
HARDWARE = {"cpu": Processor("host"), "gpu": Processor("device", memories={"global": None, "local": None})}


def fused_downscaler(**changes):
    return fuse(replace(DOWNSCALER, **changes), "Downscaler", "rows", "columns")


def shapes(task):
    return [port.shape for port in task.ports.values()]


def array(*shape):
    return Port("float32", shape)


def leaf(takes, gives):
    return Elementary({"a": array(takes)}, {"b": array(gives)}, [Implementation(Path("f.c"), "f")])


def stage(repeat, over, source, step, target, block, origin=0):
    tilers = {"a": Tiler("x", [origin], [[step]]), "b": Tiler("y", [0], [[block]])}
    return Repeated({"x": array(source)}, {"y": array(target)}, repeat, [over], tilers)


def chain(first, second, leaves, sizes=None, exported=False):
    outputs = {"y": second.outputs["y"]} | ({"middle": first.outputs["y"]} if exported else {})
    links = [Link("x", "p.x"), Link("p.y", "q.x"), Link("q.y", "y"), *[Link("p.y", "middle")] * exported]
    top = Compound(first.inputs, outputs, {"p": "P", "q": "Q"}, links)
    return Model("Top", {"Top": top, "P": first, "Q": second, **leaves}, sizes or {})


def test_the_downscaler_fuses_with_its_sizes_open():
    model = fused_downscaler()
    outer = model.tasks["HorizontalVertical"]
    assert outer.over == ("H/9", "W/8")
    assert Sizes(model, {"H": 288, "W": 352}).values(outer.over) == (32, 44)
    assert [it.paving for it in outer.tilers.values()] == [((9, 0), (0, 8)), ((4, 0), (0, 3))]
    assert shapes(model.tasks["HorizontalTile"]) == [(14, 11), (14, 3)]
    assert shapes(model.tasks["VerticalTile"]) == [(14, 3), (4, 3)]
    assert check(model).open_sizes == ("H", "W")
    assert "Horizontal" not in model.tasks
    assert model == fuse(DOWNSCALER, "Downscaler", "columns", "rows")


def test_a_larger_paving_recomputes_less():
    models = [DOWNSCALER, fused_downscaler(), repave(fused_downscaler(), "HorizontalVertical", [2, 4])]
    assert shapes(models[2].tasks["HorizontalTile"]) == [(23, 35), (23, 12)]
    assert models[2].tasks["HorizontalTile"].over == (23, 4)
    counts = [calls(it, Sizes(it, {"H": 288, "W": 352}))["ElevenToThree"] for it in models]
    assert counts == [32 * 9 * 44, 32 * 14 * 44, 16 * 23 * 44]


def test_collapse_undoes_tiling():
    tiled = tile(DOWNSCALER, "Horizontal", [4, 2])
    assert tiled.tasks["Horizontal"].over == ("H/4", "W/16")
    assert shapes(tiled.tasks["HorizontalTile"]) == [(4, 19), (4, 6)]
    undone = collapse(tiled, "Horizontal")
    assert undone.tasks.keys() == DOWNSCALER.tasks.keys()
    assert undone.tasks["Horizontal"].over == ("H", "W/8")
    assert undone.tasks["Horizontal"].tilers["pixels"].paving == ((1, 0), (0, 8))
    with pytest.raises(InputError, match="not a whole number"):
        check(tiled, {"H": 18})


def test_blocks_of_three_and_of_two_meet_at_six():
    leaves = {"F": leaf(1, 3), "G": leaf(2, 1)}
    model = chain(stage("F", "N", "N", 1, "3*N", 3), stage("G", "3*N/2", "3*N", 2, "3*N/2", 1), leaves, {"N": 8})
    fused = fuse(model, "Top", "p", "q")
    assert [fused.tasks[it].over for it in ("PQ", "PTile", "QTile")] == [("N/2",), (2,), (3,)]
    assert fused.tasks["PTile"].outputs["y"].shape == (6,)


def test_an_interleaving_producer_fuses_with_a_consumer_that_retraces_it():
    first, second = stage("F", 4, 4, 1, 12, 1), stage("G", 4, 12, 1, 4, 1)
    first = replace(first, tilers=first.tilers | {"b": Tiler("y", [0], [[1]], [[4]])})
    second = replace(second, tilers=second.tilers | {"a": Tiler("x", [0], [[1]], [[4]])})
    fused = fuse(chain(first, second, {"F": leaf(1, 3), "G": leaf(3, 1)}), "Top", "p", "q")
    assert (fused.tasks["PQ"].over, fused.tasks["PTile"].over) == ((4,), (1,))


def test_a_size_that_the_proof_needs_is_fixed_and_the_others_stay_open():
    leaves = {"F": leaf(1, 1), "G": leaf("K", 1)}
    first, second = stage("F", "N", "N + 1", 1, "N", 1), stage("G", "N - 2", "N", 1, "N - 2", 1)
    model = chain(first, second, leaves, {"N": 10, "K": 3})
    fused = fuse(model, "Top", "p", "q")
    assert fused.sizes == {"N": 10, "K": "=3"}
    assert check(fused, {"N": 20, "K": 3}, code=False).open_sizes == ("N",)
    with pytest.raises(InputError, match="the size `K` is fixed at 3, and cannot be 4"):
        check(fused, {"K": 4}, code=False)
    with pytest.raises(InputError, match="`Q` wraps around what it reads, but `P` does not wrap around `x`"):
        fuse(replace(model, sizes={"N": 10, "K": 4}), "Top", "p", "q")


def test_an_array_that_others_need_is_still_written_once():
    first, second = stage("F", 8, 8, 1, 8, 1), stage("G", 4, 8, 2, 4, 1)
    fused = fuse(chain(first, second, {"F": leaf(1, 1), "G": leaf(2, 1)}, exported=True), "Top", "p", "q")
    assert shapes(fused.tasks["PQ"]) == [(8,), (8,), (4,)]
    with pytest.raises(InputError, match=r"others need `y` too, and after fusion some .* would run twice or never"):
        fuse(chain(first, second, {"F": leaf(1, 1), "G": leaf(3, 1)}, exported=True), "Top", "p", "q")


def with_twin(model, part):
    """The top task gets a second part with the same task as this one."""
    top = model.tasks[model.top]
    task = model.tasks[top.parts[part]]
    takes, gives = task.ports
    links = [*top.links, Link(*top.inputs, f"twin.{takes}"), Link(f"twin.{gives}", "copy")]
    outputs = top.outputs | {"copy": task.outputs[gives]}
    top = replace(top, outputs=outputs, parts=top.parts | {"twin": top.parts[part]}, links=links)
    return replace(model, tasks=model.tasks | {model.top: top})


def test_tasks_that_others_use_are_left_alone():
    fused = fuse(with_twin(DOWNSCALER, "rows"), "Downscaler", "rows", "columns")
    assert fused.tasks["Horizontal"] == DOWNSCALER.tasks["Horizontal"]
    assert "Vertical" not in fused.tasks

    before = fused_downscaler()
    before = replace(before, tasks=before.tasks | {"Other": before.tasks["HorizontalVertical"]})
    after = repave(before, "HorizontalVertical", [2, 1])
    assert [name for name, task in before.tasks.items() if after.tasks[name] != task] == ["HorizontalVertical"]
    assert shapes(after.tasks["HorizontalTile2"]) == [(23, 11), (23, 3)]


def test_allocations_and_comments_follow_their_tasks():
    allocations = [Allocation("Horizontal", "gpu"), Allocation("Horizontal.wide", "gpu", "local")]
    tasks = {name: replace(it, comment=f"About {name}.") for name, it in DOWNSCALER.tasks.items()}
    model = fused_downscaler(hardware=HARDWARE, allocations=allocations, tasks=tasks)
    check(model)
    moved = Allocation("Downscaler.rows_columns", "gpu"), Allocation("HorizontalVertical.wide", "gpu", "local")
    assert model.allocations == moved
    assert model.tasks["HorizontalVertical"].comment == "About Horizontal.\nAbout Vertical."
    with pytest.raises(InputError, match="they are on different processors: cpu, gpu"):
        fused_downscaler(hardware=HARDWARE, allocations=[*allocations, Allocation("Downscaler.columns", "cpu")])


def wavefront():
    cell = Elementary({"up": array(), "left": array()}, {"b": array()}, [Implementation(Path("f.c"), "f")])
    delays = {"up": Delay("b", [-1, 0]), "left": Delay("b", [0, -1])}
    tilers, defaults = {"b": Tiler("y", paving=[[1, 0], [0, 1]])}, dict.fromkeys(delays, Tiler("x"))
    grid = Repeated({"x": array()}, {"y": array(4, 4)}, "Cell", [4, 4], tilers, delays=delays, defaults=defaults)
    return Model("Grid", {"Grid": grid, "Cell": cell})


@pytest.mark.parametrize(
    ("refactoring", "model", "arguments", "reason"),
    [
        (tile, DOWNSCALER, ["Horizontl", [2, 2]], "did you mean `Horizontal`"),
        (tile, DOWNSCALER, ["Downscaler", [2]], "`Downscaler` is not a repeated task"),
        (tile, DOWNSCALER, ["Horizontal", [2]], "needs one factor for each dimension, not 1"),
        (tile, DOWNSCALER, ["Horizontal", [1, 1]], "one must be more"),
        (tile, DOWNSCALER, ["Horizontal", [0, 2]], "at least 1"),
        (tile, DOWNSCALER, ["Horizontal", [1, 7]], "7 does not divide W/8, which is"),
        (tile, wavefront(), ["Grid", [2, 2]], "the delays from `b` would cross tiles"),
        (collapse, DOWNSCALER, ["Horizontal"], "`ElevenToThree` is not a repeated task"),
        (repave, DOWNSCALER, ["Horizontal", [2, 1]], "it has one level"),
        (fuse, DOWNSCALER, ["Horizontal", "a", "b"], "it is not a compound task"),
        (fuse, DOWNSCALER, ["Downscaler", "rows", "column"], "did you mean `columns`"),
        (fuse, with_twin(DOWNSCALER, "rows"), ["Downscaler", "rows", "twin"], "no link joins them"),
    ],
)
def test_refusals_give_the_reason(refactoring, model, arguments, reason):
    with pytest.raises(InputError, match=reason):
        refactoring(model, *arguments)
