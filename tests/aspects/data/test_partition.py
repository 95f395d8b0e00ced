import pytest
from refusals import refused, unchanged
from weaving import Bench

from loopwright.aspects import catalogue  # noqa: F401

SOURCES = {
    "data.h": "extern int order[7];\nint last(void);\n",
    "data.c": '#include "data.h"\nint order[7] = {3, 0, 6, 1, 5, 2};\nint last(void) { return order[5]; }\n',
    "main.c": r"""#include <stdio.h>
#include "data.h"
#define MAX(a, b) ((a) > (b) ? (a) : (b))
int main(void) {
    double scale = 2, grid[4][5] = {0}, other = 1;
    for (int i = 0; i < 4; i++)
        for (int j = 0; j < 5; j++) grid[i][j] += order[order[i + 1]] * scale + j;
    for (int i = 0; i < 2; i++) printf("%d %g\n", order[3 * i + 1], MAX(grid[i][i + 3], other));
    printf("%g %d\n", grid[3][4], last());
}
""",
}


@pytest.mark.parametrize(("kind", "dimension"), [("block", 0), ("cyclic", 1)])
def test_the_parts_hold_the_same_elements(tmp_path, kind, dimension):
    bench = Bench(tmp_path, SOURCES)
    bench.select("file.vardecl:order")[0].partition(3, kind)
    bench.one("function.vardecl:grid").partition(2, kind, dimension)
    assert "extern int order_0[3], order_1[3], order_2[3];" in bench.text("data.h")
    assert kind == "block" or 'n", order_1[(3 * i + 1) / 3]' in bench.text("main.c")
    unchanged(bench, "-fsanitize=bounds", "-fno-sanitize-recover")


ILLEGAL = """
#define FIRST hidden[0]
void use(int *p) {}
extern int foreign[4];
int main(void) {}
int f(int given[4], int n) {
    int passed[4], pointed[4], sized[4], stepped[4], hidden[4], open[n], placed[4] = {[2] = 1}, fine[4];
    use(passed);
    use(&pointed[1]);
    return sizeof sized + stepped[n++] + FIRST;
}
"""


def test_refusals(tmp_path):
    bench = Bench(tmp_path, ILLEGAL)
    causes = dict.fromkeys(["passed", "pointed", "sized"], "as a whole, or by address")
    causes |= dict.fromkeys(["given", "open", "n"], "not an array variable of constant size")
    causes |= {
        "stepped": "`n\\+\\+` writes `n`",
        "hidden": "macro",
        "placed": "no plain list",
        "foreign": "not visible",
    }
    variables = {each.name: each for each in bench.root.descendants("vardecl")}
    for name, cause in causes.items():
        refused(bench, cause, variables[name].partition, 2)
    refused(bench, "2 to 4 parts, not 5", variables["fine"].partition, 5)
    refused(bench, "no dimension 1", variables["fine"].partition, 2, "block", 1)
