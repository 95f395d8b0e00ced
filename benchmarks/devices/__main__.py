"""Builds a folder that can be taken to a machine with an NVIDIA GPU and nvcc, where `python3 DIR/run.py` runs it."""

import argparse
import os
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.building import compile_strictly
from benchmarks.devices import runner
from benchmarks.suite import ROOT, BenchmarkError

FOLDER = Path(__file__).parent
_DOWNSCALER = ROOT.parent / "examples/models/downscaler"
_FLAGS = ("-O3", f"-I{ROOT}", *["-march=x86-64-v3"] * (os.uname().machine == "x86_64"))


def build(name: str, targets: list[str], cuda_arch: str | None, folder: Path) -> None:
    """The driver is plain gcc's, and the same object in every contender."""
    objects = [folder / "bench.o", folder / f"{name}.o"]
    for source, made in zip([ROOT / "bench.c", FOLDER / f"drivers/{name}.c"], objects, strict=True):
        compile_strictly(["gcc", *_FLAGS, "-fPIC", "-c", source, "-o", made])
    options = ["--tuning=none", *([f"--cuda-arch={cuda_arch}"] if cuda_arch else [])]
    for target in targets:
        words = [*_FLAGS, FOLDER / f"plain/{name}.c", *objects, "-lm", "-s", "-o", folder / f"{name}-{target}"]
        compile_strictly([sys.executable, "-m", "loopwright", "cc", *options, *words], LOOPWRIGHT_TARGET=target)


def build_stream(targets: list[str], cuda_arch: str | None, folder: Path) -> None:
    """The example's own model, as the library that its users get. The frame's size stays open."""
    compile_strictly(["gcc", *_FLAGS, "-fPIC", "-c", ROOT / "bench.c", "-o", folder / "bench.o"])
    for target in targets:
        with tempfile.TemporaryDirectory() as scratch:
            library = Path(scratch, "video")
            options = [f"--target={target}", *([f"--cuda-arch={cuda_arch}"] if cuda_arch else [])]
            command = [sys.executable, "-m", "loopwright", "model", "build", _DOWNSCALER / "video.toml", "--library"]
            compile_strictly([*command, *options, "--name=video", "-o", library])
            compile_strictly(["make", "-C", library, "libvideo.a"])
            words = [f"-I{library}", f"-I{_DOWNSCALER}", FOLDER / "drivers/stream.c", folder / "bench.o"]
            words += [library / "libvideo.a", "-lm", "-s", "-o", folder / f"stream-{target}"]
            compile_strictly(["gcc", *_FLAGS, *words])


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.devices", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"some of: {', '.join(runner.BENCHMARKS)} (default: all)")
    parser.add_argument("--build", type=Path, required=True, metavar="DIR")
    parser.add_argument("--target", choices=runner.TARGETS, help="only this one")
    parser.add_argument("--cuda-arch", metavar="LIST", help="the cards to make machine code for, such as 90")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in runner.BENCHMARKS]:
        parser.error(f"no benchmark is called {unknown[0]}")
    folder = options.build
    try:
        shutil.copytree(FOLDER / "references", folder / "devices", dirs_exist_ok=True)
        shutil.copy(FOLDER / "contenders.h", folder / "devices")
        shutil.copy(runner.__file__, folder / "run.py")
        for name in options.names or runner.BENCHMARKS:
            make = build_stream if name == "stream" else partial(build, name)
            make([options.target] if options.target else runner.TARGETS, options.cuda_arch, folder)
    except (BenchmarkError, OSError) as error:
        print(error, file=sys.stderr)
        return 1
    print(f"To run them: python3 {folder / 'run.py'}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
