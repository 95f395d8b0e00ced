import os

import pytest

from loopwright.build.arguments import parse
from loopwright.build.flags import kernel_flags
from loopwright.options import Options


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="only x86 has AMD's own instructions")
@pytest.mark.parametrize(("flags", "is_left_out"), [([], True), (["-march=native"], True), (["-march=znver3"], False)])
def test_kernels_for_a_gpu_suit_either_maker_unless_one_is_named(flags, is_left_out):
    assert ("-mno-sse4a" in kernel_flags(parse(flags), Options(target="cuda"))) == is_left_out
