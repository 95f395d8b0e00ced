"""clone, cloneOnFile and wrap."""

import pytest
from refusals import calls, defined, refused, unchanged
from weaving import Bench

from loopwright.aspects import catalogue  # noqa: F401

SOURCES = {
    "lib.h": "typedef double real;\nreal scale(real x);\n",
    "lib.c": """#include <math.h>
#include "lib.h"
#define TIMES 2
struct pair { real a, b; };
real offset = 1;
static real secret = 5;
real floor_of(real x) { return floor(x); }
real scale(real x) {
    struct pair p = {x, offset};
    return floor_of(p.a) * TIMES + p.b;
}
real peek(void) { return secret; }
int next(void) { static int n; return n++; }
""",
    "main.c": r"""#include <setjmp.h>
#include <stdio.h>
#include "lib.h"
#define SCALED(x) scale(x)
static int fib(int n), other(void);
static int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
static int other(void) { jmp_buf b; return setjmp(b) ? 0 : SCALED(1); }
int main(void) {
    printf("%g %d\n", scale(2.5), fib(5));
    printf("%s\n", "end");
    return other() - 3;
}
""",
}


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path, SOURCES)


def test_a_clone_is_declared_wherever_its_original_is(bench):
    copies = {function.clone(f"{function.name}2") for function in bench.select("function:fib")}
    copy = defined(bench, "scale").clone("scale2")
    copy.body.insert_begin("x += 10;")
    calls(bench, "main", "scale")[0].change(copy)
    calls(bench, "main", "fib")[0].change("fib2")
    assert len(copies) == 1 and "real scale2(real x);" in bench.text("lib.h")
    assert bench.run("-Werror") == "25 5\nend\n"


@pytest.mark.parametrize("file", ["", "copy.c"])
def test_a_clone_on_a_file_takes_what_it_needs(bench, file):
    copy = defined(bench, "scale").clone_on_file("scale2", file)
    defined(bench, "scale").set_body("return scale2(x);")
    assert copy.filename == ("copy.c" if file else "scale2.c")
    unchanged(bench)


def test_methods_and_templates_are_cloned(tmp_path):
    source = r"""
    extern "C" int printf(const char *, ...);
    struct S { int v; int get(int k = 1) const; };
    int S::get(int k) const { return v + k; }
    template <class T> T twice(T x) { return x + x; }
    int main() { S s{2}; printf("%d %g", s.get(), twice(1.5)); }
    """
    bench = Bench(tmp_path, source, name="main.cpp")
    for name in "get", "twice":
        calls(bench, "main", name)[0].change(defined(bench, name).clone(f"{name}2"))
    assert unchanged(bench) == "3 3" and "s.get2()" in bench.text()


def test_clones_that_are_refused(bench):
    refused(bench, "static variable `n`", defined(bench, "next").clone, "next2")
    refused(bench, "`offset` is taken, at lib.c:5", defined(bench, "scale").clone, "offset")
    refused(bench, "name of a macro", defined(bench, "scale").clone, "TIMES")
    refused(bench, "not a name", defined(bench, "scale").clone, "2 b")
    refused(bench, "would not compile", defined(bench, "scale").clone, "printf")
    refused(bench, "`secret` is private to lib.c", defined(bench, "peek").clone_on_file, "peek2")
    refused(bench, "without folders", defined(bench, "scale").clone_on_file, "scale2", "../x.c")


def test_wrappers_pass_calls_on(bench):
    for call in [*calls(bench, "main", "fib"), *calls(bench, "fib"), *calls(bench, "main", "scale")]:
        call.wrap(f"my_{call.name}")
    calls(bench, "main", "printf")[0].wrap("my_printf")
    unchanged(bench)
    calls(bench, "my_fib")[0].insert_after('if (n == 4) printf("4: %d\\n", result);')
    assert bench.run() == "4: 3\n5 5\nend\n"


def test_wrapping_many_calls_parses_once(tmp_path):
    bench = Bench(tmp_path, "int f(int k) { return k; }\nint main(void) {\n" + "f(0);\n" * 50 + "}")
    for call in calls(bench, "main"):
        call.wrap("g")
    assert bench.program.parses == 2 and bench.text().count("g(0)") == 50


def test_wrappers_that_are_refused(bench):
    first, second = calls(bench, "main", "printf")
    first.wrap("say")
    refused(bench, "other types of arguments", second.wrap, "say")
    refused(bench, "`fib` is taken", second.wrap, "fib")
    jump, scaled = calls(bench, "other")
    refused(bench, "setjmp` depends on the function", jump.wrap, "w")
    refused(bench, "`scale` comes from the definition of a macro", scaled.wrap, "w")


def test_a_wrapper_calls_what_the_name_meant_in_the_caller(tmp_path):
    source = """#include <cstdio>
    int f(int) { return 1; }
    namespace app { int f(int) { return 2; } template <int K> int g() { return K; } int outside(); }
    int app::outside() { return f(0); }
    int main() { using app::f; using namespace app; std::printf("%d %d %d", f(0), g<3>(), outside()); }"""
    bench = Bench(tmp_path, {"main.cpp": source})
    for number, call in enumerate([*bench.select("call:f"), *bench.select("call:g")]):
        call.wrap(f"wrapper{number}")
    assert bench.run() == "2 3 2"
