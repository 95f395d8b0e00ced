"""The files and flags given to `run`, `optimize` or `explain`: checked, then translated."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path

from loopwright import process
from loopwright.build.arguments import CommandLine, Flag, Input, Source, parse, spell
from loopwright.build.compiler import Compiler, find_compiler
from loopwright.build.flags import toolchain_flags
from loopwright.build.translation import Attempt, attempt_translation
from loopwright.errors import InputError
from loopwright.optimiser.findings import Finding, Translation
from loopwright.options import Options


@dataclass(frozen=True)
class Project:
    line: CommandLine
    compiler: Compiler
    """The C++ compiler if any source is in C++."""


@dataclass(frozen=True)
class Analysis:
    attempts: tuple[Attempt, ...]

    @property
    def findings(self) -> list[Finding]:
        """A header's loops are listed once, unless its includers differ about them."""
        found = (finding for each in self.attempts if each.translation for finding in each.translation.findings)
        return list({(it.span.path.resolve(), it.span.start, it.function, it.status): it for it in found}.values())

    @property
    def translations(self) -> list[Translation]:
        return [attempt.translation for attempt in self.attempts if attempt.translation]

    @property
    def warnings(self) -> list[str]:
        return [warning for attempt in self.attempts for warning in attempt.warnings]

    @property
    def with_kernels(self) -> dict[Source, Translation]:
        return {a.source: a.translation for a in self.attempts if a.translation and a.translation.kernels}


def load_project(arguments: Sequence[str]) -> Project:
    line = parse(arguments)
    if line.incomplete:
        raise InputError(f"{line.incomplete} needs a value")
    if line.output is not None:
        raise InputError("this command takes no -o; `loopwright cc` builds a program to keep")
    if stage := line.last("-[ESM]|-MM|-fsyntax-only"):
        raise InputError(f"this command takes no {stage}; `loopwright cc` does")
    for before, item in pairwise((None, *line.items)):
        if isinstance(item, Input):
            _require_file(item.name, before)
    if not line.sources:
        given = f"{line.inputs[0].name} is not a C or C++ source" if line.inputs else "no C or C++ file was given"
        raise InputError(f"{given}; name a .c or .cpp file, or put `-x c` or `-x c++` before another")
    compiler = find_compiler("c++" if any(source.language == "c++" for source in line.sources) else "c")
    items = (*parse(compiler.flags).items, *line.items)
    # Dependency files and dumps would land among the user's files.
    kept = [item for item in items if not (isinstance(item, Flag) and (item.name == "-c" or item.reports))]
    return Project(CommandLine(tuple(kept)), compiler)


def analyse(project: Project, options: Options) -> Analysis:
    """Translate every source. Whether the code is valid is for the real compiler to say, in its own words."""
    line, compiler = project.line, project.compiler
    sources = list(dict.fromkeys(line.sources))
    jobs: list[Callable[[], object]] = [
        partial(compiler.accept, [*spell([*line.compile_flags, *sources]), "-fsyntax-only"]),
        partial(_require_this_machine, project),
        *(partial(attempt_translation, source, line, compiler, options) for source in sources),
    ]
    attempts = tuple(result for result in process.side_by_side(jobs) if isinstance(result, Attempt))
    if options.strict:
        for attempt in attempts:
            attempt.raise_internal_error()
    return Analysis(attempts)


def _require_this_machine(project: Project) -> None:
    if not project.compiler.builds_for_this_machine(toolchain_flags(project.line)):
        raise InputError("Loopwright optimises 64-bit programs for this machine, and the compiler builds for another")


def _require_file(name: str, before: Flag | Input | None) -> None:
    if name == "-":
        raise InputError("this command reads sources from files, not from standard input")
    if not os.path.exists(name):  # noqa: PTH110
        option = before.name if isinstance(before, Flag) and before.value is None else ""
        doubt = f", and {option} is not an option that takes a value" if re.fullmatch(r"--[^=]+", option) else ""
        if not doubt and re.fullmatch(r"[\d.]+", name):
            doubt = "; a program's own arguments go after `--`"
        raise InputError(f"{name}: no such file{doubt}")
    if not Path(name).is_file():
        raise InputError(f"{name} is {'a folder' if Path(name).is_dir() else 'not a plain file'}; name source files")
    if not os.access(name, os.R_OK):
        raise InputError(f"{name}: permission denied")
