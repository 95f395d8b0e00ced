"""A folder of fuzzed programs and their right answers, to be run on a machine that has the device."""

import json
import os
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

import comparing
import harness

from fuzz import bundle_runner
from fuzz.bundle_runner import FORMAT, LISTING
from fuzz.campaign import Generator
from fuzz.choices import Choices
from fuzz.trial import Settings, environment_of, program, sound_answers

_PORTABLE = {"x86_64": ["-march=x86-64-v3"], "aarch64": ["-march=armv8-a"]}


def build(
    generate: Generator, seed: int, numbers: Sequence[int], settings: Settings, per_program: int, folder: Path
) -> int:
    """Returns how many nests it holds. Those that would have an excuse for a difference are left out."""
    folder.mkdir(parents=True, exist_ok=True)
    flags = [*settings.flags, *_PORTABLE.get(os.uname().machine, ()), "-s"]
    entries = []
    for start in range(0, len(numbers), per_program):
        batch = numbers[start : start + per_program]
        nests = [generate(f"nest_{number}", Choices(f"{seed}/{number}")) for number in batch]
        name = f"program-{seed}-{batch[0]}"
        with tempfile.TemporaryDirectory() as scratch:
            source = harness.write(Path(scratch), program(nests, settings), f"program{settings.suffix}")
            shutil.copy(harness.build_optimised(source, source.parent, flags, options=settings.options), folder / name)
            answers = sound_answers(nests, source, settings)
        entries += [
            {
                "name": f"--seed {seed} --first {batch[place]}",
                "command": [name, str(place)],
                "environment": environment_of(nests[place]) | {"OMP_NUM_THREADS": str(settings.threads[-1])},
                "tolerance": 0 if settings.strict else nests[place].tolerance,
                "expected": expected,
            }
            for place, expected in answers.items()
        ]
    (folder / LISTING).write_text(json.dumps({"format": FORMAT, "target": settings.target, "nests": entries}))
    shutil.copy(bundle_runner.__file__, folder / "run.py")
    shutil.copy(comparing.__file__, folder)
    return len(entries)
