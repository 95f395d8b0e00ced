"""The pictures are well-formed SVG, and show what the model says."""

import re
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from xml.etree.ElementTree import fromstring

import pytest
from array_models import random_model
from array_models.definition import elements

from loopwright.errors import InputError
from loopwright.model.files import load
from loopwright.model.language import Allocation, Compound, Link, Model, Port, Processor, Repeated
from loopwright.model.sizes import Sizes
from loopwright.report.models.graph import graph_picture
from loopwright.report.models.layers import Node, Pin, lay_out
from loopwright.report.models.tiler import tiler_picture
from loopwright.report.models.touches import Touches, sized_tiler

DOWNSCALER = load(Path(__file__).parents[3] / "examples/models/downscaler/downscaler.toml")
SCALAR = Port("uint8")


def texts(picture, tag="text"):
    return [it.text for it in fromstring(picture).iterfind(f".//{{*}}{tag}")]


def count(picture, style):
    return len(fromstring(picture).findall(f".//*[@class='{style}']"))


def tiler_of(model, subject, **settings):
    return sized_tiler(model, subject, Sizes(model, settings))


@pytest.mark.parametrize("seed", range(15))
def test_every_task_link_and_delay_is_drawn(seed, tmp_path):
    model = random_model(seed, tmp_path).model
    picture = graph_picture(model, {})
    assert {it.rpartition(" ")[2] for it in texts(picture)} >= model.tasks.keys()
    tips = [it.partition("\n")[0] for it in texts(picture, "title")]
    for task in model.tasks.values():
        assert all(f"{it.source} -> {it.target}" in tips for it in getattr(task, "links", ()))
    delays = sum(len(getattr(it, "delays", ())) for it in model.tasks.values())
    assert count(picture, "wire delay") == delays + bool(delays)  # One is in the key.


def test_allocations_are_shown_and_inherited():
    allocations = [Allocation("Downscaler.rows", "gpu"), Allocation("Horizontal.wide", "gpu", "local")]
    picture = graph_picture(replace(DOWNSCALER, hardware={"gpu": Processor("device")}, allocations=allocations), {})
    assert {"on gpu", "uint8[H, W] local", "over [H, W/8]"} <= set(texts(picture))
    assert count(picture, "band device") == 2


def test_names_and_comments_stay_text():
    name, top = '<b>&"\x07\uffff', DOWNSCALER.tasks["Downscaler"]
    model = replace(DOWNSCALER, top=name, tasks=DOWNSCALER.tasks | {name: replace(top, comment="</title>]]>")})
    assert '<b>&"??\n</title>]]>' in texts(graph_picture(model, {}), "title")


def test_boxes_of_one_layer_never_overlap():
    source, row = Node(10, 10, 0), [Node(20 + 7 * n, 10, 1) for n in range(9)]
    layout = lay_out([source, *row], [(Pin(source, 5), Pin(it, 3)) for it in row])
    assert all(a.x + a.width < b.x or b.x + b.width < a.x for a, b in combinations(row, 2))
    assert all(it.x >= 0 and it.x + it.width <= layout.width for it in row)


def test_a_picture_grows_no_faster_than_its_model():
    def tapped_chain(length):
        links = [Link("x" if n == 0 else f"p{n - 1}.result", f"p{n}.pixels") for n in range(length)]
        links += [Link(f"p{n}.result", f"y{n}") for n in range(length)]
        outputs, parts = ({f"{key}{n}": it for n in range(length)} for key, it in (("y", SCALAR), ("p", "F")))
        tasks = {"Top": Compound({"x": SCALAR}, outputs, parts, links), "F": DOWNSCALER.tasks["ElevenToThree"]}
        return Model("Top", tasks)

    assert len(graph_picture(tapped_chain(1000), {})) < 3_000_000
    links = [Link("pixels", "a.pixels"), Link("a.result", "b.pixels"), Link("b.result", "result")]
    doubling = {
        f"T{n + 1}": Compound({"pixels": SCALAR}, {"result": SCALAR}, {"a": f"T{n}", "b": f"T{n}"}, links)
        for n in range(63)
    }
    model = Model("T63", doubling | {"T0": DOWNSCALER.tasks["ElevenToThree"]})
    assert texts(graph_picture(model, {})).count("(opened elsewhere)") == 62


def test_overlap_and_wrap_around_show_at_any_size():
    picture = tiler_picture(tiler_of(DOWNSCALER, "Horizontal.wide", H=9 << 20, W=8 << 30))
    tips, last = texts(picture, "title"), (1 << 30) - 1
    assert {"[0, 8] is element 8 of [0, 0]", "[0, 8] is element 0 of [0, 1]"} <= set(tips)
    assert f"[0, 2] is element 10 of [0, {last}]" in tips
    assert count(picture, "wrapped") == 3 * 3
    assert len(picture) < 60_000
    assert count(tiler_picture(tiler_of(DOWNSCALER, "Horizontal.result")), "wrapped") == 0


def test_cells_are_those_of_the_definition(tmp_path):
    ranks = set()
    for seed in range(12):
        sample = random_model(seed, tmp_path)
        model, sizes = sample.model, Sizes(sample.model, sample.settings)
        for name, task in model.tasks.items():
            for port, tiler in task.tilers.items() if isinstance(task, Repeated) else ():
                sized = sized_tiler(model, f"{name}.{port}", sizes)
                touched = elements(tiler, sized.shape, sized.over, sized.pattern, sizes)
                expected = {
                    f"{list(element)} is element {n} of {list(repetition)}"
                    for repetition in Touches(sized).repetitions
                    for n, element in enumerate(touched(repetition))
                }
                found = {it for it in texts(tiler_picture(sized), "title") if re.match(r"\[.*\] is element", it)}
                assert found and found <= expected
                if (
                    max(sized.shape, default=0) <= 6
                    and len(sized.shape) <= 3
                    and len(touched((0,) * len(sized.over))) <= 4
                ):
                    assert found == expected
                    ranks.add(len(sized.shape))
    assert ranks == {0, 1, 2, 3}


@pytest.mark.parametrize(
    ("subject", "reason"),
    [("Downscaler.frame", "the repeated task `Downscaler` is unknown"), ("Vertical.pixel", "did you mean `pixels`")],
)
def test_a_tiler_that_is_not_there_is_named(subject, reason):
    with pytest.raises(InputError, match=reason):
        tiler_of(DOWNSCALER, subject)
