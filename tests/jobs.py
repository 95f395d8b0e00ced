"""Builds a program for `mpi`, and runs it as a job whose ranks all stay on this machine.

def test_product(tmp_path):
    program = jobs.build(harness.write(tmp_path, SOURCE), tmp_path)
    assert jobs.run(program, 3, force=True).trace[0]["devices"] == 3
"""

import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

import harness

TIMEOUT = 120.0
_HYDRA = ("-launcher", "fork", "-hosts", "127.0.0.1", "-localhost", "127.0.0.1")
LAUNCHERS = {
    "wheel": (str(Path(sys.executable).with_name("mpiexec")), *_HYDRA),
    "mpich": ("mpiexec.mpich", *_HYDRA),
    "openmpi": ("mpiexec.openmpi", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"),
}
LOCAL = {
    "FI_PROVIDER": "shm",
    "UCX_TLS": "self,sm",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_pml": "ob1",
}
"""Settings that keep either library to shared memory and loopback."""


def build(source: Path, folder: Path, flags: Sequence[str] = (), *, options: str = "", target: str = "mpi") -> Path:
    return harness.build_optimised(source, folder, flags, options=options, env={"LOOPWRIGHT_TARGET": target})


def command(ranks: int, launcher: str = "wheel") -> list[str]:
    """The words before the program's own."""
    harness.require(LAUNCHERS[launcher][0])
    settings = [f"{name}={value}" for name, value in LOCAL.items() if name not in os.environ]
    return ["env", *settings, *LAUNCHERS[launcher], "-n", str(ranks)]


def run(
    program: Path,
    ranks: int,
    *arguments: str,
    force: bool = False,
    launcher: str = "wheel",
    env: Mapping[str, str] | None = None,
) -> harness.Run:
    """As `harness.run`, for a job that must succeed."""
    return harness.run(program, *arguments, force=force, env=env, timeout=TIMEOUT, under=command(ranks, launcher))


def attempt(
    program: Path, ranks: int, *arguments: str, launcher: str = "wheel", env: Mapping[str, str] | None = None
) -> subprocess.CompletedProcess[str]:
    """For a job that may fail, but not hang."""
    words = [*command(ranks, launcher), program, *arguments]
    return harness.execute(words, program.parent, env, timeout=TIMEOUT, must_succeed=False)


def company(target: str, count: int) -> tuple[list[str], dict[str, str]]:
    """The words before a program, and its settings, for so many ranks or devices: PoCL's, or logical ones on a card."""
    if target.startswith("mpi"):
        return command(count), {}
    if target == "cpu" or count == 1:
        return [], {}
    several = {"POCL_DEVICES": " ".join(["pthread"] * count)}
    if target == "cuda" or any(each.is_gpu for each in harness.inventory(target).devices):
        several = {"LOOPWRIGHT_LOGICAL_DEVICES": str(count)}
    return [], several | {"LOOPWRIGHT_DEVICES": str(count)}
