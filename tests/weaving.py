"""Weaves from Python, for tests.

def test_trace(tmp_path):
    bench = Bench(tmp_path, "int main(void) { ... }")          # or {"a.c": ..., "a.h": ...}
    for call in bench.select("function.call"):
        call.insert_before('puts("call");')
    assert bench.run() == "call\\n"
"""

import os
from pathlib import Path

import harness

from loopwright.aspects import catalogue  # noqa: F401  (it completes the model)
from loopwright.aspects.points import root_of
from loopwright.aspects.program.program import Program, is_header


class Bench:
    def __init__(self, folder: Path, sources, *flags: str, name: str = "main.c", given=None):
        """`sources` is one text, or texts by their names. All but the headers are `given`, unless that names some."""
        self.folder, self.flags = folder, flags
        self.sources = sources if isinstance(sources, dict) else {name: sources}
        for each, text in self.sources.items():
            (folder / each).parent.mkdir(parents=True, exist_ok=True)
            (folder / each).write_bytes(text if isinstance(text, bytes) else text.encode())
        names = given or [each for each in self.sources if not is_header(Path(each))]
        self.program = Program([folder / each for each in names], flags)
        self.root = root_of(self.program)

    def select(self, chain: str, start=None) -> list:
        """The last step of a chain such as `function:main.loop`, where a name after a colon filters by `name`."""
        points = [start or self.root]
        for step in chain.split("."):
            step, _, name = step.partition(":")
            points = [it for point in points for it in point.select(step) if not name or it.name == name]
        return points

    def one(self, chain: str, start=None):
        (point,) = self.select(chain, start)
        return point

    def woven(self, name: str | None = None) -> bytes:
        return next(each.text for each in self.program.woven() if name in (None, str(each.name)))

    def text(self, name: str | None = None) -> str:
        return self.woven(name).decode()

    def run(self, *flags: str, env=None) -> str:
        """Build the woven program, and give what it prints."""
        return self._run("woven", {each.name: each.text for each in self.program.woven()}, flags, env)

    def run_original(self, *flags: str) -> str:
        return self._run("original", {each.name: each.original for each in self.program.woven()}, flags, None)

    def _run(self, place: str, texts, flags, env) -> str:
        out = self.folder / place
        for name, text in texts.items():
            (out / name).parent.mkdir(parents=True, exist_ok=True)
            (out / name).write_bytes(text)
        sources = [name for name in texts if not is_header(name)]
        is_c = all(name.suffix == ".c" for name in sources)
        compiler = os.environ.get("LOOPWRIGHT_CC", "gcc") if is_c else os.environ.get("LOOPWRIGHT_CXX", "g++")
        harness.execute([*compiler.split(), *sources, *self.flags, *flags, "-lm", "-o", "program"], out)
        return harness.execute([out / "program"], out, env).stdout
