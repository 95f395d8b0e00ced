"""Compile time, by what is loaded and by how much work is done. Nothing here is timed."""

import os
import sys
from collections.abc import Callable
from pathlib import Path

import harness
import pytest

from loopwright.ir.refusal import Declined
from loopwright.optimiser import functions, isolation, limits, workers
from loopwright.optimiser.findings import Finding
from loopwright.optimiser.translate import translate
from loopwright.options import Options, Rule

HEAD = "void f(int n, double *a, double *b, int *k)"
LOOP = "for (int i = 0; i < n; i++)"


@pytest.fixture(autouse=True)
def one_process(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(workers, "MOST_WORKERS", 1)


@pytest.fixture
def lifted(monkeypatch: pytest.MonkeyPatch) -> list[int]:
    """The line of each region that reaches the lifter."""
    lines, lift = [], functions.lift

    def noting(unit, function, statements, even_rows):
        lines.append(statements[0].span.line)
        return lift(unit, function, statements, even_rows)

    monkeypatch.setattr(functions, "lift", noting)
    return lines


def findings_in(folder: Path, text: str, *rules: Rule) -> tuple[Finding, ...]:
    return translate(harness.write(folder, text), ["-O2"], ["gcc"], "c", Options(strict=True, rules=rules)).findings


LOADS = {
    "no loop": ("int f(void) { return 0; }", []),
    "an unknown call": (f"void g(void); {HEAD} {{ {LOOP} g(); }}", ["loopwright.lift"]),
    "a list": ("struct l { struct l *next; }; void f(struct l *p) { while (p) p = p->next; }", ["loopwright.lift"]),
    "a string": ("int f(char *s) { int h = 0; while (*s) h = 31 * h + *s++; return h; }", ["loopwright.lift"]),
    "a kernel": (f"{HEAD} {{ {LOOP} a[i] = b[i] * 2; }}", ["islpy", "loopwright.lift", "loopwright.targets"]),
}
SHOW_LOADS = """\
import pathlib, sys
from loopwright.optimiser.translate import Options, translate
translate(pathlib.Path("program.c"), [], ["gcc"], "c", Options(strict=True))
print(*sorted({"islpy", "loopwright.lift", "loopwright.targets"} & set(sys.modules)))
"""


@pytest.mark.parametrize("name", LOADS)
def test_a_file_loads_only_what_it_needs(tmp_path: Path, name: str) -> None:
    text, wanted = LOADS[name]
    harness.write(tmp_path, text)
    assert harness.execute([sys.executable, "-c", SHOW_LOADS], tmp_path).stdout.split() == wanted


def test_one_process_plans_all_the_kernels(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    forks, fork = [], os.fork
    monkeypatch.setattr(os, "fork", lambda: forks.append(None) or fork())
    isolation.release()
    helper = f"static void twice(int n, double *a) {{ {LOOP} a[i] *= 2; }}"
    found = findings_in(tmp_path, f"{helper}\n{HEAD} {{ {LOOP} twice(n, a + i * n); }}")
    assert ([each.status for each in found], len(forks)) == (["optimized"] * 2, 1)


def nest(depth: int) -> str:
    return "".join(f"for (int i{n} = 0; i{n} < 2; i{n}++) " for n in range(depth)) + "k[0] = k[k[0]];"


@pytest.mark.parametrize("depth", [13, 40, 400])
def test_a_deep_nest_is_declined_once_and_unseen(tmp_path: Path, lifted: list[int], depth: int) -> None:
    (found,) = findings_in(tmp_path, f"{HEAD} {{ {nest(depth)} }}")
    assert (found.code, found.reason, lifted) == ("too-large", "loops are nested more than 12 deep", [])


def test_the_deepest_nest_that_is_allowed_is_lifted(tmp_path: Path, lifted: list[int]) -> None:
    findings_in(tmp_path, f"void g(void); {HEAD} {{ {nest(12).replace('k[0] = k[k[0]]', 'g()')} }}")
    assert lifted


def test_the_neighbours_of_a_deep_nest_are_optimised(tmp_path: Path, lifted: list[int]) -> None:
    found = findings_in(tmp_path, f"{HEAD} {{ while (n--) {{\n{nest(12)}\n{LOOP} a[i] = b[i]; }} }}")
    assert ([(each.span.line, each.code) for each in found], lifted) == ([(1, "too-large"), (3, "")], [3])


def test_a_long_body_is_declined_unseen(tmp_path: Path, lifted: list[int]) -> None:
    body = "".join(f"a[i] += b[i + {n}];\n" for n in range(limits.MOST_WRITTEN + 1))
    (found,) = findings_in(tmp_path, f"{HEAD} {{ {LOOP} {{ {body} }} }}")
    assert (found.code, lifted) == ("too-large", [])


CROWDED = f"""\
void integers(int n, int *k) {{ {LOOP} for (int j = 0; j < n; j++) k[i * n + j] = j; }}
void first(int n, double *a) {{ {LOOP} a[i] *= 2; }}
void both(int n, double *a) {{ {LOOP} a[i] *= 3;
    {LOOP} for (int j = 0; j < n; j++) a[i * n + j] *= 4; }}
"""


@pytest.mark.parametrize(("named", "taken"), [("nothing", [2, 4]), ("integers", [1, 4])])
def test_a_crowded_file_keeps_its_most_promising_nests(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch, lifted: list[int], named: str, taken: list[int]
) -> None:
    monkeypatch.setattr(limits, "MOST_NESTS", 2)
    found = findings_in(tmp_path, CROWDED, Rule({"optimize": True}, function=named))
    assert [(each.span.line, each.number) for each in found] == [(1, 1), (2, 1), (3, 1), (4, 2)]
    assert [each.span.line for each in found if each.status == "optimized"] == lifted == taken
    assert all("2 most promising" in each.reason for each in found if each.span.line not in taken)


DEEP = {
    "blocks": lambda n: f"{LOOP} {'{' * n} a[i] = b[i]; {'}' * n}",
    "blocks and a jump": lambda n: (
        f"{'{' * min(n, 150)} {LOOP} {{ if (k[i]) goto x; a[i] = 1; x:; }} {'}' * min(n, 150)}"
    ),
    "calls": lambda n: f"{LOOP} a[i] = {'__builtin_sin(' * n} b[i] {')' * n};",
    "a sum with no count": lambda n: f"while (*k++) *a++ = {' + '.join(f'b[{j}]' for j in range(n))};",
    "else if": lambda n: f"{LOOP} {''.join(f'if (k[i] == {j}) a[i] = {j}; else ' for j in range(n))};",
}


@pytest.mark.parametrize("depth", [150, 900])
@pytest.mark.parametrize("name", DEEP)
def test_deep_nesting_is_optimised_or_declined(tmp_path: Path, name: str, depth: int) -> None:
    (found,) = findings_in(tmp_path, f"{HEAD} {{ {DEEP[name](depth)} }}")
    assert found.code in ("", "too-large", "unsupported", "uncounted")


def test_values_that_are_each_used_twice_do_not_double_the_work(tmp_path: Path) -> None:
    values = "".join(f"double t{n + 1} = t{n} * t{n} + b[i];" for n in range(40))
    (found,) = findings_in(tmp_path, f"{HEAD} {{ {LOOP} {{ double t0 = b[i]; {values} a[i] = t40; }} }}")
    assert found.status == "optimized"


def part(n: int) -> str:
    return (
        f"#if {n} >= 0\n#pragma GCC diagnostic push\n#endif\n"
        f"{LOOP} a[i] = twice(b[i]) + {n};\nint v{n} = k[{n}];\n{LOOP} b[i] += v{n} * SCALE;\nif (k[0]) report();\n"
    )


PRELUDE = "#define SCALE 2\nvoid report(void); double g; static double twice(double x) { return x * g; }\n"
SHAPES: dict[str, Callable[[int], str]] = {
    "many functions": lambda count: "".join(f"{HEAD.replace(' f', f' f{n}')} {{\n{part(n)}}}\n" for n in range(count)),
    "one function": lambda count: f"{HEAD} {{\n{''.join(map(part, range(count)))}}}\n",
}


@pytest.mark.parametrize("shape", SHAPES)
def test_work_grows_linearly(tmp_path: Path, monkeypatch: pytest.MonkeyPatch, shape: str) -> None:
    """Counts the lines of Python that run. The planner sees one region at a time, so it is left out."""

    def refuse(*_: object, **__: object) -> None:
        raise Declined("too-small", None, "not planned")

    def work(count: int) -> int:
        lines = 0

        def trace(*_: object) -> object:
            nonlocal lines
            lines += 1
            return trace

        before = sys.gettrace()
        sys.settrace(trace)
        try:
            found = findings_in(tmp_path, PRELUDE + SHAPES[shape](count))
        finally:
            sys.settrace(before)
        assert [each.reason for each in found] == ["not planned"] * 2 * count
        return lines

    monkeypatch.setattr(functions, "planned", refuse)
    _, least, usual, tenfold = map(work, (1, 2, 5, 50))
    assert (tenfold - least) / 48 < 1.05 * (usual - least) / 3


@pytest.mark.parametrize(
    ("loop", "status"),
    [
        ("do *to++ = *from++; while (--n);", "declined"),
        ("for (int i = 0; i < n; i++) v[i] = -n;", "declined"),
        ("for (int i = 0; i < n; i++) v[i] = from[i] * i;", "optimized"),
        ("for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) v[i * n + j] = from[j * n + i];", "optimized"),
    ],
)
def test_a_lone_fill_or_copy_of_integers_is_left_to_the_compiler(tmp_path, loop, status):
    source = harness.write(tmp_path, f"void f(int n, char *to, const char *from, int *v) {{ {loop} }}")
    assert [row["status"] for row in harness.explain(source)] == [status]
