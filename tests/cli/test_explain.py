import json
import re

import pytest
from cli.commands import PRODUCT, loopwright, write

SOURCE = (
    PRODUCT
    + """\
void log_row(int, double);
void show(int n, const double *red) {
    for (int i = 0; i < n; i++)
\t\tlog_row(i, red[i]); /* é */
}
"""
)


def test_text(tmp_path):
    write(tmp_path, {"a.c": SOURCE})
    lines = loopwright(tmp_path, "explain", "a.c").stdout.splitlines()
    assert lines[0].startswith("a.c:2: optimised as ")
    at = lines.index("a.c:9: left as it is [unknown-call]")
    assert lines[at + 1] == "   10 |         log_row(i, red[i]); /* é */"
    assert lines[at + 2].startswith("      |         ^^^^^^^^^^^^^^^^^^ ")


@pytest.mark.parametrize(
    "content", [SOURCE.encode(), SOURCE.encode("latin-1"), SOURCE.replace("\n", "\r\n").rstrip().encode("utf-8-sig")]
)
def test_json(tmp_path, content):
    (tmp_path / "a.c").write_bytes(content)
    report = json.loads(loopwright(tmp_path, "explain", "-I", ".", "a.c", "--json", "-MD", "-lm").stdout)
    product, show = report["loops"]
    assert report["format"] == 1
    assert product.items() >= {"file": "a.c", "line": 2, "function": "multiply", "status": "optimized"}.items()
    assert ("gemm" in product["algorithms"], product["kernel"], bool(product["steps"])) == (True, "a.c:2", True)
    assert show.items() >= {"line": 9, "status": "declined", "algorithms": [], "code": "unknown-call"}.items()
    assert {"reason", "hint", "similar"} <= show.keys()
    assert [path.name for path in tmp_path.iterdir()] == ["a.c"]


def test_the_hierarchy_has_the_lines_of_each_concept(tmp_path):
    write(tmp_path, {"a.c": PRODUCT})
    tree = "  gemm: lines 2-5\n    gemv: lines 3-5\n      dot: lines 4-5\n        reduction: lines 4-5\n"
    assert tree in loopwright(tmp_path, "explain", "a.c").stdout


def test_the_hierarchy_follows_a_helper_into_its_file(tmp_path):
    helper = """\
static double dot(int n, const double *x, const double *y) {
    double s = 0;
    for (int k = 0; k < n; k++)
        s += x[k] * y[k];
    return s;
}
"""
    caller = """\
#include "dot.h"
void apply(int n, const double *a, const double *x, double *y) {
    for (int i = 0; i < n; i++)
        y[i] = dot(n, a + i * n, x);
}
"""
    write(tmp_path, {"dot.h": helper, "a.c": caller})
    loops = json.loads(loopwright(tmp_path, "explain", "a.c", "--json").stdout)["loops"]
    (gemv,) = next(entry for entry in loops if entry["function"] == "apply")["hierarchy"]
    (dot,) = gemv["built_from"]
    assert (gemv["algorithm"], gemv["lines"], dot["algorithm"], dot["lines"]) == ("gemv", [3], "dot", [])
    assert [(place["file"][-5:], place["line"]) for place in dot["elsewhere"]] == [("dot.h", 3), ("dot.h", 4)]


def test_steps_name_loops_as_the_user_does(tmp_path):
    source = """\
#include <vector>
void down(int n, double *x) { for (int row_1 = n - 1; row_1 >= 0; row_1--) x[row_1] = x[row_1] * x[row_1]; }
void each(std::vector<double> &v) { for (double &body : v) body = body * body; }
void scan(int n, const long *x, long *y) { long s = 0; for (int t = 0; t < n; t++) { s += x[t]; y[t] = s; } }
"""
    write(tmp_path, {"a.cpp": source})
    loops = json.loads(loopwright(tmp_path, "explain", "a.cpp", "--json").stdout)["loops"]
    named = [set(re.findall(r"loop (\w+)", " ".join(entry["steps"]))) for entry in loops]
    assert named == [{"row_1"}, {"body"}, {"t"}]


def test_a_step_has_lines_where_its_loop_has_a_namesake_and_a_break_gets_its_own_hint(tmp_path):
    source = """\
void twice(int n, int steps, double *x, double *y, const int *at) {
    for (int t = 0; t < steps; t++) {
        for (int i = 0; i < n; i++) y[i] = x[at[i]] * 2;
        for (int i = 1; i < n; i++) x[at[i]] = x[at[i - 1]] * y[i];
    }
}
int until(int n, const int *x) { int s = 0; for (int i = 0; i < n; i++) if ((s = s * 3 + x[i]) > 9) break; return s; }
"""
    write(tmp_path, {"a.c": source})
    text = loopwright(tmp_path, "explain", "a.c").stdout
    assert "loop i runs on all cores (line 3)" in text
    assert "find the end first" in text.partition("[uncounted]")[2]
