import pytest
from fuzz import lara

from loopwright.aspects.language.cursor import MAX_NESTING

NESTS = {
    "x = {}1{};": ["()", "[]", ("!", ""), ("a ? 1 : ", ""), ("a = ", ""), ("new ", ""), ("1 + ", ""), ("2 ** ", ""),
                   ("", " .a"), ("f(", ")"), ("a => ", ""), ("`${", "}`"), ("{a: ", "}")],
    "{};{}": ["{}", ("if (a) b; else ", ""), ("while (a) ", ""), ("function f() {", "}"), ("apply ", " end ")],
    "s: select call end apply to s::{}s{} end": ["()", ("s::", "")],
    "select {}loop{} end apply end": [("loop.", "")],
}  # fmt: skip


def test_random_scripts_are_translated_or_refused():
    counts = lara.fuzz(600, seed=1)
    assert min(counts["whole"], counts["damaged and accepted"], counts["refused"]) > 10


@pytest.mark.parametrize(("frame", "pair"), [(frame, pair) for frame, pairs in NESTS.items() for pair in pairs])
def test_nesting_is_bounded(frame, pair):
    def nested(depth):
        return lara.translated(f"aspectdef A select call end {frame.format(pair[0] * depth, pair[1] * depth)} end")

    assert nested(MAX_NESTING // 5)
    assert nested(10 * MAX_NESTING) is None
