"""Tries many random models. Run it from `tests`."""

import argparse
import shutil
import sys
import tempfile
import traceback
from collections import Counter
from pathlib import Path

from array_models.features import FEATURES
from array_models.trial import tried

parser = argparse.ArgumentParser(prog="python -m array_models", description=__doc__)
parser.add_argument("--seed", type=int, default=0, help="the first")
parser.add_argument("--models", type=int, default=100)
parser.add_argument("--target", default="cpu", choices=["cpu", "cuda", "opencl"])
options = parser.parse_args()

faults, counts = 0, Counter(dict.fromkeys(sorted(FEATURES), 0))
for seed in range(options.seed, options.seed + options.models):
    folder = Path(tempfile.mkdtemp(prefix=f"model-{seed}-"))
    try:
        outcome = tried(seed, options.target, folder)
    except Exception:
        faults += 1
        print(f"seed {seed}, kept in {folder}\n{traceback.format_exc()[-1500:]}", flush=True)
        continue
    shutil.rmtree(folder)
    if options.target in outcome.paths:
        counts.update(["all", outcome.kind, *outcome.features])
print(f"{options.models} models, {faults} faults. With a kernel on {options.target}:")
print(", ".join(f"{name} {count}" for name, count in counts.items()))
sys.exit(bool(faults))
