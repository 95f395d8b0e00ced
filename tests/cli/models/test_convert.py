import shutil
from pathlib import Path

import pytest
from cli.commands import loopwright

from loopwright.model.files import load


@pytest.fixture
def model(tmp_path):
    shutil.copytree(Path(__file__).parents[3] / "examples/models/downscaler", tmp_path / "a")
    return tmp_path / "a/downscaler.toml"


def convert(folder, source, output, status=0):
    return loopwright(folder, "model", "convert", source, "-o", output, status=status).stderr


def test_to_uml_and_back(model, tmp_path):
    assert convert(tmp_path, "a/downscaler.toml", "m.uml") == ""
    assert convert(tmp_path, "m.uml", "a/back.toml") == ""
    assert load(tmp_path / "a/back.toml") == load(model)


def test_the_input_is_not_overwritten_under_another_name(model, tmp_path):
    before = model.read_bytes()
    (tmp_path / "link.uml").symlink_to(model)
    assert "is the input" in convert(tmp_path, model, "link.uml", status=2)
    assert "ends in .toml or .uml" in convert(tmp_path, model, "a/filters.c", status=2)
    assert model.read_bytes() == before


def test_missing_code_only_warns_but_a_broken_model_writes_nothing(model, tmp_path):
    model.with_name("filters.c").unlink()
    model.write_text(model.read_text().replace('code = "filters.c:eleven_to_three"', ""))
    warnings = convert(tmp_path, model, "m.uml")
    assert "`ElevenToThree` has no code yet" in warnings
    assert "there is no file a/filters.c" in warnings
    assert load(tmp_path / "m.uml") == load(model)

    model.write_text(model.read_text().replace("[0, 3]]", "[0, 2]]"))
    assert "downscaler.toml:20: " in convert(tmp_path, model, "broken.uml", status=2)
    assert not (tmp_path / "broken.uml").exists()
