"""Rules in loopwright.toml, and pragmas."""

import json

import harness
import pytest
from cli.commands import PRODUCT, loopwright, program, write

SCALE = "for (int i = 0; i < n; i++) a[i] = a[i] * 2 + 1;"


def explained(folder, text, settings=None, *words, name="a.c"):
    write(folder, {name: text} | ({"loopwright.toml": settings} if settings else {}))
    done = loopwright(folder, "explain", name, "--json", *words)
    return {row["line"]: row for row in json.loads(done.stdout)["loops"]}, done.stderr


def optimised(rows):
    return [line for line, row in rows.items() if row["status"] == "optimized"]


def test_a_pragma_reaches_a_loop_the_rest_of_a_block_or_the_rest_of_a_file(tmp_path):
    text = f"""\
void f(int n, double *a) {{
    {SCALE}
#pragma loopwright off
    {SCALE}
    {SCALE}
    if (n) {{
        _Pragma("loopwright off") n--;
        {SCALE}
    }}
    {SCALE}
}}
void g(int n, double *a) {{ {SCALE} }}
#pragma loopwright off
void h(int n, double *a) {{ {SCALE}
#pragma loopwright on
    {SCALE} }}
void k(int n, double *a) {{ {SCALE} }}
#pragma loopwright on
#if 0
#pragma loopwright off
#endif
void m(int n, double *a) {{ {SCALE} }}
"""
    rows, _ = explained(tmp_path, text)
    assert optimised(rows) == [2, 5, 10, 12, 16, 22]
    assert (rows[4]["code"], rows[4]["reason"]) == ("switched-off", "it is switched off by the pragma at a.c:3")


def test_a_pragma_in_one_method_of_a_template_stays_there(tmp_path):
    text = f"""\
template <class T> struct S {{
    void f(int n, T *a) {{
#pragma loopwright off
        {SCALE} }}
    void g(int n, T *a) {{ {SCALE} }}
}};
void use(int n, double *a) {{ S<double>().f(n, a); S<double>().g(n, a); }}
"""
    assert optimised(explained(tmp_path, text, name="a.cpp")[0]) == [5]


def test_a_pragma_reaches_only_the_lambdas_in_its_loop_or_block(tmp_path):
    text = f"""\
void f(int n, double *a) {{
#pragma loopwright off
    while (n--) [=] {{
        {SCALE} }}();
    [=] {{ {SCALE} }}();
    if (n) {{
#pragma loopwright off
        n--;
        [=] {{ {SCALE} }}();
    }}
    [=] {{
#pragma loopwright off
        n; {SCALE} }}();
    [=] {{ {SCALE} }}();
}}
auto g = [](int n, double *a) {{
#pragma loopwright off
    {SCALE} }};
void h(int n, double *a) {{ {SCALE} }}
"""
    assert optimised(explained(tmp_path, text, name="a.cpp")[0]) == [5, 14, 19]


def test_a_mistyped_pragma_warns_and_leaves_its_loops(tmp_path):
    rows, errors = explained(tmp_path, f"void f(int n, double *a) {{\n#pragma loopwright of\n{SCALE} }}")
    assert rows[3]["code"] == "switched-off" and "a.c:2: `of` is unknown; did you mean `off`?" in errors


def test_rules_select_files_functions_and_loops_and_the_last_wins(tmp_path):
    text = "".join(f"void {name}(int n, double *a) {{\n{SCALE}\n{SCALE}\n}}\n" for name in ("f", "g1", "g2"))
    settings = """optimize = false
        [[rule]]\nfunction = "g*"\noptimize = true
        [[rule]]\nfunction = "g2"\nloop = 2\noptimize = false
        [[rule]]\nfile = "a.c"\nline = 3\noptimize = true
        [[rule]]\nfile = "a.c"\nfunction = "gone"\noptimize = true"""
    rows, errors = explained(tmp_path, text, settings)
    assert optimised(rows) == [3, 6, 7, 10]
    assert errors.count("warning") == 1 and "loopwright.toml:13: this rule selects no loop" in errors
    assert len(optimised(explained(tmp_path, text, None, "--settings", "none")[0])) == 6


def test_a_loop_that_is_off_is_not_taken_into_another_kernel(tmp_path):
    text = f"""\
static void scale(int n, double *a) {{ {SCALE} }}
void f(int m, int n, double *a) {{ for (int r = 0; r < m; r++) scale(n, a + r * n); }}
void g(int m, int n, double *b) {{ for (int r = 0; r < m; r++) {{ double *a = b + r * n;
    {SCALE} }} }}
"""
    settings = '[[rule]]\nfunction = "scale"\noptimize = false\n[[rule]]\nfile = "a.c"\nline = 4\noptimize = false'
    assert optimised(explained(tmp_path, text, settings)[0]) == []
    assert optimised(explained(tmp_path, text, 'optimize = false\n[[rule]]\nfunction = "f"\noptimize = true')[0]) == [2]


@pytest.mark.parametrize(
    ("words", "step", "absent"),
    [
        ("library(off)", "vector registers", "BLAS"),
        ("library(off) registers(off)", "are tiled", "registers"),
        ("library(off), registers(off), tiles(off)", "strips", "are tiled"),
        ("library(off) registers(off) tiles(off) reorder(off)", "all cores", "strips"),
        ("library(off) threads(off) variant(2)", "variant 2", "cores"),
    ],
)
def test_each_switch_changes_the_plan_and_not_the_answer(tmp_path, words, step, absent):
    source = harness.write(tmp_path, program(head=f"#pragma loopwright {words}\n{PRODUCT}"))
    steps = " ".join(harness.explain(source)[0]["steps"])
    assert step in steps and absent not in steps
    (row,) = harness.generated(harness.check(source, tmp_path))
    assert row["library_calls"] == 0 and (row["threads"] > 1) == ("threads" not in words)
    assert row["variant"] == (2 if "variant" in words else 0)


def test_one_strict_loop_keeps_its_bits(tmp_path):
    head = f"#pragma loopwright fp(strict)\n{PRODUCT}#pragma loopwright fp(default)\n"
    source = harness.write(tmp_path, program('for (int i = 0; i < N; i++) printf("%a\\n", c[i]);', head))
    expected = harness.run(harness.build_original(source, tmp_path)).output
    found = harness.run(harness.build_optimised(source, tmp_path), force=True)
    assert found.output == expected and "multiply" in harness.functions(found.trace)


def test_cc_obeys_the_file_above_the_source_and_stops_at_a_bad_one(tmp_path):
    write(tmp_path, {"p/src/a.c": program(), "p/loopwright.toml": '[[rule]]\nfile = "src"\noptimize = false'})
    loopwright(tmp_path, "cc", "p/src/a.c", "-o", "off")
    assert harness.run(tmp_path / "off", force=True).trace == []
    loopwright(tmp_path, "cc", "p/src/a.c", "-o", "on", LOOPWRIGHT_FLAGS="--settings none")
    assert "gemm" in harness.algorithms(harness.run(tmp_path / "on", force=True).trace)
    write(tmp_path, {"p/loopwright.toml": "fp = 1"})
    assert "loopwright.toml:1: `fp` takes" in loopwright(tmp_path, "cc", "p/src/a.c", status=2).stderr


def test_a_library_call_can_be_kept_to_one_thread(tmp_path):
    source = harness.write(tmp_path, program(head=f"#pragma loopwright threads(off)\n{PRODUCT}"))
    (row,) = harness.generated(harness.check(source, tmp_path))
    assert row["library_calls"] and row["threads"] == 1


def test_a_rule_for_a_helper_holds_where_another_source_inlines_it(tmp_path):
    head = "double sum(int n, const double *x)"
    files = {
        "a.c": f"{head};\nvoid f(int n, double *a, double *y) {{ for (int i = 0; i < n; i++) y[i] = sum(n, a + i); }}",
        "b.c": f"{head} {{ double s = 0; for (int k = 0; k < n; k++) s += x[k]; return s; }}",
        "loopwright.toml": '[[rule]]\nfile = "b.c"\noptimize = false\n',
    }
    write(tmp_path, files)
    loops = json.loads(loopwright(tmp_path, "explain", "a.c", "b.c", "--json").stdout)["loops"]
    assert [each.get("code") for each in loops] == ["switched-off"] * 2


def test_a_macros_do_while_is_no_loop(tmp_path):
    text = f"""\
void log_it(int);
#define CHECK(x) do {{ if (x) log_it(x); }} while (0)
void f(int n, double *a) {{
    CHECK(n);
    {SCALE}
    CHECK(n);
    {SCALE}
}}
"""
    rows, _ = explained(tmp_path, text, '[[rule]]\nfunction = "f"\nloop = 2\noptimize = false')
    assert [(line, row["number"], row["status"]) for line, row in rows.items()] == [
        (5, 1, "optimized"),
        (7, 2, "declined"),
    ]
