"""Compiles generated sources with gcc -O2 and with Loopwright, and shows the time and the peak memory of each.

Memory is that of all processes together. Exits with 1 where a build fails.
"""

import argparse
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks.scaling import inputs
from benchmarks.scaling.cost import cost_of
from benchmarks.suite import BenchmarkError
from benchmarks.table import machine

CASES: dict[str, Callable[[argparse.Namespace], str]] = {
    "no-loop.c": lambda _: inputs.NO_LOOP,
    "ordinary.c": lambda _: inputs.ordinary(2000),
    "library.cpp": lambda _: (inputs.FOLDER / "library.cpp").read_text(),
    "functions-1x.c": lambda options: inputs.many_functions(options.nests),
    "functions-10x.c": lambda options: inputs.many_functions(10 * options.nests),
    "one-function-1x.c": lambda options: inputs.one_function(options.nests),
    "one-function-10x.c": lambda options: inputs.one_function(10 * options.nests),
    "large-ordinary.c": lambda options: inputs.ordinary(options.lines),
    "large-numerical.c": lambda options: inputs.numerical(options.lines),
}
_ROW = "{:20}{:>8}{:>9}{:>7}{:>15}{:>7}{:>9}{:>8}{:>14}{:>11}"
HEADING = _ROW.format(
    "file", "lines", "gcc, s", "MB", "Loopwright, s", "MB", "more, s", "", "processor, s", "cached, s"
)


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.scaling", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"files of your own, or some of: {', '.join(CASES)} (default: those)")
    parser.add_argument("--nests", type=int, default=20, metavar="N", help="in the 1x files (default: 20)")
    parser.add_argument("--lines", type=int, default=25_000, metavar="N", help="in the large files (default: 25000)")
    parser.add_argument("--repeat", type=int, default=1, metavar="N", help="keep the best of N builds (default: 1)")
    options = parser.parse_args()
    if min(options.nests, options.lines, options.repeat) < 1:
        parser.error("--nests, --lines and --repeat must be at least 1")
    for name in options.names:
        if name not in CASES and not Path(name).is_file():
            parser.error(f"{name} is neither a file nor one of {', '.join(CASES)}")
    return options


def loopwright(source: Path, cache: Path) -> tuple[list[str | Path], dict[str, str]]:
    command = [sys.executable, "-m", "loopwright", "cc" if source.suffix == ".c" else "c++", "-O2", "-c", source]
    return [*command, "-o", cache.parent / "out.o"], {"LOOPWRIGHT_CACHE": str(cache), "LOOPWRIGHT_STRICT": "1"}


def row(source: Path, primed: Path, repeat: int) -> str:
    """Each build starts from a copy of the `primed` cache, which holds the run-time and nothing about `source`."""
    compiler, cache = "gcc" if source.suffix == ".c" else "g++", primed.with_name("cache")
    rounds = []
    for _ in range(repeat):
        shutil.rmtree(cache, ignore_errors=True)
        shutil.copytree(primed, cache)
        plain = cost_of([compiler, "-O2", "-c", source, "-o", primed.with_name("out.o")], {})
        rounds.append((plain, cost_of(*loopwright(source, cache)), cost_of(*loopwright(source, cache))))
    plain, first, cached = map(min, zip(*rounds, strict=True))
    return _ROW.format(
        source.name,
        source.read_bytes().count(b"\n"),
        *(cell for each in (plain, first) for cell in (f"{each.seconds:.2f}", f"{each.megabytes:.0f}")),
        f"{first.seconds - plain.seconds:.2f}",
        f"{first.seconds / plain.seconds:.2f}x",
        f"{first.processor_seconds:.2f}",
        f"{cached.seconds:.2f}",
    )


def main() -> int:
    options = parse()
    print(f"{machine()}; best of {options.repeat}\n{HEADING}", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        primer, primed = Path(scratch, "primer.c"), Path(scratch, "primed")
        primer.write_text(inputs.many_functions(1))
        try:
            cost_of(*loopwright(primer, primed))
            for name in options.names or CASES:
                source = Path(scratch, name) if name in CASES else Path(name)
                if name in CASES:
                    source.write_text(CASES[name](options))
                print(row(source, primed, options.repeat), flush=True)
        except BenchmarkError as error:
            print(f"a build failed: {error}", file=sys.stderr)
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
