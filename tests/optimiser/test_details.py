"""The dependences and guards that the page shows."""

import harness
import pytest

from loopwright.optimiser.translate import translate
from loopwright.options import Options

SOURCE = """\
void flow(int n, double *a) { for (int i = 3; i < n; i++) a[i] = a[i - 3] * a[i - 3]; }
void down(int n, double *a) { for (int i = n; i > 0; i -= 2) a[i] = a[i + 4] * a[i + 4]; }
void anti(int n, double *a) { for (int i = 0; i < n; i++) a[i] = a[i + 1] + a[i + 2]; }
void scatter(int n, double *a, const int *k) { for (int i = 0; i < n; i++) a[k[i]] = i; }
void temporary(int n, double *a) { double t; for (int i = 0; i < n; i++) { t = a[i]; a[i] = t * t; } }
void rows(int n, double *a) {
    for (int i = 0; i < n; i++) for (int j = 1; j < n; j++) a[i * n + j] *= a[i * n + j - 1];
}
void wave(int n, double a[n][n]) {
    for (int i = 1; i < n; i++) for (int j = 1; j < n; j++) a[i][j] = a[i - 1][j - 1] * 2;
}
double sum(int n, const double *a) { double s = 0; for (int i = 0; i < n; i++) s += a[i]; return s; }
double exact(int n, const double *a) {
    double s = 0;
#pragma loopwright fp(strict)
    for (int i = 0; i < n; i++) s += a[i];
    return s;
}
void sparse(int n, const int *row, const double *v, double *y) {
    for (int i = 0; i < n; i++) for (int k = row[i]; k < row[i + 1]; k++) y[i] += v[k];
}
void scale(int n, const double *x, double *y) { for (int i = 0; i < n; i++) y[i] = 2 * x[i]; }
"""


@pytest.fixture(scope="module")
def details(tmp_path_factory):
    source = harness.write(tmp_path_factory.mktemp("details"), SOURCE)
    findings = translate(source, [], ["gcc"], "c", Options(details=True, strict=True)).findings
    return {each.function: each.details for each in reversed(findings)}


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        ("flow", {"i": [("flow", "a", 3, 3, True)]}),
        ("down", {"i": [("flow", "a", 2, 2, True)]}),
        ("anti", {"i": [("anti", "a", 1, 2, True)]}),
        ("scatter", {"i": [("output", "a", 1, None, False)]}),
        ("temporary", {"i": []}),
        ("rows", {"i": [], "j": [("flow", "a", 1, 1, True)]}),
        ("wave", {"i": [("flow", "a", 1, 1, True)], "j": []}),
        ("sum", {"i": [("reduction", "s", 1, None, True)]}),
        ("exact", {"i": [("flow", "s", 1, None, True)]}),
        ("sparse", {"i": [], "k": None}),
    ],
)
def test_each_loop_has_what_it_carries(details, function, expected):
    def facts(found):
        return None if found is None else [(it.kind, it.array, it.nearest, it.farthest, it.certain) for it in found]

    assert {level.name: facts(level.dependences) for level in details[function].levels} == expected


def test_only_a_refusal_has_a_blocker(details):
    blocks = {name: details[name].levels[0].dependences[0].blocks for name in ("flow", "exact", "sum", "wave")}
    assert blocks == {"flow": True, "exact": True, "sum": False, "wave": False}


def test_the_least_size_is_where_the_built_kernel_starts_to_run(details, tmp_path):
    conditions = details["scale"].conditions
    assert conditions.apart == (("y", ("x",)),)
    name, least = conditions.least_size
    main = f"double x[{least}], y[{least}];\nint main(void) {{ scale({least - 1}, x, y); scale({least}, x, y); }}"
    program = harness.build_optimised(harness.write(tmp_path, f"{SOURCE.splitlines()[-1]}\n{main}"), tmp_path)
    trace = harness.run(program, env={"LOOPWRIGHT_TRACE": str(program.with_suffix(".trace"))}).trace
    assert (name, {row["path"]: row["calls"] for row in trace}) == ("n", {"cpu": 1, "original": 1})


def test_a_build_makes_no_details(tmp_path):
    (finding,) = translate(harness.write(tmp_path, SOURCE.splitlines()[0]), [], ["gcc"], "c", Options()).findings
    assert finding.details is None
