"""Dynamic applies, in programs that are built with every warning and run."""

import harness
import pytest
from weave_command import aspect, command, output_of, refused, weave

LANGUAGES = pytest.mark.parametrize("file", ["p.c", "p.cpp"])
HEAD = """\
#include <stdio.h>
int say(int n) { printf("say%d ", n); return n; }
double half(double x, const char *why) { (void)why; return x / 2; }
"""


def ran(folder, body, main, file="p.c", more=""):
    weave(folder, aspect(body), source=f"{HEAD}int main(void) {{\n{main}\nreturn 0;\n}}\n{more}", file=file)
    return output_of(folder, file)


@LANGUAGES
def test_change_chooses_the_callee_on_every_run(tmp_path, file):
    body = """select call{"say"}.arg{"n"} end
    apply dynamic before
        if ($arg.value < 64) { $call.exec change("small"); } else if ($arg.value < 99) { $call.exec change("say"); }
    end"""
    main = "int sizes[] = {100, 3, 100, 70, 100}, at = 0;\nwhile (at < 5) say(sizes[at++]);"
    small = 'static int small(int n) { printf("small%d ", n); return n; }'
    assert ran(tmp_path, body, main, file, small) == "say100 small3 small100 say70 say100 "


@LANGUAGES
def test_a_body_runs_exactly_when_its_call_does(tmp_path, file):
    body = """select call{"say"}.arg end
    apply dynamic print("<" + $arg.value); end
    apply dynamic after print($call.value + ">"); end"""
    main = "for (int i = 0; say(i) < 1; i++)\n  if (i) say(8); else (void)(i && say(9));\nsay(say(2) + 1);"
    assert ran(tmp_path, body, main, file) == "<0say0 0><1say1 1><2say2 2><3say3 3>"


@LANGUAGES
def test_def_sets_arguments_results_and_variables(tmp_path, file):
    body = """select call{"half"}.arg{"x"} end
    apply dynamic def value = $arg.value + 0.5; end
    select call{"say"} end
    apply dynamic after $call.value *= 10; end
    a: select function{"main"}.vardecl{"k"} end
    b: select function{"main"}.call{"fflush"} end
    apply dynamic before a::b def $vardecl = $vardecl.value + 1; end"""
    main = 'int k = say(4);\nfflush(stdout);\nprintf("%d %g", k, half(1, ""));'
    assert ran(tmp_path, body, main, file) == "say4 41 0.75"


@LANGUAGES
def test_instead_gives_way_where_its_condition_fails(tmp_path, file):
    body = """select call{"say"}.arg end
    apply dynamic instead $call.def value = -$arg.value; end
    condition $arg.value % 2 == 1 end
    select call{"half"} end
    apply dynamic instead print("no "); end
    a: select function{"main"}.vardecl{"i"} end
    b: select function{"main"}.stmt{code ~= "puts"} end
    apply dynamic instead to a::b print("skipped "); end
    condition $vardecl.value == 0 end"""
    main = 'for (int i = 0; i < 2; i++) {\nprintf("%d ", say(i));\nputs("line");\n}\nhalf(say(6), "");'
    assert ran(tmp_path, body, main, file) == "say0 0 skipped -1 line\nsay6 no "


def test_values_behave_as_in_javascript(tmp_path):
    expressions = [
        "n / 2", "n % 4", "-n % 4", "x % 2", "n * n * n * n > 2147483647", "n << 29", "~n >>> 28", "n & 6 | 1", "x * 3",
        "1 / (n - n)", "n > x ? n : x", "!x || n > 3", "Math.floor(-x)", "Math.max(n, x, 3)", "Math.abs(-x)", "n ** 2",
        "s == 'b%\"'", "s < 'c'", "s + n + 1", "n + 1 + s", "x && n", "n++", "--n", "(x += 1) * 2",
    ]  # fmt: skip
    lines = "".join(f"println({each});" for each in expressions)
    expected = weave(tmp_path, aspect(f"var n = 1001, x = 2.7, s = 'b%\"'; {lines}"))
    body = f"""select call{{"f"}} end
    apply dynamic var n = $call.args[0].value, x = $call.args[1].value, s = $call.args[2].value; {lines} end"""
    source = r"""void f(int n, double x, const char *s) { (void)n, (void)x, (void)s; }
    int main(void) { f(1001, 2.7, "b%\""); }"""
    weave(tmp_path, aspect(body), source=source)
    assert output_of(tmp_path, "p.c") == expected


def test_wide_integers_stay_exact(tmp_path):
    body = 'select function{"f"}.param end apply dynamic println($param.value - 1, $param.value > 64); end'
    weave(tmp_path, aspect(body), source="void f(unsigned long n) { (void)n; }\nint main(void) { f(-1ul); }")
    assert output_of(tmp_path, "p.c") == f"{2**64 - 2} true\n"


def test_statements_and_what_is_known_at_weave_time(tmp_path):
    body = """var limits = {say: [1, 2]};
    select call.arg end
    apply dynamic
        var mine = limits[$call.name], callee = "say";
        if (mine === undefined) continue;
        for (var limit of mine) if ($arg.value > limit) print(">" + limit);
        for (var i = 0; i < $arg.value; i++) { if (i == 1) continue; print("."); }
        switch ($arg.value) { case 1: print("one"); case 2: callee = "other"; break; default: putchar(33); }
        insert before %{printf("[%d]", [[$arg.value]]);}%;
        exec change(callee);
    end"""
    more = 'int other(int n) { printf("other "); return n; }'
    assert ran(tmp_path, body, "say(1); say(3);", more=more) == ".one[1]other >1>2..![3]say3 "


@pytest.mark.parametrize("manner", ["seq", "par"])
def test_the_aspects_variables_live_on_in_all_files(tmp_path, manner):
    body = f"""var total = 100;
    select call{{"work"}}.arg end
    apply dynamic {manner} total += $arg.value; end
    select function{{"main"}} end
    apply dynamic after println("total", total); end"""
    others = {"q.c": "void work(int n);\nvoid more(void) { work(5); }\n"}
    source = """void more(void);
    void work(int n) { (void)n; }
    int main(void) {
        for (int i = 0; i < 2000; i++) work(i);
        more();
        return 0;
    }"""
    weave(tmp_path, aspect(body), "q.c", source=source, others=others)
    assert output_of(tmp_path, "p.c", "q.c", flags=["-pthread"]) == f"total {100 + sum(range(2000)) + 5}\n"


@LANGUAGES
def test_par_runs_beside_the_program_on_copies(tmp_path, file):
    """The body waits for what the program does after the call, so it would hang if it ran in line."""
    source = """#include <semaphore.h>
    sem_t passed;
    void wait_for_main(void) { sem_wait(&passed); }
    void show(const char *text) { (void)text; }
    int main(void) { char text[] = "old"; sem_init(&passed, 0, 0); show(text); text[0] = 0; sem_post(&passed); }
    """
    body = 'select call{"show"}.arg end apply dynamic par wait_for_main(); println($arg.value); end'
    weave(tmp_path, aspect(body), source=source, file=file)
    assert output_of(tmp_path, file, flags=["-pthread"]) == "old\n"


def test_cxx_keeps_references_and_temporaries(tmp_path):
    source = """#include <cstdio>
    #include <memory>
    #include <string>
    struct Row { int cells[4] = {}; int &at(int i) { return cells[i]; } };
    const double &least(const double &a, const double &b, int) { return a < b ? a : b; }
    int take(std::unique_ptr<int> p, const char *s, int n) { return *p + s[20] + n; }
    int main() {
        Row row;
        row.at(2) = 7;
        std::printf("%d %g %d", row.at(2), least(3, 4, 1) + 1,
                    take(std::make_unique<int>(1), std::string(40, 'a').c_str(), 2));
    }
    """
    body = """select call{"at", "least", "take"} end
    apply dynamic after if ($call.args[$call.numArgs - 1].value > 0) print("."); end"""
    weave(tmp_path, aspect(body), source=source, file="p.cpp")
    assert output_of(tmp_path, "p.cpp", flags=["-fsanitize=address"]) == "....7 4 100"


def test_clang_builds_it_too(tmp_path):
    harness.require("clang-19")
    ran(tmp_path, 'select call{"say"}.arg end apply dynamic par print($arg.value); end', "say(1);")
    harness.execute(["clang-19", "-Wall", "-Wextra", "-Werror", "-fsyntax-only", "out/p.c"], tmp_path)


@pytest.mark.parametrize(
    ("manner", "statement", "cause"),
    [
        ("", 'exec change("blurr");', "p.c:8: there is no function `blurr`; did you mean `blur`?"),
        ("", "println($call.value);", "p.c:8: a call has no value before it; use `apply dynamic after`"),
        ("after", "def value = 1;", "p.c:8: after the call, it is too late to set its argument"),
        (
            "par",
            "def value = 1;",
            "a `par` body runs beside the program, so it cannot set the program's values; use `seq`",
        ),
        (
            "",
            "[].push($arg.value);",
            "this would happen once at weave time, and not while the program runs; use a static apply",
        ),
        (
            "",
            "var x = parseInt($arg.value);",
            "this cannot be translated to C, and it uses a value of the running program",
        ),
        ("", "var far = Infinity; far = 'x';", "`far` holds a number while the program runs, and cannot take a string"),
        ("", '$call.exec setName("px");', "`setName` changes the program's text, so it belongs in a static apply"),
        ("", 'var s = "a" + $arg.value;', "while the program runs, strings can be joined only to be printed"),
        ("", 'if ($arg.value == "a") print(1);', "an integer cannot be compared with a string while the program runs"),
        ("", "var i = 0; print(i++ + i);", "`i` is both changed and used here; give the change a statement of its own"),
        ("", "print(nothing);", "ReferenceError: nothing is not defined"),
    ],
)
def test_what_cannot_run_in_the_program_is_refused(tmp_path, manner, statement, cause):
    script = aspect(f'select call{{"blur"}}.arg end apply dynamic {manner}\n{statement} end')
    assert refused(tmp_path, script) == f"a.lara:2: {cause}"


def test_a_variable_must_be_in_scope_and_a_used_value_must_be_given(tmp_path):
    joined = 'a: select vardecl{"y"} end b: select call{"blur"} end apply dynamic to a::b\nprint($vardecl.value); end'
    assert refused(tmp_path, aspect(joined)) == "a.lara:2: p.c:8: `y` is not in scope where this apply runs"
    error = refused(
        tmp_path, aspect("select call end\napply dynamic instead end"), source="int f(void) { return f(); }"
    )
    assert error.startswith("a.lara:2: p.c:1: this call's value is used")


def test_calls_that_the_compiler_evaluates_are_never_reached(tmp_path):
    source = """#include <stdio.h>
    constexpr int twice(int x) { return 2 * x; }
    template <int N> struct Row { int cells[N]; };
    int main(int count, char **) {
        static_assert(twice(1) == 2, "");
        enum { FOUR = twice(2) };
        constexpr double six = twice(3);
        const int eight = twice(4);
        int row[twice(1) + eight] = {};
        Row<twice(1)> other = {};
        decltype(twice(1)) size = sizeof(twice(1));
        if constexpr (twice(1) > 1) size += twice(5);
        switch (count + 1) { case twice(1): size += twice(count); }
        return size + FOUR + six + row[0] + other.cells[0] != 26;
    }"""
    weave(tmp_path, aspect("select call.arg end apply dynamic println($arg.value); end"), source=source, file="p.cpp")
    assert output_of(tmp_path, "p.cpp", flags=["-std=c++17"]) == "5\n1\n"
    script = aspect("select function end apply dynamic println(1); end")
    errors = command(tmp_path, {"a.lara": script}, "a.lara", "p.cpp", "-o", "out", status=2).errors
    assert "p.cpp:2: `twice` is constexpr" in errors


def test_prototypes_are_never_reached(tmp_path):
    body = """select function{"later"} end apply dynamic print("in "); end
    select function{"later"}.param end apply dynamic print($param.value); end"""
    assert (
        ran(tmp_path, body, "void later(int); later(7);", more="void later(int); void later(int k) { (void)k; }")
        == "in 7"
    )
