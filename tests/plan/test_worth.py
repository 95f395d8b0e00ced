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


ROWS = """
#include <stdio.h>
float a[1 << 21], x[2048], y[8192];
void short_rows(void) { for (int i = 0; i < 8192; i++) for (int j = 0; j < 256; j++) y[i] += a[i * 256 + j] * x[j]; }
void long_rows(void) { for (int i = 0; i < 1024; i++) for (int j = 0; j < 2048; j++) y[i] += a[i * 2048 + j] * x[j]; }
int main(void) {
    a[3] = x[3] = 2;
    for (volatile int round = 0; round < 100; round++) long_rows(), short_rows();
    printf("%g\\n", y[0]);
    return 0;
}
"""


def test_a_large_matrix_of_short_rows_is_not_given_to_the_library(tmp_path: Path) -> None:
    source = tmp_path / "rows.c"
    source.write_text(ROWS)
    program = harness.build_optimised(source, tmp_path, ())

    run = harness.run(program, force=False, env={"LOOPWRIGHT_TRACE": str(program.with_suffix(".trace"))})

    assert run.output == "800\n"
    called = {row["functions"][0]: row["library_calls"] > 0 for row in run.trace if row["path"] == "cpu"}
    assert called == {"short_rows": False, "long_rows": True}


def test_a_sparse_row_inside_openmp_keeps_its_loop_free_of_a_call(tmp_path: Path) -> None:
    source = tmp_path / "sparse.c"
    source.write_text("""
        void apply(int n, const int *start, const int *column, const double *value, const double *x, double *y) {
            #pragma omp parallel for
            for (int i = 0; i < n; i++)
                for (int k = start[i]; k < start[i + 1]; k++) y[i] += value[k] * x[column[k]];
        }
    """)

    assert [loop.get("code") for loop in harness.explain(source, ["-fopenmp"])] == ["already-parallel"] * 2
