"""Applies random sequences of loop actions to generated nests, and compares every bit of what they compute.

PYTHONPATH=tests python -m fuzz.loop_actions --nests 200 --seed 1
"""

import argparse
import random
import sys
import tempfile
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import harness

from fuzz import families, tangles
from fuzz.calls import Nest
from fuzz.choices import Choices
from fuzz.function import PLAIN_C, Dialect
from fuzz.trial import SANITIZERS, Settings, program
from loopwright.aspects import catalogue  # noqa: F401  (it fills the model)
from loopwright.aspects.points import root_of
from loopwright.aspects.program.program import Program
from loopwright.aspects.refusal import Refusal

ROUNDS, ATTEMPTS, PER_PROGRAM, LONGEST = 4, 12, 10, 12_000
_ENVIRONMENT = {"ASAN_OPTIONS": "detect_leaks=0", "OMP_WAIT_POLICY": "passive", "OMP_NUM_THREADS": "3"}
_WEIGHTS = {"interchange": 5, "tile": 5, "unrollAndJam": 4, "fission": 4, "fuse": 6, "parallelize": 2}
_WEIGHTS |= {"coalesce": 1, "unroll": 0.6}


@dataclass
class Tally:
    nests: int = 0
    """Those that were changed, and compared."""
    applied: Counter = field(default_factory=Counter)
    refused: Counter = field(default_factory=Counter)
    faults: list[str] = field(default_factory=list)


def _size(rng: random.Random):
    return rng.choice([1, 2, 3, 4, 7, "fuzz_tile", "fuzz_tile - 2", "fuzz_tile - 9"])


def _suits(name: str, loop) -> bool:
    """Whether its shape leaves the question to the analysis."""
    if name in ("interchange", "tile"):
        return bool(outer := loop.ancestor("loop")) and outer.body.stmts == [loop]
    if name == "fuse":
        return any(each.instance_of("loop") for each in loop.siblings_right[:1])
    inside = [each.instance_of("loop") for each in loop.body.stmts]
    return {"fission": len(inside) > 1, "coalesce": inside == [True], "unrollAndJam": any(inside)}.get(name, True)


def _attempt(rng: random.Random, name: str, loops: list) -> str:
    """Raises `Refusal`."""
    suitable = [each for each in loops if _suits(name, each)]
    loop = other = rng.choice(suitable if suitable and rng.random() < 0.9 else loops)
    while (outer := other.ancestor("loop")) and (other is loop or (_suits("tile", other) and rng.random() < 0.5)):
        other = outer
    arguments = {
        "interchange": [other],
        "tile": [_size(rng), other] if rng.random() < 0.9 else [_size(rng)],
        "unrollAndJam": [rng.choice([2, 3])],
        "unroll": [rng.choice([2, 3, 4, "full"] if (loop.iterations or 9) < 9 else [2, 3])],
        "parallelize": [{"regroup": False, "schedule": "static, 1"}],
    }.get(name, [])
    if name == "tile" and rng.random() < 0.25:
        loop, arguments = other, [[_size(rng), _size(rng)]]
    place = loop.line
    getattr(loop, name)(*arguments)
    return f"{name} on line {place}"


def _weave(source: Path, nests: list[Nest], seed: str, flags: list[str], tally: Tally):
    woven = Program([source], flags)
    functions = {each.name: each for each in root_of(woven).descendants("function") if each.body}
    done: dict[str, list[str]] = {each.name: [] for each in nests}
    generators = {each.name: random.Random(f"{seed}/{each.name}") for each in nests}
    for _ in range(ROUNDS):
        assert woven.settle(), f"{source}: {woven.error}"
        for nest in (each for each in nests if each.name in functions and len(functions[each.name].code) < LONGEST):
            rng = generators[nest.name]
            loops = [each for each in functions[nest.name].descendants("loop") if not each.is_fallback]
            for name in rng.choices(list(_WEIGHTS), list(_WEIGHTS.values()), k=ATTEMPTS if loops else 0):
                try:
                    done[nest.name].append(_attempt(rng, name, loops))
                except Refusal:
                    tally.refused[name] += 1
                else:
                    tally.applied[name] += 1
                    break
    return woven.woven()[0].text, done


def _answer(built: Path, number: int) -> str:
    return harness.execute([built, str(number)], built.parent, _ENVIRONMENT, timeout=120).stdout


def try_program(nests: list[Nest], folder: Path, seed: str, dialect: Dialect, tally: Tally) -> None:
    settings = Settings(strict=True, dialect=dialect)
    folder.mkdir(parents=True, exist_ok=True)
    text = "int fuzz_tile = 5;\n" + program(nests, settings)
    source = harness.write(folder, text, f"original{settings.suffix}")
    changed, done = _weave(source, nests, seed, settings.language_flags, tally)
    (folder / f"woven{settings.suffix}").write_bytes(changed)
    command = ["g++" if dialect.cpp else "gcc", "-w", "-fopenmp", "-ffp-contract=off", *settings.flags, *SANITIZERS]
    for name in ("original", "woven"):
        harness.execute([*command, name + settings.suffix, "-lm", "-o", name], folder)
    for number, nest in enumerate(nests):
        expected = None
        with suppress(harness.CommandFailed):  # The sanitizers find that the nest itself is not defined.
            expected = _answer(folder / "original", number) if done[nest.name] else None
        if expected is None:
            continue
        tally.nests += 1
        try:
            fault = "it differs" * (_answer(folder / "woven", number) != expected)
        except harness.CommandFailed as error:
            fault = str(error)[:600]
        tally.faults += [f"{folder}: {nest.name}, after {', '.join(done[nest.name])}: {fault}"] * bool(fault)


def campaign(numbers: range, seed: int, folder: Path, dialect: Dialect = PLAIN_C) -> Tally:
    """Every other nest is a tangle, and the rest are those that the compiler is fuzzed with."""
    tally = Tally()
    for first in numbers[::PER_PROGRAM]:
        nests = [
            tangles.generate(f"nest_{n}", random.Random(f"{seed}/{n}"))
            if n % 2
            else families.generate(f"nest_{n}", Choices(f"{seed}/{n}"), dialect=dialect)
            for n in range(first, min(first + PER_PROGRAM, numbers.stop))
        ]
        try_program(nests, folder / str(first), str(seed), dialect, tally)
    return tally


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nests", type=int, default=100)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cpp", action="store_true")
    options = parser.parse_args()
    folder = Path(tempfile.mkdtemp(prefix="loop-actions-"))
    numbers = range(options.first, options.first + options.nests)
    tally = campaign(numbers, options.seed, folder, Dialect(cpp=options.cpp))
    print(f"{tally.nests} nests were changed and compared, with {len(tally.faults)} faults. They are in {folder}")
    for name in _WEIGHTS:
        print(f"{name}: {tally.applied[name]} applied, {tally.refused[name]} refused")
    print(*tally.faults, sep="\n")
    return bool(tally.faults)


if __name__ == "__main__":
    sys.exit(main())
