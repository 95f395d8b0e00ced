import pytest
from refusals import defined, refused, unchanged
from weaving import Bench

from loopwright.aspects import catalogue  # noqa: F401

LEGAL = r"""
#include <stdio.h>
#define A(i) a[(i) * step]
typedef struct { int x; } box;
double work(int n, int m, double grid[n][m], const int a[], int step) {
    static int runs;
    int i, held = 1, *alias = &held, local[4] = {1, 2, 3, 4};
    double sum = 0;
    box b = {3};
    for (i = 0; i < n; i++) { if (i == 5) break; sum += A(i) + grid[i][1]; }
    for (int k = 0; k < 2; k++) { held++; *alias *= 2; b.x += held; runs++; }
    for (unsigned k = 0; k < sizeof local / sizeof *local; k++) local[k] += i;
    #pragma omp parallel for reduction(+ : sum) num_threads(step)
    for (int k = 0; k < 4; k++) sum += local[k];
    while (n > 1 && runs < 3) sum += work(1, m, grid, a, step), printf("%s\n", __func__);
    return sum + b.x + held;
}
int main(void) {
    double grid[2][2] = {{1, 2}, {3, 4}};
    int a[] = {5, 6, 7, 8};
    double r;
    r = work(2, 2, grid, a, 2);
    r *= 2;
    if (r > 0) printf("%g\n", r);
}
"""


def test_loops_runs_and_bodies(tmp_path):
    bench = Bench(tmp_path, LEGAL)
    for at, loop in enumerate(bench.select("function:work.loop")):
        assert loop.outline(f"part{at}").name == f"part{at}"
    statements = defined(bench, "main").body.stmts
    statements[3].outline("both", statements[4])
    bench.one("function:main.if").then.outline("show")
    assert not bench.select("function:work.loop") and "both(grid, a, &r);" in bench.text()
    unchanged(bench, "-fopenmp")


def test_cxx_passes_references(tmp_path):
    source = r"""
    extern "C" int printf(const char *, ...);
    struct Tally { int n = 0; void add(int k) { n += k; } };
    namespace inner {
    int run(Tally &t) {
        Tally u;
        int a[2] = {1, 2}, s = 0;
        for (int k : a) t.add(k), u.add(1), s++;
        return u.n + s;
    }
    }
    int main() { Tally t; int r = inner::run(t); printf("%d %d", r, t.n); }
    """
    bench = Bench(tmp_path, source, name="main.cpp")
    bench.one("function:run.loop").outline("add_all")
    assert unchanged(bench) == "4 3"


ILLEGAL = r"""
#define BUMP (n++)
int returns(int n) { while (n) return 1; return 0; }
void leaves(int n) { for (;;) { if (n) break; } }
void jumps(int n) { while (n) goto out; out:; }
void entered(int n) { goto in; while (n) { in: n--; } }
void hidden(int n) { int *p = &n; while (*p) BUMP; }
void reshaped(int n) { double a[n][n]; n--; while (n) a[1][1] = 0; }
void typed(void) { typedef int t; t k = 1; while (k) k--; }
int declares(void) { int k = 1; return k; }
int g;
void privatised(void) {
#pragma omp parallel private(g)
    { if (1) g = 1; }
}
void shares(int *a) {
#pragma omp parallel
    {
#pragma omp for
        for (int i = 0; i < 9; i++) a[i] = i;
    }
}
"""


@pytest.mark.parametrize(
    ("chain", "cause"),
    {
        "returns.loop": "`return` crosses",
        "leaves.if": "`break` crosses",
        "jumps.loop": "`goto` crosses",
        "entered.loop": "`goto` crosses",
        "hidden.loop": "`n` comes from the definition of a macro",
        "reshaped.loop": "shape of `a` hangs on `n`",
        "typed.loop": "would not compile",
        "declares.stmt": "`k` is declared in the outlined code",
        "privatised.if": "decide what `g` means",
        "shares.loop": "bound to the parallel construct",
    }.items(),
)
def test_refusals(tmp_path, chain, cause):
    bench = Bench(tmp_path, ILLEGAL)
    refused(bench, cause, bench.select(f"function:{chain}")[0].outline, "part")
