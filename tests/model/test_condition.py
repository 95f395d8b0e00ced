"""Conditions mean the same in Python and in C, and nothing else gets through."""

from itertools import product

import harness
import pytest

from loopwright.errors import InputError
from loopwright.model.condition import parse_condition

MEANINGS = {
    "a/in > 0.4": True,
    "0 < a < in <= 2.": True,
    "in < 3 < a": False,
    "!a || in == 2 && not a > 1.e-5": False,
    "abs(a - in) == sqrt(a) and -a*+in != 2": True,
    "a - 1": False,
    "a/(a - 1) > 1e300 or sqrt(-a) < 1": True,
    "not sqrt(-a) >= 0": True,
}


@pytest.mark.parametrize("text", MEANINGS)
def test_its_meaning(text):
    assert parse_condition(text).holds({"a": 1, "in": 2}) is MEANINGS[text]


def test_c_agrees_even_on_unsigned_ports(tmp_path):
    cases = [(parse_condition(text), {"a": a, "in": b}) for text, a, b in product(MEANINGS, range(3), range(3))]
    calls = "".join(f"putchar('0' + {it.in_c(lambda name, at=at: f'{at[name]}u')});\n" for it, at in cases)
    source = harness.write(tmp_path, f"#include <stdio.h>\nint main(void) {{\n{calls}}}\n")
    harness.execute(["gcc", source, "-o", "program", "-lm"], tmp_path)
    assert harness.execute([tmp_path / "program"], tmp_path).stdout == "".join(
        str(int(it.holds(at))) for it, at in cases
    )


def test_its_names_leave_out_functions():
    assert parse_condition("sqrt(r) > abs*2").names == {"r", "abs"}


@pytest.mark.parametrize(
    "text",
    [
        "",
        "a; exit(1)",
        "f(a)",
        "a[0]",
        "a.b",
        "a = 1",
        "a ** 2",
        "a // 2",
        "~a",
        "!a < b",
        "(a < b) + 1",
        "0x10",
        "1e999",
        "a /* b */",
        "a # b",
        "sqrt(a, b)",
        "sqrt(*a)",
        "é > 0",
        "a\0",
        "(" * 99 + "a",
        "a" * 201,
    ],
)
def test_anything_else_is_refused(text):
    with pytest.raises(InputError, match="the condition"):
        parse_condition(text)
