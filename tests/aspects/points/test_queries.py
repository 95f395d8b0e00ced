"""Selects and attributes."""

import pytest
from weaving import Bench

from loopwright.aspects import model
from loopwright.aspects.refusal import Refusal

C = r"""
#include <stdio.h>
#define N 8
typedef double real;
struct point { real x, y[2][3]; struct point *next; };
enum colour { RED, GREEN };
static int total = 3;
real scale(const real *v, int n);
real scale(const real *v, int n) {
    int i, grid[N][4];
    struct point p;
    for (i = 0; i < N; i += 3) {
        for (int j = n; 2 <= j; j--) grid[i][j] += (int) v[j];
        //@jp middle
        while (n) n--;
    }
    #pragma lara marker tail
    {
        p.next->x = n ? -v[0] : total++;
    }
    #pragma omp parallel for private(i, n) reduction(+ : total) schedule(dynamic, N / 2) // why
    for (int k = 1; k <= n; k = k + 2) total += k;
    if (n) goto out; else if (i) return 1;
out:
    return scale(v + 1, printf("%d", n));
}
"""
CPP = """
#include <vector>
namespace geo {
class Shape {
public:
    Shape(int n) : sides(n) {}
    int count() const;
    int operator+(int more) const { return sides + more; }
private:
    int sides;
};
int Shape::count() const { return sides; }
template <typename T> T twice(T x) { return x + x; }
}
int main() {
    geo::Shape shape(3);
    std::vector<int> all{1, 2};
    auto add = [&](int k) { return k + shape.count(); };
    int sum = 0;
    for (int each : all) sum += add(each);
    if (int left = geo::twice(sum)) sum = shape + left;
    return all.size();
}
"""


@pytest.fixture(scope="module")
def benches(tmp_path_factory):
    return {
        "c": Bench(tmp_path_factory.mktemp("c"), C),
        "c++": Bench(tmp_path_factory.mktemp("cpp"), CPP, name="a.cpp"),
    }


def shown(value):
    if isinstance(value, list):
        return [shown(each) for each in value]
    return getattr(value, "code", value)


@pytest.mark.parametrize(
    ("language", "chain", "path", "expected"),
    [
        ("c", "function", "hasDefinition", [False, True]),
        ("c", "function", "signature", ["scale(const real *, int)"] * 2),
        ("c", "function", "declaration", ["real scale(const real *v, int n)"] * 2),
        ("c", "function", "definition.line", [9, 9]),
        ("c", "function", "calls", [['scale(v + 1, printf("%d", n))']] * 2),
        ("c", "function.param", "type", ["const real *", "int"] * 2),
        ("c", "function.vardecl", "code", ["int i", "int grid[N][4]", "struct point p", "int j = n", "int k = 1"]),
        ("c", "vardecl:grid", "type.arrayDims", [[8, 4]]),
        ("c", "vardecl:total", "isGlobal", [True]),
        ("c", "vardecl:total", "storageClass", ["static"]),
        ("c", "vardecl:p", "type.decl.name", ["point"]),
        ("c", "param:v", "type.pointee.isFloat", [True, True]),
        ("c", "struct.field", "name", ["x", "y", "next"]),
        ("c", "enumerator", "name", ["RED", "GREEN"]),
        ("c", "typedefDecl", "type", ["double"]),
        ("c", "include", "isAngled", [True]),
        ("c", "loop", "kind", ["for", "for", "while", "for"]),
        ("c", "loop", "rank", [[1], [1, 1], [1, 2], [2]]),
        ("c", "loop", "control_var", ["i", "j", None, "k"]),
        ("c", "loop", "is_innermost", [False, True, True, True]),
        ("c", "loop", "nestedLevel", [0, 1, 1, 0]),
        ("c", "loop", "endValue", ["N", "2", None, "n"]),
        ("c", "loop", "stepValue", ["3", "-1", None, "2"]),
        ("c", "loop", "condRelation", ["lt", "ge", None, "le"]),
        ("c", "loop", "iterations", [3, None, None, None]),
        ("c", "loop", "iterationsExpr", ["(N + 3 - 1) / 3", "n - 2 + 1", None, "(n - 1 + 2) / 2"]),
        ("c", "loop.loop.step", "code", ["j--"]),
        ("c", "function.first_stmt", "code", ["int i, grid[N][4];"]),
        ("c", "function.last_decl", "code", ["struct point p;"]),
        ("c", "label", "name", ["middle", "out"]),
        ("c", "if", "rank", [[1], [1, 1]]),
        ("c", "if.then", "code", ["goto out;", "return 1;"]),
        ("c", "return", "isLast", [True, True]),
        ("c", "fcall", "name", ["scale", "printf"]),
        ("c", "call", "signature", ["scale(const real *, int)", "printf(const char *, ...)"]),
        ("c", "call", "declaration.name", ["scale", "printf"]),
        ("c", "call:printf", "definition", [None]),
        ("c", "call:scale.arg", "paramName", ["v", "n"]),
        ("c", "arrayAccess", "use", ["readwrite", "read", "read"]),
        ("c", "arrayAccess", "subscript", [["i", "j"], ["j"], ["0"]]),
        ("c", "var:total", "reference", ["readwrite"] * 2),
        ("c", "var:p", "use", ["read"]),
        ("c", "var:j", "in_loop_header", [True, True, False, False]),
        ("c", "var:total", "declaration.line", [7, 7]),
        ("c", "marker.contents.op", "kind", ["assign", "ternary", "minus", "post_inc"]),
        ("c", "marker.contents.memberAccess", "memberChainNames", [["p", "next", "x"], ["p", "next"]]),
        ("c", "cast", "fromType.desugarAll", ["double"]),
        ("c", "omp", "kind", ["parallel_for"]),
        ("c", "omp", "private", [["i", "n"]]),
        ("c", "omp", "scheduleChunkSize", ["N / 2"]),
        ("c", "omp.target", "controlVar", ["k"]),
        (
            "c++",
            "function",
            "qualifiedName",
            [f"geo::Shape::{it}" for it in ("Shape", "count", "operator+", "count")] + ["geo::twice", "main"],
        ),
        ("c++", "class.method", "hasDefinition", [True, False, True]),
        ("c++", "method:count", "record.name", ["Shape"] * 2),
        ("c++", "class.field", "name", ["sides"]),
        ("c++", "call", "name", ["count", "operator()", "twice", "operator+", "size"]),
        ("c++", "memberCall", "base", ["shape", "all"]),
        ("c++", "call:twice", "definition.line", [13]),
        ("c++", "call:count", "definition.line", [12]),
        ("c++", "call:operator+.arg", "paramName", [None, "more"]),
        ("c++", "loop", "kind", ["foreach"]),
        ("c++", "if.condDecl", "name", ["left"]),
        ("c++", "function:main.vardecl", "name", ["shape", "all", "add", "sum", "each", "left"]),
    ],
)
def test_attribute(benches, language, chain, path, expected):
    values = benches[language].select(chain)
    for name in path.split("."):
        values = [model.get(value, name) for value in values]
    assert shown(values) == expected


@pytest.mark.parametrize("language", ["c", "c++"])
def test_every_attribute_and_select_answers_for_every_join_point(benches, language):
    root = benches[language].root
    points = [root, *root.descendants()]
    points += list({it.type for it in points[1:] if it.type})
    for point in [*points, *(it.copy() for it in points[2:])]:
        kind = model.kind_of(point)
        for member in {*kind.members("attribute").values(), *kind.members("select").values()}:
            is_ours = member.function.__module__.startswith(("loopwright.aspects.points", "operator"))
            if is_ours and member.sort == "select" and member.name != "contents":
                assert member.name == "target" or all(it.instance_of(member.gives) for it in member.function(point))
            elif is_ours and not member.parameters.needed and not member.dynamic and member.name != "contents":
                member(point)
    assert benches[language].program.parses == 1


def test_chains_are_completed():
    def way(start, step):
        return [select.name for select in model.route(model.kind_named(start), step).selects]

    assert way("program", "call") == ["file", "function", "body", "call"]
    assert way("function", "arg") == ["body", "call", "arg"]
    assert model.route(model.kind_named("call"), "arg").default_attribute == "paramName"
    assert model.route(model.kind_named("function"), "cond").is_ambiguous
    assert not model.route(model.kind_named("program"), "loop").is_ambiguous


@pytest.mark.parametrize(
    ("act", "message"),
    [
        (lambda loop: loop.select("file"), "no chain leads from `loop` to `file`"),
        (lambda loop: loop.select("cal"), "did you mean `call`"),
        (lambda loop: model.get(loop, "controlvar"), "did you mean `controlVar`"),
        (lambda loop: model.assign(loop, "rank", 1), "`rank` of `loop` cannot be set"),
        (lambda loop: model.perform(loop, "setKind", ["until"]), 'must be one of "for"'),
        (lambda loop: model.perform(loop, "insertBefore", []), r"`insertBefore\(code\)` cannot take 0 arguments"),
        (lambda loop: model.perform(loop, "insertBefore", [None]), "a string or a join point, not undefined"),
    ],
)
def test_mistakes(benches, act, message):
    with pytest.raises(Refusal, match=message):
        act(benches["c"].select("loop")[0])
