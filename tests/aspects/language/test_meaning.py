"""What LARA's constructs do."""

import pytest
from weave_command import aspect, output_of, weave

CASES = {
    "skipped steps": (
        """select function.loop{"for"} end
        apply println($function.name, $loop.controlVar, $loop.nestedLevel); end""",
        "blur y 0|blur x 1",
    ),
    "a skipped step's variable": ('select call{"px"} end apply println($function.name, $file.name); end', "blur p.c"),
    "commas are or": ('select function{"px", "main"} end apply println($function.name); end', "px|main"),
    "groups are and": (
        'select call{(name == "blur", line > 8), name ~= "^pri"} end apply println($call.line); end',
        "2|9",
    ),
    "filters see variables": (
        'var f = ["px"]; select function{f[0]}.param{*} end f = 0; apply println($param.name); end',
        "y|x",
    ),
    "filters take patterns and members": (
        'select function{/^b/}.param{type.code == "int" && name != "q"} end apply println($param.name); end',
        "n",
    ),
    "the filter of an argument": ('select call{"px"}.arg{"x"} end apply println($arg.code); end', "x"),
    "aliases": ("select ($a=loop).$b=loop end apply println($a.controlVar + $b.controlVar); end", "yx"),
    "a variable as the first step": (
        """select function{"main"} end apply var $f = $function; end
        select $f.call end apply println($call.code); end""",
        "blur(1)|blur(2)",
    ),
    "a condition follows its apply": (
        'select call end apply println($call.line); end condition $call.name == "blur" end',
        "8|9",
    ),
    "labels": (
        """a: select loop end b: select function end
        p: apply to a println($loop.controlVar); end
        apply to b println($function.name); end
        condition for p $loop.isInnermost end
        condition $function.name < "c" end""",
        "x|blur",
    ),
    "break leaves one step": ("select function.call end apply println($call.name); break; end", "printf|px|blur"),
    "step labels": (
        """select function.call end
        apply if ($function.name == "px") continue #function; println($call.name); break #$function; end""",
        "px",
    ),
    "a join": (
        """a: select function.param end b: select function.call end
        apply to a::b println($function.name, $param.name, $call.name); end""",
        "px y printf|px x printf|blur n px",
    ),
    "a join with nothing shared": (
        """a: select loop end b: select call{"blur"} end c: select a::b end
        apply to c println($loop.controlVar + $call.line); end""",
        "y8|y9|x8|x9",
    ),
    "intersection and union": (
        """a: select function{"px", "blur"} end b: select function{"blur", "main"} end
        apply to a & b println($function.name); end apply to (a + b) println("+" + $function.name); end""",
        "blur|+px|+blur|+main",
    ),
    "hooks": (
        'select loop end apply println($loop.line); end after do println("z"); end before do println("a"); end',
        "a|4|5|z",
    ),
    "sections": (
        'finalize println("f"); end println("b"); initialize println("i"); end check 1 < 2 end',
        "i|b|f",
    ),
    "a false check": ('check 1 > 2 end println("no");', ""),
    "later selects see edits": (
        """select call{"px"} end apply insert before "blur(0);"; end
        select function{"blur"}.call end apply println($call.code); end""",
        "blur(0)|px(y, x)",
    ),
    "def and exec": (
        """select function{"px"} end
        apply def name = "a"; println($function.name); $function.exec setName("b"); println($function.name);
        var $new = $function.exec insertBefore(code: "int g;"); exec $old: insertAfter "int h;";
        println($new.code, $old.code); end""",
        "a|b|int g; int h;",
    ),
    "holes": (
        'var k = 3, a = [[7]]; println(%{v[[[k]]] {[[a[0][0] ]]}\\n [["[[x]]"]] a[b[1]]}%);',
        "v[3] {7}\\n [[x]] a[b[1]]",
    ),
    "only inserted strings have holes": ('var k = 1; println("[[k]]");', "[[k]]"),
    "attributes with optional arguments": (
        """select function{"blur"} end
        apply println($function.descendants("loop").length, $function.descendants.length > 9); end""",
        "2 true",
    ),
    "another kind's attribute is undefined": (
        "select function{'px'} end apply println($function.body.controlVar); end",
        "undefined",
    ),
    "keywords as names": (
        """var o = {end: 1, call: 2, select: 3, replace: 4}, input = 5, output = 6, end = 7, apply = 8, call = 9;
        input += 1; end = end + 1; apply = apply / 2;
        println(o.end + o.call + o.select + o.replace, input, output, end, apply, call,
                "aa".replace("a", "b"), /a(.)/.exec("ab")[1]);""",
        "10 6 6 8 4 9 ba b",
    ),
    "modern JavaScript": (
        """const {a, b: [c]} = {a: 1, b: [2]}; let f = (x, ...r) => x + r.length; class P { get v() { return 5 } }
        function* g() { yield 1; yield 2 }
        println(`${f(a, c, 0)}${`}`}`, new P().v, [...g()], undeclared = null?.x ?? 2 ** 3, "x1" ~= /\\d/);""",
        "3} 5 1,2 8 true",
    ),
    "for each": ("for each (var x in {a: 1, b: 2}) println(x); for (k in [5]) println(k);", "1|2|0"),
    "older sets and strings": (
        'var s = new Set("a", "b"); s.add("c"); println(s.contains("b"), s.size, "abc".contains("b"));',
        "true 3 true",
    ),
    "refusals can be caught": (
        "select call{'px'} end apply try { $call.arg(5); } catch (e) { println(e.message); } end",
        "p.c:5: this call of `px` has no argument 5: it has 2, from 0",
    ),
    "loose listings": (
        """input default = \u201cd\u201d end
        select loop{kind=\u201cfor\u201d}
        apply if $loop.isInnermost { $loop insert before \u2018;\u2019; println(default) } end""",
        "d",
    ),
}


@pytest.mark.parametrize(("body", "expected"), CASES.values(), ids=CASES)
def test_an_aspect_prints(tmp_path, body, expected):
    assert "|".join(weave(tmp_path, aspect(body)).splitlines()) == expected


def test_aspects_call_each_other(tmp_path):
    script = """
    var scale = 10;
    aspectdef Top
        call a: Add(1); call b: Add(y: 5, x: 2); var c = call Add(3, 4);
        var d = new Add(); d.x = 7; call d; var e = new Add(1, 1); e.call();
        println(a.sum, b.sum, c.sum, d.sum, e.sum, Add.calls);
    end
    aspectdef Add
        input x: int, y = x + 1; end
        output sum end
        static var calls = 0; function count() { calls++; } end
        count();
        var sum = (x + y) * scale;
    end
    """
    assert weave(tmp_path, script) == "30 70 70 150 20 5\n"


def test_every_form_of_insert_reaches_the_program(tmp_path):
    script = """
    aspectdef Top
        select function{"main"}.call end
        apply
            insert before 'printf("<[[$call.line]] ");';
            $call.insert<c> after Say("a");
            $call.insert("after", "printf(\\"[[$call.name]]\\");" + Say(">"));
        end
        select call{"px"}.arg{"y"} end apply replace %{[[$arg.code]] + 5}%; end
    end
    codedef Say(text) %{printf("%s", "[[text]]");}% end
    """
    weave(tmp_path, script)
    assert output_of(tmp_path, "p.c") == "<8 5,0 ablur><9 5,0 5,1 6,0 6,1 ablur>"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings_and_line_endings_change_nothing(tmp_path, encoding):
    script = aspect('// \u00e9\nprintln("\u00e9" + %{a\nb}%.length);').replace("\n", "\r\n")
    assert weave(tmp_path, script.encode(encoding)) == "\u00e93\n"
