"""Times a stencil and a product for `mpi` beside programs written for MPI, with one thread a rank.

A folder from --build-only can go to a machine with only Python, mpicc and mpiexec, where `python3 DIR/run.py` runs it.
"""

import argparse
import importlib
import os
import shutil
import sys
import tempfile
from pathlib import Path

from benchmarks.building import compile_strictly
from benchmarks.clusters import runner
from benchmarks.suite import BLAS, ROOT, BenchmarkError

FOLDER = Path(__file__).parent
_FLAGS = ("-O3", f"-I{ROOT}", *["-march=x86-64-v3"] * (os.uname().machine == "x86_64"))


def build(names: list[str], folder: Path) -> None:
    """The plain C and the drivers are those of the benchmarks for devices."""
    shutil.copytree(FOLDER / "references", folder / "references", dirs_exist_ok=True)
    shutil.copy(runner.__file__, folder / "run.py")
    shutil.copy(Path(importlib.import_module("scipy_openblas32").get_lib_dir(), BLAS), folder / runner.BLAS)
    compile_strictly(["gcc", *_FLAGS, FOLDER / "peak.c", "-o", folder / "peak"])
    compile_strictly(["gcc", *_FLAGS, "-fPIC", "-c", ROOT / "bench.c", "-o", folder / "bench.o"])
    for name in names:
        driver = ROOT / f"devices/drivers/{name}.c"
        compile_strictly(["gcc", *_FLAGS, "-fPIC", "-w", "-Dmain=driver", "-c", driver, "-o", folder / f"{name}.o"])
        compile_strictly(["gcc", *_FLAGS, "-fPIC", "-c", driver, "-o", folder / "main.o"])
        words = [ROOT / f"devices/plain/{name}.c", folder / "main.o", folder / "bench.o", "-lm", "-o", folder / name]
        command = [sys.executable, "-m", "loopwright", "cc", "--tuning=none", *_FLAGS, *words]
        compile_strictly(command, LOOPWRIGHT_TARGET="mpi")
        (folder / "main.o").unlink()


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.clusters", description=__doc__)
    runner.add_arguments(parser)
    halves = parser.add_mutually_exclusive_group()
    halves.add_argument("--build-only", type=Path, metavar="DIR", help="leave the programs in DIR")
    halves.add_argument("--run-only", type=Path, metavar="DIR", help="take the programs from DIR")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(options.build_only or options.run_only or scratch).absolute()
        try:
            if not options.run_only:
                build(options.names or list(runner.BENCHMARKS), folder)
        except (BenchmarkError, OSError) as error:
            print(error, file=sys.stderr)
            return 1
        return 0 if options.build_only else runner.report(folder, options)


if __name__ == "__main__":
    sys.exit(main())
