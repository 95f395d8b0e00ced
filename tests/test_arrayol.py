"""The public Python API."""

import sys

import harness
import numpy as np
import pytest
from model_commands import EXAMPLES, forced, trace_in

from loopwright import arrayol
from loopwright.arrayol import Elementary, Implementation, Model, Port, Repeated, Tiler


def differences(folder, step=1):
    (folder / "step.c").write_text("void step(const double *two, double *one) { *one = two[1] - two[0]; }\n")
    tilers = {"two": Tiler("x", paving=[[1]]), "one": Tiler("y", paving=[[step]])}
    tasks = {
        "Differences": Repeated(
            {"x": Port("float64", ["N + 1"])}, {"y": Port("float64", ["N"])}, "Step", ["N"], tilers
        ),
        "Step": Elementary(
            {"two": Port("float64", [2])}, {"one": Port("float64")}, [Implementation(folder / "step.c", "step")]
        ),
    }
    return Model("Differences", tasks, {"N": 8})


def test_a_model_is_saved_loaded_compiled_and_called(tmp_path):
    arrayol.save(differences(tmp_path), str(tmp_path / "m.toml"))
    script = """\
import numpy as np
from loopwright import arrayol
function = arrayol.compile(arrayol.load("m.toml"))
for n in 5, 1000:
    x = np.arange(float(n)) ** 2
    np.testing.assert_array_equal(function(x), np.diff(x), strict=True)
"""
    harness.execute([sys.executable, "-Werror", "-c", script], tmp_path, {**forced(tmp_path), "LOOPWRIGHT_STRICT": "1"})
    assert [row["calls"] for row in harness.generated(trace_in(tmp_path))] == [2]


def test_a_fixed_size(tmp_path):
    function = arrayol.compile(differences(tmp_path), {"N": 2})
    np.testing.assert_array_equal(function(x=[1, 4, 9]), [3, 5])
    with pytest.raises(ValueError, match="it would fit a build with N=3"):
        function([1, 4, 9, 16])


def test_a_check_takes_sizes_as_a_build_does(tmp_path):
    assert arrayol.check(differences(tmp_path), sizes={"N": 3}).open_sizes == ("N",)
    with pytest.raises(arrayol.InputError, match="at least 1"):
        arrayol.check(differences(tmp_path), sizes={"N": 0})


def test_refactorings(tmp_path):
    tiled = arrayol.tile(differences(tmp_path), "Differences", [2])
    assert tiled.tasks["Differences"].over == ("N/2",)
    assert arrayol.repave(tiled, "Differences", [2]).tasks["Differences"].over == ("N/4",)
    assert arrayol.collapse(tiled, "Differences").tasks["Differences"].repeat == "Step"
    fused = arrayol.fuse(arrayol.load(EXAMPLES / "downscaler/downscaler.toml"), "Downscaler", "rows", "columns")
    assert "Horizontal" not in fused.tasks["Downscaler"].uses


@pytest.mark.parametrize("use", [arrayol.check, arrayol.compile, lambda it: arrayol.tile(it, "Differences", [2])])
def test_a_broken_model(tmp_path, use):
    with pytest.raises(arrayol.InputError, match="written"):
        use(differences(tmp_path, step=2))


def test_all_that_it_lists_exists():
    assert all(hasattr(arrayol, name) for name in arrayol.__all__)
