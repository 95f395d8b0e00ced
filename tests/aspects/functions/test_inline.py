import pytest
from refusals import calls, refused, unchanged
from weaving import Bench

from loopwright.aspects import catalogue  # noqa: F401

LEGAL = r"""
#include <assert.h>
#include <stdio.h>
#define AT(i) a[(i) * n]
typedef struct { int x, y; } point;
int ticks, x = 100;
int tick(void) { return ++ticks; }
static int twice(int x) { assert(x < 1000); return x + x; }
char narrow(int v) { return v; }
int sign(double v) { if (v < 0) return -1; if (v > 0) { return 1; } return 0; }
int find(const int *a, int n, int key) { for (int i = 0; i < n; i++) if (a[i] == key) return i; return -1; }
int minus(int a, int b) { return a - b; }
void bump(int n) { n++; printf("%s %d\n", __func__, n); }
int column(int a[], int n) { return AT(0) + AT(1) + (int)sizeof &a[0]; }
double corner(int n, int m, double a[n][m]) { return a[n - 1][m - 1]; }
point flip(point p) { int t = p.x; p.x = p.y; p.y = t; return p; }
int retry(int k) { again: if (k < 10) { k *= 2; goto again; } return k++, k; }
int factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1); }
int prime(int k) { static const int table[] = {2, 3, 5}; return table[k]; }
void early(int *p) { if (!p) return; *p += 1; }
enum { SEVEN = 7 };
int ignore(int unused) { return SEVEN; }
int later(int);
int main(void) {
    int a = 1, b = 5, n = 2, m = 3, list[4] = {4, 5, 6, 7};
    double grid[2][3] = {{1, 2, 3}, {4, 5, 6}};
    int r = twice(tick());
    printf("%d %d %d\n", r, narrow(300), twice(twice(a)));
    for (int i = -1; i < 2; i++) printf("%d\n", 10 * sign(i));
    if (a > 1) r = 0; else if (find(list, 4, 6) == 2) r = minus(b, a);
    bump(n);
    r += column(list, n);
    printf("%d %d %g\n", r, n, corner(n, m, grid));
    point p = flip((point){1, 2});
    switch (retry(3)) { case 13: r = retry(1); break; default: r = 0; }
    list[a] = factorial(4) + prime(2);
    for (int i = twice(a); i < 4; i++) early(&list[i]);
    early(0);
    ignore(tick());
    printf("%d %d %d %d %d %d\n", p.x, r, list[1], list[3], ticks, later(2));
    return minus(a, 1);
}
int helper(int k) { return k * 3; }
int later(int k) { return helper(k) + x; }
"""


def test_every_call_in_main(tmp_path):
    bench = Bench(tmp_path, LEGAL)
    for call in reversed(calls(bench, "main")):
        if call.definition:
            call.inline()
    assert {call.name for call in calls(bench, "main")} == {"printf", "__assert_fail", "factorial", "helper"}
    unchanged(bench, "-fsanitize=undefined", "-fno-sanitize-recover")


def test_from_another_file(tmp_path):
    sources = {
        "main.c": '#include <stdio.h>\n#include "f.h"\nint main(void) { printf("%d", area(3)); }',
        "f.h": "#define SIDE 4\nint area(int);",
        "f.c": '#include "f.h"\nint one(void) { return 1; }\nint area(int k) { return k * SIDE + one(); }',
    }
    bench = Bench(tmp_path, sources)
    calls(bench, "main", "area")[0].inline()
    assert unchanged(bench) == "13" and "area(" not in bench.text("main.c")


def test_references_and_objects(tmp_path):
    source = r"""
    extern "C" int printf(const char *, ...);
    struct Loud {
        int v;
        Loud(int v) : v(v) {}
        Loud(const Loud &o) : v(o.v) { printf("copy "); }
        ~Loud() { printf("end "); }
    };
    void swap(int &a, int &b) { int t = a; a = b; b = t; }
    int value(Loud l) { if (l.v > 3) return 3; Loud other(1); return l.v + other.v; }
    double half(const double &x) { return x / 2; }
    int main() { int a = 1, b = 2; Loud l(2); swap(b, a); value(l); double h = half(a); printf("%d %d %g", a, b, h); }
    """
    bench = Bench(tmp_path, source, name="main.cpp")
    for call in calls(bench, "main"):
        if call.definition:
            call.inline()
    assert unchanged(bench) == "copy end end 2 1 1end "


ILLEGAL = r"""
#include <stdarg.h>
#define LOG() say(__func__)
#define FAIL return -1
#define TWICE(e) ((e) + (e))
#define N 3
typedef int number;
int g;
int say(const char *), unseen(int);
int set(void) { return g = 1; }
int get(void) { return g; }
int two(int a, int b) { return a - b; }
int count(void) { static int n; return ++n; }
int sum(int n, ...) { return n; }
int logs(void) { return LOG(); }
int fails(int k) { if (k) FAIL; return 0; }
int three(void) { return N; }
int rounds(void) { number k = 2.5; return k; }
int stack(int n) { return *(char *)__builtin_alloca(n); }
#undef N
#define N 4
int conditional(int k) { return k && get(); }
int looping(void) { while (get()) g--; return 0; }
int unordered(void) { return g + set(); }
int compound(void) { g += set(); return g; }
int arguments(void) { return two(set(), g); }
int captures(void) { int g = 2; return g * get(); }
int redefined(void) { return three(); }
int shadowed(void) { typedef double number; return rounds(); }
int statics(void) { return count(); }
int variadic(void) { return sum(1, 2); }
int invisible(void) { return unseen(1); }
int recursive(int n) { return recursive(n - 1); }
int named(void) { return logs(); }
int returns(void) { return fails(1); }
int macro(void) { return TWICE(set()); }
int declared(void) { int a = 1, b = two(a, 2); return b; }
int *first(int *p) { return p; }
int dangles(void) { return *first((int[]){1}); }
int framed(void) { return stack(8); }
int pointed(int (*f)(void)) { return f(); }
void privatised(int *p) {
#pragma omp parallel private(g)
    { *p = get(); }
}
void atomic(int *p) {
#pragma omp atomic
    *p += three();
}
"""


@pytest.fixture(scope="module")
def illegal(tmp_path_factory):
    other = "static int scale = 2;\nint scaled(int k) { return k * scale; }"
    other += "\n#include <math.h>\ndouble wave(double x) { return sin(x); }"
    own = "static int scale = 3;\nint scaled(int);\nint foreign(void) { return scaled(scale); }"
    own += "\ndouble wave(double);\ndouble undeclared(double x) { return wave(x); }"
    return Bench(tmp_path_factory.mktemp("illegal"), {"main.c": ILLEGAL + own, "other.c": other})


@pytest.mark.parametrize(
    ("caller", "cause"),
    {
        "conditional": "only under a condition",
        "looping": "each turn of a loop",
        "unordered": "order of the call of `set`.* writes `g`",
        "compound": "order of the call of `set`",
        "arguments": "order of the arguments",
        "captures": "`g` would mean something else",
        "redefined": "`N` would mean something else",
        "shadowed": "`k` would mean something else",
        "foreign": "`scale` would mean something else",
        "undeclared": "`wave` uses `sin`, which this file does not declare",
        "statics": "static variable `n`",
        "variadic": "variable number of arguments",
        "invisible": "body of `unseen` is not visible",
        "recursive": "calls itself",
        "named": "`LOG` uses `__func__`",
        "returns": "macro `FAIL`",
        "macro": "macro `TWICE`",
        "declared": "`a`, which the same statement declares",
        "dangles": "destroyed too early",
        "framed": "alloca",
        "pointed": "through a pointer",
        "privatised": "decide what `g` means",
        "atomic": "pragma",
    }.items(),
)
def test_refusals(illegal, caller, cause):
    refused(illegal, cause, calls(illegal, caller)[0].inline)
