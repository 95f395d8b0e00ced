"""The shipped aspects, through their examples and on awkward programs."""

import re
from pathlib import Path

import harness
import pytest

EXAMPLES = Path(__file__).parents[3] / "examples/aspects"
BLUR = EXAMPLES / "blur.c"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("original")
    harness.execute(["gcc", BLUR], folder)
    return harness.execute(["./a.out", "10"], folder).stdout


def run(folder):
    return harness.execute(["./program", "10"], folder)


def table(text):
    """The figures of each row, by its name."""
    rows = (re.fullmatch(r"(.*\S)  (\w.*)", line) for line in text.splitlines()[1:])
    return {row[2]: [float(each) for each in row[1].split()] for row in rows}


def test_timing(tmp_path, weave, original):
    weave(EXAMPLES / "timing.lara", BLUR)
    done = run(tmp_path)
    assert re.subn(r"blur: [\d.]+ms\n", "", done.stdout) == (original, 3)
    rows = table(done.stderr)
    assert {name: calls for name, (_, calls) in rows.items()} == {"main": 1, "blur": 3, "brightness": 3}
    assert 0 < rows["blur"][0] <= rows["main"][0]


def test_call_graph(tmp_path, weave, original):
    weave(EXAMPLES / "call_graph.lara", BLUR)
    assert run(tmp_path).stdout == original
    edges = [("main", "blur", 3), ("blur", "window", 300), ("window", "clamp", 1500), ("main", "brightness", 3)]
    lines = "".join(f'    "{caller}" -> "{callee}" [label={count}];\n' for caller, callee, count in edges)
    assert (tmp_path / "calls.dot").read_text() == f"digraph calls {{\n{lines}}}\n"


def test_value_ranges(tmp_path, weave, original):
    weave(EXAMPLES / "value_ranges.lara", BLUR)
    done = run(tmp_path)
    rows = table(done.stderr)
    assert done.stdout == original and rows["window: x"] == [0, 9, 300] and rows["blur: radius"] == [1, 3, 3]
    assert rows["window: sum"][::2] == [0, 1800] and 0 <= rows["blur: to[]"][0] < rows["blur: to[]"][1] <= 1


def test_multi_version(tmp_path, weave, original):
    said = weave(EXAMPLES / "multi_version.lara", BLUR).stdout
    assert said.split("\n")[:2] == [f"window_radius_{k}(const double *, int, int)" for k in (1, 2)]
    assert run(tmp_path).stdout == original


def test_explore(tmp_path, weave, original):
    lines = weave(EXAMPLES / "explore.lara", BLUR, "--arg", "size=10").stdout.splitlines()
    verdicts = {line[:24].strip(): line[24:] for line in lines[:-1]}
    timed = {name: float(text[:-2]) for name, text in verdicts.items() if text.endswith(" s")}
    assert set(timed) == {"original", "versions of window", "float"}
    assert verdicts["integers"] == verdicts["8 bits after the point"] == "prints something else"
    assert timed[lines[-1].removeprefix("best: ")] == min(timed.values())
    assert [float(each) for each in run(tmp_path).stdout.split()[2::3]] == pytest.approx(
        [float(each) for each in original.split()[2::3]], rel=1e-4
    )


def test_explore_keeps_the_best_that_is_right(tmp_path, weave):
    source = '#include <stdio.h>\n#include <unistd.h>\nint main(void) { sleep(1); puts("1"); }'
    aspect = """
    import weaver.Query; import loopwright.Explore;
    aspectdef Main
        var edit = (name, code) => () => Query.search("call", name).first().replaceWith(code);
        call Explore(runs: 1, variants: {
            wrong: () => { edit("sleep", "(void)0")(); edit("puts", 'puts("2")')(); },
            crashes: edit("sleep", "__builtin_trap()"),
            broken: edit("sleep", "1 +"),
            refused: () => Query.search("call", "puts").first().inline(),
            quick: edit("sleep", "(void)0"),
        });
    end
    """
    said = weave(aspect, harness.write(tmp_path, source, "main.c")).stdout
    for verdict in (
        "wrong +prints something else",
        "crashes +ends with",
        "broken +does not build",
        "refused +cannot be woven",
        "best: quick",
    ):
        assert re.search(verdict, said)
    assert (tmp_path / "woven/main.c").read_text() == source.replace("sleep(1)", "(void)0")


AWKWARD = {
    "main.cpp": r"""#include <cstdio>
#include <cstdlib>
#define SET(v, e) v = e
int fib(int n);
constexpr int two() { return 2; }
struct Flags { unsigned low : 3; void raise() { low += two(); } };
int main() {
    int (*through)(int) = fib;
    int total = 0, left = 3, a, b;
#pragma omp parallel for num_threads(3)
    for (int i = 0; i < 6; i++) {
        int value = through(4);
#pragma omp atomic
        total += value;
    }
    Flags flags = {1};
    flags.raise();
    while (left--) a = b = left;
    SET(a, 9);
    std::printf("%d %d %d %d\n", total, a, b, flags.low);
    std::exit(0);
}
""",
    "fib.cpp": "int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }\n",
}


def test_profiles_with_threads_recursion_pointers_and_exit(tmp_path, weave):
    aspect = """
    import loopwright.*;
    aspectdef Main call ValueRanges(file: "ranges"); call Timing(file: "times"); call CallGraph(); end
    """
    weave(
        aspect,
        *(harness.write(tmp_path, text, name) for name, text in AWKWARD.items()),
        compiler="g++",
        flags=["-fopenmp"],
    )
    done = run(tmp_path)
    times, ranges = (table((tmp_path / name).read_text()) for name in ("times", "ranges"))
    assert done.stdout == "18 9 0 3\n" and '"fib" -> "fib" [label=48]' in done.stderr
    assert times["fib"][1] == 54 and times["main"][0] > 0 and times["Flags::raise"][1] == 1
    assert ranges["fib: n"] == [0, 4, 54] and ranges["main: left"] == [-1, 3, 5] and ranges["main: b"] == [0, 2, 3]
    assert ranges["Flags::raise: low"] == [3, 3, 1]
