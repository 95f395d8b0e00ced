"""What holds for both formats."""

import codecs
import shutil
from dataclasses import fields, replace
from pathlib import Path

import pytest
from array_models import random_model

from loopwright.errors import InputError
from loopwright.model import files
from loopwright.model.files import load, save
from loopwright.model.language import (
    Allocation,
    Compound,
    Element,
    Elementary,
    Implementation,
    Link,
    Model,
    Port,
    Processor,
    Repeated,
    Tiler,
)

EVERYTHING = Path(__file__).with_name("everything.toml")
EXAMPLES = sorted((Path(__file__).parents[2] / "examples/models").glob("*/*.toml"))
ODD = [
    "two words",
    "é漢😀",
    "<a href='x'>&amp;",
    'a"""\\',
    "a -> b",
    "{x,y=(",
    "]]>--",
    "a\r\n\t\x1b\x7f\ufffeb",
    "_x001B_",
    "7",
]

pytestmark = pytest.mark.parametrize("suffix", [".toml", ".uml"])


def assert_survives(model, path):
    save(model, path)
    again = load(path)
    assert again == model
    assert list(again.sizes) == list(model.sizes)
    for name, task in model.tasks.items():  # equality sees neither
        assert (list(again.tasks[name].ports), again.tasks[name].comment) == (list(task.ports), task.comment)


def elements(value):
    if isinstance(value, Element):
        yield value
        value = tuple(getattr(value, each.name) for each in fields(value))
    for each in value.values() if isinstance(value, dict) else value if isinstance(value, tuple) else ():
        yield from elements(each)


@pytest.mark.parametrize("source", [EVERYTHING, *EXAMPLES], ids=lambda path: path.stem)
def test_a_model_survives(source, tmp_path, suffix):
    assert_survives(load(source), tmp_path / f"m{suffix}")


def test_random_models_survive(tmp_path, suffix):
    for seed in range(100):
        assert_survives(random_model(seed, tmp_path).model, tmp_path / f"m{suffix}")


@pytest.mark.parametrize("odd", ODD, ids=ascii)
def test_odd_characters_survive(odd, tmp_path, suffix):
    ports = {odd: Port("int8", [2])}, {"out": Port("int8", [2])}
    code = Implementation(tmp_path / f"{odd}.c", "f", name=odd, parameters=["out", odd], options=[odd])
    tasks = {
        odd: Compound(*ports, {odd: "R"}, [Link(odd, f"{odd}.{odd}"), Link(f"{odd}.out", "out")], comment=odd),
        "R": Repeated(*ports, f"{odd}!", [odd], {odd: Tiler(odd), "out": Tiler("out")}, condition=odd),
        f"{odd}!": Elementary(*ports, [code], comment=f"\n {odd}\n{odd}"),
    }
    allocations = [Allocation(f"{odd}.{odd}", odd), Allocation(f"R.{odd}", odd, "global")]
    assert_survives(Model(odd, tasks, {odd: odd}, {odd: Processor("host")}, allocations), tmp_path / f"m{suffix}")


def test_every_element_knows_its_line(tmp_path, suffix):
    save(load(EVERYTHING), path := tmp_path / f"m{suffix}")
    found = list(elements(load(path)))
    assert len({type(each) for each in found}) == 12
    assert all(each.where.startswith(f"{path}:") for each in found)


def test_code_is_found_from_another_folder_and_after_a_move(tmp_path, suffix, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("project/a").mkdir(parents=True)
    Path("project/deep/b").mkdir(parents=True)
    Path("project/b").symlink_to("deep/b")
    shutil.copy(EVERYTHING, "project/a/m.toml")
    save(load(Path("project/a/m.toml")), Path(f"project/b/m{suffix}"))
    Path("project").rename("moved")
    fast = load(Path(f"moved/b/m{suffix}")).tasks["Step"].implementations[1]
    assert (fast.file, fast.sources[1]) == (Path("moved/a/more/fast.c"), Path("moved/other.c"))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32", "big-endian", "iso-8859-1"])
def test_other_encodings_and_line_ends_work_like_clean_files(encoding, tmp_path, suffix):
    model = load(EVERYTHING)
    model = replace(model, tasks={**model.tasks, "Ünused": model.tasks["Unused"]})
    save(model, path := tmp_path / f"M{suffix.upper()}")
    clean = load(path)
    text = path.read_text().replace("\n", "\r\n")
    if encoding == "big-endian":
        path.write_bytes(codecs.BOM_UTF16_BE + text.encode("utf-16-be"))
    else:
        path.write_bytes(text.replace("UTF-8", encoding.removesuffix("-sig")).encode(encoding))
    found = load(path)
    assert found == model
    assert found.tasks["Top"].comment == model.tasks["Top"].comment
    assert [each.where for each in elements(found)] == [each.where for each in elements(clean)]


def test_what_is_no_model_is_refused(tmp_path, suffix, monkeypatch):
    path = tmp_path / f"m{suffix}"
    with pytest.raises(InputError, match="No such file"):
        load(path)
    with pytest.raises(InputError, match=r"ends in \.toml or \.uml"):
        load(path.with_suffix(".xml"))
    for contents in (b"", bytes(range(256)), b"\xff\xfe\x00"):
        path.write_bytes(contents)
        with pytest.raises(InputError, match=rf"m\{suffix}:\d"):
            load(path)
    monkeypatch.setitem(files.LARGEST, suffix[1:], 1 << 20)
    path.write_bytes(b" " * (1 << 20) + b"\n")
    with pytest.raises(InputError, match="at most 1 MB"):
        load(path)


def test_a_file_cut_short_or_short_of_a_line_loads_or_is_refused(tmp_path, suffix):
    save(load(EVERYTHING), path := tmp_path / f"m{suffix}")
    lines = path.read_text().splitlines(keepends=True)
    refused = 0
    for n in range(len(lines)):
        for text in ("".join(lines[:n] + lines[n + 1 :]), "".join(lines[: n + 1])[:-5]):
            path.write_text(text)
            try:
                load(path)
            except InputError as error:
                assert str(error).startswith(f"{path}:")
                refused += 1
    assert refused > len(lines) // 2


def test_a_failed_save_leaves_everything_as_it_was(tmp_path, suffix):
    model = load(EVERYTHING)
    (path := tmp_path / f"m{suffix}").write_text("old")
    (folder := tmp_path / f"folder{suffix}").mkdir()
    with pytest.raises(InputError, match="not a character"):
        save(replace(model, sizes={"\ud800": 1}), path)
    for place in (folder, tmp_path / "missing" / path.name):
        with pytest.raises(InputError, match="cannot write"):
            save(model, place)
    assert (sorted(tmp_path.iterdir()), path.read_text()) == ([folder, path], "old")


def test_saving_keeps_a_link_and_the_permissions(tmp_path, suffix):
    (real := tmp_path / f"real{suffix}").touch(0o600)
    (link := tmp_path / f"link{suffix}").symlink_to(real)
    save(load(EVERYTHING), link)
    assert link.is_symlink()
    assert (load(real), real.stat().st_mode & 0o777) == (load(EVERYTHING), 0o600)
