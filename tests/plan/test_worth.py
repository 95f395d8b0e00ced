"""Which calls take their kernel when nothing forces them to."""

from pathlib import Path

import harness

SUMS = """
#include <stdio.h>
float x[20000], y[20000];
float total(int n) { float s = 0; for (int i = 0; i < n; i++) s += x[i]; return s; }
float inner(int n) { float s = 0; for (int i = 0; i < n; i++) s += x[i] * y[i]; return s; }
void copy(int n) { for (int i = 0; i < n; i++) y[i] = x[i] + 1; }
int main(void) {
    x[7] = 2;
    copy(20000);
    printf("%g %g %g\\n", total(20000), inner(20000), total(100));
    return 0;
}
"""


def test_a_lone_sum_pays_long_before_threads_do(tmp_path: Path) -> None:
    source = tmp_path / "sums.c"
    source.write_text(SUMS)
    program = harness.build_optimised(source, tmp_path, ())

    run = harness.run(program, force=False, env={"LOOPWRIGHT_TRACE": str(program.with_suffix(".trace"))})

    assert run.output == "2 6 2\n"
    assert {(row["functions"][0], row["path"], row["calls"]) for row in run.trace} == {
        ("total", "cpu", 1),
        ("total", "original", 1),
        ("inner", "cpu", 1),
        ("copy", "original", 1),
    }
