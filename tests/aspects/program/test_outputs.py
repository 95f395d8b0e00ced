"""The output folder builds by itself, and with the woven headers."""

from pathlib import Path

from weave_command import aspect, command, output_of
from weaving import Bench

MAIN = '#include <stdio.h>\n#include "{}"\nint other(void);\nint main(void) {{ printf("%d %d", f(), other()); }}\n'


def test_a_header_outside_the_sources_folder(tmp_path):
    sources = {
        "src/main.c": MAIN.format("../include/f.h") + "int other(void) { return 0; }",
        "include/f.h": "static int f(void) { return 1; }\n",
    }
    bench = Bench(tmp_path, sources)
    assert bench.text() == sources["src/main.c"]
    bench.one("call:f").definition.set_body("return 2;")
    assert bench.run() == "2 0"


def test_two_headers_of_one_name(tmp_path):
    sources = {
        "a/main.c": MAIN.format("f.h"),
        "a/f.h": "static int f(void) { return 1; }\n",
        "b/other.c": '#include "f.h"\nint other(void) { return f(); }\n',
        "b/f.h": "static int f(void) { return 2; }\n",
    }
    bench = Bench(tmp_path, sources)
    assert [call.definition.filepath for call in bench.select("call:f")] == [f"{tmp_path}/{it}/f.h" for it in "ab"]
    assert bench.run() == "1 2"


def test_two_sources_of_one_name(tmp_path):
    sources = {
        "a/x.c": "static int f(void) { return 1; }\n" + MAIN.format("stdlib.h"),
        "b/x.c": "static int f(void) { return 2; }\nint other(void) { return f(); }\n",
    }
    bench = Bench(tmp_path, sources)
    bench.select("function:f")[1].set_name("g")
    assert "g()" not in bench.text("a/x.c")
    assert bench.run() == "1 2"


def test_a_new_header_beside_a_source_that_has_no_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    bench = Bench(Path(), "int main(void) { return 0; }")
    bench.root.add_file("new.h", "int added(void);")
    bench.select("file")[0].add_include("new.h")
    bench.one("return").insert_before("added();")
    assert bench.one("call").declaration.filename == "new.h"


def test_a_header_from_a_relative_folder_outlasts_another_parse(tmp_path):
    files = {
        "a.lara": aspect('select file end apply exec addGlobal("g", "int", "0"); $file.root.rebuild(); end'),
        "p.c": MAIN.format("f.h") + "int other(void) { return 0; }",
        "include/f.h": "static int f(void) { return 1; }\n",
    }
    command(tmp_path, files, "a.lara", "p.c", "-o", "out", "-Iinclude")
    assert output_of(tmp_path, "p.c") == "1 0"
