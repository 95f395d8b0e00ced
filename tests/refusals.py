"""For tests of what an action refuses."""

import re

import pytest

from loopwright.aspects.refusal import Refusal


def refused(bench, cause: str, action, *arguments) -> None:
    """The message has a place and matches `cause`, and the program is as it was."""
    before = bench.program.woven()
    with pytest.raises(Refusal) as caught:
        action(*arguments)
    assert re.search(cause, str(caught.value)) and re.search(r"\.\w+:\d+", str(caught.value)), caught.value
    assert bench.program.woven() == before


def defined(bench, name: str):
    return next(each for each in bench.select(f"function:{name}") if each.is_implementation)


def calls(bench, caller: str, callee: str = "") -> list:
    return bench.select(f"call:{callee}", defined(bench, caller))


def unchanged(bench, *flags: str) -> str:
    """Both programs print the same, and the woven one draws no warning that C gives for a mismatch."""
    output = bench.run("-Werror", *flags)
    assert output and output == bench.run_original(*flags)
    return output
