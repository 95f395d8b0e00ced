"""Each plain action, in a program that is built and run."""

import pytest
from weaving import Bench

from loopwright.aspects import model
from loopwright.aspects.points.factories import make
from loopwright.aspects.refusal import Refusal

PROJECT = {
    "main.c": """#include <stdio.h>
#include "lib/sum.h"
static int own(void) { return 1; }
int main(void) {
    struct pair p = {.left = 1, .right = 2};
    printf("%g %d", sum(p, 2.5), own() + calls);
}
""",
    "sum.c": """#include "lib/sum.h"
int calls;
static int own(void) { return 2; }
double sum(struct pair p, double more) { calls += own(); return p.left + p.right + more; }
""",
    "lib/sum.h": """#ifndef SUM_H
#define SUM_H
struct pair { int left, right; };
extern int calls;
double sum(struct pair p, double more);
#endif
""",
}


def printing(body, before=""):
    return f"#include <stdio.h>\n{before}\nint main(void) {{\n{body}\n}}\n"


def test_calls_resolve_across_files(tmp_path):
    bench = Bench(tmp_path, PROJECT)
    call = bench.one("call:sum")
    assert [it.name for it in bench.select("file")] == ["main.c", "sum.c"]
    assert (call.definition.filename, call.declaration.filename) == ("sum.c", "sum.h")
    assert call.definition.calls == [call]
    assert [it.definition.filename for it in bench.select("call:own")] == ["main.c", "sum.c"]
    assert bench.root.main.filename == "main.c"


def test_renaming_reaches_every_file(tmp_path):
    bench = Bench(tmp_path, PROJECT)
    record = bench.one("vardecl:p", bench.root.main).type.decl
    model.assign(bench.one("function:sum"), "name", "total")
    bench.one("vardecl:calls").set_name("count")
    bench.select("function:own")[0].set_name("mine")
    record.fields[0].set_name("first")
    record.set_name("couple")
    assert "double total(struct couple p, double more);" in bench.text("lib/sum.h")
    assert "count += own(); return p.first" in bench.text("sum.c")
    assert bench.run() == bench.run_original()
    assert bench.one("call:total").definition.filename == "sum.c"


def test_renaming_respects_scopes_and_clauses(tmp_path):
    body = """int s = 0, t = 5;
#pragma omp parallel for reduction(+ : s)
for (int i = 0; i < 9; i++) { s += i; { int s = 1; (void) s; } }
printf("%d", s + SHIFT);"""
    bench = Bench(tmp_path, printing(body, "#define SHIFT t"), "-fopenmp")
    outer = bench.select("vardecl:s")[0]
    with pytest.raises(Refusal, match=r"main\.c:6: `s` cannot become `i`"):
        outer.set_name("i")
    with pytest.raises(Refusal, match=r"main\.c:7: a macro uses `t`"):
        bench.one("vardecl:t").set_name("u")
    with pytest.raises(Refusal, match="cannot be a name"):
        outer.set_name("for")
    outer.set_name("sum")
    assert "reduction(+ : sum)" in bench.text()
    assert "{ int s = 1; (void) s; }" in bench.text()
    assert bench.run() == "41"


def test_renaming_in_cpp(tmp_path):
    before = (
        "struct A { A(int v) : n(v) {} ~A(); int get() const; int n; };\nA::~A() {}\nint A::get() const { return n; }"
    )
    bench = Bench(tmp_path, printing('A a(4); printf("%d", [&a] { return a.get(); }());', before), name="main.cpp")
    for chain, name in (("struct", "Box"), ("field", "size"), ("struct.method:get", "take"), ("vardecl:a", "box")):
        bench.one(chain).set_name(name)
    assert "int Box::take() const { return size; }" in bench.text()
    assert bench.run() == "4"


@pytest.mark.parametrize(
    ("declaration", "name", "type", "expected"),
    [
        ("static const double x = 1;", "x", "float", "static float x = 1;"),
        ("const static int *x[N];", "x", "char *[3]", "static char *x[N];"),
        ("double x[N][2];", "x", "float *", "float *x;"),
        ("static double a, *x = 0, b[N];", "x", "int *", "static double a; static int *x = 0; static double b[N];"),
        ("REAL x, *y;", "x", "int", "int x; REAL *y;"),
        ("int (*x)(int, int);", "x", "long", "long x;"),
        ("int x __attribute__((unused));", "x", "int (*)[2]", "int (*x)[2] __attribute__((unused));"),
        ("static inline REAL *x(void);", "x", "float", "static inline float x(void);"),
        (
            "void f(int, double); void f(int a, double x) {}",
            "x",
            "float",
            "void f(int, float); void f(int a, float x) {}",
        ),
        ("typedef double x;", "x", "float", "typedef float x;"),
        ("struct s { double x, y; };", "y", "float", "struct s { double x; float y; };"),
    ],
)
def test_set_type(tmp_path, declaration, name, type, expected):
    bench = Bench(tmp_path, f"#define N 3\n#define REAL double\n{declaration}")
    point = bench.one(f"decl:{name}")
    point.set_type(type)
    assert bench.text().splitlines()[-1] == expected
    assert point.type.code == type


def test_types_change_in_every_declaration_and_in_expressions(tmp_path):
    bench = Bench(tmp_path, PROJECT)
    bench.one("function:sum").set_type("float")
    model.assign(bench.one("var:more"), "native_type", "int")
    assert bench.one("call:sum").type.code == "float"
    assert bench.run().split()[0] == "5"
    with pytest.raises(Refusal, match="no type is written for this `call`"):
        bench.one("call:sum").set_type("int")


def test_every_variable_of_a_list_can_change(tmp_path):
    bench = Bench(tmp_path, printing('double a = 1, b[2], *c = b;\nprintf("%zu", sizeof a + sizeof b + sizeof *c);'))
    for variable in bench.select("function.vardecl"):
        variable.set_native_type("float")
    assert bench.run() == "16"


def test_initial_values(tmp_path):
    bench = Bench(tmp_path, printing('printf("%d %d %d", a, b, c);', "int a, b = 2, gone = 7, c = 3;"))
    bench.one("vardecl:a").set_init("4")
    bench.one("vardecl:b").set_init("5")
    bench.one("vardecl:c").set_init()
    bench.one("vardecl:gone").detach()
    assert "gone" not in bench.text()
    assert bench.run() == "4 5 0"


def test_includes_and_globals(tmp_path):
    bench = Bench(tmp_path, PROJECT, given=list(PROJECT))
    main, other, header = bench.select("file")
    for file in (main, other, other):
        file.add_include("stdio.h", True)
        file.add_global("hits", "int", "40")
    header.add_include("stddef.h", True)
    header.insert_end("size_t size(void);")
    other.add_function("size_t size(void) { return sizeof hits; }")
    bench.one("function:sum.body").insert_begin("hits++;")
    bench.root.main.insert_return('printf(" %d %zu", hits, size());')
    assert [bench.text(name).count("stdio.h") for name in ("main.c", "sum.c")] == [1, 1]
    assert bench.text("sum.h").startswith("#ifndef SUM_H\n#define SUM_H\n#include <stddef.h>\n")
    assert bench.text("sum.h").endswith("size_t size(void);\n#endif\n")
    assert bench.run().endswith(" 41 4")
    with pytest.raises(Refusal, match="`calls` is already declared"):
        other.add_global("calls", "int")


def test_includes_stay_out_of_conditional_groups_and_behind_feature_macros(tmp_path):
    source = "/* title */\n#define _GNU_SOURCE\n#ifdef __linux__\n#include <math.h>\n#endif\n#define exp 1\nint x;"
    bench = Bench(tmp_path, source)
    bench.one("file").add_include("math.h", True)
    bench.one("file").insert_end("int y;")
    assert bench.text().endswith("#endif\n#include <math.h>\n#define exp 1\nint x;\nint y;\n")


def test_new_files_and_atexit(tmp_path):
    bench = Bench(tmp_path, printing('printf("main ");'))
    file = make(bench.program, "file", ["bye.c"])
    file.insert_end('#include <stdio.h>\nvoid bye(void) { printf("bye"); }')
    bench.root.add_file(file)
    bench.root.atexit(bench.one("function:bye", file))
    assert bench.run() == "main bye"
    with pytest.raises(Refusal, match="inside the output folder"):
        bench.root.add_file("../up.c")
    with pytest.raises(Refusal, match="never overwritten"):
        bench.root.write(str(tmp_path))
    assert len(bench.root.write(str(tmp_path / "copy"))) == 2


def test_insert_return(tmp_path):
    before = "void f(int n) { if (n == 1) return; if (n == 2) { return; } [] { return; }(); }"
    bench = Bench(tmp_path, printing("f(1); f(2); f(3);", before), name="main.cpp")
    bench.one("function:f").insert_return('printf("%d", n);')
    assert bench.run() == "123"


def test_loop_headers(tmp_path):
    body = """int i, k = 0;
for (i = 0; i < 2; i++) printf("a%d", i);
for (;;) printf("b%d", k);
for (int j = 0; j < 2; j++) printf("c%d", j);
while (k < 4) printf("d%d", k++);
for (i = 0; i < 2; i++) continue;"""
    bench = Bench(tmp_path, printing(body))
    a, b, c, d, e = bench.select("loop")
    a.set_init_value("3")
    a.set_end_value("1 ? 5 : 0")
    b.set_init("k = 1")
    b.set_cond("k < 3")
    b.set_step("k++")
    c.set_kind("while")
    d.set_kind("for")
    with pytest.raises(Refusal, match="`continue` would skip"):
        e.set_kind("while")
    assert [it.kind for it in (a, b, c, d)] == ["for", "for", "while", "for"]
    assert (a.iterations, b.iterations) == (2, 2)
    assert bench.run() == "a3a4b1b2c0c1d3"


def test_branches_and_operands(tmp_path):
    body = 'int n = 2 * 3;\nif (n) if (!n) puts("a");\nif (n) puts("b"); else puts("c");\nprintf("%d", (int) 2.5 * n);'
    bench = Bench(tmp_path, printing(body))
    outer, _, last = bench.select("if")
    outer.set_cond("!n")
    outer.set_else('puts("d");')
    last.set_then('puts("e"); puts("f");')
    bench.select("binaryOp")[0].set_right("1 + 1")
    bench.one("cast").set_type("char")
    assert outer.else_.first_stmt.code == 'puts("d");'
    assert bench.run() == "d\ne\nf\n8"


def test_calls(tmp_path):
    before = "int one(int a, int b) { return a; }\nint two(int a, int b) { return b; }"
    bench = Bench(tmp_path, printing('printf("%d", one(1, 2));', before))
    call, two = bench.one("call:one"), bench.one("function:two")
    call.set_name("two")
    model.perform(call, "setArgFromString", [1, "7"])
    call.insert_after(make(bench.program, "callFromName", ["printf", "int", '"%d"', two.new_call(["3", "4"])]))
    assert call.definition is two
    assert bench.run() == "74"


def test_records(tmp_path):
    body = 'Box b; b.extra = 4; printf("%d", b.get());'
    bench = Bench(tmp_path, printing("", "class Box {\n  public:\n    int n;\n};"), name="main.cpp")
    box = bench.one("class")
    box.add_field("extra", "int")
    box.add_method("int get() { return extra; }")
    bench.root.main.set_body(body)
    assert [it.name for it in (*box.fields, *box.methods)] == ["n", "extra", "get"]
    assert bench.run() == "4"


def test_openmp_clauses(tmp_path):
    body = """int s = 0, t, m = 0;
#pragma omp parallel for \\
    num_threads(9) // many
for (int i = 0; i < 4; i++) { t = omp_get_num_threads(); s += t; m = i > m ? i : m; }
#pragma omp barrier
printf("%d %d", s, m);"""
    bench = Bench(tmp_path, printing(body, "#include <omp.h>"), "-fopenmp")
    omp, barrier = bench.select("omp")
    model.perform(omp, "setNumThreads", [2])
    omp.set_proc_bind("close")
    omp.set_private(["t"])
    omp.set_reduction("+", ["s"])
    omp.set_reduction("max", "m")
    omp.set_schedule_kind("dynamic")
    omp.set_schedule_chunk_size("2")
    assert (omp.num_threads, omp.reduction("max"), omp.schedule_kind) == ("2", ["m"], "dynamic")
    with pytest.raises(Refusal, match="takes no `num_threads`"):
        barrier.set_num_threads("2")
    assert bench.run() == "8 3"


def test_older_actions(tmp_path):
    before = "struct in { int a, b; };\nstruct out { struct in in; double d; };"
    body = 'struct out x = {{1, 2}, 3}, y, *p = &y;\n*p = x;\nprintf("%d %g", y.in.b, y.d);'
    bench = Bench(tmp_path, printing(body, before))
    model.perform(bench.root.main, "SingleDeclarator")
    model.perform(bench.root.main, "StructAssignmentDecomposition")
    assert "; struct out y; struct out *p = &y;\n(*p).in.a = x.in.a;\n" in bench.text()
    assert bench.run() == "2 3"


def test_copies_and_new_code(tmp_path):
    bench = Bench(tmp_path, printing("int n = 0;", "int f(void) { return 1; }"))

    def new(name, *arguments):
        return make(bench.program, name, arguments)

    original = bench.one("function:f")
    copy = original.copy()
    copy.set_name("g")
    bench.one("literal", copy).replace_with("2")
    original.insert_after(copy)
    branch = new("ifStmt", "!n")
    branch.then.insert_begin(new("stmtLiteral", 'printf("%d %d %zu", f(), k, sizeof a);'))
    for each in (
        new("varDecl", "k", new("callFromName", "g", new("builtinType", "int"))),
        new("varDeclNoInit", "a", new("constArrayType", new("pointer", "char"), 2, 3)),
        branch,
    ):
        bench.root.main.body.insert_end(each)
    assert bench.run() == "1 2 48"
