import pytest
from loop_bench import Kernels

from loopwright.aspects.loops import proof


def over(body: str, before: str = "", after: str = "") -> str:
    return f" {before} for (int i = 0; i < n; i++) {{ {body} }} {after} "


def test_clauses_follow_from_what_the_loop_does_with_each_variable(tmp_path):
    bodies = {
        "scratch": over("for (j = 0; j < m; j++) { t = b[j]; a[i * ld + j] = t; }", "int j; double t;"),
        "last": " int i = 77; double t = 5; for (i = 0; i < n; i++) { t = b[i]; a[i] = t; } c[0] = t + i; ",
        "counts": over("k += a[i] > 0.3; if (b[i] > top) top = b[i];", "int k = 1; double top = 0;", "c[0] = k + top;"),
        "largest": over("e = fmax(e, a[i]);", "double e = NAN;", "c[0] = e == e ? e : -1;"),
        "bins": over("h[(int)(a[i] * 4) & 3]++;", "int h[4] = {0};", "c[0] = h[0] + 10 * h[2];"),
        "tally": over("k++; a[i] = 1; k -= 3;", "long k = 0;", "c[0] = k;"),
        "buffer": over("for (int j = 0; j < 2; j++) w[j] = a[i] + j; b[i] = w[0] * w[1];", "double w[2];"),
        "own": over("double w[2] = {a[i], 1}; b[i] = w[0] + w[1];"),
        "globals": " for (gi = 0; gi != m; gi++) for (gj = 0; gj < n; gj++) a[gi * ld + gj] = 1; c[0] = gi + gj; ",
    }
    bench = Kernels(tmp_path, bodies, before="int gi, gj;\n")
    clauses = {
        "scratch": "private(j, t)",
        "last": "lastprivate(t, i)",
        "counts": "reduction(+: k) reduction(max: top)",
        "largest": "reduction(fmax: e)",
        "bins": "reduction(+: h)",
        "tally": "reduction(+: k)",
        "buffer": "private(w)",
        "own": "schedule(dynamic, 1) num_threads(2)",
        "globals": "lastprivate(gj, gi)",
    }
    for name, expected in clauses.items():
        loop = bench.loops(name)[0]
        assert loop.is_parallelizable
        loop.parallelise({"schedule": "dynamic, 1", "threads": 2} if name == "own" else None)
        assert f"#pragma omp parallel for {expected} for" in bench.code(name)
    assert bench.agrees()


def test_a_floating_point_sum_is_regrouped_with_a_warning(tmp_path):
    bench = Kernels(tmp_path, {"dot": over("s += a[i] * b[i];", "double s = 0;", "c[0] = s;")})
    (loop,) = bench.loops("dot")
    bench.refuses(lambda: loop.parallelize({"regroup": False}), "floating-point reduction on s")
    with pytest.warns(UserWarning, match="regroup the floating-point reduction of s"):
        loop.parallelize()
    assert "reduction(+: s)" in bench.code("dot")
    assert bench.agrees()  # These sums are exact.


def test_parallelising_is_refused(tmp_path):
    cases = {
        "recurrence": (over("a[i + 1] = a[i];"), "flow dependence on a on line"),
        "overwrites": (over("a[i] = a[i + 2];"), "anti dependence on a"),
        "scatters": (over("a[(int)b[i]] = i;"), "possible output dependence on a"),
        "observed": (over("s += a[i]; b[i] = s;", "double s = 0;"), "flow dependence on s"),
        "reset": (over("s += a[i]; if (i == m) s = 0;", "double s = 0;", "c[0] = s;"), "dependence on s"),
        "sometimes": (over("if (a[i] > 0.5) k = i;", "int k = 0;", "c[0] = k;"), "output dependence on k"),
        "numbered": (over("k++; a[i] = k;", "int k = 0;"), "flow dependence on k"),
        "stale": (over("w[0] = w[1]; w[1] = a[i]; b[i] = w[0];", "double w[2] = {0};"), "dependence on w"),
        "wanted": (over("w[0] = a[i]; b[i] = w[0];", "double w[2] = {0};", "c[0] = w[0];"), "dependence on w"),
        "bumped": (over("*a++ = i;"), "flow dependence on a"),
        "helper": (over("set(i); a[i] = calls;"), "a function that the loop calls uses calls"),
        "kept": (over("static double t; t = b[i]; a[i] = t;"), "their own t"),
        "returns": (over("if (a[i] > 0.5) return;"), "`return`"),
        "listed": (over("a[i] = theirs;"), "each thread has its own theirs"),
        "prints": (over('puts("x");'), "puts()"),
        "own": (over("a[i] = mine;"), "each thread has its own mine"),
    }
    before = "static void set(int i) { calls = i; }\nstatic _Thread_local int mine;\n"
    before += "static int theirs;\n#pragma omp threadprivate(theirs)\n"
    bench = Kernels(tmp_path, {name: body for name, (body, _) in cases.items()}, before=before)
    for name, (_, reason) in cases.items():
        bench.refuses(bench.loops(name)[0].parallelize, "cannot be parallelised", reason)


def test_a_pointer_to_a_private_variable_is_found_at_run_time(tmp_path):
    bench = Kernels(tmp_path, {"pointed": over("t = b[i]; a[i] = *p;", "double t, *p = m > 5 ? &t : c;")})
    bench.loops("pointed")[0].parallelize()
    assert "&t, char, 0, sizeof t" in bench.code("pointed")
    assert bench.agrees()


def test_a_test_that_takes_too_long_to_work_out_is_given_up(tmp_path, monkeypatch):
    def endless(*_):
        while True:
            pass

    monkeypatch.setattr(proof, "conditions_of", endless)
    monkeypatch.setattr(proof, "SECONDS", 0.05)
    bench = Kernels(tmp_path, {"copy": over("a[i] = b[i];")})
    bench.refuses(bench.loops("copy")[0].parallelize, "too intricate", "assume: true")
