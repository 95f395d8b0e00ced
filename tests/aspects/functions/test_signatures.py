"""addParam, addArg, setReturnType, newCall and change."""

from refusals import calls, defined, refused
from weaving import Bench

from loopwright.aspects import catalogue  # noqa: F401

SOURCES = {
    "f.h": "int f(void);\nint g(int a);\n",
    "f.c": '#include "f.h"\nint f(void) { return 1; }\nint g(int a) { return a; }\nint h() { return 0; }\n',
    "main.c": r"""#include <stdio.h>
#include "f.h"
int g(int);
int main(void) { int h(); printf("%d %d %d", f(), g(2), h()); }
""",
}


def test_parameters_reach_every_declaration(tmp_path):
    bench = Bench(tmp_path, SOURCES)
    for function in bench.select("function"):
        if function.name != "main":
            function.add_param("int extra")
            function.add_param("name", "const char *")
    for call in calls(bench, "main")[1:]:
        call.add_arg("10")
        call.addarg('"abc"')
    for name in "fgh":
        defined(bench, name).body.insert_begin('printf("%c%d ", name[1], extra);')
    defined(bench, "f").ancestor("file").add_include("stdio.h", True)
    assert bench.text("f.h") == "int f(int extra, const char *name);\nint g(int a, int extra, const char *name);\n"
    assert bench.run("-Werror") == "b10 b10 b10 1 2 0"


def test_a_default_argument_is_given_once(tmp_path):
    source = (
        'extern "C" int printf(const char *, ...);\nint f();\nint main() { printf("%d", f()); }\nint f() { return 0; }'
    )
    bench = Bench(tmp_path, source, name="main.cpp")
    defined(bench, "f").add_param("int k = 4")
    defined(bench, "f").set_body("return k;")
    assert bench.run() == "4"


def test_results_and_new_calls(tmp_path):
    bench = Bench(tmp_path, SOURCES)
    g = defined(bench, "g")
    g.set_return_type("char")
    calls(bench, "main", "f")[0].replace_with(g.new_call("300"))
    calls(bench, "main", "h")[0].change("f")
    assert bench.run("-Werror") == "44 2 1"


def test_a_changed_call_gets_a_prototype(tmp_path):
    main = '#include <math.h>\n#include <stdio.h>\nint main(void) { printf("%g", sqrt(9)); }'
    bench = Bench(tmp_path, {"main.c": main, "half.c": "double half(double x) { return x / 2; }"})
    calls(bench, "main", "sqrt")[0].change("half")
    assert bench.run("-Werror") == "4.5"


def test_refusals(tmp_path):
    source = """
    #define CALL f(1)
    int limit, text(char *);
    int f(int a) { int b = a; return b + limit; }
    int held(void) { return CALL; }
    int (*pointer)(void) = held;
    int old(a) int a; { return a; }
    int any(int n, ...) { return any(0, 1); }
    """
    bench = Bench(tmp_path, source)
    for name in "a", "b", "limit":
        refused(bench, f"uses the name `{name}` already", defined(bench, "f").add_param, f"int {name}")
    refused(bench, "address of `held` is taken", defined(bench, "held").add_param, "int k")
    refused(bench, "address of `held` is taken", defined(bench, "held").set_return_type, "double")
    refused(bench, "old style", defined(bench, "old").add_param, "int k")
    refused(bench, "variable number", defined(bench, "any").add_param, "int k")
    refused(bench, "macro `CALL`", calls(bench, "held")[0].add_arg, "2")
    refused(bench, "macro", calls(bench, "held")[0].change, "old")
    refused(bench, "`text` has `char \\*` where `any` has `int`", calls(bench, "any")[0].change, "text")
