"""Under an MPI launcher, the ranks of a node divide its processors."""

import os
from pathlib import Path

import harness
import pytest
from runtime.workshop import PROGRAMS, Workshop, run

SRUN = {"SLURM_STEP_TASKS_PER_NODE": "4(x3),2,16(x2)"}


def share(workshop: Workshop, variables: dict[str, str], own: int = 64, quota: int = 1000, node: int = 64) -> int:
    """This process is the launcher, and two scripts stand between it and the rank."""
    program = workshop.build("gcc", workshop.compile("share.c", "-O0"))
    script = ["-c", '"$@" && true', "script"]
    words = [*script, "sh", *script, program, *map(str, (own, quota, os.getpid(), node))]
    return int(run(Path("/bin/sh"), *words, **variables).output)


@pytest.mark.parametrize(
    ("variables", "threads"),
    [
        ({}, 64),
        ({"OMPI_COMM_WORLD_LOCAL_SIZE": "4"}, 16),
        ({"MPI_LOCALNRANKS": "3"}, 21),
        ({"MV2_COMM_WORLD_LOCAL_SIZE": "8"}, 8),
        ({"PALS_LOCAL_SIZE": "12"}, 5),
        ({"PMI_LOCAL_SIZE": "200"}, 1),
        ({"MPI_LOCALNRANKS": "many"}, 64),
        ({"MPI_LOCALNRANKS": "-2"}, 64),
        (SRUN | {"SLURM_NODEID": "0"}, 16),
        (SRUN | {"SLURM_NODEID": "3"}, 32),
        (SRUN | {"SLURM_NODEID": "5"}, 4),
        (SRUN | {"SLURM_NODEID": "6"}, 64),
        (SRUN | {"SLURM_NODEID": "2", "SLURM_CPUS_ON_NODE": "8"}, 2),
        ({"SLURM_STEP_TASKS_PER_NODE": "1(x4)", "OMPI_COMM_WORLD_LOCAL_SIZE": "8"}, 8),
        ({"SLURM_NTASKS": "16", "SLURM_TASKS_PER_NODE": "16", "SLURM_NODEID": "0"}, 64),  # A batch script alone.
    ],
    ids=str,
)
def test_each_launcher(workshop: Workshop, variables: dict[str, str], threads: int) -> None:
    assert share(workshop, variables) == threads


@pytest.mark.parametrize(
    ("machine", "threads"),
    [({"own": 16}, 16), ({"own": 2}, 2), ({"own": 32}, 16), ({"own": 8, "node": 8}, 2), ({"quota": 8}, 2)],
    ids=["own cores", "few cores", "shared socket", "confined launcher", "quota"],
)
def test_four_ranks_that_are_bound(workshop: Workshop, machine: dict[str, int], threads: int) -> None:
    assert share(workshop, {"MPI_LOCALNRANKS": "4"}, **machine) == threads


def test_the_users_number_wins(workshop: Workshop) -> None:
    program, crowded = workshop.program("threads.c"), {"MPI_LOCALNRANKS": "4096"}
    assert run(program, "print_threads", OMP_NUM_THREADS="", **crowded).output == "1 1\n"
    assert run(program, "print_threads", OMP_NUM_THREADS="3", **crowded).output == "3 1\n"


def test_under_mpich(tmp_path: Path) -> None:
    harness.require("mpicc.mpich", "mpiexec.mpich")
    program = harness.build_optimised(PROGRAMS / "ranks.c", tmp_path, env={"LOOPWRIGHT_CC": "mpicc.mpich"})

    def teams(ranks: int) -> list[int]:
        local = ["-launcher", "fork", "-hosts", "127.0.0.1", "-localhost", "127.0.0.1", "-n", str(ranks)]
        outcome = run(
            Path("mpiexec.mpich"), *local, program, OMP_NUM_THREADS="", LOOPWRIGHT_FORCE="1", UCX_TLS="self,sm"
        )
        assert int(outcome.output) == ranks * 849637
        return [row["threads"] for row in harness.generated(outcome.rows)]

    [whole] = teams(1)
    assert teams(2) == [max(1, whole // 2)] * 2
