"""What `cc` makes of one source: from the cache, or else from the optimiser."""

import json
import os
from collections.abc import Sequence
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple

from loopwright.build.arguments import CommandLine
from loopwright.build.failure import BuildError
from loopwright.build.files import scratch_folder
from loopwright.build.flags import kernel_flags, toolchain_flags
from loopwright.build.memory import Memory
from loopwright.build.request import Request


class Product(NamedTuple):
    objects: Sequence[bytes] = ()
    """Under `-c` one, and otherwise `Builder.parts`. None if the source has no kernels."""
    warnings: Sequence[str] = ()
    borrowed: Sequence[str] = ()


def product_of(request: Request, line: CommandLine) -> Product:
    """Raises `BuildError` for an internal error, if the options are strict."""
    memory = Memory(request)
    if memory.reading and not memory.reading.may_loop:
        return Product()
    kind = ["object" if line.last("-c") else "parts", *kernel_flags(line, request.options), *_place(request, line)]
    if stored := memory.recall(kind):
        return _unpacked(stored)
    return _made(memory, kind, line) if request.compiler.builds_for_this_machine(toolchain_flags(line)) else Product()


def _place(request: Request, line: CommandLine) -> list[str]:
    """Where nothing knows the working folder, copies of a project share their entries."""
    options = request.options
    knows = line.last("-g.*|-Wa,.*|-fsanitize.*") or options.rules or options.concepts or request.neighbours
    return [str(Path.cwd()), os.environ.get("PWD", "")] if knows else []


def _made(memory: Memory, kind: Sequence[str], line: CommandLine) -> Product:
    from loopwright.build.translation import attempt_afresh  # a hit has no time for these imports

    request = memory.request
    source, options = request.own.source, request.options
    attempt = attempt_afresh(request)
    if options.strict:
        attempt.raise_internal_error()
    product = Product(warnings=attempt.warnings)
    if (translation := attempt.translation) and translation.kernels:
        from loopwright.build.objects import Builder

        try:
            with scratch_folder() as scratch:
                builder = Builder(request.compiler, line, options, scratch)
                made = (
                    [builder.object_file(source, translation)]
                    if line.last("-c")
                    else builder.parts(source, translation)
                )
                product = Product([path.read_bytes() for path in made], attempt.warnings, attempt.borrowed)
        except (BuildError, OSError) as error:
            return Product(warnings=[*attempt.warnings, warning_about(source.name, error, options.strict)])
    memory.remember(kind, attempt, _packed(product))
    return product


def warning_about(name: str | Path, error: Exception, strict: bool) -> str:
    """For an internal error, which is raised instead if `strict`."""
    if strict:
        raise BuildError(f"{name}: internal error: {error}") from None
    return f"{name} is not optimised: internal error: {error}"


def _packed(product: Product) -> bytes:
    head = json.dumps([[*map(len, product.objects)], product.warnings, product.borrowed])
    return b"".join([head.encode(), b"\n", *product.objects])


def _unpacked(stored: bytes) -> Product:
    head, _, rest = stored.partition(b"\n")
    sizes, warnings, borrowed = json.loads(head)
    return Product([rest[start:end] for start, end in pairwise([0, *accumulate(sizes)])], warnings, borrowed)
