"""What lowering gives to those who build a model."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple


class Origin(NamedTuple):
    path: str
    """From the top task down, such as `Downscaler.rows`, or `Downscaler.rows.ElevenToThree` for the task it repeats."""
    task: str
    where: str
    first: int
    last: int
    """Lines of the source, from 1. Those of an inner task lie within its parent's."""


@dataclass(frozen=True)
class Lowered:
    """One C file, which includes the user's files by the paths that it was given for them, and defines

        int NAME(long SIZE..., const T *INPUT..., T *OUTPUT...);     0, or a fault, and then it has written nothing
        const char *NAME_fault(int fault);                           what is wrong: a size, or too little memory

    Arrays are row-major, and no output may overlap another array.
    """

    name: str
    source: str
    sizes: tuple[str, ...]
    """The open ones, in the order of the parameters. `*` comes first, if the model has a stream."""
    flags: tuple[str, ...]
    """For the compiler and the linker."""
    sources: tuple[Path, ...]
    """More files to compile and link."""
    origins: tuple[Origin, ...]
    on_device: tuple[str, ...] = ()
    """The paths of the tasks that are allocated to a device."""
    notes: tuple[str, ...] = ()
    """What the user should know, such as an allocation that is not obeyed."""
    outer_loops: tuple[int, ...] | None = None
    """The lines of the function's outermost loops, if nothing else in it touches an array."""
