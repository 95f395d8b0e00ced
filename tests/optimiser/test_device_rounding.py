"""The host's inspector and the device must round their ways to the same elements."""

from pathlib import Path

import harness
import pytest

from loopwright.optimiser.translate import translate
from loopwright.options import Options

PROGRAM = """
void gather(int n, const double *x, double s, double c, const double *table, double *y) {
    for (int i = 0; i < n; i++) y[i] = y[i] * s + table[(int)(%s)];
}
"""


@pytest.mark.parametrize(("subscript", "may_fuse"), [("x[i] * s + c", False), ("(x[i] - c) * s", True)])
def test_nothing_is_fused_if_a_subscript_could_be(tmp_path: Path, subscript: str, may_fuse: bool) -> None:
    path = harness.write(tmp_path, PROGRAM % subscript, "program.c")
    translation = translate(path, (), ["gcc"], "c", Options(target="opencl", strict=True))
    assert translation.device_code
    assert translation.exact != may_fuse
