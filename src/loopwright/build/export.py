"""The files of a folder that builds the optimised program without Loopwright.

Makefile
src/        the user's files in their own layout, rewritten, with NAME.kernels.c beside those that have kernels
src-N/      where there are several sources, one whose headers were rewritten for it, with its own copies of them
runtime/    the run-time's sources
"""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product as pairs
from pathlib import Path

from loopwright import process, runtime
from loopwright.build.arguments import CommandLine, Flag, Input, Source, spell
from loopwright.build.compiler import find_compiler
from loopwright.build.flags import RUNTIME_FLAGS, baseline_flags, kernel_flags, source_flags, toolchain_flags
from loopwright.build.makefile import OBJECTS, Compilation, Recipe, makefile
from loopwright.build.output_folder import write_folder
from loopwright.build.project import Analysis, Project, analyse
from loopwright.build.runtime_object import blas_definitions
from loopwright.options import Options

_SEARCHES = ("-I", "-iquote", "-isystem", "-idirafter")
_INCLUDES = ("-include", "-imacros")
_FATAL = re.compile(r"-Werror.*|-pedantic-errors")


@dataclass(frozen=True)
class Export:
    folder: Path
    product: str
    """What `make` builds there."""
    analysis: Analysis


def export(project: Project, options: Options, folder: Path) -> Export:
    options = replace(options, standalone=True)
    line = project.line.followed_by(*baseline_flags(project.line), *source_flags(options))
    project = replace(project, line=line)
    analysis = analyse(project, options)
    sources = list(dict.fromkeys(line.sources))
    headers = dict(zip(sources, process.side_by_side(partial(_headers, project, s) for s in sources), strict=True))
    included = [name for names in headers.values() for name in names]
    originals = [*included, *(item.name for item in line.inputs)]
    searched = {f.value for f in line.flags if f.name in _SEARCHES and f.value and _supplies(f.value, included)}
    root = os.path.commonpath([*(_absolute(name).parent for name in originals), *map(_absolute, searched)])

    def place(name: str, tree: str = "src") -> str:
        return str(tree / _absolute(name).relative_to(root))

    files = {place(item.name): Path(item.name).read_bytes() for item in line.inputs if item not in sources}
    compilations = []
    trees = {"src": "FLAGS"}
    for source in sources:
        translation, tree = analysis.with_kernels.get(source), "src"
        rewritten = translation.headers if translation else {}
        if rewritten and len(sources) > 1:
            tree = f"src-{len(trees)}"
            trees[tree] = f"FLAGS_{len(trees)}"
        path, own = place(source.name, tree), {place(name, tree): Path(name) for name in headers[source]}
        files |= {copy: rewritten.get(real.resolve()) or real.read_bytes() for copy, real in own.items()}
        files[path] = source.path.read_bytes()
        compilations.append(Compilation(path, trees[tree], source.language, list(own)))
        if translation:
            companion = _unused(str(Path(path).with_suffix(".kernels.c")), files)
            files |= {path: translation.source, companion: os.fsencode(translation.kernels)}
            compilations.append(Compilation(companion, "KERNEL_FLAGS", None, ["runtime/loopwright.h"]))
    if analysis.with_kernels:
        library = {f"runtime/{path.relative_to(runtime.FOLDER)}": path.read_bytes() for path in runtime.sources()}
        files |= library
        compilations.append(Compilation("runtime/loopwright.c", "RUNTIME_FLAGS", None, sorted(library)))

    has_main = any(process.side_by_side(partial(_defines_main, project, source) for source in sources))
    product = "program" if has_main else f"lib{re.sub(r'[^A-Za-z0-9_-]', '_', sources[0].path.stem)}.a"
    compilers = {source.language: find_compiler(source.language).command for source in sources}
    # The compiler has accepted the user's text under these. Their style is not for the inserted calls to meet.
    flags = [flag for flag in line.compile_flags if not (analysis.with_kernels and _FATAL.fullmatch(flag.name))]
    variables = {
        **{name: spell(list(_relocated(flags, searched, partial(place, tree=tree)))) for tree, name in trees.items()},
        "KERNEL_FLAGS": [
            *kernel_flags(line, options, any(it.exact for it in analysis.with_kernels.values())),
            "-Iruntime",
        ],
        "RUNTIME_FLAGS": [*toolchain_flags(line), *RUNTIME_FLAGS, *blas_definitions(options.blas)],
        "LIBRARIES": [*spell(list(_link_items(line, place))), "-lm"],
    }
    files["Makefile"] = os.fsencode(makefile(Recipe(product, compilers, variables, compilations)))
    write_folder(folder, files, inputs=[Path(name) for name in originals], reserved=[product, OBJECTS])
    for name, tree in pairs(searched, trees):  # `-I a` may serve only `#include "../b/x.h"`
        (folder / place(name, tree)).mkdir(parents=True, exist_ok=True)
    return Export(folder, product, analysis)


def _headers(project: Project, source: Source) -> list[str]:
    """Those under the user's -isystem folders too: another machine has only the compiler's own."""
    flags = project.line.compile_flags
    systems = [flag for flag in flags if flag.name in ("-isystem", "-idirafter")]
    ordinary = [*(flag for flag in flags if flag not in systems), *(Flag("-I", flag.value) for flag in systems)]
    return project.compiler.headers(source, ordinary)


def _defines_main(project: Project, source: Source) -> bool:
    """Asked of the compiler, since `main` may come from a macro or sit under an `#if`."""
    words = [*spell([*project.line.compile_flags, source]), "-O0", "-g0", "-fno-lto", "-w", "-S", "-o", "-"]
    return bool(re.search(rb"^main:", project.compiler.require(f"looking for main in {source.name}", words), re.M))


def _supplies(folder: str, headers: Sequence[str]) -> bool:
    return any(Path(header).absolute().is_relative_to(Path(folder).absolute()) for header in headers)


def _relocated(flags: Sequence[Flag], searched: set[str], place: Callable[[str], str]) -> Iterator[Flag]:
    for flag in flags:
        value = flag.value or ""
        if (flag.name in _SEARCHES and value in searched) or (flag.name in _INCLUDES and Path(value).is_file()):
            try:
                yield Flag(flag.name, place(value))
            except ValueError:  # a system header, named by its whole path
                yield flag
        elif flag.name not in _SEARCHES or Path(value).is_absolute():
            yield flag


def _link_items(line: CommandLine, place: Callable[[str], str]) -> Iterator[Flag | Input]:
    for item in line.items:
        if isinstance(item, Flag) and item.links:
            yield Flag("-L", str(_absolute(item.value or ""))) if item.name == "-L" else item
        elif isinstance(item, Input) and not isinstance(item, Source):
            yield Input(place(item.name), item.language)


def _unused(name: str, files: Mapping[str, bytes]) -> str:
    return _unused(name.removesuffix(".c") + "_.c", files) if name in files else name


def _absolute(name: str) -> Path:
    """Without following links, so that files keep the names and the neighbours that includes know them by."""
    return Path(os.path.normpath(Path(name).absolute()))
