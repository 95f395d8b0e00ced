"""Later selects see earlier edits, and join points outlive the parses between."""

import pytest
from weaving import Bench

from loopwright.aspects.points.factories import make
from loopwright.aspects.refusal import Refusal
from loopwright.errors import InputError

SOURCE = """int f(int);
int g(int n) {
    for (int i = 0; i < n; i++)
        n += f(i) + f(f(1));
    return n;
}
"""


def test_join_points_keep_their_identity_and_their_lines(tmp_path):
    bench = Bench(tmp_path, SOURCE)
    before = bench.root.descendants()
    facts = [(it.join_point_type, it.line, it.column) for it in before if it.join_point_type != "body"]
    bench.one("file").insert_begin("int first;\nint second;")
    for call in bench.select("call"):
        call.insert_before("f(7);")
    bench.one("function:g").set_name("other")
    bench.one("vardecl:i").set_type("unsigned long")
    bench.root.rebuild()
    after = bench.root.descendants()
    assert [it for it in after if it in before] == before
    assert [(it.join_point_type, it.line, it.column) for it in before if it.join_point_type != "body"] == facts
    assert len(bench.select("call")) == 6


def test_inserted_code_is_a_join_point_once_it_is_looked_into(tmp_path):
    bench = Bench(tmp_path, SOURCE)
    new = bench.one("return").insert_before("while (n > 9) n = f(n);")
    assert (new.code, bench.program.parses) == ("while (n > 9) n = f(n);", 1)
    assert (new.kind, new.line, bench.select("loop")[1]) == ("while", 5, new)


def test_replaced_code_can_be_read_but_not_changed(tmp_path):
    bench = Bench(tmp_path, SOURCE)
    _, outer, inner = bench.select("call")
    assert outer.replace_with("f(2)").arg(0).code == "2"
    assert (outer.code, inner.name, inner.line, inner.type.code) == ("f(f(1))", "f", 4, "int")
    with pytest.raises(Refusal, match=r"main\.c:4: this code was replaced"):
        inner.set_name("g")


def test_half_a_construct_waits_for_its_other_half(tmp_path):
    bench = Bench(tmp_path, SOURCE)
    bench.one("loop").insert_before("if (f(8)) {")
    assert len(bench.select("call")) == 3
    with pytest.raises(Refusal, match="does not parse"):
        bench.root.rebuild()
    bench.one("loop").insert_after("}")
    assert len(bench.select("call")) == 4


def test_pop_goes_back(tmp_path):
    bench = Bench(tmp_path, SOURCE)
    loop = bench.one("loop")
    loop.insert_before("f(5);")
    pushed = bench.text()
    bench.root.push()
    loop.detach()
    bench.root.add_file("more.c", "int more;")
    assert not bench.select("loop")
    bench.root.pop()
    assert (bench.text(), bench.select("loop"), len(bench.root.files)) == (pushed, [loop], 1)
    with pytest.raises(Refusal, match="no `push`"):
        bench.root.pop()


def test_work_in_one_function_after_another_parses_once(tmp_path):
    bench = Bench(tmp_path, "int f(int);\n" + "".join(SOURCE[12:].replace("g(", f"g{n}(") for n in range(20)))
    for name in [function.name for function in bench.select("function") if function.body]:
        function = bench.one(f"function:{name}")
        for call in bench.select("call", function):
            call.insert_before(f"f({call.line}); /* {function.signature} {call.ancestor('loop').is_innermost} */")
        for loop in bench.select("loop", function):
            loop.insert_after(f"f({loop.rank[0]}); // {loop.control_var}")
        function.insert_return("f(0);")
        function.insert_before("// done")
    assert bench.program.parses == 1
    assert len(bench.select("call")) == 20 * 8


def test_deep_code(tmp_path):
    chain = "".join(f"if (n == {k}) f({k}); else " for k in range(1500))
    bench = Bench(tmp_path, f"int f(int);\nint g(int n) {{ {chain} n = {' + '.join(['n'] * 3000)}; return n; }}")
    calls = bench.select("call")
    calls[-1].insert_before("f(-1);")
    assert len(bench.select("call")) == len(calls) + 1 == 1501


@pytest.mark.parametrize(
    ("text", "message"), [("int f(void) {\n  return x;\n}", r"main\.c:2: .*'x'"), (None, "No such")]
)
def test_bad_sources(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        Bench(tmp_path, {"main.c": text} if text else {}, given=["main.c"])


def test_new_code_is_built_on_while_it_does_not_parse(tmp_path):
    source = '#include <stdio.h>\nint f(int x) { return x + 1; }\nint main(void) {\n  printf("%d ", f(f(1)));\n}\n'
    bench = Bench(tmp_path, source)
    calls = bench.select("call:f")
    for call in calls:
        around = call.replace_with(make(bench.program, "parenthesis", ["/* soon */"]))
        around.set_first_child(make(bench.program, "binaryOp", ["comma", "count++", call]))
    report = make(bench.program, "functionDecl", ["report", "void"])
    report.set_body("")
    last = report.body.insert_begin("// first")
    bench.root.main.insert_before(report)
    bench.one("file").add_global("count", "int")
    for number in range(3):
        bench.program.settle()
        last = last.insert_after(f'printf("%d", count + {number});')
    bench.root.main.body.insert_end(report.new_call())
    assert "(count++ , f((count++ , f(1))))" in bench.text()
    assert bench.run() == "3 234"
    assert bench.select("call:f") == calls
    assert (bench.one("function:report"), report.body.last_stmt) == (report, last)


def test_a_chain_of_insertions_needs_no_parse(tmp_path):
    bench = Bench(tmp_path, SOURCE)
    last = bench.select("call")[0].insert_after("f(10); f(11);")
    for number in range(12, 15):
        last = last.insert_after(f"f({number}); f(0); // and")
    assert bench.program.parses == 1
    bench.root.rebuild()
    last.insert_after("f(15);")
    assert [it.arg(0).code for it in bench.select("call")][3:] == ["10", "11", "12", "0", "13", "0", "14", "0", "15"]


def test_a_statement_can_move(tmp_path):
    bench = Bench(tmp_path, SOURCE)
    loop, call = bench.one("loop"), bench.select("call")[0]
    call.set_arg(0, "5")
    loop.detach()
    call.set_name("g")
    assert bench.one("return").insert_after(loop) is loop
    assert (call.code, call.ancestor("loop"), loop.is_last) == ("g(5)", loop, True)
