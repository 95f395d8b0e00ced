"""Fission, fusion, coalescing and perforation."""

import pytest
from loop_bench import Kernels

STEPS = """
    for (int i = 1; i < n; i++) {
        double t = b[i] * 2; // kept with its use
        a[i] = t;
    second:
        c[i] = a[i - 1];
        //@jp third
        b[i] = c[i] + 1;
    }
"""


def test_fission_cuts_wherever_it_may_or_at_labels(tmp_path):
    bodies = dict.fromkeys(("automatic", "named", "selected"), STEPS)
    bodies["cycle"] = " for (int i = 1; i < n; i++) { a[i] = b[i - 1]; b[i] = a[i]; if (i == m) continue; c[i] = 1; } "
    bodies["reused"] = " int t = 0; for (int i = 0; i < n; i++) { t = i; a[i] = t; t = 2 * i; b[i] = t; } c[0] = t; "
    bench = Kernels(tmp_path, bodies)
    assert bench.loops("automatic")[0].fission()[0].body.code.count(";") == 2
    assert len(bench.loops("named")[0].fission("third")) == 2
    (loop,) = bench.loops("selected")
    for label in bench.select("label", loop):
        loop.loopfission(label)
    assert len(bench.loops("cycle")[0].fission()) == len(bench.loops("reused")[0].fission()) == 2
    for name in ("automatic", "selected"):
        assert sum(not each.is_fallback for each in bench.loops(name)) == 3
    assert bench.agrees()


def test_fission_is_refused(tmp_path):
    loop = " int t = 0; for (int i = 1; i < n; i++) { %s; cut: %s; } "
    bodies = {
        "backward": loop % ("a[i] = b[i - 1]", "b[i] = i"),
        "passed": loop % ("t = 2 * i", "a[i] = t"),
        "leaves": loop % ("if (a[i] > 0.5) continue", "b[i] = i"),
        "bounded": loop % ("a[i] = 1", "n--"),
    }
    bench = Kernels(tmp_path, bodies)
    reasons = ["flow dependence on b", "flow dependence on t", "`continue`", "changes n"]
    for name, reason in zip(bodies, reasons, strict=True):
        bench.refuses(lambda name=name: bench.loops(name)[0].fission("cut"), "cannot be split", reason)
        bench.refuses(bench.loops(name)[0].fission, reason)
    bench.refuses(lambda: bench.loops("passed")[0].fission("cat"), "a label `cat`")


def test_fusion_merges_neighbours_and_then_the_loops_inside(tmp_path):
    rows = " for (int %s = 0; %s < n; %s++) for (int k = 0; k < m; k++) "
    bodies = {
        "renamed": " for (int i = 1; i < n; i++) a[i] = b[i];\n // next\n"
        " for (int j = 1; j <= n - 1; j++) c[j] = a[j - 1]; ",
        "nests": rows % ("i", "i", "i")
        + "a[i * ld + k] = k;"
        + rows % ("j", "j", "j")
        + "b[j * ld + k] = a[j * ld + k]; ",
        "scoped": " int i; for (i = 0; i < n; i += 2) { double t = i; a[i] = t; }"
        " for (i = 0; i < n; i += 2) { double t = a[i]; b[i] = t; } c[0] = i; ",
    }
    bench = Kernels(tmp_path, bodies)
    for name in bodies:
        merged = bench.loops(name)[0].fuse()
        assert len(merged.body.stmts) >= 2
    bench.loops("nests")[2].fuse(bench.loops("nests")[1])
    assert "{ a[i] = b[i]; // next c[i] = a[i - 1]; }" in bench.code("renamed")
    assert "{ a[i * ld + k] = k; b[i * ld + k] = a[i * ld + k]; }" in bench.code("nests")
    assert bench.agrees()


def test_fusion_is_refused(tmp_path):
    pair = " double s = 0; for (int i = 0; i < n; i++) %s; for (int i = 0; i < %s; i++) %s; "
    bodies = {
        "ahead": pair % ("a[i] = i", "n", "b[i] = a[i + 1]"),
        "total": pair % ("s += a[i]", "n", "b[i] = s"),
        "longer": pair % ("a[i] = i", "m", "b[i] = i"),
        "apart": " for (int i = 0; i < n; i++) a[i] = 1; c[0] = 1; for (int i = 0; i < n; i++) b[i] = 1; ",
    }
    bench = Kernels(tmp_path, bodies)
    reasons = ["at distance (i: -1)", "flow dependence on s", "the same iterations", "no loop follows"]
    for name, reason in zip(bodies, reasons, strict=True):
        bench.refuses(bench.loops(name)[0].fuse, "cannot be fused", reason)


def test_coalescing_keeps_the_order_and_the_counters(tmp_path):
    bodies = {
        "prints": " int i, j = 9; for (i = n; i > 0; i -= 2) for (j = 1; j <= m; j++)"
        ' printf("%d,%d ", i, j); c[0] = i + j; ',
        "three": " for (int i = 0; i < n; i++) for (int j = 0; j < 3; j++) for (int k = 0; k < 6 / n; k++)"
        " *a++ = i * j - k; ",
        "shared": " for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) a[i * ld + j] = b[j]; ",
    }
    bench = Kernels(tmp_path, bodies)
    bench.loops("prints")[0].coalesce()
    bench.loops("three")[0].coalesce(3)
    bench.loops("shared")[0].coalesce(bench.loops("shared")[1]).parallelize()
    assert [len(bench.loops(name)) for name in ("prints", "three")] == [1, 1]
    assert "#pragma omp parallel for for (long i_j = 0;" in bench.code("shared")
    assert bench.agrees()


def test_coalescing_is_refused(tmp_path):
    nest = " for (int i = 0; i < n; i++) for (int j = 0; j < %s; j++) %s; "
    bodies = {
        "slanted": nest % ("i", "a[j]++"),
        "breaks": nest % ("m", "if (a[j]) break"),
        "grows": nest % ("size", "rand()"),
    }
    bench = Kernels(tmp_path, bodies)
    for name, reason in zip(bodies, ["bounds of loop j", "`break`", "rand()"], strict=True):
        bench.refuses(bench.loops(name)[0].coalesce, "cannot be coalesced", reason)


def test_perforation_skips_iterations_and_says_so(tmp_path):
    bodies = {
        "plain": ' for (int i = 1; i < n; i++) printf("%d ", i); ',
        "top": ' for (int i = INT_MAX - 7; i < INT_MAX; i++) printf("%d ", INT_MAX - i); ',
        "knob": ' for (int i = 0, k = 10; i < n; i++, k++) printf("%d ", k); ',
    }
    bench = Kernels(tmp_path, bodies)
    for name, rate in zip(bodies, (2, 3, "size"), strict=True):
        with pytest.warns(UserWarning, match="main.c:.* perforation changes results"):
            bench.loops(name)[0].perforate(rate)
        assert "so results change" in bench.code(name)
    printed = bench.run("-fsanitize=undefined", "-fno-sanitize-recover=all")
    for start in ("1 3 5 kernel 0, case 0", "\n7 4 kernel 1, case 0", "\n10 13 16 kernel 2, case 0"):
        assert start in printed


def test_perforation_is_refused(tmp_path):
    bench = Kernels(tmp_path, {"stepless": " while (n > 0) a[n--] = 1; ", "plain": " for (; n > 0; n--) a[n] = 1; "})
    bench.refuses(bench.loops("stepless")[0].perforate, "may never end")
    bench.refuses(lambda: bench.loops("plain")[0].perforate(0), "the rate must be from 1")
