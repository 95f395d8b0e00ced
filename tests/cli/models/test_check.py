"""`model check`."""

import shutil

import pytest
from cli.commands import loopwright


@pytest.fixture
def folder(tmp_path, pytestconfig):
    return shutil.copytree(pytestconfig.rootpath / "examples/models/downscaler", tmp_path / "model")


def edit(path, old, new):
    """Gives the number of the line."""
    before, found, after = path.read_text().partition(old)
    assert found
    path.write_text(before + new + after)
    return before.count("\n") + 1


def test_a_sound_model_gets_a_summary(folder):
    done = loopwright(folder, "model", "check", "downscaler.toml", "--set", "H=1080", "--set", "W=1920")
    assert done.stderr == ""
    assert done.stdout.splitlines() == [
        "downscaler.toml: `Downscaler` is well defined, with 5 tasks",
        "  size  H      1080, open",
        "  size  W      1920, open",
        "  in    frame  uint8[H, W] = [1080, 1920]",
        "  out   small  uint8[4*H/9, 3*W/8] = [480, 720]",
    ]


def test_the_reuse_of_each_input_is_shown_on_request(folder):
    assert loopwright(folder, "model", "check", "downscaler.toml", "--reuse").stdout.splitlines()[-2:] == [
        "  read  Horizontal.pixels  1.375 for each element of wide; a row makes 484 reads of 352 elements",
        "  read  Vertical.pixels    1.556 for each element of tall; a row makes 1848 reads of 1848 elements",
    ]


def test_an_overlap_is_shown_at_its_line(folder):
    line = edit(folder / "downscaler.toml", "[0, 3]]", "[0, 2]]")
    done = loopwright(folder, "model", "check", "downscaler.toml", status=2)
    assert f"downscaler.toml:{line}: task `Horizontal`, tiler `result`: element [0, 2] of `narrow`" in done.stderr
    assert done.stdout == ""


def test_the_c_functions_are_checked(folder):
    edit(folder / "downscaler.toml", ":eleven_to_three", ":eleven_to_two")
    assert "no function eleven_to_two()" in loopwright(folder, "model", "check", "downscaler.toml", status=2).stderr
