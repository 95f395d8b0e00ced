"""Runs every program under `cases/` by the comments at its top.

// expect: gemm reduction   these algorithms run as generated code
// expect: parallel         some generated code runs
// expect: same             only the output matters
// hot: blur sobel          loops of these functions run as generated code
// library: yes             a library routine does some of the work
// refused: overlaps        a guard falls back to the original, with this text in its reason
// declined: unknown-call   `explain` gives these codes
// steps: blur lockstep     `explain` lists a step with this text for that function
// unwanted: blur strips    and none with this text
// tolerance: 2e-4          relative, for numbers that are not integers
// flags: -std=c89 -DN=4    for both compilers

`expect` is required. `refused` and `steps` may be given several times.
"""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

import harness
import pytest

CASES = Path(__file__).parent / "cases"
NAMES = sorted(path.relative_to(CASES).as_posix() for path in CASES.rglob("*") if path.suffix in (".c", ".cpp"))
UNRECOGNISED = set(re.sub(r"#.*", "", (CASES / "unrecognised.txt").read_text()).split())


@dataclass(frozen=True)
class Header:
    comments: str

    @staticmethod
    def of(source: Path) -> "Header":
        lines = source.read_text(encoding="utf-8-sig", errors="replace").splitlines()
        return Header("\n".join(takewhile(lambda line: line.startswith(("//", "/*")), lines)))

    def lines(self, key: str) -> list[str]:
        # C89 has no line comments, so `/* key: value */` works too.
        return re.findall(rf"^/[/*] {key}: *(.*?) *(?:\*/)?$", self.comments, re.MULTILINE)

    def words(self, key: str) -> list[str]:
        return [word for line in self.lines(key) for word in shlex.split(line)]


def shortfalls(header: Header, trace: list[harness.Row]) -> Iterator[str]:
    expected = set(header.words("expect"))
    if expected != {"same"} and not harness.generated(trace):
        yield "no generated code ran"
    for name in sorted(expected - {"same", "parallel"} - harness.algorithms(trace)):
        yield f"nothing ran as {name}"
    for name in sorted(set(header.words("hot")) - harness.functions(trace)):
        yield f"{name}() ran as it was"
    if header.words("library") == ["yes"] and not any(row.get("library_calls") for row in trace):
        yield "no library routine was called"
    for text in header.lines("refused"):
        if not any(text in reason for reason in harness.refusals(trace)):
            yield f"no guard refused with {text!r}"


@pytest.mark.parametrize("name", NAMES)
def test_case(name: str, tmp_path: Path) -> None:
    source = CASES / name
    header = Header.of(source)
    assert header.words("expect"), "a case starts with `// expect: ...`"
    flags = header.words("flags")
    tolerance = max(map(float, header.words("tolerance")), default=harness.TOLERANCE)

    trace = harness.check(source, tmp_path, flags, tolerance=tolerance)

    missed = list(shortfalls(header, trace))
    if name in UNRECOGNISED:
        assert missed, "this case is recognised now: take it off cases/unrecognised.txt"
    else:
        assert not missed, f"{'; '.join(missed)}\ntrace: {trace}"
    if header.lines("declined") or header.lines("steps") or header.lines("unwanted"):
        loops = harness.explain(source, flags)
        assert set(header.words("declined")) <= {loop.get("code") for loop in loops}
        for key in ("steps", "unwanted"):
            for function, _, text in (line.partition(" ") for line in header.lines(key)):
                steps = [step for loop in loops if loop["function"] == function for step in loop.get("steps", ())]
                assert any(text in step for step in steps) == (key == "steps"), (function, steps)


def test_every_unrecognised_case_exists() -> None:
    assert not UNRECOGNISED - set(NAMES)
