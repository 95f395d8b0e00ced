from loop_bench import Kernels

PLAIN = """
    for (int i = 0; i < n; i++)
        a[i] = b[i] + i;
"""


def test_a_counted_loop_gets_groups_and_a_remainder(tmp_path):
    bench = Kernels(tmp_path, {"plain": PLAIN})
    bench.loops("plain")[0].unroll(2)
    assert """
    for (int i = 0; i < n / 2 * 2; i += 2) {
        a[i] = b[i] + i;
        a[i + 1] = b[i + 1] + (i + 1);
    }
    for (int i = n / 2 * 2; i < n; i++)
        a[i] = b[i] + i;
""" in bench.text()
    assert bench.agrees()


def test_any_loop_is_unrolled_by_a_factor(tmp_path):
    bodies = {
        "prints": ' int i; for (i = 2; i <= n; i += 2) printf("%d ", i); printf("%d", i); ',
        "downwards": " for (unsigned i = abs(n); i > 1; i--) a[i] = a[i - 1]; ",
        "jumps": " int i; for (i = 0; i < n; i++) { if (i == 1) continue; if (i == m) break; a[i] = 1; } c[0] = i; ",
        "returns": " for (int i = 0; i < n; i++) { if (i == m) return; a[i] = 1; } ",
        "whiles": " while (n-- > 0) a[n] = n; c[0] = n; ",
        "does": " do { double t = a[m]; a[m + 1] = t; } while (++m < n); ",
        "counts": " calls = 0; for (int i = 0; i < bound(n); i++) a[i] = calls; ",
        "shrinks": " size = n; for (int i = 0; i < size; i++) shrink(a); size = 3; ",
        "top": " for (int i = INT_MAX - abs(n); i < INT_MAX; i++) a[INT_MAX - i] = 1; ",
        "wraps": " for (unsigned char i = 250; i != 3; i++) a[i] = 1; ",
        "hidden": " for (int i = 0; i < n; i++) HERE = STRING(i)[0] + i; ",
        "shadows": " for (int i = 0; i < n; i++) { a[i] = i; { int i = 20; a[i] += 1; } } ",
        "dangles": " if (m > 4) for (int i = 0; i < n; i++) a[i] = 1; else c[0] = 2; ",
        "members": " struct { int i; } s = {2}, *p = &s; for (int i = 0; i < n; i++) a[i] = s.i + p->i * i; ",
    }
    before = "#define HERE a[i]\n#define STRING(x) #x\n"
    before += "static int bound(int n) { calls++; return n; }\nstatic void shrink(double *a) { a[size--] = 1; }\n"
    bench = Kernels(tmp_path, bodies, before=before)
    for name in bodies:
        original = bench.code(name)
        bench.loops(name)[0].Unroll(3)
        assert len(bench.code(name)) > len(original) + 30
    assert bench.agrees()


def test_full_unrolling_leaves_no_loop(tmp_path):
    bodies = {
        "plain": " for (int i = -1; i < 2; i++) a[2 - i] = i; ",
        "needed": ' size_t i; for (i = 6; i > 1; i -= 2) { double t = i; printf("%g", t); } c[0] = i; ',
        "empty": " int i; for (i = 4; i < 2; i++) a[i] = 1; c[0] = i; ",
        "breaks": " int i; for (i = 0; i < 6; i++) { if (i == m) break; a[i] = 1; } c[0] = i; ",
        "skips": " for (long i = 0; i < 6; i++) { if (i == m) continue; a[i] = sizeof i; } ",
    }
    bench = Kernels(tmp_path, bodies)
    for name in bodies:
        bench.loops(name)[0].unroll()
        assert "for" not in bench.code(name)
    assert "a[2 - (-1)] = (-1); a[2 - 0] = 0; a[2 - 1] = 1;" in bench.code("plain")
    assert bench.agrees()


def test_unrolling_is_refused(tmp_path):
    bodies = {
        "plain": PLAIN,
        "keeps": " for (int i = 0; i < n; i++) { static int seen; a[i] = seen++; } ",
        "labelled": " for (int i = 0; i < n; i++) { if (i) goto end; a[i] = 1; end:; } ",
        "threaded": "\n#pragma omp parallel for\n for (int i = 0; i < n; i++) a[i] = 1; ",
        "twice": " for (int i = 0; i < n; i++) BOTH; ",
    }
    bench = Kernels(tmp_path, bodies, before="#define BOTH a[0]++; a[1]++\n")
    bench.refuses(bench.loops("plain")[0].unroll, f"main.c:{bench.line_of(PLAIN) + 1}: ", "not a constant")
    bench.refuses(lambda: bench.loops("plain")[0].unroll(10**6), "from 1 to 1024 copies")
    bench.refuses(lambda: bench.loops("keeps")[0].unroll(2), "a static seen of its own")
    bench.refuses(lambda: bench.loops("labelled")[0].unroll(2), "the label end")
    bench.refuses(lambda: bench.loops("threaded")[0].unroll(2), "#pragma omp parallel applies")
    bench.refuses(lambda: bench.loops("twice")[0].unroll(2), "a macro makes more")


def test_unroll_and_jam_gives_each_copy_its_own_scalars(tmp_path):
    bodies = {
        "outer": """
    int i, k;
    double sum;
    for (i = 0; i < n; i++) {
        sum = 0;
        for (k = 0; k < m; k++)
            sum += a[i * ld + k] * b[k];
        c[i] = sum;
    }
    c[20] = i;
""",
        "inner": " for (int i = 0; i < n; i++) { int k; double s = i; for (k = 0; k < m; k++) s += b[k]; c[i] = s; } ",
        "far": " for (int i = 2; i < n; i++) for (int j = 0; j < m; j++) a[i * ld + j] = a[(i - 2) * ld + j + 1]; ",
    }
    bench = Kernels(tmp_path, bodies)
    for name in bodies:
        bench.loops(name)[0].unrollAndJam(2)
    assert "{ sum += a[i * ld + k] * b[k]; sum_1 += a[(i + 1) * ld + k] * b[k]; }" in bench.code("outer")
    assert "{ s += b[k]; s_1 += b[k]; }" in bench.code("inner")
    assert bench.agrees()


def test_unroll_and_jam_is_refused(tmp_path):
    nest = " for (int i = 1; i < n; i++) for (int j = 0; j < %s; j++) %s; "
    bodies = {
        "near": nest % ("m", "a[i * ld + j] = a[(i - 1) * ld + j + 1]"),
        "sums": " double s = 0;" + nest % ("m", "s += a[i * ld + j]") + "c[0] = s; ",
        "slanted": nest % ("i", "a[i * ld + j] = 1"),
    }
    bench = Kernels(tmp_path, bodies)
    bench.refuses(lambda: bench.loops("near")[0].unrollAndJam(2), "flow dependence on a", "(i: 1, j: -1)")
    bench.refuses(lambda: bench.loops("sums")[0].unrollAndJam(2), "reduction on s", "regroup: true")
    bench.refuses(lambda: bench.loops("slanted")[0].unrollAndJam(2), "the same iterations each time")
