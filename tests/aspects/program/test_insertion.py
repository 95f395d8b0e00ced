"""Inserted code runs exactly when its statement does, and nothing else in the file changes."""

import os
import random
import re
from contextlib import suppress

import pytest
from weaving import Bench

from loopwright.aspects.refusal import Refusal

AWKWARD = r"""
#include <assert.h>
#include <stdio.h>
#define SQUARE(x) ((x) * (x))
#define TWICE f(20); f(21)
#define LOG(x) do { f(x); } while (0)
#define EACH(i, n) for (int i = 0; i < (n); i++)
static int f(int x) { printf("%d ", x); return x; }
int main(void) {
    int s = f(0);  // a comment
    for (int i = 0; i < 3; i++)
        if (i == 0) f(1);
        else if (f(2) == i + 1)
            f(3);  // another
        else /* and one more */ f(4);
    if (s) if (s) f(5); else f(6);
    while (s++ < 1) // here too
        f(7);
    do f(8); while (s < 0);
    switch (s) {
    case 1: f(9); break;
    case 2:
    case 3:
        f(10);
    default:
        f(11);
    }
    EACH(k, 1) f(12);
    if (!s) LOG(13); else s += SQUARE(f(14));
    TWICE;
    if (s)
#ifdef NOWHERE
        f(15);
#else
        f(16);
#endif
    if (s)
#pragma GCC unroll 2
        for (int i = 0; i < f(0); i++) f(17);
    goto end;
end: f(18);
    return 0;
}
"""
TRACED = "<0 > <1 > <2 <3 >> <2 <4 >> <7 > <8 > <10 > <11 > <12 > <14 14 > <<20 21 >> <16 > <0 > <18 >"


def trace(bench):
    for number, call in enumerate(bench.select("function:main.call:f")):
        call.insert_before(f"int v{number} = putchar('<'); // before")
        call.insert_after(f"putchar(v{number} + 2); // after")


@pytest.mark.parametrize("name", ["main.c", "main.cpp"])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_every_call_is_traced(tmp_path, name, ending):
    bench = Bench(tmp_path, AWKWARD.replace("\n", ending), name=name)
    trace(bench)
    assert bench.run().replace(" ", "") == TRACED.replace(" ", "")
    assert bench.woven().count(b"\n") == bench.woven().count(ending.encode())
    assert bench.program.parses == 1


def test_untouched_bytes_stay(tmp_path):
    original = b"\xef\xbb\xbf" + AWKWARD.replace("\n", "\r\n").encode().replace(b"another", b"caf\xe9")
    bench = Bench(tmp_path, original)
    trace(bench)
    bench.one("file").insert_begin("#define FIRST")
    bench.root.rebuild()
    remaining = iter(bench.woven())
    assert all(byte in remaining for byte in original)
    assert bench.woven().startswith(b"\xef\xbb\xbf#define FIRST\r\n")


def test_latin_1_survives_a_trip_through_a_script(tmp_path):
    bench = Bench(tmp_path, b'int puts(const char *);\nint main(void) {\n  puts("caf\xe9");\n}\n')
    call = bench.one("call")
    call.insert_after(call.code + ";")
    assert bench.woven().count(b'  puts("caf\xe9");\n') == 2


@pytest.mark.parametrize("settles", [False, True])
def test_insertions_keep_their_order_whenever_the_file_settles(tmp_path, settles):
    bench = Bench(tmp_path, "void f(int);\nvoid g(void) {\n    f(0); // zero\n}\n")
    call, body = bench.one("call"), bench.one("body")
    for number in (1, 2):
        call.insert_before(f"f(1{number});")
        call.insert_after(f"f(2{number});")
        body.insert_begin(f"f(3{number});")
        body.insert_end(f"f(4{number});")
        assert not settles or bench.root.rebuild()
    assert [it.arg(0).code for it in bench.select("call")] == ["31", "32", "11", "12", "0", "21", "22", "41", "42"]
    assert "    f(0); // zero\n    f(21);\n" in bench.text()


def test_layout(tmp_path):
    bench = Bench(tmp_path, "void f(int);\nvoid g(int n) {\n\twhile (n--)\n\t\tf(n);\n}\n")
    bench.one("call").insert_before("\n    if (n) {\n        f(1);\n    }\n")
    expected = "\twhile (n--) {\n\t\tif (n) {\n\t\t    f(1);\n\t\t}\n\t\tf(n);\n\t}\n"
    assert expected in bench.text()


def test_code_goes_ahead_of_a_loops_pragmas(tmp_path):
    source = "void g(int *a) {\n#pragma omp parallel for\n  for (int i = 0; i < 9; i++) a[i] = 0;\n"
    bench = Bench(tmp_path, source + "  for (int i = 0; i < 9; i++) a[i] = 1;\n}\nint main(void) {}\n", "-fopenmp")
    first, second = bench.select("loop")
    first.insert_before("a[0] = 2;")
    second.insert_before("#pragma omp simd")
    second.insert_before("a[0] = 3;")
    assert "  a[0] = 2;\n#pragma omp parallel for\n" in bench.text()
    assert "a[0] = 3;\n  #pragma omp simd\n  for" in bench.text()
    bench.run()


def test_bodies_take_code_inside(tmp_path):
    source = "#include <stdio.h>\nvoid e(void) {}\nint main(void) { for (int i = 0; i < 2; i++) putchar('b'); e(); }"
    bench = Bench(tmp_path, source)
    for body in (bench.one("function:e.body"), bench.one("loop.body")):
        body.insert("after", "putchar(c + 2); // last")
        body.insert("before", "putchar(c);")
        body.add_local("c", "int", "'a'")
    assert bench.run() == "abcabcac"


def test_replacing_and_removing_keep_the_shape_of_branches(tmp_path):
    source = """#include <stdio.h>
int main(int n, char **v) {
    if (n) puts("a"); else puts("b");
    if (!n) puts("c");
    puts("d");
    switch (n) { case 1: puts("e"); }
    puts("f");
    puts("g");
}
"""
    bench = Bench(tmp_path, source)
    a, _, c, _, e, f, g = bench.select("call")
    a.replace_with('if (!n) puts("x"); puts("y"); // done')
    c.detach()
    e.detach()
    f.detach()
    g.to_comment()
    assert bench.run() == "y\nd\n"
    assert '}\n    // puts("g");\n' in bench.text()


def test_expressions_get_the_parentheses_that_they_need(tmp_path):
    source = '#include <stdio.h>\nint f(void);\nint main(void) { printf("%d %d %d", 2 * f(), -f(), f()); }'
    bench = Bench(tmp_path, source)
    for call, code in zip(bench.select("call:f"), ["1 + 2", "-4", "5 + 6"], strict=True):
        call.replace_with(code)
    assert bench.run() == "6 4 11"
    assert ", 5 + 6)" in bench.text()


def test_nested_calls_can_each_be_wrapped(tmp_path):
    source = '#include <stdio.h>\nint f(int x) { return x + 1; }\nint main(void) { printf("%d", f(f(1))); }'
    bench = Bench(tmp_path, source)
    for call in bench.select("call:f"):
        call.replace_with(f"2 * {call.code}")
    assert bench.run() == "10"


MACROS = """
#define CHECK(x) do { if (x) return 1; f(1); } while (0)
#define TWICE f(2); f(3)
#define RUN(code) { code }
int f(int);
int early = sizeof f(0);
int g(int n) {
    CHECK(n);
    if (n) TWICE;
    RUN({ f(4); f(5); })
    return 0;
}
"""


@pytest.mark.parametrize(
    ("act", "message"),
    [
        (lambda b: b.one("function:g").insert_return("f(9);"), r"main.c:8: .*inside the macro `CHECK`"),
        (lambda b: b.select("call")[0].replace_with("0"), r"main.c:8: .*comes from the macro `CHECK`"),
        (lambda b: b.select("call")[1].replace_with("0"), r"main.c:9: .*comes from the macro `TWICE`"),
        (lambda b: b.select("if")[1].then.insert_end("f(9);"), r"main.c:9: .*macro `TWICE`"),
        (lambda b: b.select("call")[3].insert_after("int a, b;"), r"main.c:10: a comma .* macro `RUN`"),
        (lambda b: b.root.descendants("call")[0].insert_before("f(9);"), r"main.c:6: .*outside any function"),
    ],
)
def test_refusals_around_macros(tmp_path, act, message):
    bench = Bench(tmp_path, MACROS)
    with pytest.raises(Refusal, match=message):
        act(bench)
    assert bench.text() == MACROS


def test_a_macros_argument_is_edited_where_it_is_written(tmp_path):
    bench = Bench(tmp_path, MACROS)
    call = bench.select("call")[3]
    call.insert_after("f(6);")
    call.set_arg(0, "7")
    assert "RUN({ f(7); f(6); f(5); })" in bench.text()


def test_comments_name_the_cause(tmp_path):
    bench = Bench(tmp_path, "int f(int);\nint main(void) {\n  return f(1);\n}\nint f(int x) { return x; }")
    bench.program.cause = "Trace, a*/b.lara:3"
    bench.one("call").insert_before("f(2);")
    bench.one("call.arg", bench.select("return")[0]).replace_with("0")
    assert bench.text().count("/* Trace, a* /b.lara:3 */") == 2
    bench.run()


def random_edits(bench, seed, settling):
    """`settling` is the chance of a parse after each."""
    choices, parses = random.Random(seed), random.Random(seed)
    points = [
        it
        for step in ("call:f", "stmt", "loop", "if", "loop.body", "if.body")
        for it in bench.select(f"function:main.{step}")
    ]
    points = [it for it in points if not it.instance_of(["case", "label"])]
    for number in range(100, 125):
        point, code = choices.choice(points), choices.choice(["f({});", "int v{0} = f({0}); // new", "f({0}); f({0});"])
        with suppress(Refusal):
            if point.instance_of("call") and choices.random() < 0.3:
                point.replace_with(f"0 + {point.code}")
            else:
                point.insert(choices.choice(["before", "after"]), code.format(number))
        assert parses.random() >= settling or bench.root.rebuild()


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", "6"))))
def test_random_insertions_leave_the_rest_of_the_program_alone(tmp_path, seed):
    bench = Bench(tmp_path, AWKWARD)
    random_edits(bench, seed, settling=seed % 3 * 0.2)
    kept = [number for number in bench.run().split() if int(number) < 100]
    assert kept == re.findall(r"\d+", TRACED)


def test_code_joins_a_single_statement_under_openmp(tmp_path):
    source = """#include <stdio.h>
int main(void) {
#pragma omp parallel num_threads(2)
    printf("a"); // twice
#pragma omp parallel num_threads(2)
#pragma omp single
    printf("b");
}
"""
    bench = Bench(tmp_path, source, "-fopenmp")
    for call in bench.select("call"):
        call.insert_before(f"const char *again = {call.arg(0).code};")
        call.insert_after("fputs(again, stdout);")
    assert bench.run() == "aaaabb"


def test_declarations_keep_their_attributes_and_their_linkage(tmp_path):
    source = 'extern "C" int f(int);\n[[nodiscard]] int g();\n[[deprecated]] [[maybe_unused]] int h();\nint i();\n'
    bench = Bench(tmp_path, source, name="main.cpp")
    f, g, h, _ = bench.select("function")
    f.insert_before("int a;")
    g.insert_before("int b;")
    h.detach()
    assert " ".join(bench.text().split()) == 'int a; extern "C" int f(int); int b; [[nodiscard]] int g(); int i();'
