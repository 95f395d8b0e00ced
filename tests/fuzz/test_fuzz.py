"""A short run of the fuzzer, and checks that it would notice a fault."""

import sys
from functools import partial
from pathlib import Path

import harness
import pytest

from fuzz import bundle, campaign, mangle, steps
from fuzz.choices import Choices
from fuzz.families import generate
from fuzz.function import Dialect
from fuzz.shrink import shrink
from fuzz.trial import Settings


@pytest.mark.parametrize(
    ("seed", "settings"),
    [(1, Settings(threads=(1, 3, 8))), (2, Settings(strict=True)), (3, Settings(sanitize=True))],
    ids=["threads", "strict", "sanitized"],
)
def test_nests_keep_their_answers(seed: int, settings: Settings) -> None:
    trials = list(campaign.run(generate, seed, range(20), settings))

    assert not [(trial.seed, trial.verdict.detail) for trial in trials if trial.verdict.fault]
    assert sum(bool(harness.generated(trial.verdict.trace)) for trial in trials) >= len(trials) // 2


@pytest.mark.parametrize("dialect", [Dialect(cpp=True, pragmas=True), Dialect(openmp=True)], ids=["c++", "openmp"])
def test_other_dialects_keep_their_answers(dialect: Dialect) -> None:
    trials = list(campaign.run(partial(generate, dialect=dialect), 4, range(8), Settings(dialect=dialect)))

    assert [trial.verdict.status for trial in trials] == ["agreed"] * len(trials)
    assert sum(bool(harness.generated(trial.verdict.trace)) for trial in trials) >= len(trials) // 2


def test_a_bundle_runs_on_a_bare_python_and_notices_a_wrong_answer(tmp_path: Path) -> None:
    count = bundle.build(partial(generate, only="maths"), 1, range(2), Settings(), 2, tmp_path / "built")
    folder = (tmp_path / "built").rename(tmp_path / "moved")
    command = [sys.executable, "-S", "-E", folder / "run.py"]
    assert f"{count} nests: 0 faults, {count} on cpu" in harness.execute(command, tmp_path).stdout

    listing = folder / bundle.LISTING
    listing.write_text(listing.read_text().replace('"expected": "', '"expected": "1', 1))
    done = harness.execute(command, tmp_path, must_succeed=False)

    assert (done.returncode, done.stdout.count("where the original prints")) == (1, 1)


def test_only_steps_that_changed_a_kernel_are_counted() -> None:
    trials = campaign.run(partial(generate, only="maths"), 1, range(4), Settings())

    seen = {step for trial in trials for step in trial.verdict.steps}

    assert {"vector_maths.with_vector_maths", "threads"} <= seen <= set(steps.every_step())
    assert not seen & {"pivots.read_pivots", "unpeeling.unpeel", "BLAS gemm"}


@pytest.mark.parametrize("number", range(6))
def test_a_damaged_file_gets_no_traceback(number: int, tmp_path: Path) -> None:
    assert not mangle.misbehaviour(harness.write(tmp_path, mangle.mangled(Choices(f"1/{number}"))))


def test_a_compiler_that_drops_an_iteration_is_caught(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    faulty = """
import pathlib, subprocess, sys
source = pathlib.Path(next(word for word in sys.argv if word.endswith(".c")))
driver, nests = source.read_text().split("/* The nests. */")
source.write_text(driver + nests.replace("i = 0;", "i = 1;"))
sys.exit(subprocess.call(["gcc", *sys.argv[2:]]))
"""
    monkeypatch.setattr(harness, "LOOPWRIGHT", (sys.executable, harness.write(tmp_path, faulty, "faulty.py")))

    trials = campaign.run(generate, 1, range(6), Settings())

    assert "wrong" in {trial.verdict.status for trial in trials}


def test_shrinking_keeps_the_cause_and_drops_the_rest() -> None:
    seed = next(str(n) for n in range(1000) if "while (" in generate("nest", Choices(str(n)), "freeform").body)
    before = generate("nest", Choices(seed), "freeform")

    after = shrink(lambda c: generate("nest", c, "freeform"), Choices(seed), lambda nest: "while (" in nest.body, 600)

    assert "while (" in after.body
    assert len(after.text) < len(before.text) / 2
