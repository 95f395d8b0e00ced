"""Loops ranked by their time. `spend` takes a set amount of processor time, so the order is certain."""

import json
import shutil
from pathlib import Path

import harness
import pytest
from cli.commands import loopwright, program, write

SOURCE = Path(__file__).with_name("measured.c")
LINES = {text.split()[-2]: n for n, text in enumerate(SOURCE.read_text().split("\n"), 1) if text.endswith("*/")}
SPEND = "#include <time.h>\nvoid spend(int ms) { for (clock_t end = clock() + 1000 * ms; clock() < end;) {} }\n"


@pytest.fixture
def folder(tmp_path):
    harness.require("addr2line")
    shutil.copy(SOURCE, tmp_path)
    write(tmp_path, {"spend.c": SPEND})
    harness.execute(["gcc", "-c", "-fPIC", "spend.c"], tmp_path)
    return tmp_path


def test_loops_are_ranked_by_their_own_time(folder):
    report = json.loads(
        loopwright(folder, "explain", "measured.c", "spend.o", "--measure", "--json", "--", "10").stdout
    )
    inlined, light, steps, idle = report["loops"]
    assert [each["line"] for each in report["loops"]] == [LINES[it] for it in ("inlined", "light", "steps", "idle")]
    assert steps["seconds"] >= inlined["seconds"] > light["seconds"] > steps["own_seconds"]
    assert 1 > inlined["share"] > 0.5 > light["share"] > idle["share"]
    assert inlined["seconds"] > report["measurement"]["outside_seconds"] > steps["own_seconds"]


def test_a_program_of_the_projects_own_build_is_measured_where_it_lies(folder):
    (folder / "out").mkdir()
    harness.execute(["gcc", "-shared", "spend.o", "-o", "out/libspend.so"], folder)
    build = ["gcc", "-O2", "measured.c", "-Lout", "-lspend", "-Wl,-rpath,$ORIGIN", "-o", "out/program"]
    words = ["explain", "measured.c", "--measure", "--program", "out/program", "--"]
    harness.execute(build, folder)
    assert "has no debug information" in loopwright(folder, *words, "1", status=2).stderr
    harness.execute([*build, "-g", f"-ffile-prefix-map={folder}=."], folder)
    text = loopwright(folder, *words, "10").stdout
    assert f"measured.c:{LINES['inlined']} inlined" in text.splitlines()[2]
    assert "outside every loop" in text
    assert f"measured.c:{LINES['idle']}" not in text


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("spend.o --measure", "the program crashed"),
        ("--measure --program absent", "there is no absent"),
        ("--measure --program spend.c", "is not executable"),
        ("--program spend.o", "--program goes with --measure"),
    ],
)
def test_bad_input(folder, words, message):
    assert message in loopwright(folder, "explain", "measured.c", *words.split(), status=2).stderr


def test_run_ends_with_the_costliest_declined_loop(folder):
    body = "void spend(int);\n    for (int i = 0; i < 20; i++) spend(10);"
    write(folder, {"a.c": (source := program(body))})
    line = source[: source.index("spend(10)")].count("\n") + 1
    text = loopwright(folder, "run", "a.c", "spend.o").stdout
    assert "Results match" in text
    assert f"a.c:{line} [unknown-call]" in text.partition("The costliest loops")[2].splitlines()[1]
