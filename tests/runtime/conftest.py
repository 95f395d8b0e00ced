"""One workshop for all the run-time's tests, so that each C file is compiled once."""

from pathlib import Path

import harness
import pytest
from runtime.workshop import PROGRAMS, Workshop


@pytest.fixture(scope="session")
def workshop(tmp_path_factory: pytest.TempPathFactory) -> Workshop:
    return Workshop(tmp_path_factory.mktemp("runtime"))


@pytest.fixture(scope="session")
def loops(workshop: Workshop) -> tuple[Path, Path]:
    """`loops.c` as `loopwright cc` compiles it, and as it is."""
    command = [*harness.LOOPWRIGHT, "cc", "-O2", "-fPIC", "-c", PROGRAMS / "loops.c", "-o", "loops.o"]
    harness.execute(command, workshop.folder, {"LOOPWRIGHT_STRICT": "1"})
    return workshop.folder / "loops.o", workshop.compile("loops.c", "-DPLAIN")


@pytest.fixture(scope="session")
def deferred_cuda(workshop: Workshop) -> str:
    """A folder for LD_LIBRARY_PATH, with stand-ins for CUDA's driver and for cuBLAS."""
    folder = workshop.folder / "deferred"
    folder.mkdir()
    driver, blas = (workshop.compile(name, "-Wno-unused-parameter") for name in ("deferred_cuda.c", "plain_cublas.c"))
    (folder / "libcuda.so.1").symlink_to(library := workshop.build("gcc", "-shared", driver))
    (folder / "libcublas.so.13").symlink_to(workshop.build("gcc", "-shared", blas, library))
    return str(folder)
