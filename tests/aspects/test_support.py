"""All that Loopwright adds to a file shares one space of names."""

from pathlib import Path

import harness
import pytest
from weave_command import PROGRAM, aspect, command, output_of, weave

import loopwright

PACKAGE = Path(loopwright.__file__).parent
OPTIMISERS = ["runtime/loopwright.h", "runtime/device.h", "runtime/parts.h", "targets/holding.h"]

GUARDED = """#ifndef GUARDED_H
#define GUARDED_H
static inline int id(int k) {
#ifdef NEVER
    k++;
#else
    k += 0;
#endif
    return k;
}
#endif
"""
SUM = """#include <stdio.h>
#include "guarded.h"
static void add(int n, double *a, double *c) {
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) c[i * n + j] += a[j];
}
int main(void) {
    static double a[40] = {1, 2}, c[1600];
    add(id(40), a, c);
    printf("%g\\n", c[41]);
}
"""


def test_the_headers_of_aspects_and_of_the_optimiser_go_together(tmp_path):
    woven = sorted(each for each in PACKAGE.glob("aspects/*/*.h") if each.name != "lw_energy.h")
    headers = [*(PACKAGE / name for name in OPTIMISERS), *woven, PACKAGE / "runtime/sensors.h"]
    source = harness.write(tmp_path, "".join(f'#include "{each}"\n' for each in headers))
    harness.execute(["gcc", "-fsyntax-only", "-Werror", source], tmp_path)


def test_a_timed_and_profiled_function_is_still_optimised(tmp_path):
    text = """import lara.code.Energy; import loopwright.Timing;
    aspectdef Top
        call Timing();
        select call{"id"} end
        apply $call.definition.body.stmts[0].insertAfter("k++;\\nk--;\\nk += 0;"); end
        select call{"add"} end
        apply new Energy().setPrint(false).measure($call); end
        apply dynamic print($call.arg(0).value % 7.5, ""); end
    end"""
    harness.write(tmp_path, GUARDED, "guarded.h")
    script = harness.write(tmp_path, text, "a.lara")
    run = harness.run(
        harness.build_optimised(harness.write(tmp_path, SUM), tmp_path, ["--aspect", str(script)]), force=True
    )
    assert run.output == "2.5 2\n"
    assert [row["functions"] for row in run.trace if row["path"] != "original"] == [["add"]]


def test_a_timed_loop_is_interchanged_under_a_test(tmp_path):
    body = """laraImport("lara.code.Timer");
    select ($outer=loop).($inner=loop) end
    apply new Timer().setPrint(false).time($outer); $outer.interchange($inner); end"""
    weave(tmp_path, aspect(body), source=SUM, others={"guarded.h": GUARDED})
    assert "LW_APART" in (tmp_path / "out/p.c").read_text()
    assert output_of(tmp_path, "p.c") == "2\n"


def test_a_woven_openmp_loop_is_optimised_whole_and_keeps_its_lines(tmp_path):
    source = """#include <stdio.h>
    double a[200][200] = {{3}}, c[200][200];
    int main(void) {
    #pragma omp parallel for
        for (int i = 0; i < 200; i++)
            for (int j = 0; j < 200; j++) c[i][j] += a[j][i];
        printf("%g %d", c[0][0], __LINE__);
    }"""
    script = harness.write(tmp_path, aspect('select function.body end apply insert before ";\\n;"; end'), "a.lara")
    program = harness.build_optimised(harness.write(tmp_path, source), tmp_path, ["-fopenmp", "--aspect", str(script)])
    run = harness.run(program, force=True)
    assert run.output == "3 7"
    assert [(row["kernel"], row["calls"]) for row in run.trace] == [("program.c:5", 1)]


def test_woven_files_can_be_woven_again(tmp_path):
    script = aspect("""laraImport("lara.code.Timer"); select call{"blur"} end
    apply new Timer().setPrint(false).time($call); end
    apply dynamic par print("."); end""")
    weave(tmp_path, script)
    (tmp_path / "out").rename(tmp_path / "first")
    assert not command(tmp_path, {}, "a.lara", "first/p.c", "-o", "out").errors
    assert output_of(tmp_path, "p.c").count(".") == 4


@pytest.mark.parametrize(("name", "argument"), [("Timing", "functions=blurr"), ("MultiVersion", "func=blurr")])
def test_shipped_aspects_name_the_nearest_function(tmp_path, name, argument):
    said = command(tmp_path, {"p.c": PROGRAM}, f"loopwright.{name}", "p.c", "--diff", "--arg", argument, status=2)
    assert "did you mean `blur`?" in said.errors
