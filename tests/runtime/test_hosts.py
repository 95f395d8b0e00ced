"""Generated kernels in programs that have threads, fork, use OpenMP, or run short of something."""

import os
from pathlib import Path

import harness
import pytest
from runtime.workshop import PROGRAMS, Outcome, Workshop, run

KERNELS = {"product", "smooth", "ragged_sum"}
PROCESSORS = len(os.sched_getaffinity(0))


def host(workshop: Workshop, loops: tuple[Path, ...], source: str, *flags: str, compiler: str = "gcc") -> Path:
    return workshop.build(compiler, *flags, workshop.compile(source, *flags, compiler=compiler), *loops, "-lm")


@pytest.fixture
def crowds(workshop: Workshop, loops: tuple[Path, ...]) -> Path:
    return host(workshop, loops, "crowds.c")


@pytest.fixture
def shortages(workshop: Workshop, loops: tuple[Path, ...]) -> Path:
    return host(workshop, loops, "shortages.c")


@pytest.fixture(params=["gcc", "clang-19"])
def regions(request: pytest.FixtureRequest, workshop: Workshop, loops: tuple[Path, ...]) -> Path:
    harness.require(request.param)
    return host(workshop, loops, "regions.c", "-fopenmp", compiler=request.param)


def fast_path(outcome: Outcome) -> tuple[int, bool]:
    """The largest team, and whether BLAS ran. Every kernel must have, without a word."""
    assert outcome.messages == ""
    assert harness.functions(outcome.rows) == KERNELS
    return max(row["threads"] for row in outcome.rows), any(row["library_calls"] for row in outcome.rows)


@pytest.mark.parametrize("forced", ["", "1"])
def test_many_threads_start_at_once_and_get_the_same_bits(crowds: Path, forced: str) -> None:
    outcome = run(crowds, "all_start_at_once", LOOPWRIGHT_FORCE=forced)
    assert fast_path(outcome)[0] > 1
    calls = 24 * 3 + 1
    assert [row["calls"] for row in outcome.rows] == [calls] * 3
    assert sum(row["library_calls"] for row in outcome.rows) == calls


@pytest.mark.parametrize(
    "case",
    [
        "a_caller_works_alone_until_processors_are_free",
        "fork_while_others_are_in_kernels",
        "a_kernel_is_no_point_of_cancellation",
    ],
)
def test_beside_other_threads(crowds: Path, case: str) -> None:
    assert fast_path(run(crowds, case, LOOPWRIGHT_FORCE="1")) == (4, True)


def test_threads_that_end_leave_little_behind(crowds: Path) -> None:
    assert not harness.refusals(run(crowds, "threads_that_end_leave_little_behind").rows)


@pytest.mark.parametrize("shared", [False, True])
def test_exit_while_others_are_in_blas(workshop: Workshop, loops: tuple[Path, Path], shared: bool) -> None:
    kernels = workshop.build("gcc", "-shared", loops[0], "-lm", suffix=".so") if shared else loops[0]
    program = host(workshop, (kernels, loops[1]), "crowds.c")
    [row] = run(program, "exit_while_others_are_in_kernels").rows
    assert row["library_calls"] >= 10


def test_exit_while_others_are_in_llvms_openmp(workshop: Workshop, loops: tuple[Path, ...]) -> None:
    harness.require("clang-19")
    program = workshop.build("clang-19", "-fopenmp", workshop.compile("crowds.c"), *loops, "-lm")
    assert fast_path(run(program, "exit_while_others_are_in_any_kernel", LOOPWRIGHT_FORCE="1"))[0] > 1


def test_small_stacks_give_way(crowds: Path) -> None:
    outcome = run(crowds, "stacks_of_every_size")
    assert fast_path(outcome) == (4, True)
    assert os.sysconf("SC_THREAD_STACK_MIN") > 32768 or set(harness.refusals(outcome.rows)) == {"too little stack"}
    assert harness.refusals(run(crowds, "a_fibre").rows) == ["too little stack"] * 3
    assert fast_path(run(crowds, "masks_stay_as_they_were", OMP_STACKSIZE="32 k")) == (1, True)


def test_libgomp_does_not_bind_a_program_without_openmp(crowds: Path) -> None:
    assert fast_path(run(crowds, "masks_stay_as_they_were", OMP_PROC_BIND="true")) == (4, True)


def test_a_pinned_thread_starts_no_workers(crowds: Path) -> None:
    assert fast_path(run(crowds, "a_pinned_thread", OMP_NUM_THREADS="")) == (1, True)


@pytest.mark.parametrize(
    ("flags", "variables"), [(("-fsanitize=thread",), {}), ((), {"LOOPWRIGHT_CHECK": "1"})], ids=["sanitizer", "check"]
)
def test_checks_raise_no_false_alarm(workshop: Workshop, flags: tuple[str, ...], variables: dict[str, str]) -> None:
    name = workshop.folder / f"checked{len(flags)}.o"
    command = [*harness.LOOPWRIGHT, "cc", "-O2", *flags, "-c", PROGRAMS / "loops.c", "-o", name]
    harness.execute(command, workshop.folder, {"LOOPWRIGHT_STRICT": "1", **variables})
    objects = workshop.compile("crowds.c"), name, workshop.compile("loops.c", "-DPLAIN")
    outcome = run(workshop.build("gcc", *flags, *objects, "-lm"), "a_few_start_at_once", LOOPWRIGHT_QUIET="1")
    fast_path(outcome)
    assert all(row["check"]["verdict"] != "differs" for row in outcome.rows if variables)


@pytest.mark.parametrize(
    ("megabytes", "expected"),
    [(0, (1, False)), (12, (1, False)), (45, (1, False)), (150, (4, False)), (400, (4, True)), (2000, (4, True))],
)
def test_little_memory(shortages: Path, megabytes: int, expected: tuple[int, bool]) -> None:
    outcome = run(shortages, "little_memory", MEGABYTES=str(megabytes), OMP_STACKSIZE="8M")
    assert not megabytes or fast_path(outcome) == expected


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ("memory_runs_out_later", (4, True)),
        ("malloc_fails", (1, False)),
        ("malloc_fails_later", (1, True)),
        ("malloc_fails_before_threads_meet_blas", (4, True)),
    ],
)
def test_failing_allocations(shortages: Path, case: str, expected: tuple[int, bool]) -> None:
    assert fast_path(run(shortages, case)) == expected


def test_few_threads_give_the_same_bits(shortages: Path) -> None:
    outcomes = [run(shortages, "few_threads", THREADS=allowed, LOOPWRIGHT_FORCE="1") for allowed in "134"]
    assert [fast_path(outcome)[0] for outcome in outcomes] == [1, 2, 4]
    assert len({outcome.output for outcome in outcomes}) == 1


@pytest.mark.parametrize(
    ("case", "variables", "teams"),
    [
        ("in_a_region", {}, {1}),
        ("in_a_region", {"OMP_NUM_THREADS": "2,3"}, {3}),
        ("in_a_region", {"OMP_NUM_THREADS": "2,3", "OMP_MAX_ACTIVE_LEVELS": "1"}, {1}),
        ("in_a_region", {"OMP_MAX_ACTIVE_LEVELS": "2"}, {max(1, min(4, PROCESSORS // 4))}),
        ("in_tasks", {}, {1}),
        ("in_a_region_of_one", {}, {4}),
        ("between_regions", {}, {3}),
        ("between_regions", {"OMP_NUM_THREADS": "", "MPI_LOCALNRANKS": "64"}, {3 if PROCESSORS != 3 else 1}),
        ("between_regions", {"OMP_THREAD_LIMIT": "2"}, {2}),
        ("between_regions", {"OMP_DYNAMIC": "true"}, {1, 2, 3}),
        ("in_a_child_of_a_region", {}, {1}),
    ],
    ids=str,
)
def test_the_programs_openmp_settings(regions: Path, case: str, variables: dict[str, str], teams: set[int]) -> None:
    team, has_blas = fast_path(run(regions, case, LOOPWRIGHT_FORCE="1", KMP_WARNINGS="0", **variables))
    assert team in teams and has_blas


def test_binding_does_not_shrink_the_team(regions: Path) -> None:
    free, bound = (
        fast_path(run(regions, "with_the_default_team", LOOPWRIGHT_FORCE="1", OMP_NUM_THREADS="", OMP_PLACES=places))
        for places in ("", "cores")
    )
    assert bound == free
