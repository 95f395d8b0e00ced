"""Builds the hand-written programs, runs Loopwright's beside them, and prints ratios. Above 1, Loopwright leads.

Every call is forced onto the device.
Exits with 1 where a program fails, gives another answer, or does not use its device.
"""

import argparse
import json
import math
import os
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

TARGETS = ["cuda", "opencl"]
_FOLDER = Path(__file__).resolve().parent
_LIBRARIES = {"product": ["-lcublas"], "stencil": [], "solver": ["-lcublas", "-lcusparse"], "stream": []}
_CALLS, _STEPS = 5, 1000
_SECONDS = 30
_ROW = "{:36}{:8}{:>12}{:>12}{:>8}  {}"

Row = tuple[str, str, float, str]
"""Loopwright's figure, the reference's, their ratio, and a remark."""


class Failure(Exception):
    pass


@dataclass(frozen=True)
class Output:
    values: dict[str, list[float]]
    """By the word that starts their lines."""
    trace: list[dict[str, Any]]

    def total(self, key: str) -> float:
        return sum(row.get(key, 0) for row in self.trace)


@dataclass(frozen=True)
class Bench:
    scale: float
    scratch: Path
    """Holds the references."""

    def reference(self, name: str, *arguments: object) -> Output:
        return _reference_output(self.scratch / name, self.scale, *arguments)

    def run(self, name: str, target: str, *arguments: object, like: Output | None, traced: bool = True) -> Output:
        """Its answer must be `like` the reference's."""
        output = _output(_FOLDER / f"{name}-{target}", self.scale, *arguments, traced=traced)
        if traced and not any(row["path"] == target for row in output.trace):
            reasons = sorted({row["reason"] for row in output.trace if "reason" in row})
            raise Failure(f"nothing ran on the device: {'; '.join(reasons) or 'no kernel tried it'}")
        if like:
            expected, found = like.values["double"], output.values["double"]
            if len(found) != len(expected) or not all(map(partial(math.isclose, rel_tol=1e-8), expected, found)):
                raise Failure("wrong answer")
        return output


def product(bench: Bench, target: str) -> Row:
    """For CUDA a warm call with its copies, against cuBLAS; for OpenCL the kernel, against a work-item an element."""
    theirs = bench.reference("product" if target == "cuda" else "product_opencl", _CALLS)
    ours = bench.run("product", target, _CALLS, like=theirs)
    whole, kernel = min(ours.values["seconds"]), ours.total("kernel_seconds") / (_CALLS + 1)
    moved = f"{ours.total('bytes_to_device') / (_CALLS + 1) / 1e6:.0f} MB up a call"
    if target == "cuda":
        return _times(whole, min(theirs.values["seconds"]), f"with copies; kernel {_milliseconds(kernel)}, {moved}")
    return _times(kernel, min(theirs.values["kernel_seconds"]), f"kernel; with copies {_milliseconds(whole)}, {moved}")


def stencil(bench: Bench, target: str) -> Row:
    """The kernels' bytes a second, at 16 for each point and step, against the card's own copy."""
    theirs = bench.reference("stencil", _STEPS)
    ours = bench.run("stencil", target, _STEPS, like=theirs)
    (n,), (copy_seconds,) = theirs.values["size"], theirs.values["copy_seconds"]
    speed, limit = 16 * (n - 2) ** 2 * _STEPS / ours.total("kernel_seconds"), 16 * n**2 / copy_seconds
    remark = f"{ours.values['seconds'][0]:.2f} s with copies and start-up"
    return f"{speed / 1e9:.0f} GB/s", f"{limit / 1e9:.0f} GB/s", speed / limit, remark


def solver(kind: str, bench: Bench, target: str) -> Row:
    """An iteration, as the difference of a long solve and a short one, against cuSPARSE and cuBLAS."""
    few, many = (max(count // 100, round(count * min(1, bench.scale))) for count in (100, 1100))
    counts = (few, many, few, many, few)  # the last gives the answer, before convergence could hide a fault

    def iteration(output: Output) -> float:
        seconds = output.values["seconds"]
        return (min(seconds[1::2]) - min(seconds[::2])) / (many - few)

    # Tracing has a cost for each launch, so it gets a run of its own.
    uploaded = bench.run("solver", target, kind, few, like=None).total("bytes_to_device")
    theirs = bench.reference("solver", kind, *counts)
    ours = bench.run("solver", target, kind, *counts, like=theirs, traced=False)
    matrix = 12 * theirs.values["entries"][0] + 4 * theirs.values["rows"][0]
    remark = f"{uploaded / 1e6:.0f} MB up in {few} iterations; the matrix is {matrix / 1e6:.0f} MB"
    return _times(iteration(ours), iteration(theirs), remark)


def stream(memory: str, bench: Bench, target: str) -> Row:
    """The input's bytes a second through the downscaler, against a loop that only uploads pinned planes."""
    traced = bench.run("stream", target, memory, 1, like=None)  # the program checks its own answer
    ours = bench.run("stream", target, memory, _CALLS, like=None, traced=False)
    (planes,), (size,) = ours.values["planes"], ours.values["plane_bytes"]
    seconds = min(ours.values["seconds"])
    limit = min(bench.reference("stream", int(size), int(planes), _CALLS).values["seconds"])
    remark = (
        f"{1e6 * seconds / planes:.1f} us a plane, {1e6 * traced.total('kernel_seconds') / planes:.1f} in kernels; "
        f"{traced.total('uploads')} up and {traced.total('downloads')} down for {planes:.0f} planes, "
        f"in {max(row.get('device_memory', 0) for row in traced.trace) / 1e6:.0f} MB"
    )
    return (
        f"{planes * size / seconds / 1e9:.1f} GB/s",
        f"{planes * size / limit / 1e9:.1f} GB/s",
        limit / seconds,
        remark,
    )


BENCHMARKS: dict[str, dict[str, Callable[[Bench, str], Row]]] = {
    "product": {"dense product": product},
    "stencil": {"five-point stencil": stencil},
    "solver": {
        "conjugate gradient, fixed count": partial(solver, "fixed"),
        "conjugate gradient, test and print": partial(solver, "watched"),
    },
    "stream": {
        "video stream, pinned memory": partial(stream, "pinned"),
        "video stream, from malloc": partial(stream, "malloc"),
    },
}


def _times(ours: float, theirs: float, remark: str) -> Row:
    return _milliseconds(ours), _milliseconds(theirs), theirs / ours if ours > 0 else math.nan, remark


def _milliseconds(seconds: float) -> str:
    return f"{1e3 * seconds:.3g} ms" if seconds < 0.1 else f"{1e3 * seconds:.0f} ms"


@cache
def _reference_output(program: Path, *arguments: object) -> Output:
    return _output(program, *arguments, traced=False)


def _output(program: Path, *arguments: object, traced: bool) -> Output:
    with tempfile.NamedTemporaryFile("r") as trace:
        settings = {"LOOPWRIGHT_FORCE": "1", "LOOPWRIGHT_TRACE": trace.name if traced else ""}
        printed = _execute([program, *map(str, arguments)], **settings)
        values = defaultdict(list)
        for key, value in map(str.split, printed.splitlines()):
            values[key].append(float(value))
        return Output(values, list(map(json.loads, trace)))


def _execute(command: Sequence[str | Path], **settings: str) -> str:
    name, env = Path(command[0]).name, os.environ | settings
    try:
        done = subprocess.run(command, env=env, cwd=_FOLDER, capture_output=True, text=True, timeout=_SECONDS)
    except OSError as error:
        raise Failure(f"{name}: {error.strerror}") from None
    except subprocess.TimeoutExpired:
        raise Failure(f"{name} took more than {_SECONDS} s") from None
    if done.returncode:
        raise Failure(f"{name} exited with {done.returncode}: {done.stderr.strip()[-600:]}")
    return done.stdout


def _builds(chosen: Sequence[tuple[str, str]], scratch: Path) -> Iterator[list[str | Path]]:
    for name, target in dict.fromkeys((name, target if name == "product" else "cuda") for name, target in chosen):
        common = ["-O2", "-I.", *([] if name == "stream" else ["bench.o", f"{name}.o"])]
        if target == "opencl":
            libraries = ["-l:libOpenCL.so.1", "-lm"]
            yield ["gcc", *common, f"devices/{name}_opencl.c", *libraries, "-o", scratch / f"{name}_opencl"]
        else:
            nvcc = os.environ.get("LOOPWRIGHT_NVCC") or shutil.which("nvcc") or "/usr/local/cuda/bin/nvcc"
            yield [nvcc, "-arch=native", *common, f"devices/{name}.cu", *_LIBRARIES[name], "-o", scratch / name]


def _build(command: list[str | Path]) -> None:
    """Only the rows that need a missing reference fail."""
    try:
        _execute(command)
    except Failure as error:
        print(error, flush=True)


def _register_nvidias_opencl(scratch: Path) -> None:
    """Containers often have its library, but not the file that names it."""
    if shutil.which("nvidia-smi") and "OCL_ICD_VENDORS" not in os.environ:
        (vendors := scratch / "vendors").mkdir()
        for number, library in enumerate(["libnvidia-opencl.so.1", "libnvidia-opencl.so"]):
            (vendors / f"{number}.icd").write_text(f"{library}\n")
        os.environ["OCL_ICD_VENDORS"] = str(vendors)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"some of: {', '.join(BENCHMARKS)} (default: all that are built)")
    parser.add_argument("--target", choices=TARGETS, help="only this one")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the work")
    options = parser.parse_args()
    chosen = [
        (name, target)
        for name in BENCHMARKS
        for target in TARGETS
        if name in (options.names or BENCHMARKS) and options.target in (None, target)
        if (_FOLDER / f"{name}-{target}").exists()
    ]
    if not chosen:
        parser.error(f"{_FOLDER} has no such program")
    failures = 0
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options.scale, Path(scratch))
        _register_nvidias_opencl(bench.scratch)
        with ThreadPoolExecutor() as pool:
            list(pool.map(_build, _builds(chosen, bench.scratch)))
        if shutil.which("nvidia-smi"):
            print(_execute(["nvidia-smi", "--query-gpu=name", "--format=csv,noheader"]).strip())
        print(_ROW.format("", "target", "Loopwright", "reference", "ratio", ""))
        for name, target in chosen:
            for label, measure in BENCHMARKS[name].items():
                try:
                    ours, theirs, ratio, remark = measure(bench, target)
                    print(_ROW.format(label, target, ours, theirs, f"{ratio:.2f}", remark), flush=True)
                except Failure as error:
                    failures += 1
                    print(_ROW.format(label, target, "-", "-", "-", error), flush=True)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
