"""However a file was saved, the result is the same and its bytes stay."""

import json
from codecs import BOM_UTF8

import harness
import pytest
from cli.commands import PRODUCT, loopwright, program, runs_fast

HEADER = "/* café */\n#define AT(i, j) \\\n    ((i) * n + (j))\n" + PRODUCT.replace(
    "c[i * n + j]", "/* ü */ c[AT(i, j)]"
)
MAIN = program(
    '/* ß */ for (int i = 0; i < N * N; i++) // µ\n        c[i] *= 2;\n    printf("%d %.6g", __LINE__, c[N]);',
    head='#include "m.h"\n#ifndef AT\n#error\n#endif',
)
FORMS = {
    "clean": lambda text: text.encode("ascii", "replace"),
    "bom crlf utf-8": lambda text: BOM_UTF8 + text.replace("\n", "\r\n").encode(),
    "latin-1 tabs unfinished": lambda text: text.replace("    ", "\t").rstrip().encode("latin-1"),
}


def is_within(original, rewritten):
    """Whether the one became the other by insertions alone."""
    rest = iter(rewritten)
    return all(byte in rest for byte in original)


def results(folder, form):
    files = {"a.c": FORMS[form](MAIN), "m.h": FORMS[form](HEADER)}
    for name, content in files.items():
        (folder / name).write_bytes(content)
    loopwright(folder, "cc", "-O2", "-Wall", "-Werror", "a.c")
    run = runs_fast(folder / "a.out")
    loops = json.loads(loopwright(folder, "explain", "a.c", "--json").stdout)["loops"]
    assert "rand()" in loopwright(folder, "explain", "a.c").stdout
    loopwright(folder, "optimize", "a.c", "-o", "out")
    harness.execute(["gcc", "-fsyntax-only", "-Wall", "-Werror", "out/src/a.c"], folder)
    for name, content in files.items():
        rewritten = (folder / "out/src" / name).read_bytes()
        assert (folder / name).read_bytes() == content != rewritten
        assert is_within(content, rewritten)
        assert rewritten.startswith(BOM_UTF8) == content.startswith(BOM_UTF8)
    kernels = (folder / "out/src/a.kernels.c").read_bytes()
    return run.output, sorted(row["kernel"] for row in harness.generated(run.trace)), loops, kernels


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return results(tmp_path_factory.mktemp("clean"), "clean")


@pytest.mark.parametrize("form", list(FORMS)[1:])
def test_cc_explain_and_optimize(tmp_path, clean, form):
    assert len(clean[1]) == 2
    assert results(tmp_path, form) == clean
