"""Imports, libraries, tools, limits, and scripts in JavaScript and Python."""

import pytest
from weave_command import aspect, output_of, refused, weave


def test_imports_come_from_the_aspects_folder_and_then_from_include_folders(tmp_path):
    others = {
        "near/A.lara": "import far.B; import near.A; aspectdef A println('A', b); end",
        "inc/near/A.lara": "throw 'hidden';",
        "inc/far/B.js": "let b = 2; println('once');",
        "inc/all/C.lara": "var c = 3;",
        "inc/all/D.js": "var d = 4;",
    }
    script = "import near.A; import far.B; import all.*;\n" + aspect("call A; println(c, d);")
    assert weave(tmp_path, script, "-Iinc", others=others) == "once\nA 2\n3 4\n"


def test_query(tmp_path):
    script = """laraImport("weaver.Query");
    const names = (points) => [...points].map((it) => it.name ?? it.controlVar).join("");
    println(names(Query.search("function", /^(p|m)/)), names(Query.search("call", {name: "blur", line: (n) => n > 8})));
    println(names(Query.search("function", (f) => f.params.length == 1).search("loop")));
    const blur = Query.search("function", "blur").first();
    println(names(Query.searchFrom(blur, "call")), names(Query.search("function", "blur").scope("loop")));
    println(names(Query.childrenFrom(blur, "param")), Query.search("function", "none").first());
    for (const chain of Query.search("function").search("loop").search("loop").chain())
        println(chain.function.name, chain.loop_0.controlVar, chain.loop.controlVar, chain.function === blur);
    """
    assert weave(tmp_path, script, name="a.js") == "pxmain blur\nyx\npx y\nn undefined\nblur y x true\n"


def test_modules_import_the_libraries_under_clavas_paths(tmp_path):
    script = """import Query from "@specs-feup/lara/api/weaver/Query.js";
    import ClavaJoinPoints from "@specs-feup/clava/api/clava/ClavaJoinPoints.js";
    import { FunctionJp, Call, Loop } from "@specs-feup/clava/api/Joinpoints.js";
    import { say } from "./help.js";
    const call = Query.search(FunctionJp, { name: laraArgs.name }).search(Call).getFirst();
    console.log(call instanceof Call, call instanceof Loop, call.getAncestor("loop").controlVar, laraArgs.n + 1);
    call.insertBefore(ClavaJoinPoints.stmtLiteral(say("*")));
    """
    others = {"help.js": 'export const say = (text) => `printf("${text}");`;'}
    printed = weave(tmp_path, script, "--arg", "name=blur", "--arg", "n=4", name="a.js", others=others)
    assert printed == "true false x 5\n"
    assert output_of(tmp_path, "p.c") == "*0,0 *0,0 *0,1 *1,0 *1,1 "


def test_io_clava_and_lara_object(tmp_path):
    body = """
    var path = Io.getPath(Io.mkdir("notes"), "a.json"), o = new LaraObject();
    o.inc("f", "g"); o.inc("f", "g"); o.sum("f", "h", 5); o.push("inc", 1); o.push("inc", 2);
    Io.writeJson(path, o); Io.writeFile("t", "a\\n"); Io.appendFile("t", "\u00e9");
    println(JSON.stringify(Io.readJson(path)), Io.readFile("t"), Io.isFile(path), Io.isFile("notes"));
    var ids = new LaraObject();
    println(o.get("x", "y"), o.getOrZero("x"), ids.getId("a", 1), ids.getId("b", 1), ids.getId("a", 1), ids.getTotal());
    Clava.pushAst(); Clava.getProgram().main.insertBefore("int extra;"); Clava.rebuild();
    Clava.writeCode("tried"); Clava.popAst();
    Clava.addFile("new.c", "int added;\\n");
    println(Clava.getWeavingFolder().endsWith("/out"));
    """
    printed = weave(tmp_path, "import lara.Io; import clava.Clava;\n" + aspect(body))
    assert printed == '{"f":{"g":2,"h":5},"inc":[1,2]} a\n\u00e9 true false\nundefined 0 0 1 0 2\ntrue\n'
    assert ["extra" in (tmp_path / it / "p.c").read_text() for it in ("tried", "out")] == [True, False]
    assert (tmp_path / "out/new.c").read_text() == "int added;\n"


def test_tools_get_their_words_as_they_are(tmp_path):
    body = """
    run said: echo("$HOME;", "a  b");
    var failed = cmd("sh", ["-c", "cat; echo bad >&2; exit 3"]);
    run piped: (tool: "cat", stdin: "in");
    print(said + failed.status, failed.errors + piped.output);
    try { cmd("no-such-tool"); } catch (e) { print(" " + e.message); }
    try { run(tool: "false", check: true); } catch (e) { print(";" + e.message); }
    """
    expected = "$HOME; a  b\n3 bad\nin cannot run no-such-tool: No such file or directory;false exited with status 1"
    assert weave(tmp_path, aspect(body)) == expected


ENDLESS = {
    "a.lara": aspect("println(1);\nwhile (true) { }"),
    "catching.lara": aspect("select call end apply\nfor (;;) try { $call.name; } catch (e) { } end"),
    "pattern.js": "\n/(a+)+$/.test('a'.repeat(99) + '!');",
    "a.py": "import time\nwhile True: time.sleep(9)",
}


@pytest.mark.parametrize("name", ENDLESS)
def test_a_script_that_never_ends_is_stopped(tmp_path, name):
    error = refused(tmp_path, ENDLESS[name], "--timeout", "1", name=name)
    assert error == f"{name}:2: the script was still running after 1 s; --timeout changes the limit"


def test_tools_have_a_limit_of_their_own(tmp_path):
    script = aspect('\nfor (;;) try { cmd("sleep", [30]); } catch (e) { }')
    error = refused(tmp_path, script, "--tool-timeout", "0.2")
    assert error == "a.lara:2: tools have run for 0.2 s, and sleep was stopped; --tool-timeout changes the limit"


def test_memory_is_bounded(tmp_path):
    error = refused(tmp_path, aspect('var a = [];\nfor (;;) a.push("x".repeat(1e6) + a.length);'))
    assert error.startswith("a.lara")
    assert "out of memory" in error


def test_python_reaches_the_same_join_points(tmp_path):
    script = """import re
from loopwright import weaving
print([(f.name, loop.control_var) for f, loop in weaving.select("function.loop")], weaving.arguments())
for call in weaving.search("call", name=re.compile("^bl"), line=lambda line: line > 8):
    call.insert_before(weaving.make("stmtLiteral", 'printf("|");'))
    try:
        call.arg(3)
    except weaving.Refusal as refusal:
        print(refusal)
"""
    first, second = weave(tmp_path, script, "--arg", "n=[1]", "--comments", name="a.py").splitlines()
    assert first == "[('blur', 'y'), ('blur', 'x')] {'n': [1]}"
    assert second.startswith("p.c:9: ")
    assert "/* a.py:5 */" in (tmp_path / "out/p.c").read_text()
    assert output_of(tmp_path, "p.c") == "0,0 |0,0 0,1 1,0 1,1 "


@pytest.mark.parametrize(
    ("name", "script", "expected"),
    [
        ("a.js", "var a = 1;\nvar = 2;", "a.js:2: SyntaxError"),
        ("a.js", '\nlaraImport("weaver.Qury");', "a.js:2: cannot find `weaver.Qury`"),
        (
            "a.js",
            'laraImport("weaver.Query");\nQuery.serch("loop");',
            "a.js:2: Query has no `serch`; did you mean `search`?",
        ),
        ("a.js", 'import Query from "x/Query.js";\nQuery.search("lop");', "a.js:2: there is no join point `lop`; did"),
        ("a.js", '\nimport Query from "x/Qery.js";', "a.js:2: cannot find `x/Qery.js`; did you mean `Query`?"),
        (
            "a.js",
            '\nimport { Lop } from "x/Joinpoints.js";',
            "a.js:2: there is no `Lop` to import; did you mean `Loop`?",
        ),
        ("a.mjs", "\n\nlet = ;", "a.mjs:3: SyntaxError"),
        ("a.js", '\nthrow "no";', "a.js:2: no"),
        ("a.py", "\nif", "a.py:2: invalid syntax"),
        (
            "a.py",
            "from loopwright import weaving\nweaving.program().fils",
            "a.py:2: AttributeError: `program` has no attribute or action `fils`; did you mean `files`?",
        ),
        ("a.py", "from loopwright import weaving\nweaving.search('lop')", "a.py:2: there is no join point `lop`; did"),
        ("a.py", "import sys\nsys.exit(3)", "a.py:2: the script exited with 3"),
    ],
)
def test_faults_in_other_languages_are_placed(tmp_path, name, script, expected):
    assert refused(tmp_path, script, name=name).startswith(expected)
