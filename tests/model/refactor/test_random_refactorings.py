"""Each refactoring keeps the results of random models, at every size at which the new model checks."""

from collections import Counter

import pytest
from array_models import assert_same, evaluate, random_model
from array_models.pipelines import PipelineMaker
from array_models.refactorings import chains, repeated, with_factors

from loopwright.errors import InputError
from loopwright.model.check import check
from loopwright.model.language import Compound, Repeated
from loopwright.model.refactor.collapse import collapse
from loopwright.model.refactor.fusion import fuse
from loopwright.model.refactor.paving import repave
from loopwright.model.refactor.tiling import tile
from loopwright.model.refactor.work import calls
from loopwright.model.sizes import Sizes


def refactored(tally, sample, model, refactoring, attempts):
    """The model after the first attempt that is not refused, or None."""
    for arguments in attempts:
        try:
            result = refactoring(model, *arguments)
        except InputError as error:
            assert "cannot " in str(error)
            continue
        assert result != model
        tally.update([refactoring.__name__, *(f"{refactoring.__name__} {it}" for it in sample.features)])
        for each in sample.at_each_size():
            try:
                check(result, each.settings, code=False)
            except InputError as error:
                assert each is not sample, error
                assert "not a whole number" in str(error) or "is fixed at" in str(error)
                continue
            assert_same(evaluate(result, each.inputs, each.functions, each.settings), each.expected)
            tally[f"{refactoring.__name__} resized"] += each is not sample
        return result
    return None


def at_least(tally, **least):
    for name, count in least.items():
        assert tally[name.replace("_", " ")] >= count, name


def test_tiling_and_its_undoing(tmp_path):
    tally = Counter()
    for seed in range(50):
        sample = random_model(
            seed, tmp_path, having=[["delay"], ["delay-2d"], ["symbolic"]][seed % 3], without=["condition"]
        )
        attempts = list(with_factors(sample, sample.model, repeated(sample.model)))
        if tiled := refactored(tally, sample, sample.model, tile, attempts):
            changed = [[name] for name, _ in attempts if tiled.tasks[name] != sample.model.tasks[name]]
            tally["delays across tiles"] += bool(tiled.tasks[changed[0][0]].delays)
            refactored(tally, sample, tiled, collapse, changed)
    at_least(tally, tile=30, delays_across_tiles=3, tile_resized=4, collapse=15)


@pytest.mark.parametrize("refactoring", [collapse, repave])
def test_nested_repetitions(refactoring, tmp_path):
    tally = Counter()
    for seed in range(40):
        model = (sample := random_model(seed, tmp_path, having=["nested"], without=["condition"])).model
        attempts = with_factors(sample, model, repeated(model, of=Repeated | Compound))
        refactored(tally, sample, model, refactoring, attempts if refactoring is repave else zip(repeated(model)))
    assert tally[refactoring.__name__] >= 5, tally


def test_fusion_and_then_paving(tmp_path):
    tally = Counter()
    for seed in range(50):
        sample = random_model(seed, tmp_path, maker=PipelineMaker)
        if not (fused := refactored(tally, sample, sample.model, fuse, chains(sample.model))):
            continue
        tally["twice"] += bool(again := refactored(tally, sample, fused, fuse, chains(fused)))
        fused = again or fused
        if repaved := refactored(tally, sample, fused, repave, with_factors(sample, fused, repeated(fused, Compound))):
            before, after = (sum(calls(it, Sizes(it, sample.settings)).values()) for it in (fused, repaved))
            assert after <= before
            tally["saved"] += after < before
    at_least(tally, fuse=25, fuse_resized=10, fuse_delay=2, fuse_stream=2, twice=3, repave=15, saved=3)


def test_fusion_among_any_tasks(tmp_path):
    tally = Counter()
    for seed in range(60):
        sample = random_model(seed, tmp_path, having=["chain"], without=["condition"])
        refactored(tally, sample, sample.model, fuse, chains(sample.model))
    at_least(tally, fuse=3)
