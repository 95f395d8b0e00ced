from loop_bench import Kernels

PRODUCT = """
    for (int i = 0; i < n; i++)
        for (int j = 0; j < m; j++)
            for (int k = 0; k < 100; k++)
                c[i * ld + j] += a[i * ld + k] * b[k * ld + j];
"""
RECURRENCE = """
    for (int i = 2; i < 50; i += 2) {
        b[i] = a[i - 4];
        a[i] = c[i];
    }
"""


def test_a_product(tmp_path):
    i, j, k = Kernels(tmp_path, {"product": PRODUCT}).loops("product")
    assert [each.isParallel for each in (i, j, k)] == [True, True, False]
    assert [(each["kind"], each["variable"], each["operator"]) for each in k.dependences] == [("reduction", "c", "+")]
    assert "gemm" in i.concepts
    assert "gemm" not in k.concepts
    assert [each.tripCount for each in (i, j, k)] == ["n", "m", 100]
    assert (k.operations, k.bytes) == (200, 3200)
    assert [eval(each, {"n": 3, "m": 5}) for each in (i.operations, i.bytes)] == [3000, 48000]
    assert {"c overlaps a", "c overlaps b", "rows of c overlap"} <= set(i.assumptions)
    assert i.obstacle is None


def test_a_dependence_has_the_users_lines_whatever_is_inserted(tmp_path):
    bench = Kernels(tmp_path, {"recurrence": RECURRENCE})
    (loop,) = bench.loops("recurrence")
    loop.insert_before("calls++;\ncalls++;")
    (found,) = loop.dependences
    lines = bench.line_of("a[i] = c[i]"), bench.line_of("b[i] = a[i - 4]")
    assert (found["kind"], found["source"], found["sink"], found["distance"]) == ("flow", *lines, 2)
    assert loop.tripCount == 24


def test_later_edits_are_seen_and_what_is_unknown_is_undefined(tmp_path):
    bodies = {"plain": " for (int i = 0; i < n; i++) a[i] = twice(b[i]); ", "walks": " while (n-- > 0) *a++ = 1; "}
    bench = Kernels(tmp_path, bodies, before="static double twice(double x) { return 2 * x; }\n")
    (loop,) = bench.loops("plain")
    assert loop.isParallel
    bench.one("function:twice.body").insert_begin('puts("twice");')
    assert (loop.isParallel, loop.dependences, loop.operations, loop.concepts) == (False, None, None, [])
    assert "puts()" in loop.obstacle
    assert loop.tripCount == "n"
    assert "a" in [each["variable"] for each in bench.loops("walks")[0].dependences]
    loop.insert_before("undeclared++;")
    bench.refuses(lambda: loop.unroll(2), "do not parse")
