"""The page of join points says what the model holds."""

from pathlib import Path

from loopwright.aspects import manual, model

PAGE = Path(__file__).parents[2] / "docs/join-points.md"


def test_the_page_is_current():
    text = PAGE.read_text()
    assert manual.page(text) == text, "run `python -m loopwright.aspects.manual docs/join-points.md`"


def test_everything_is_described():
    manual.page("")
    for kind in model.kinds():
        described = {(member.sort, member.name) for each in kind.lineage for member in each.own if member.doc}
        assert {(member.sort, member.name) for member in kind.own} <= described, kind.name
