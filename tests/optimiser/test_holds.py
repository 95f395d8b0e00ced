"""Which code a hold trusts. What holds do to a running program is tested by `cases/devices/held-*`."""

from collections.abc import Sequence
from pathlib import Path

import harness
import pytest

from loopwright.optimiser.findings import Translation
from loopwright.optimiser.holds.placement import STAYS, STREAMS
from loopwright.optimiser.translate import translate
from loopwright.options import Options

PROGRAM = """
#include <stdio.h>
#include <stdlib.h>
static void halve(int n, double *v) { for (int i = 0; i < n; i++) v[i] *= 0.5; }
%s
void run(int n, double *v) {
    for (int t = 0; t < n; t++) { halve(n, v); printf("%%d", t); %s }
}
"""
DEVICE = Options(target="opencl", strict=True)


def translated(
    folder: Path, helper: str, use: str, flags: Sequence[str] = (), suffix: str = ".c", options: Options = DEVICE
) -> Translation:
    path = harness.write(folder, PROGRAM % (helper, use), f"program{suffix}")
    if suffix == ".c":
        return translate(path, flags, ["gcc"], "c", options)
    return translate(path, flags, ["g++"], "c++", options)


def steps_of_the_time_loop(translation: Translation) -> tuple[str, ...]:
    return next(each.steps for each in translation.findings if each.function == "run")


@pytest.mark.parametrize(
    ("helper", "use", "flags", "reason"),
    [
        ("void poke(double *v);", "poke(v);", [], "poke may use any memory"),
        ("void poke(double *v) { *v = 1; }", "poke(v);", ["-fPIC"], "the loader may replace poke"),
        ("__attribute__((weak)) void poke(double *v) { *v = 1; }", "poke(v);", [], "poke may use any memory"),
        ("static void poke(double *v) { *v = *(char *)alloca(1) = 0; }", "poke(v);", [], "cannot be changed"),
        ("", 'printf("%n", (int *)v);', [], "printf writes to memory"),
        ("", '__asm__("" ::: "memory");', [], "inline assembly"),
        ("", "*(volatile double *)v = 1;", [], "volatile double"),
        ("struct bits { int low : 3; };", "((struct bits *)v)->low = 1;", [], "a bit-field"),
        ("#define CLEAR(v) v[(int)v[0]] = 0", "CLEAR(v);", [], "a macro"),
        ("static double one(int n, double *v) { halve(n, v); return 1; }", "v[0]++, one(n, v);", [], "one expression"),
    ],
)
def test_what_cannot_be_announced_in_any_iteration_leaves_no_hold(
    helper: str, use: str, flags: list[str], reason: str, tmp_path: Path
) -> None:
    translation = translated(tmp_path, helper, use, flags)

    (step,) = steps_of_the_time_loop(translation)
    assert "copied in every iteration" in step
    assert reason in step
    assert b"LW_HOLD(lw_hold" not in translation.source


@pytest.mark.parametrize(
    ("helper", "use", "reason"),
    [
        ("#include <complex>", "((std::complex<double> *)v)->real(1);", "real may use any memory"),
        ("#include <other.h>", "norm(v, n);", "norm may use any memory"),
        ("#include <other.h>", "other::clock();", "clock may use any memory"),
        ("#include <vector>\nstd::vector<int> a, b;", "a = std::move(b);", "it constructs an object"),
        ("#include <vector>\nstruct S { std::vector<int> v; ~S() = default; } a, b;", "std::swap(a, b);", "swap may"),
        ("#include <array>\nstruct S {}; void swap(S &, S &); std::array<S, 2> a, b;", "swap(a, b);", "swap may"),
        ("#include <algorithm>\nbool f(double, double);", "std::max_element(v, v + n, f);", "may use any memory"),
        ("#include <ostream>\nextern std::ostream &out;", "out << t;", "operator<< may use any memory"),
    ],
)
def test_a_familiar_name_is_not_enough(helper: str, use: str, reason: str, tmp_path: Path) -> None:
    (tmp_path / "system").mkdir()
    harness.write(tmp_path / "system", "double norm(double *, int); namespace other { void clock(); }", "other.h")

    translation = translated(tmp_path, helper, use, ["-isystem", str(tmp_path / "system")], ".cpp")

    assert reason in steps_of_the_time_loop(translation)[0]


@pytest.mark.parametrize(
    ("use", "more"),
    [
        ('if (*v < 0) { perror(""); exit(1); }', []),
        ("free(calloc(n, 1));", []),
        ("if (*v < 0) v = realloc(v, n);", ["they are copied for"]),
        ("fwrite(v, 8, n, stdout);", ["what the kernels write comes back in every iteration"]),
    ],
)
def test_the_report_says_which_copies_remain(use: str, more: list[str], tmp_path: Path) -> None:
    first, *rest = steps_of_the_time_loop(translated(tmp_path, "", use))

    assert first == STAYS
    assert all(step.startswith(start) for step, start in zip(rest, more, strict=True))


@pytest.mark.parametrize(("standard", "stays"), [("c++98", False), ("c++11", True)])
def test_a_swap_is_trusted_only_where_vectors_move(standard: str, stays: bool, tmp_path: Path) -> None:
    helper = "#include <algorithm>\n#include <vector>\nstruct S { std::vector<int> v; } a, b;"

    translation = translated(tmp_path, helper, "std::swap(a, b);", [f"-std={standard}"], ".cpp")

    assert (steps_of_the_time_loop(translation) == (STAYS,)) == stays


def test_only_what_a_hold_reaches_announces_itself(tmp_path: Path) -> None:
    helpers = "void poke(double *v) { v[1] = 1; } void other(double *v) { v[2] = 1; }"

    translation = translated(tmp_path, helpers, "poke(v);")

    assert steps_of_the_time_loop(translation) == (STAYS,)
    assert b"LW_WRITE((v[1]))" in translation.source
    assert b"void other(double *v) { v[2] = 1; }" in translation.source


def test_the_linker_cannot_choose_a_copy_that_announces_nothing(tmp_path: Path) -> None:
    translation = translated(tmp_path, "inline void poke(double *v) { v[1] = 1; }", "poke(v);", suffix=".cpp")
    (tmp_path / "held.cpp").write_bytes(translation.source)

    assembly = harness.execute(["g++", "-O0", "-S", "-o", "-", "held.cpp"], tmp_path).stdout

    assert steps_of_the_time_loop(translation) == (STAYS,)
    assert "poke" not in assembly


@pytest.mark.parametrize("options", [Options(strict=True), Options(target="opencl", check=True, strict=True)])
def test_other_builds_have_no_holds(options: Options, tmp_path: Path) -> None:
    translation = translated(tmp_path, "", "v[0] = 1;", options=options)

    assert translation.kernels
    assert b"lw_pause" not in translation.source


STREAM = """
void poke(double *);
static void frames(int n, double *v) {
    %s
    for (int t = 0; t < n; t++) { for (int i = 0; i < n; i++) v[t * n + i] *= 0.5; %s }
}
void twice(int n, double *v) { for (int k = 0; k < 2; k++) frames(n, v); }
"""


def streamed(folder, pragma, use="", options=DEVICE):
    return translate(harness.write(folder, STREAM % (pragma, use), "stream.c"), [], ["gcc"], "c", options)


def test_no_kernel_swallows_a_stream(tmp_path):
    stream, nest, caller = streamed(tmp_path, "#pragma loopwright stream").findings

    assert (stream.code, stream.steps, nest.status, caller.code) == ("stream", (STAYS, STREAMS), "optimized", "stream")


def test_a_stream_means_nothing_to_the_cpu(tmp_path):
    translation = streamed(tmp_path, "#pragma loopwright stream", options=Options(strict=True))

    assert translation.findings[0].status == "optimized"
    assert b"LW_STREAM" not in translation.source


def test_a_stream_that_cannot_be_held_says_why(tmp_path):
    (step,) = streamed(tmp_path, "#pragma loopwright stream", "poke(v);").findings[0].steps

    assert "copied in every iteration" in step


@pytest.mark.parametrize(
    ("pragma", "mistake"),
    [("stream(on)", "`stream` takes no value"), ("stream\nv[0] = 1;", "`stream` must stand directly before a loop")],
)
def test_a_misplaced_stream_is_named(pragma, mistake, tmp_path):
    (warning,) = streamed(tmp_path, f"#pragma loopwright {pragma}").warnings

    assert mistake in warning


@pytest.mark.parametrize(("between", "is_held"), [("", True), ("clock();", False), ("*v = *w;", False)])
def test_a_hold_covers_a_block_that_is_freed_right_after_its_kernel(between, is_held, tmp_path):
    text = f"""#include <stdlib.h>
    #include <time.h>
    void run(int n, double *v) {{
        double *w = malloc(8 * n);
        for (int i = 0; i < n; i++) w[i] = v[i] * v[i];
        {between}
        free(w);
    }}"""

    translation = translate(harness.write(tmp_path, text, "block.c"), [], ["gcc"], "c", DEVICE)

    assert (b"lw_free(w)" in translation.source) == is_held
