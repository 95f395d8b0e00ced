"""Fuzzes Loopwright with generated loop nests. Exits with 1 on a fault, and leaves a test case for it."""

import argparse
import sys
import tempfile
from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path

import harness

from fuzz import bundle, campaign, families, mangle, steps
from fuzz.choices import Choices
from fuzz.function import Dialect
from fuzz.trial import program


def took_generated_path(trial: campaign.Trial) -> bool:
    return bool(harness.generated(trial.verdict.trace))


def ran_on_the_device(trial: campaign.Trial) -> bool:
    return bool(harness.offloaded(trial.verdict.trace))


def fuzz_nests(options: argparse.Namespace) -> bool:
    settings = replace(campaign.settings_of(options), dialect=options.dialect)
    generate = partial(families.generate, only=options.family, dialect=options.dialect)
    numbers = range(options.first, options.first + options.nests)
    if options.print:
        print(program([generate(f"nest_{n}", Choices(f"{options.seed}/{n}")) for n in numbers], settings))
        return True
    if options.build_only:
        count = bundle.build(generate, options.seed, numbers, settings, options.per_program, options.build_only)
        print(f"{count} of {len(numbers)} nests are sound. To try them: python3 {options.build_only / 'run.py'}")
        return True
    trials = []
    for trial in campaign.run(generate, options.seed, numbers, settings, options.per_program, options.jobs):
        trials.append(trial)
        if len(trials) % 100 == 0:
            print(f"{len(trials)}: {campaign.tally(trials)}", file=sys.stderr, flush=True)
    agreed = [trial for trial in trials if trial.verdict.status == "agreed"]
    print(f"{len(trials)} nests: {campaign.tally(trials)}")
    print(
        f"{sum(map(took_generated_path, agreed)) / max(1, len(agreed)):.0%} of those that agreed took a generated path"
    )
    succeeded = took_generated_path if settings.target == "cpu" else ran_on_the_device
    if settings.target != "cpu":
        print(f"{sum(map(ran_on_the_device, agreed))} of them ran on the target:")
    print(*campaign.shares(agreed, succeeded, "" if options.features else "family"), sep="\n", flush=True)
    counts = Counter(dict.fromkeys(steps.every_step(), 0))
    counts.update(step for trial in agreed for step in trial.verdict.steps)
    print("Of those that agreed, this many ran a kernel that was changed by:")
    print(*(f"  step: {step:44}{count:5}" for step, count in counts.items()), sep="\n", flush=True)
    campaign.report_faults(trials, settings, options, options.family or "nest")
    return not any(trial.verdict.fault for trial in trials)


def fuzz_files(options: argparse.Namespace) -> bool:
    faults = 0
    for number in range(options.first, options.first + options.mangled):
        text = mangle.mangled(Choices(f"{options.seed}/{number}"))
        with tempfile.TemporaryDirectory() as folder:
            fault = mangle.misbehaviour(harness.write(Path(folder), text))
        if fault:
            faults += 1
            options.keep.mkdir(parents=True, exist_ok=True)
            print(f"{harness.write(options.keep, text, f'mangled-{options.seed}-{number}.c')}: {fault}", flush=True)
    print(f"{options.mangled} damaged files: {faults} mishandled")
    return not faults


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m fuzz", description=__doc__)
    parser.add_argument("--nests", type=int, default=100, metavar="N", help="how many (default: 100)")
    parser.add_argument("--family", choices=families.NAMES, help="only nests of this kind")
    parser.add_argument("--language", choices=["c", "c++"], default="c")
    parser.add_argument("--openmp", action="store_true", help="build with -fopenmp, and give loops directives")
    parser.add_argument("--features", action="store_true", help="give the generated share for every feature")
    parser.add_argument("--print", action="store_true", help="print the program instead of trying it")
    parser.add_argument("--build-only", type=Path, metavar="DIR", help="with a script that tries them elsewhere")
    parser.add_argument("--mangled", type=int, metavar="N", help="compile N damaged files instead")
    campaign.add_options(parser)
    options = parser.parse_args()
    options.dialect = Dialect(options.language == "c++", options.openmp, pragmas=True)
    if options.family not in (None, *(family.__name__ for family in families.families_of(options.dialect))):
        parser.error(f"the family {options.family} needs another choice of --language or --openmp")
    if options.openmp and options.fp == "strict":
        parser.error("the sums of an OpenMP program have no fixed order, so --openmp excludes --fp strict")
    if options.target in ("cuda", "opencl") and not (
        options.build_only or options.print or harness.has_device(options.target)
    ):
        parser.error(f"there is no {options.target} device here; --build-only DIR builds for another machine")
    return 0 if (fuzz_files if options.mangled else fuzz_nests)(options) else 1


if __name__ == "__main__":
    sys.exit(main())
