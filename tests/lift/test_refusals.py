"""Each reason for which lifting declines, and input that is too large to lift."""

from pathlib import Path

import pytest

from loopwright.ir.kernel import Kernel
from loopwright.ir.refusal import Declined
from loopwright.ir.tree import accesses
from loopwright.lift.region import lift
from loopwright.source import parse
from loopwright.source import syntax as s

PROGRAM = """\
#include <math.h>
#include <stdlib.h>
#include <string.h>
{before}
void f(int n, int m, double *x, double *y, int *k, double **rows) {{
    for (int i = 0; i < n; i++) {{
        {body}
    }}
}}
"""


def lifted(folder: Path, body: str, before: str = "") -> Kernel:
    path = folder / "loop.c"
    path.write_text(PROGRAM.format(before=before, body=body))
    unit = parse(path, [], ["gcc"], "c")
    function = next(each for each in unit.functions if each.name == "f")
    definition = function.definition()
    assert definition
    return lift(unit, function, [each for each in definition.body.statements if isinstance(each, s.Loop)])


@pytest.mark.parametrize(
    ("code", "reason", "body", "before"),
    [
        ("allocation", "not known when", "double *t = malloc(8 * i); free(t);", ""),
        ("allocation", "did not allocate", "free(rows[i]);", ""),
        ("allocation", "matrix", "double *t = malloc(8L * n * m); t[i * m] = 1;", ""),
        ("early-exit", "jump", "if (k[i]) return;", ""),
        ("early-exit", "jump", "if (i == m) return;", ""),
        ("early-exit", "jump", "again: if (k[i]--) goto again;", ""),
        ("early-exit", "jump", "({ if (k[i]) continue; }); x[i] = 0;", ""),
        ("early-exit", "safe to evaluate", "if (i > 2) x[i] = *k; if (!k) return;", ""),
        ("errno", "sqrt()", "x[i] = sqrt(x[i]);", "#include <errno.h>\nint failed(void) { return errno; }"),
        ("evaluation-order", "order", "x[i] = g + next();", "int g; static int next(void) { return ++g; }"),
        ("hidden-variable", "calls", "x[i] = next();", "static int next(void) { static int calls; return ++calls; }"),
        ("hidden-variable", "t", "k[i] = *at(i);", "int *at(int v) { static int t[2] = {1, 2}; return t + v % 2; }"),
        ("hidden-variable", "t", "k[i] = is(k);", "int is(int *p) { static const int t[1] = {1}; return p == t; }"),
        ("hidden-variable", "t", "k[i] = is(k);", "int is(int *p) { static const int t[1] = {1}; return p == &t[0]; }"),
        ("pointer", "stored in memory", "rows[i] = x;", ""),
        ("pointer", "different arrays", "*x++ = 0; if (k[i]) x = y;", ""),
        ("pointer", "reached as an array", "x[i] = (&start)[i];", "extern double start;"),
        ("pointer", "as an integer", "k[i] = (long)(x + i);", ""),
        ("recursion", "down()", "k[i] = down(i);", "static int down(int v) { return v ? down(v - 1) : 0; }"),
        ("unknown-call", "g()", "g(x);", "void g(double *);"),
        ("unknown-call", "abort()", "if (k[i] < 0) abort();", ""),
        ("unknown-call", "onto itself", "memmove(x + 1, x, 8L * m);", ""),
        ("unknown-call", "whole numbers", "memset(x, 1, 8L * m);", ""),
        ("unsupported", "assembly", '__asm__("");', ""),
        ("unsupported", "case label", "switch (k[i]) { case 0: if (m) { case 1: x[i] = 0; } }", ""),
        ("unsupported", "case label", "switch (k[i]) { case 0 ... 3: x[i] = 0; }", ""),
        ("unsupported-type", "long double", "long double t = x[i]; x[i] = t * t;", ""),
        ("volatile", "volatile", "x[i] = port;", "volatile int port;"),
    ],
)
def test_a_refusal_gives_its_cause(tmp_path: Path, code: str, reason: str, body: str, before: str) -> None:
    with pytest.raises(Declined) as refusal:
        lifted(tmp_path, body, before)
    assert refusal.value.code == code
    assert reason in refusal.value.reason


def doubling_calls(depth: int) -> str:
    callers = (f"static double g{n + 1}(double v) {{ return g{n}(v) + g{n}(v + 1); }}" for n in range(depth))
    return "\n".join(["static double g0(double v) { return v; }", *callers])


def deep_calls(depth: int) -> str:
    callers = (f"static double g{n + 1}(double v) {{ return g{n}(v){' + v' * 140}; }}" for n in range(depth))
    return "\n".join(["static double g0(double v) { return v; }", *callers])


HUGE = {
    "nest": ("".join(f"for (int j{n} = 0; j{n} < m; j{n}++)" for n in range(20)) + "x[i] += 1;", ""),
    "continues": ("".join(f"if (k[i] == {n}) continue;" for n in range(500)), ""),
    "paths": ("".join(f"if (k[i] > {n}) {{ if (k[{n}]) continue; }}" for n in range(40)), ""),
    "cases": ("switch (k[i]) {" + "".join(f"case {n}: x[i] = {n}; break;" for n in range(500)) + "}", ""),
    "product": ("x[" + " * ".join(f"(i + k[{n}])" for n in range(40)) + "] = 0;", ""),
    "calls": ("x[i] = g14(x[i]);", doubling_calls(14)),
    "depth": ("x[i] = g14(x[i]);", deep_calls(14)),
}


@pytest.mark.parametrize("name", HUGE)
def test_huge_input_is_declined(tmp_path: Path, name: str) -> None:
    with pytest.raises(Declined) as refusal:
        lifted(tmp_path, *HUGE[name])
    assert refusal.value.code == "too-large"


LIBRARY_USES = """\
#include <algorithm>
#include <memory>
#include <vector>
struct Grid { std::vector<double> cells; std::unique_ptr<double[]> extra; };
void f(std::vector<double> &x, Grid &grid, std::vector<double> *rows, int n) {
    for (int i = 1; i < n; i++) x[i] = x[i - 1] * x[i] + 1;
    for (int i = 1; i < n; i++) grid.cells[i] = grid.extra[i] * grid.cells[i - 1];
    for (int i = 1; i < n; i++) rows[i].push_back(i);
    for (int i = 1; i < n; i++) std::sort(x.begin(), x.end());
}
"""


def test_the_library_s_own_names_are_not_shown(tmp_path: Path) -> None:
    path = tmp_path / "loops.cpp"
    path.write_text(LIBRARY_USES)
    unit = parse(path, [], ["g++"], "c++")
    [function] = unit.functions
    definition = function.definition()
    assert definition
    shown = []
    for loop in definition.body.statements:
        try:
            shown.append({access.array.label for access in accesses(lift(unit, function, [loop]).body)})
        except Declined as refusal:
            shown.append({refusal.reason})
    assert shown == [
        {"x"},
        {"grid->cells", "grid->extra"},
        {"appending may move the vector's elements to new memory"},
        {"sort() does more than arithmetic"},
    ]
