"""Helpers that are borrowed from sources which other commands compile."""

import json

import harness
import pytest
from cli.commands import BIN, loopwright, program, write

CALLER = """\
#include "lib/dot.h"
void multiply(int n, const double *a, const double *b, double *c) {
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) c[i * n + j] = dot(n, a + i * n, b + j * n);
}
"""
DOT = """\
#include "dot.h"
#include "weight.h"
const char *where = __FILE__;
double dot(int n, const double *x, const double *y) {
    double sum = 0;
    for (int k = 0; k < n; k++) sum += term(x[k], y[k]);
    return sum;
}
"""
FILES = {
    "main.c": program(head=CALLER),
    "lib/dot.h": "double dot(int n, const double *x, const double *y);\ndouble term(double x, double y);\n",
    "lib/weight.h": "#ifndef WEIGHT\n#define WEIGHT 1\n#endif\n",
    "lib/dot.c": DOT,
    "lib/term.c": '#include "weight.h"\ndouble term(double x, double y) { return WEIGHT * x * y; }\n',
}
SOURCES = ["main.c", "lib/dot.c", "lib/term.c"]
LISTED = {"loopwright.toml": 'sources = ["*.c", "lib"]'}


def compiled(folder, *words):
    loopwright(folder, "cc", "-O2", "-c", *words)


def ran(folder, *words, like=SOURCES):
    """Links the objects with the plain compiler, and gives the trace of a run that agrees with a plain build."""
    harness.execute(["gcc", "main.o", "dot.o", "term.o", *words, "-o", "program"], folder)
    harness.execute(["gcc", "-O2", *like, "-o", "plain"], folder)
    found = harness.run(folder / "program", force=True)
    assert not harness.difference(harness.run(folder / "plain").output, found.output)
    return found.trace


@pytest.fixture
def built(tmp_path):
    write(tmp_path, FILES | LISTED)
    compiled(tmp_path, *SOURCES)
    return tmp_path


def test_make_keeps_the_speed_up_and_follows_an_edit_to_a_lenders_header(tmp_path):
    rules = "program: main.o lib/dot.o lib/term.o\n\t$(CC) $^ -o $@\n-include *.d lib/*.d\n"
    write(tmp_path, FILES | LISTED | {"Makefile": rules})
    outputs = []
    for weight in (1, 2):
        write(tmp_path, {"lib/weight.h": f"#define WEIGHT {weight}\n"})
        make = ["make", f"CC={BIN / 'loopwright-cc'}", "CFLAGS=-O2 -MMD -MP -Wall -Werror"]
        harness.execute(make, tmp_path, {"LOOPWRIGHT_STRICT": "1"})
        result = harness.run(tmp_path / "program", force=True)
        assert "gemm" in harness.algorithms(result.trace) and "dot" in harness.functions(result.trace)
        outputs.append(float(result.output))
    assert outputs[1] == pytest.approx(2 * outputs[0])


@pytest.mark.parametrize("lto", [[], ["-flto"]])
def test_a_database_is_found_and_gives_each_lender_its_flags(tmp_path, lto):
    write(tmp_path, FILES)
    (build := tmp_path / "out").mkdir()
    commands = {name: ["-O2", *lto, *["-DWEIGHT=3"] * ("term" in name), "-c", f"../{name}"] for name in SOURCES}
    entries = [{"directory": str(build), "file": f"../{it}", "arguments": ["cc", *commands[it]]} for it in SOURCES]
    write(build, {"compile_commands.json": json.dumps(entries)})
    for words in commands.values():
        loopwright(build, "cc", *words)
    assert "gemm" in harness.algorithms(ran(build, *lto, like=["-DWEIGHT=3", *(f"../{it}" for it in SOURCES)]))


def test_a_lender_that_was_built_otherwise_or_is_stale_costs_only_the_speed_up(built):
    refused = ["term.c is not linked in as it was read"] * 2
    compiled(built, "lib/term.c", "-DWEIGHT=5")
    assert harness.refusals(ran(built, like=["-DWEIGHT=5", *SOURCES])) == refused
    write(built, {"lib/term.c": "double term(double x, double y) { return x - y; }"})
    compiled(built, "lib/term.c")
    assert harness.refusals(ran(built)) == refused
    compiled(built, *SOURCES)
    assert "term" not in harness.refusals(trace := ran(built)) and "multiply" in harness.functions(trace)


def test_a_wrapped_function_is_called(built):
    write(built, {"mock.c": "double __wrap_dot(int n, const double *x, const double *y) { return n + *x - *y; }"})
    wrap = ["mock.c", "-Wl,--wrap=dot"]
    assert harness.refusals(ran(built, *wrap, like=[*SOURCES, *wrap])) == ["the linker wraps dot"]


def test_loops_that_need_no_helper_keep_their_kernel_if_the_lender_is_in_a_shared_library(tmp_path):
    steps = """\
double rate(int step);
void multiply(int n, const double *a, const double *b, double *c) {
    for (int step = 0; step < 2; step++) {
        double r = rate(step);
        for (int i = 0; i < n; i++)
            for (int j = 0; j < n; j++)
                for (int k = 0; k < n; k++) c[i * n + j] += r * a[i * n + k] * b[k * n + j];
    }
}
"""
    write(tmp_path, LISTED | {"main.c": program(head=steps), "rate.c": "double rate(int step) { return step + 1; }"})
    loopwright(tmp_path, "cc", "-O2", "-fPIC", "-shared", "rate.c", "-o", "librate.so")
    loopwright(tmp_path, "cc", "-O2", "main.c", tmp_path / "librate.so", "-o", "program")
    trace = harness.run(tmp_path / "program", force=True).trace
    assert "rate.c is not linked in as it was read" in harness.refusals(trace) and "gemm" in harness.algorithms(trace)


def test_make_goes_on_when_a_lender_is_renamed(tmp_path):
    rules = "program: $(patsubst %.c,%.o,main.c $(wildcard lib/*.c))\n\t$(CC) $^ -o $@\n-include *.d\n"
    write(tmp_path, FILES | LISTED | {"Makefile": rules})
    compiled(tmp_path, "-MMD", "main.c")
    assert "term.c" in (tmp_path / "main.d").read_text()
    (tmp_path / "lib/term.c").rename(tmp_path / "lib/terms.c")
    harness.execute(["make", "CC=gcc"], tmp_path)
    assert (tmp_path / "program").exists()


def test_explain_reads_lenders_whose_flags_are_another_compilers(tmp_path):
    flags = ["clang", "-O2", "-fopenmp=libomp", "-fcolor-diagnostics", "-c"]
    entries = [{"directory": str(tmp_path), "file": it, "arguments": [*flags, it]} for it in SOURCES]
    needs_openmp = {"main.c": "#ifndef _OPENMP\n#error\n#endif\n" + FILES["main.c"]}
    write(tmp_path, FILES | needs_openmp | {"compile_commands.json": json.dumps(entries)})
    assert "gemm" in harness.explain(tmp_path / "main.c")[0]["algorithms"]


def test_a_lender_that_reads_errno_keeps_its_maths_calls(tmp_path):
    term = """#include <errno.h>
        #include <math.h>
        double term(double x, double y) { return log(x) * y; }
        int failed(void) { return errno; }"""
    write(tmp_path, FILES | LISTED | {"lib/term.c": term})
    assert harness.explain(tmp_path / "main.c")[0]["code"] == "errno"


def test_explain_sees_what_cc_does(tmp_path):
    write(tmp_path, FILES)
    assert harness.explain(tmp_path / "main.c")[0]["code"] == "unknown-call"
    write(tmp_path, LISTED)
    assert "gemm" in harness.explain(tmp_path / "main.c")[0]["algorithms"]
