"""specialise, dispatch and multiVersion."""

import pytest
from refusals import calls, defined, refused, unchanged
from weaving import Bench

from loopwright.aspects import catalogue  # noqa: F401

SOURCE = r"""
#include <stdio.h>
int ticks;
double trace(int n, double a[n][n], double scale);
double inverse(double x) { return 1 / x; }
int down(int n, int step) { int s = 0; while (n > 0) s += n, n -= step; return s; }
void show(unsigned char c, float f) { printf("%s %d %g\n", __func__, c, f); }
int counted(int k) { static int n; return n += k; }
int main(void) {
    double a[2][2] = {{1, 2}, {3, 4}};
    double (*through)(int, double[][2], double) = trace;
    printf("%g %g %g\n", trace(2, a, 0.5), trace(1, a, 2), through(2, a, 1));
    printf("%g\n", trace((ticks++, 2), a, 1));
    printf("%g %g %d %d %d\n", inverse(0.0), inverse(-0.0), down(5, 2), down(4, 1), ticks);
    show(255, 0.1);
    show(3, 0.1);
}
double trace(int n, double a[n][n], double scale) {
    double s = 0;
    for (int i = 0; i < n; i++) s += a[i][i];
    return s * scale;
}
"""


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path, SOURCE)


def names_called(bench):
    return [call.name for call in calls(bench, "main") if call.name != "printf"]


def test_only_calls_that_pass_the_values_change(bench):
    assert defined(bench, "trace").specialise("trace2", {"n": 2}).param_names == ["a", "scale"]
    defined(bench, "inverse").specialise("infinity", {"x": 0})
    defined(bench, "down").specialise("nine", {"n": 5, "step": 2})
    defined(bench, "show").specialise("tenth", {"f": 0.1})
    expected = ["trace2", "trace", "through", "trace", "infinity", "inverse", "nine", "down", "tenth", "tenth"]
    assert names_called(bench) == expected
    unchanged(bench)


def test_a_call_is_specialised_on_its_constants(bench):
    for call in calls(bench, "main", "down") + calls(bench, "main", "trace")[:1]:
        call.specialise()
    assert {"down_5_2", "down_4_1", "trace_2_0p5"} < set(names_called(bench))
    unchanged(bench)


def test_versions_are_chosen_as_the_program_runs(bench):
    two, _ = defined(bench, "trace").multi_version("n", [2, 7, 2])
    (tenth,) = defined(bench, "show").multi_version("f", [0.1])
    small = defined(bench, "down").clone("down_small")
    defined(bench, "down").dispatch("n < 5", small)
    unchanged(bench)
    for version in two, tenth, small:
        version.body.insert_begin(f'puts("{version.name}");')
    output = bench.run().split()
    assert [output.count(each) for each in ("trace_n_2", "show_f_0p1", "down_small")] == [3, 2, 1]


def test_refusals(bench):
    trace, down = defined(bench, "trace"), defined(bench, "down")
    refused(bench, "no parameter `m`; it has n, a, scale", trace.specialise, "t", {"m": 1})
    refused(bench, "only numbers", trace.specialise, "t", {"a": 1})
    refused(bench, "cannot be 2.5", trace.multi_version, "n", [1, 2.5])
    refused(bench, "-0.0", defined(bench, "inverse").multi_version, "x", [1, 0])
    refused(bench, "static variable `n`", defined(bench, "counted").specialise, "t", {"k": 1})
    refused(bench, "through a pointer", calls(bench, "main", "through")[0].specialise)
    refused(bench, "`inverse` is `double \\(double\\)`, but `down`", down.dispatch, "n < 2", "inverse")
    other = down.clone("other")
    refused(bench, "must change nothing", down.dispatch, "n-- < 2", other)
    refused(bench, "must change nothing, but it writes `n`", down.dispatch, "counted(1)", other)
    refused(bench, "would not compile", down.dispatch, "m < 2", other)
    other.set_body("return down(n, step);")
    refused(bench, "leads back to `down`", down.dispatch, "n < 2", other)
