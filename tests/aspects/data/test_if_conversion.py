import pytest
from refusals import refused, unchanged
from weaving import Bench

from loopwright.aspects import catalogue  # noqa: F401

LEGAL = r"""
#include <limits.h>
#include <math.h>
#include <stdio.h>
void run(double *a, int *b, int n) {
    double top = 0, mixed = 0;
    int count = 0, big = INT_MAX, left = 2;
    long long exact = 0;
    for (int i = 0; i < n; i++) {
        if (a[i] > top) top = a[i]; else count++;
        if (b[i] & 1) { b[i] = b[i] / 2; count *= 2 + 1; } else { b[i] -= 3; count = -count; }
        if (left--) mixed = -1; else mixed = 1u;
        if (a[i]) exact = 9007199254740993LL; else exact = 0.5f;
        if (big < INT_MAX) big = big + 1;
        if (count > 0) { count = -count; top += fabs(mixed) + count; }
        printf("%g %d %g %lld %d\n", top, count, mixed, exact, b[i]);
    }
}
void clip(double *a) { if (a[1] < 0) a[1] = 0; }
int main(void) { double a[] = {0.5, -1, 0, 3}; int b[] = {1, 2, 3, 4}; run(a, b, 4); clip(a); printf("%g", a[1]); }
"""


def test_branches_become_selections(tmp_path):
    bench = Bench(tmp_path, LEGAL)
    for branch in bench.select("function:run.if"):
        branch.if_convert()
    bench.one("function:clip.if").if_convert(True)
    assert not bench.select("function.if")
    unchanged(bench, "-fsanitize=undefined", "-fno-sanitize-recover")


@pytest.mark.parametrize(
    ("code", "cause"),
    {
        "if (p) x = *p;": "`\\*p` may be out of bounds, or reached through a null pointer",
        "if (n < 4 && p[n]) x = p[n];": "`p\\[n\\]` may be out of bounds",
        "if (p[n]) { n++; x = p[n]; }": "`p\\[n\\]` may be out of bounds",
        "if (p[n++]) x = p[n];": "`p\\[n\\]` may be out of bounds",
        "if (n) x = 6 / n;": "`6 / n` may trap",
        "if (n) x = n++;": "writes `n`",
        "if (n) x = g();": "calls `g`",
        "if (p[0]) p[0] = 1;": "would be stored even when",
        "\n#pragma omp parallel\n{ if (n) x = 1; }": "`x` would be stored even when",
        "if (n) port = 1;": "volatile",
        "if (n) return 1;": "only assignments",
        "if (n) { if (x) x = 2; }": "convert it first",
    }.items(),
)
def test_refusals(tmp_path, code, cause):
    bench = Bench(tmp_path, f"volatile int port; int g(void);\nint f(int *p, int n, int x) {{ {code} return x; }}")
    refused(bench, cause, bench.select("function.if")[0].if_convert)
