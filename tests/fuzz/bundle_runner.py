"""Runs the fuzzed programs in this folder. Exits with 1 on a fault, or if no nest ran on the target.

Any arguments go before each program, as in `run.py compute-sanitizer --error-exitcode 1 --log-file /dev/stderr`.
"""

import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from comparing import difference

FORMAT, LISTING = 1, "nests.json"
_FOLDER = Path(__file__).resolve().parent
_SECONDS = 120


def attempt(nest: dict[str, Any]) -> tuple[str, set[str]]:
    """What is wrong, if anything, and the paths that its kernels took."""
    program, *arguments = nest["command"]
    command = [*sys.argv[1:], _FOLDER / program, *arguments]
    with tempfile.NamedTemporaryFile("r") as trace:
        env = os.environ | nest["environment"] | {"LOOPWRIGHT_FORCE": "1", "LOOPWRIGHT_TRACE": trace.name}
        try:
            done = subprocess.run(command, env=env, capture_output=True, text=True, errors="replace", timeout=_SECONDS)
        except subprocess.TimeoutExpired:
            return f"hung for {_SECONDS} s", set()
        if done.returncode:
            return f"exited with {done.returncode}: {done.stderr[-400:]}", set()
        return difference(nest["expected"], done.stdout, nest["tolerance"]), {json.loads(row)["path"] for row in trace}


def main() -> int:
    listing = json.loads((_FOLDER / LISTING).read_text())
    if listing["format"] != FORMAT:
        sys.exit(f"{LISTING} has another format than this script")
    nests, target = listing["nests"], listing["target"]
    faults = on_target = 0
    with ThreadPoolExecutor(min(8, len(os.sched_getaffinity(0)))) as pool:
        for nest, (fault, paths) in zip(nests, pool.map(attempt, nests), strict=True):
            faults += bool(fault)
            on_target += target in paths
            if fault:
                print(f"{nest['name']} ({' '.join(nest['command'])}): {fault}", flush=True)
    print(f"{len(nests)} nests: {faults} faults, {on_target} on {target}")
    return 1 if faults or not on_target else 0


if __name__ == "__main__":
    sys.exit(main())
