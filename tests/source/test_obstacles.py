"""Where a guard may be put, and which definitions are trusted."""

import pytest
from source.trees import body, callee, nodes, show

from loopwright.source import syntax as s

MACROS = """#include <setjmp.h>
#define FOR(i) for (int i = 0; i < n; i++)
#define NEST FOR(i) FOR(j) a[i] += j
#define AT(i) a[i]
#define ID(x) x
#define TWO(i) a[i] = 0; n--
#define OWN_SEMICOLON(i) a[i] = 0;
#define SEMICOLON ;
#define AFTER n++; for (int i = 0; i < n; i++)
#define OTHERWISE else for (int i = 0; i < n; i++)
#define ALIAS TWO
#define NOTHING
#define PRAGMA(x) _Pragma(#x)
#define PARALLEL PRAGMA(omp parallel for)
"""
PLAIN = "for (int i = 0; i < n; i++) a[i] = 0;"
ROWS = "int rows[n][n];\n#pragma omp parallel %s\n{ for (int i = 0; i < 9; i++) rows[i][i] = 0; }"
DEEP = "for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) for (int k = 0; k < n; k++) a[i]++;"


def function(code, name="f"):
    return f"void {name}(int n, double *a) {{\n{code}\n}}\n"


def obstacles(unit, name="f"):
    return [unit.obstacle(loop, loop) for loop in nodes(body(unit, name), s.Loop)]


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (PLAIN, [None]),
        ("FOR(i) FOR(j) AT(i) += AT(j);", [None, None]),
        ("NEST; NEST;", [None, "macro", None, "macro"]),
        ("FOR(i) { TWO(i); }", [None]),
        ("FOR(i) TWO(i);", ["macro"]),
        ("for (int i = 0; i < n; i++) TWO(i);", ["macro"]),
        ("for (int i = 0; i < n; i++) ALIAS(i);", ["macro"]),
        ("FOR(i) OWN_SEMICOLON(i);", [None]),
        ("FOR(i) OWN_SEMICOLON(i) n++;", [None]),
        ("for (;;) n++ SEMICOLON", ["macro"]),
        ("AFTER a[i] = 0;", ["macro"]),
        ("if (n) n++; OTHERWISE a[i] = 0;", ["macro"]),
        (f"ID(n++; {PLAIN})", ["macro"]),
        ("do { n--; } while (n);", [None]),
        (f"#pragma scop\n{PLAIN}\n#pragma endscop", [None]),
        (f"#pragma GCC unroll 4\n{DEEP}", ["GCC unroll", None, None]),
        (f"#pragma GCC ivdep\n/* why */ NOTHING\n{PLAIN}", ["GCC ivdep"]),
        (f"#pragma omp parallel for\n{DEEP}", ["omp", None, None]),
        (f"#pragma omp for \\\n collapse(2)\n{DEEP}", ["omp", "enclosing", None]),
        (f"PARALLEL {PLAIN} {PLAIN}", ["omp", None]),
        (f'_Pragma("omp simd") {PLAIN}', ["omp"]),
        (f"#pragma omp parallel\n{{ {PLAIN} }}", [None]),
        ("FOR(i) {\n#pragma omp atomic\na[0] += i; }", ["holds"]),
        (f"#if 0\n#pragma omp for\n#endif\n{PLAIN}", [None]),
        (f"#pragma STDC FP_CONTRACT OFF\n{PLAIN}", ["STDC"]),
        ("#if 1\nFOR(i) {\n#else\nwhile (n) {\n#endif\na[i] = 0; }", ["groups"]),
        ("FOR(i) {\n#if 0\nit's } broken\n#else\na[i] = 0;\n#endif\n}", [None]),
        ('FOR(i) {\n#include "a.h"\n}', ["another file", "another file"]),
        (f"#pragma omp declare variant(clean) match(construct={{parallel}})\nvoid base(int *); {PLAIN}", ["variant"]),
        (f"[[omp::directive(parallel private(n))]] {{ {PLAIN} }}", ["attributes"]),
        (ROWS % "default(none) shared(rows)", ["length"]),
        (ROWS % "private(n)", ["length"]),
        (ROWS % "default(none) shared(rows, n)", [None]),
        (f"jmp_buf b; if (setjmp(b)) return; {PLAIN}", ["setjmp"]),
    ],
)
def test_obstacles(read, code, expected):
    found = obstacles(read(MACROS + function(code), "-fopenmp", a_h="while (n) n--;\n"))
    assert len(found) == len(expected)
    for reason, wanted in zip(found, expected, strict=True):
        assert reason is None if wanted is None else wanted in reason


def test_runs_of_statements(read):
    unit = read(MACROS + function(f"NEST; {PLAIN} TWO(0); {PLAIN}"))
    nest, plain, first_half, second_half, last = body(unit).statements
    assert unit.obstacle(nest, last) is None
    assert unit.obstacle(plain, second_half) is None
    assert unit.obstacle(plain, first_half)
    assert unit.obstacle(second_half, last)
    assert unit.obstacle(plain.start, plain.start)


def test_optimize_pragmas_and_attributes_end_where_they_should(read):
    unit = read(
        '#pragma GCC push_options\n#pragma GCC optimize("Ofast")\n'
        + function(PLAIN)
        + "#pragma GCC pop_options\n"
        + function(PLAIN, "g")
        + '__attribute__((optimize("wrapv"))) '
        + function(PLAIN, "h")
    )
    assert [bool(obstacles(unit, name)[0]) for name in "fgh"] == [True, False, True]


def test_float_control_ends_at_its_pop(read):
    push, pop = "#pragma float_control(precise, on, push)\n", "#pragma float_control(pop)\n"
    parts = zip((push * 2, pop, pop, "#pragma float_control(precise, on)\n" + push + pop), "fghk", strict=True)
    unit = read("".join(pragmas + function(PLAIN, name) for pragmas, name in parts))
    assert [bool(obstacles(unit, name)[0]) for name in "fghk"] == [True, True, False, True]


@pytest.mark.parametrize("flag", ["-fsingle-precision-constant", "-ftrapv", "-frounding-math", "-fsignaling-nans"])
def test_flags_that_change_arithmetic_decline_everything(read, flag):
    unit = read(function(PLAIN), flag)
    assert flag in obstacles(unit)[0]
    assert flag in unit.doubt(unit.functions[0])


def test_helpers_with_directives_are_doubted(read):
    header = """#define ATOMIC _Pragma("omp atomic")
        static void hidden(double *a) { ATOMIC *a += 1; }
        static void shown(double *a) {\n#pragma omp critical\n*a += 1; }
        static void clean(double *a) { *a += 1; }"""
    unit = read('#include "a.h"\n' + function("for (;;) hidden(a), shown(a), clean(a);"), "-fopenmp", a_h=header)
    assert [bool(unit.doubt(callee(body(unit), name))) for name in ("hidden", "shown", "clean")] == [True, True, False]


def test_the_users_code_sees_the_real_compilers_identity(read):
    header = "#pragma once\n#if defined __clang__ || __GNUC__ < 5\n#define STEP 1\n#else\n#define STEP 2\n#endif\n"
    unit = read('#include <math.h>\n#include "a.h"\n#include "a.h"\n' + function("for (;;) n += STEP;"), a_h=header)
    assert show(body(unit)) == "{for (; ; ) n += 2;}"
    assert obstacles(unit) == [None]


ONLY_CLANG = "#if __has_builtin(__builtin_assume)\n"


@pytest.mark.parametrize(
    ("top", "in_f", "doubted"),
    [
        ("#ifndef N\n#define N 1\n#endif\n#if N\n/* nothing */\n#endif\n", "n = N;", ""),
        ("#line 70\n#ifndef N\n#define N 1\n#endif\n", "n = N;", ""),
        (f"{ONLY_CLANG}#define A 1\n#else\n#define A 2\n#endif\n#define B A\n", "n = B;", "f"),
        (f"{ONLY_CLANG}#define A 1\n#else\n#define A 2\n#endif\n", "", ""),
        (f"{ONLY_CLANG}#define A 1\n#else\n#define A 2\n#endif\nenum {{ E = A }};\n", "", "fg"),
        (f"{ONLY_CLANG}#define R __restrict\n#else\n#define R\n#endif\nint *R p;\n", "", ""),
        (f"{ONLY_CLANG}typedef float real;\n#else\ntypedef double real;\n#endif\n", "", "fg"),
        (f"{ONLY_CLANG}#define R __attribute__((aligned(64)))\n#else\n#define R\n#endif\nint R p;\n", "", "fg"),
        ("", f"{ONLY_CLANG}n++;\n#endif", "f"),
        ("", "n = __has_builtin(__builtin_assume);", "f"),
        ("#ifndef __clang__\nint outer(void) { int inner(void) { return 1; } return inner(); }\n#endif\n", "", "fg"),
    ],
)
def test_what_a_differing_view_reaches_is_doubted(read, top, in_f, doubted):
    unit = read(top + function(f"{in_f}\n{PLAIN}") + function(PLAIN, "g"))
    assert "".join(name for name in "fg" if obstacles(unit, name)[0]) == doubted
