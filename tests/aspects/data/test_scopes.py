import pytest
from refusals import refused, unchanged
from weaving import Bench

from loopwright.aspects import catalogue  # noqa: F401

LEGAL = r"""
#include <stdio.h>
typedef struct { int x, y; } point;
struct state { int steps; long spare; double scale; } state;
int scratch, total = 5, seen;
int next(void) { static int counter = 10; return counter++; }
int work(int k) {
    const int table[] = {1, 2, 3};
    int doubled = k * 2;
    point p = {k, 1};
    int extra = 3;
    scratch = doubled + table[k];
    total += scratch + p.x + extra;
    for (int i = 0; i < 2; i++) state.spare += i;
    return total + seen++;
}
int main(void) {
    for (int k = 0; k < 3; k++) {
        state.scale = k + 0.5;
        printf("%d %d %g", work(k), next(), state.scale);
        printf(" %ld %d\n", state.spare, state.steps++ + seen);
    }
}
"""


def test_moves_in_c(tmp_path):
    bench = Bench(tmp_path, LEGAL)
    for name in "counter", "table", "doubled", "p", "i":
        bench.one(f"function.vardecl:{name}").move_to("global")
    for name in "scratch", "total":
        bench.one(f"file.vardecl:{name}").move_to("local")
    for name in "seen", "extra":
        bench.one(f"file.vardecl:{name}").move_to("field", "state")
    bench.one("record.field:spare").move_to("global")
    bench.one("record.field:scale").move_to("local")
    assert [each.name for each in bench.select("function:work.vardecl") if not each.is_param] == ["scratch", "total"]
    assert [each.name for each in bench.select("record:state.field")] == ["steps", "seen", "extra"]
    assert "    int scratch;" in bench.text() and "static int total = 5;" in bench.text()
    unchanged(bench)


def test_moves_between_a_method_and_its_class(tmp_path):
    source = r"""
    extern "C" int printf(const char *, ...);
    class Sum {
        int scratch;
        int kept;
    public:
        Sum() : kept(0) {}
        int add(int k) { int twice = 2 * k; scratch = twice + 1; return kept += this->scratch; }
    };
    int main() { Sum a, b; a.add(1); b.add(5); printf("%d", a.add(2)); }
    """
    bench = Bench(tmp_path, source, name="main.cpp")
    bench.one("method.vardecl:twice").move_to("field")
    bench.one("class.field:scratch").move_to("local")
    refused(bench, "`kept`", bench.one("class.field:kept").move_to, "local")
    assert [each.name for each in bench.select("class.field")] == ["kept", "twice"] and unchanged(bench) == "8"


ILLEGAL = r"""
int clash;
int both;
int primed = 1;
struct pair { int left; } one, two;
struct sized { int member; } only;
struct holder { int first; } holder;
int recurse(int n) { int depth = n; return n ? recurse(n - 1) + depth : both; }
int hides(void) { int clash = 1; return clash + both + primed; }
int fills(int given) { int row[2] = {1, given}; double open[given]; for (int a, b;;); return row[0] + sizeof only; }
static int inner(void) { int own = 1; return own; }
int pointed(void) { int entered = 1; return entered; }
int main(void) {
    int (*f)(void) = pointed;
#pragma omp parallel
    inner();
    return one.left + only.member;
}
"""


@pytest.mark.parametrize(
    ("chain", "arguments", "cause"),
    [
        ("function.vardecl:depth", ["global"], "`recurse` is recursive"),
        ("function.vardecl:clash", ["global"], "other `clash` would clash"),
        ("function.vardecl:row", ["global"], "cannot be assigned"),
        ("function.vardecl:open", ["global"], "variable length"),
        ("function.vardecl:a", ["global"], "must share one declaration"),
        ("function.param:given", ["global"], "is a parameter"),
        ("function.vardecl:own", ["global"], "may run in parallel"),
        ("function.vardecl:entered", ["global"], "through a pointer"),
        ("file.vardecl:both", ["local"], "used by `recurse`, `hides`"),
        ("file.vardecl:primed", ["field", "holder"], "starts with a value"),
        ("file.vardecl:both", ["field", "one"], "one global variable"),
        ("record.field:left", ["global"], "one global variable"),
        ("record.field:member", ["global"], "one global variable"),
    ],
)
def test_refusals(tmp_path, chain, arguments, cause):
    bench = Bench(tmp_path, ILLEGAL)
    refused(bench, cause, bench.one(chain).move_to, *arguments)


def test_a_library_keeps_its_external_variables(tmp_path):
    bench = Bench(tmp_path, "int count;\nint f(void) { return count++; }")
    refused(bench, "other files may use `count`", bench.one("file.vardecl").move_to, "local")
