"""Builds the programs written for MPI, runs Loopwright's beside them, and prints ratios. Above 1, Loopwright leads.

Times include scattering and gathering, but not starting MPI. Exits with 1 where a program fails or answers wrongly.
"""

import argparse
import json
import math
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

BLAS = "libscipy_openblas.so"
_SECONDS = 300
_ROW = "{:>5}{:>9}{:>13}{:>13}{:>7}{:>12}{:>12}{:>12}{:>12}"
_LOCAL_HYDRA = "-launcher fork -hosts 127.0.0.1 -localhost 127.0.0.1 -genv FI_PROVIDER shm -genv UCX_TLS self,sm"
_LOCAL_OPEN_MPI = "--oversubscribe --mca oob_tcp_if_include lo --mca pml ob1 --mca btl self,vader"
_LARGE, _LONG = 65536, 100_000
"""The side and the steps of the projected problems. Rank 0 holds their arrays, which are 69 and 103 GB."""


class Failure(Exception):
    pass


@dataclass(frozen=True)
class Benchmark:
    power: int
    """The work grows with this power of the side."""
    scale: float
    """Makes the driver's side 4096."""
    repeats: int
    """Steps of the stencil, or timed calls of the product."""


BENCHMARKS = {"stencil": Benchmark(2, 0.25, 1000), "product": Benchmark(3, 1, 3)}


@dataclass(frozen=True)
class Timing:
    seconds: float
    answer: Sequence[float]
    worker_bytes: float
    sharing: int
    """The ranks that shared a kernel, by Loopwright's trace."""


@dataclass(frozen=True)
class Network:
    latency: float
    bandwidth: float
    source: str

    def seconds(self, size: float) -> float:
        return self.latency + size / self.bandwidth


@dataclass(frozen=True)
class Bench:
    folder: Path
    scratch: Path
    mpicc: Sequence[str]
    mpiexec: Sequence[str]
    scale: float

    def build(self, name: str) -> None:
        objects = [f"{name}.o", "bench.o"] * (name in BENCHMARKS)
        blas = [self.folder / BLAS, f"-Wl,-rpath,{self.folder}"] * (name == "product")
        flags = ["-O3", "-march=x86-64-v3" if os.uname().machine == "x86_64" else "-mcpu=native"]
        source = f"references/{name}.c"
        _execute([*self.mpicc, *flags, source, *objects, *blas, "-lm", "-o", self.scratch / name], self.folder)

    def values(self, ranks: int, *command: object, **settings: str) -> dict[str, list[float]]:
        """What a job prints, by the word that starts each line."""
        settings |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "LOOPWRIGHT_BLAS": str(self.folder / BLAS)}
        words = [*self.mpiexec, "-n", ranks, "env", *map("=".join, settings.items()), self.folder / "peak", *command]
        values = defaultdict(list)
        for key, value in re.findall(r"^([a-z_]+) (\S+)$", _execute(words, self.folder), re.MULTILINE):
            values[key].append(float(value))
        return values

    def timing(self, program: Path, ranks: int, **settings: str) -> Timing:
        benchmark, trace = BENCHMARKS[program.name], self.scratch / "trace"
        trace.write_text("")
        arguments = benchmark.scale * self.scale, benchmark.repeats
        values = self.values(ranks, program, *arguments, LOOPWRIGHT_TRACE=str(trace), **settings)
        rows = map(json.loads, trace.read_text().splitlines())
        sharing = max((row["devices"] for row in rows if row["path"] == "mpi"), default=1)
        return Timing(min(values["seconds"]), values["double"], max(values["worker_bytes"], default=0), sharing)

    def references(self, name: str, ranks: int) -> list[Timing]:
        """The product has bands of rows, and also the squarest grid of ranks."""
        squarest = max(width for width in range(1, math.isqrt(ranks) + 1) if ranks % width == 0)
        widths = {1, squarest} if name == "product" else {1}
        return [self.timing(self.scratch / name, ranks, GRID_COLUMNS=str(width)) for width in widths]

    def side(self, name: str) -> int:
        return round(4096 * self.scale ** (1 / BENCHMARKS[name].power))


def compare(bench: Bench, name: str, counts: Sequence[int]) -> Timing:
    """Prints a row for each count of ranks, and returns Loopwright's last timing."""
    steps = f", {BENCHMARKS[name].repeats} steps" * (name == "stencil")
    print(f"\n{name}, side {bench.side(name)}{steps}")
    print(f"{'':14}{'time':^26}{'':7}{'efficiency':^24}{'memory of a worker':^24}".rstrip())
    print(_ROW.format("ranks", "sharing", "Loopwright", "reference", "ratio", *["Loopwright", "reference"] * 2))
    first = None
    for ranks in counts:
        ours, references = bench.timing(bench.folder / name, ranks), bench.references(name, ranks)
        pair = ours, min(references, key=lambda each: each.seconds)
        first = first or pair
        if not all(_agree(each.answer, first[1].answer) for each in (ours, *references)):
            raise Failure(f"{name} on {ranks} ranks: wrong answer")
        times = [f"{each.seconds:.3f} s" for each in pair]
        kept = [f"{base.seconds * counts[0] / (it.seconds * ranks):.0%}" for base, it in zip(first, pair, strict=True)]
        memory = [f"{each.worker_bytes / 1e6:.0f} MB" if ranks > 1 else "-" for each in pair]
        ratio = f"{pair[1].seconds / ours.seconds:.2f}"
        print(_ROW.format(ranks, ours.sharing, *times, ratio, *kept, *memory), flush=True)
    return ours


def projected_seconds(name: str, nodes: int, rate: float, network: Network) -> float:
    """`rate` is one node's points or multiplications a second. Nothing overlaps, and all data starts on rank 0."""
    array = 8.0 * _LARGE**2
    elsewhere = network.seconds(array * (nodes - 1) / nodes) * (nodes > 1)
    if name == "stencil":  # both grids go out and come back; a band swaps a row with each neighbour
        return _LONG * (_LARGE**2 / rate / nodes + 2 * network.seconds(8 * _LARGE) * (nodes > 1)) + 4 * elsewhere
    return _LARGE**3 / rate / nodes + 4 * elsewhere  # A out, C back, and B scattered and then gathered everywhere


def projection(bench: Bench, timings: dict[str, Timing], network: Network) -> Iterator[str]:
    yield f"\nMessages: {network.latency * 1e6:.2f} us and {network.bandwidth / 1e9:.1f} GB/s, {network.source}"
    yield f"A PROJECTION, not a measurement: side {_LARGE}, {_LONG} steps, on nodes as fast as the last rows above"
    yield f"{'nodes':>5}" + "".join(f"{name:>14}{'efficiency':>12}" for name in timings)
    for nodes in (1, 10, 100, 1000):
        cells = []
        for name, timing in timings.items():
            work = bench.side(name) ** BENCHMARKS[name].power * (BENCHMARKS[name].repeats if name == "stencil" else 1)
            one, many = (projected_seconds(name, each, work / timing.seconds, network) for each in (1, nodes))
            cells.append(f"{many:12.1f} s{one / many / nodes:12.0%}")
        yield f"{nodes:5}{''.join(cells)}"


def _agree(found: Sequence[float], expected: Sequence[float]) -> bool:
    return len(found) == len(expected) > 0 and all(map(partial(math.isclose, rel_tol=1e-8), expected, found))


def _execute(command: Sequence[object], folder: Path) -> str:
    words = list(map(str, command))
    try:
        with subprocess.Popen(
            words, cwd=folder, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
        ) as child:
            try:
                output, errors = child.communicate(timeout=_SECONDS)
            except subprocess.TimeoutExpired:
                child.terminate()  # which a launcher passes on to its ranks
                raise Failure(f"{shlex.join(words)} took more than {_SECONDS} s") from None
    except OSError as error:
        raise Failure(f"{words[0]}: {error.strerror}") from None
    if child.returncode:
        raise Failure(f"{shlex.join(words)} exited with {child.returncode}: {(errors or output).strip()[-600:]}")
    return output + errors


def _local_launcher(counts: Sequence[int]) -> list[str]:
    version = _execute(["mpiexec", "--version"], Path())
    binding = "core" if max(counts) <= len(os.sched_getaffinity(0)) else "none"
    if "HYDRA" in version:
        return ["mpiexec", *_LOCAL_HYDRA.split(), "-bind-to", binding]
    return ["mpiexec", *_LOCAL_OPEN_MPI.split(), "--bind-to", "hwthread" if binding == "core" else binding]


def _numbers(kind: type, text: str) -> list:
    numbers = [kind(word) for word in text.split(",")]
    if min(numbers) <= 0:
        raise ValueError(text)
    return numbers


def _known(name: str) -> str:
    if name not in BENCHMARKS:
        raise argparse.ArgumentTypeError(f"no benchmark is called {name}")
    return name


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", type=_known, help=f"some of: {', '.join(BENCHMARKS)} (default: all)")
    parser.add_argument(
        "--ranks", type=partial(_numbers, int), metavar="LIST", help="default: 1,2,4... up to the cores"
    )
    parser.add_argument("--scale", type=float, default=1, help="multiplies the work")
    parser.add_argument("--mpicc", type=shlex.split, default="mpicc", metavar="COMMAND")
    parser.add_argument(
        "--mpiexec", type=shlex.split, metavar="COMMAND", help="default: mpiexec, on this machine alone"
    )
    parser.add_argument(
        "--network", type=float, nargs=2, metavar=("MICROSECONDS", "GB_A_SECOND"), help="also project with these costs"
    )


def report(folder: Path, options: argparse.Namespace) -> int:
    names = [name for name in options.names or BENCHMARKS if (folder / name).exists()]
    counts = options.ranks or [1 << power for power in range(len(os.sched_getaffinity(0)).bit_length())]
    try:
        if not names:
            raise Failure(f"{folder} has no such program")
        with tempfile.TemporaryDirectory() as scratch:
            mpiexec = options.mpiexec or _local_launcher([2, *counts])
            bench = Bench(folder, Path(scratch), options.mpicc, mpiexec, options.scale)
            for name in (*names, "ping_pong"):
                bench.build(name)
            timings = {name: compare(bench, name, counts) for name in names}
            costs = bench.values(2, bench.scratch / "ping_pong")
    except Failure as error:
        print(error, file=sys.stderr)
        return 1
    networks = [Network(costs["latency"][0], costs["bandwidth"][0], "measured between two ranks")]
    if options.network:
        networks.append(Network(options.network[0] / 1e6, options.network[1] * 1e9, "as given"))
    print(*(line for each in networks for line in projection(bench, timings, each)), sep="\n")
    return 0


if __name__ == "__main__":
    arguments = argparse.ArgumentParser(description=__doc__)
    add_arguments(arguments)
    sys.exit(report(Path(__file__).resolve().parent, arguments.parse_args()))
