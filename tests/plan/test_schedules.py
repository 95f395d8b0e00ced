"""That nests get the schedule that they should. The cases show that those schedules give the right answers."""

import pytest

from loopwright.ir.tree import loops
from loopwright.optimiser import functions
from loopwright.optimiser.translate import translate
from loopwright.options import Options

PRODUCT = "for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) for (int k = 0; k < n; k++) "
GRID = "for (int i = 1; i < n - 1; i++) for (int j = 1; j < n - 1; j++) "
STEPS = "for (int t = 0; t < m; t++) "


@pytest.fixture
def findings(tmp_path):
    def of(loops, fp="default"):
        path = tmp_path / "nest.c"
        head = "void f(int n, int m, double a[n][n], double b[n][n], double c[n][n], double *x)"
        path.write_text(f"#include <math.h>\n{head} {{\n{loops}\n}}\n")
        return translate(path, [], ["gcc"], "c", Options(fp=fp, strict=True)).findings

    return of


@pytest.mark.parametrize(
    ("loops", "step"),
    [
        (PRODUCT + "c[i][j] += a[i][k] * b[k][j];", "gemm runs on BLAS"),
        (PRODUCT + "c[i][j] += fabs(a[i][k] - b[j][k]);", "vector registers"),
        (GRID + "a[i][j] = b[j][i];", "are tiled"),
        (GRID + "a[i][j] = a[i - 1][j] + a[i][j - 1];", "as a pipeline"),
        (GRID + "a[i][j] = 0.5 * a[i][j - 1] + b[i][j];", "cut into strips"),
        (STEPS + GRID + "a[i][j] = (a[i - 1][j + 1] + a[i][j - 1]) / 3;", "in flight"),
        (STEPS + f"{{ {GRID} b[i][j] = a[i - 1][j] + a[i + 1][j]; {GRID} a[i][j] = b[i][j]; }}", "time steps"),
        ("for (int i = 0; i < n; i++) x[i] = exp(x[i]);", "maths calls"),
    ],
)
def test_the_schedule(findings, loops, step):
    (found,) = findings(loops)
    assert any(step in each for each in found.steps), found


@pytest.mark.parametrize(
    ("inner", "sharing"),
    [
        ("for (int j = 0; j < m; j++) if (x[j] > 0) s += sin(x[j] * i);", "LW_BLOCKS"),
        ("for (int j = 0; j < m; j++) if (j < i) s += sin(x[j] * i);", "LW_CYCLIC"),
        ("for (int j = 0; j < lengths[i]; j++) s += sin(x[i] * j);", "LW_STOLEN"),
        ("if (lengths[i]) for (int j = 0; j < m; j++) s += sin(x[j] * i);", "LW_STOLEN"),
    ],
)
def test_rows_of_unequal_cost_are_balanced(tmp_path, inner, sharing):
    path = tmp_path / "rows.c"
    head = "void f(int n, int m, const int *lengths, const double *x, double *y)"
    rows = f"for (int i = 0; i < n; i++) {{ double s = 0; {inner} y[i] = s; }}"
    path.write_text(f"#include <math.h>\n{head} {{\n{rows}\n}}\n")
    assert sharing in translate(path, [], ["gcc"], "c", Options(strict=True)).kernels


def test_strict_arithmetic_calls_no_library(findings):
    (found,) = findings(PRODUCT + "c[i][j] += a[i][k] * b[k][j];", fp="strict")
    assert found.status == "optimized"
    assert not any("BLAS" in each for each in found.steps)


def test_a_serial_loop_names_its_dependence(findings):
    (found,) = findings("for (int i = 1; i < n; i++) x[i] = sqrt(x[i - 1]);")
    assert (found.status, found.code) == ("declined", "carried-dependence")


def test_a_simpler_schedule_stands_in_when_time_runs_out(findings, monkeypatch):
    monkeypatch.setattr(functions, "ATTEMPTS", ((True, 1e-6), (False, 60.0)))
    (found,) = findings(GRID + "a[i][j] = b[j][i];")
    assert found.steps == ("loop i runs on all cores",)


def test_a_nest_is_declined_when_all_time_runs_out(findings, monkeypatch):
    monkeypatch.setattr(functions, "ATTEMPTS", ((True, 1e-6), (False, 1e-6)))
    (found,) = findings(GRID + "a[i][j] = b[j][i];")
    assert found.code == "too-complex"


def test_the_nests_inside_one_that_takes_too_long_get_their_turn(findings, monkeypatch):
    within = functions.within
    monkeypatch.setattr(
        functions, "within", lambda seconds, plan: None if "t" in _counters(plan.args[0]) else within(seconds, plan)
    )
    found = findings("for (int t = 0; t < n; t++) {" + GRID + "a[i][j] = b[j][i];" + GRID + "b[i][j] += a[j][i]; }")
    assert [each.code or each.status for each in found] == ["too-complex", "optimized", "optimized"]


def _counters(kernel):
    return {each.counter.stem for each in loops(kernel.body)}
