"""`model refactor` and `model draw`, as they are typed."""

import shutil
from pathlib import Path
from xml.etree.ElementTree import parse

import pytest
from cli.commands import loopwright

from loopwright.model.files import load

ROOT = Path(__file__).parents[3]


@pytest.fixture
def folder(tmp_path):
    for name in ("downscaler.toml", "filters.c"):
        shutil.copy(ROOT / "examples/models/downscaler" / name, tmp_path)
    return tmp_path


def model(folder, words, status=0):
    return loopwright(folder, "model", *words.split(), status=status)


def test_refactorings_follow_each_other_through_either_format(folder):
    (folder / "out").mkdir()
    done = model(folder, "refactor downscaler.toml --fuse Downscaler.rows columns -o out/fused.uml")
    assert "HorizontalVertical: HorizontalVerticalTile over [H/9, W/8]" in done.stdout
    assert "ElevenToThree runs 19,712 times, not 12,672 (1.56x)" in done.stdout
    model(folder, "refactor out/fused.uml --paving HorizontalVertical 5 1 --set H=1080 -o paved.toml")
    paved = load(folder / "paved.toml")
    assert (paved.sizes["H"], paved.tasks["HorizontalVertical"].over) == (1080, ("H/45", "W/8"))
    assert "not a whole number" in model(folder, "check paved.toml --set H=288", status=2).stderr


def test_a_fixed_size_is_announced_and_holds_in_either_format(folder):
    text = (folder / "downscaler.toml").read_text().replace("W = 352", "W = 352\nTAPS = 11")
    (folder / "taps.toml").write_text(text.replace('"uint8[11]"', '"uint8[TAPS]"'))
    model(folder, "refactor taps.toml --tile Horizontal 1 2 -o tiled.toml")
    (folder / "tiled.toml").write_text((folder / "tiled.toml").read_text().replace("TAPS + 8", "19"))
    done = model(folder, "refactor tiled.toml --collapse Horizontal -o flat.uml")
    assert "the size `TAPS` is now fixed at 11" in done.stderr
    model(folder, "check flat.uml --set H=9 TAPS=11")
    assert "`TAPS` is fixed at 11, and cannot be 12" in model(folder, "check flat.uml --set TAPS=12", status=2).stderr


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("refactor downscaler.toml --tile Horizontal 2 x -o new.toml", "the factor `x` is not"),
        ("refactor downscaler.toml --tile Horizontal 2 7 -o new.toml", "cannot tile `Horizontal`: 7 does not divide"),
        ("refactor downscaler.toml --fuse rows columns -o new.toml", "`rows` names no part"),
        ("refactor downscaler.toml --collapse Horizontal --set H=10 -o new.toml", "not a whole number"),
        ("draw downscaler.toml -o new.png", "ends in .svg"),
        ("draw downscaler.toml --set W=9 -o new.svg", "not a whole number"),
        ("draw downscaler.toml -o nowhere/new.svg", "cannot write nowhere/new.svg"),
    ],
)
def test_bad_input_writes_nothing(folder, words, reason):
    assert reason in model(folder, words, status=2).stderr
    assert len(list(folder.iterdir())) == 2


@pytest.mark.parametrize(("name", "words"), [("graph", ""), ("tiler", "--tiler Horizontal.pixels")])
def test_the_manual_shows_what_is_drawn(folder, name, words):
    model(folder, f"draw downscaler.toml {words} -o new.SVG")
    assert parse(folder / "new.SVG").getroot().tag == "{http://www.w3.org/2000/svg}svg"
    assert (folder / "new.SVG").read_bytes() == (ROOT / f"docs/pictures/downscaler-{name}.svg").read_bytes()
