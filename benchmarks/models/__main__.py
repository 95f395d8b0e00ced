"""Times the example models, with their sizes left open, beside the same algorithms in C. Above 1, the model leads."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from benchmarks.building import compile_strictly
from benchmarks.suite import ROOT, BenchmarkError
from benchmarks.timing import TIMEOUT, Answer, compare

EXAMPLES = ROOT.parent / "examples/models"
_ROW = "{:12}{:44}{:>10}{:>10}{:>8}"


class Contest(NamedTuple):
    name: str
    model: str
    driver: str
    rival: str
    is_optimised: bool
    """Loopwright builds the rival too."""
    flags: tuple[str, ...] = ()
    rival_flags: tuple[str, ...] = ()


CONTESTS = [
    Contest("video", "downscaler/video", "downscaler", "gcc, gathering every pattern", False, (), ("-DINTERIOR=0",)),
    Contest(
        "video-2", "downscaler/video", "downscaler", "gcc, with rows' patterns in place", False, (), ("-DINTERIOR",)
    ),
    Contest("product", "product/plain", "product", "Loopwright, from C", True),
    Contest("blocked", "product/blocked", "product", "Loopwright, from C", True, ("-DBLOCK=16",)),
    Contest("solver", "solver/csr", "solver", "Loopwright, from C", True),
]


def build(contest: Contest, folder: Path, target: str, flags: list[str]) -> None:
    # Imported late, since the machine that only runs the programs need not have Loopwright.
    from loopwright.model.check import check
    from loopwright.model.files import load
    from loopwright.model.lowering import lower
    from loopwright.model.sizes import Sizes

    model, driver = load(EXAMPLES / f"{contest.model}.toml"), Path(__file__).with_name(f"{contest.driver}.c")
    sizes = Sizes(model, left_open=check(model).open_sizes)
    source, made = folder / f"{contest.name}.c", folder / f"{contest.name}.o"
    source.write_text(lower(model, sizes, target, "model", lambda path: str(path.absolute())).source)
    common = ["-O3", *flags, f"-I{ROOT}", f"-I{EXAMPLES}"]
    ours = [sys.executable, "-m", "loopwright", "cc", "--tuning=none"]
    for side, compiler, own, driver_flags in (
        ("model", ours, [source], contest.flags),
        ("rival", ours if contest.is_optimised else ["gcc"], ["-DIN_C", *contest.rival_flags, driver], ()),
    ):
        compile_strictly([*compiler, *common, *own, "-c", "-o", made], LOOPWRIGHT_TARGET=target)
        program = folder / f"{contest.name}-{side}"
        compile_strictly(["gcc", *common, *driver_flags, driver, ROOT / "bench.c", made, "-lm", "-o", program])


def timed(program: Path, scale: float, **settings: str) -> tuple[float, Answer]:
    """The best of its own runs."""
    done = subprocess.run(
        [program, str(scale)], env=os.environ | settings, capture_output=True, text=True, timeout=TIMEOUT
    )
    if done.returncode:
        raise BenchmarkError(f"{program.name} exited with {done.returncode}: {done.stderr.strip()[-300:]}")
    lines = [(kind, float(value)) for kind, value in map(str.split, done.stdout.splitlines())]
    return min(value for kind, value in lines if kind == "seconds"), [each for each in lines if each[0] != "seconds"]


def measure(contest: Contest, folder: Path, options: argparse.Namespace) -> str:
    model, rival = (folder / f"{contest.name}-{side}" for side in ("model", "rival"))
    settings = {} if options.target == "cpu" else {"LOOPWRIGHT_FORCE": "1"}
    with tempfile.NamedTemporaryFile("r") as trace:
        timed(model, min(options.scale, 0.01), LOOPWRIGHT_FORCE="1", LOOPWRIGHT_TRACE=trace.name)
        if {json.loads(line)["path"] for line in trace} != {options.target}:
            raise BenchmarkError(f"{contest.name}: not every kernel ran on {options.target}")
    rounds = [[timed(each, options.scale, **settings) for each in (model, rival)] for _ in range(options.repeat)]
    compare(rounds[0][1][1], rounds[0][0][1])
    ours, theirs = (min(seconds for seconds, _ in side) for side in zip(*rounds, strict=True))
    return _ROW.format(contest.name, contest.rival, f"{ours:.4f}", f"{theirs:.4f}", f"{theirs / ours:.2f}")


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.models", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"some of: {', '.join(each.name for each in CONTESTS)} (default: all)")
    parser.add_argument("--target", default="cpu", choices=["cpu", "cuda", "opencl"], help="a device is forced")
    parser.add_argument("--march", default="native")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the work")
    parser.add_argument("--repeat", type=int, default=3)
    halves = parser.add_mutually_exclusive_group()
    halves.add_argument("--build-only", type=Path, metavar="DIR")
    halves.add_argument("--run-only", type=Path, metavar="DIR")
    options = parser.parse_args()
    chosen = [each for each in CONTESTS if each.name in options.names or not options.names]
    if len(chosen) < len(set(options.names)):
        parser.error("there is no such benchmark")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(options.build_only or options.run_only or scratch).absolute()
        folder.mkdir(parents=True, exist_ok=True)
        try:
            for each in () if options.run_only else chosen:
                build(each, folder, options.target, [f"-march={options.march}"])
            if not options.build_only:
                print(_ROW.format("", "rival", "model, s", "rival, s", "ratio"))
                for each in chosen:
                    print(measure(each, folder, options), flush=True)
        except BenchmarkError as error:
            print(error, file=sys.stderr)
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
