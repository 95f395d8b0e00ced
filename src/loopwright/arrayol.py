"""Array models from Python. What `__all__` lists is public; the packages that it comes from are not.

model = arrayol.load("plain.toml")
product = arrayol.compile(model)
c = product(a, b)
"""

import os
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from loopwright.build.failure import BuildError
from loopwright.build.models.interface import using, widest_interface
from loopwright.build.models.linking import library_of
from loopwright.build.models.staging import staged
from loopwright.build.models.support.binding import FaultError, Function
from loopwright.build.models.tables import PROGRAM
from loopwright.build.settings import read_options
from loopwright.errors import InputError
from loopwright.model import files
from loopwright.model.check import Checked, check
from loopwright.model.language import (
    Allocation,
    Compound,
    Delay,
    Elementary,
    Implementation,
    Link,
    Model,
    Port,
    Processor,
    Repeated,
    Reshape,
    Task,
    Tiler,
)
from loopwright.options import Target

__all__ = [
    "Allocation",
    "BuildError",
    "Checked",
    "Compound",
    "Delay",
    "Elementary",
    "FaultError",
    "Function",
    "Implementation",
    "InputError",
    "Link",
    "Model",
    "Port",
    "Processor",
    "Repeated",
    "Reshape",
    "Task",
    "Tiler",
    "check",
    "compile",
    "load",
    "save",
]


def load(path: str | os.PathLike[str]) -> Model:
    """From a .toml or a .uml file."""
    return files.load(Path(path))


def save(model: Model, path: str | os.PathLike[str]) -> None:
    """As TOML or as UML, by the suffix."""
    files.save(model, Path(path))


def compile(
    model: Model,
    sizes: Mapping[str, int] | None = None,
    *,
    target: Target | None = None,
    fp: Literal["default", "strict"] | None = None,
    use: Mapping[str, str] | None = None,
) -> Function:
    """Check and build a model, and load it into this process. Raises `InputError`, or `BuildError` from the linker.

    `sizes` are fixed. The others come from the arrays of each call, if `Checked.open_sizes` has them.
    `use` names an implementation for some tasks.
    """
    model, options = using(model, use or {}), read_options(target=target, fp=fp)
    checked = check(model, sizes)
    with staged(widest_interface(model, sizes or {}, checked), options, ["-fPIC"]) as stage:
        library = library_of(stage)
        for warning in (*checked.warnings, *stage.lowered.notes, *library.warnings):
            warnings.warn(warning, stacklevel=2)
        return Function(library.path, PROGRAM)
