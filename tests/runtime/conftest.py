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
