"""Which transformations and kinds of schedule went into the kernels that really ran."""

import importlib
import json
import os
import pkgutil
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import harness

import loopwright
from fuzz.watch import watcher

SCHEDULES = {
    "threads": r"loop \S+ runs on all cores|tiles run on all cores",
    "vector lanes": r"loop \S+ is vectorised",
    "vector sums": r"the sums of loop \S+ are vectorised",
    "vector maths": r"the maths calls of loop \S+ are vectorised",
    "registers": r"a block of results stays in vector registers",
    "interchange": r"loop \S+ moves inside loop \S+",
    "strips": r"loop \S+ is cut into strips.*",
    "lockstep": r"iterations of loop \S+ run their loops in lockstep",
    "rectangular tiles": r"loops .* are tiled",
    "skewed tiles in time": r"time steps are tiled.*",
    "skewed tiles in space": r"the loops are tiled.*",
    "rows in flight": r"several iterations of loop \S+ are in flight at once",
    **{
        f"BLAS {name}": f"{name} runs on BLAS"
        for name in ("dot", "axpy", "gemv", "ger", "gemm", "syrk", "trsv", "trsm", "trmm", "cholesky", "lu")
    },
}
"""Each with the words in which `explain` tells of it."""


def every_step() -> list[str]:
    modules = (each.name for each in pkgutil.walk_packages(loopwright.__path__, "loopwright."))
    watched = map(importlib.import_module, filter(watcher.TRANSFORMING.fullmatch, modules))
    return [*(label for module in watched for label, _ in watcher.transformations(module)), *SCHEDULES]


def watching(log: Path) -> dict[str, str]:
    """The environment in which a build writes this log."""
    log.write_text("")
    path = [str(Path(watcher.__file__).parent), *filter(None, [os.environ.get("PYTHONPATH")])]
    return {"PYTHONPATH": os.pathsep.join(path), watcher.LOG: str(log)}


def by_kernel(log: Path) -> dict[str, set[str]]:
    found: dict[str, set[str]] = defaultdict(set)
    for row in map(json.loads, log.read_text().splitlines()):
        found[row["kernel"]].update(filter(None, map(_name, row["steps"])))
    return found


def that_ran(steps: Mapping[str, set[str]], trace: Sequence[harness.Row]) -> frozenset[str]:
    return frozenset(
        step
        for row in harness.generated(trace)
        for step in steps.get(row["kernel"], ())
        if row.get("library_calls") or not step.startswith("BLAS")
    )


def _name(step: str) -> str | None:
    if " " not in step:
        return step
    if known := next((name for name, words in SCHEDULES.items() if re.fullmatch(words, step)), None):
        return known
    return f"BLAS {step.split()[0]}" if step.endswith("runs on BLAS") else None
