"""Kernels from a few lines of C, and their loops as short text."""

import re
from dataclasses import replace
from pathlib import Path

from loopwright.ir.kernel import Kernel
from loopwright.ir.names import Names
from loopwright.ir.tree import Assign, Block, If, Loop
from loopwright.lift.region import lift
from loopwright.plan.hand_tuning import without_hand_tuning
from loopwright.plan.scalars import with_plain_scalars
from loopwright.source import parse

HEAD = """
#define MIN(x, y) ((x) < (y) ? (x) : (y))
void f(int m, int n, int k, int w, double alpha, const double *a, const double *b, double *c)
"""


def lifted(folder: Path, text: str) -> tuple[Kernel, Names]:
    """With private scalars, as the transformations expect it."""
    path = folder / "snippet.c"
    path.write_text(f"{HEAD}{{ {text} }}\n")
    unit = parse(path, [], ["gcc"], "c")
    (function,) = unit.functions
    kernel = lift(unit, function, function.definition().body.statements)
    names = Names(kernel.names)
    return replace(kernel, body=with_plain_scalars(kernel.body, names)), names


def undone(folder: Path, text: str, may_regroup: bool = True) -> Kernel:
    return without_hand_tuning(*lifted(folder, text), may_regroup)


def outline(block: Block) -> str:
    """A loop is its counter's first letter and its body in brackets, a branch is `?`, an assignment is its array."""
    return " ".join(map(_outline, block))


def _outline(node: object) -> str:
    match node:
        case Loop():
            return f"{node.counter.name[0]}({outline(node.body)})"
        case If():
            return "?" + "".join(f"({outline(block)})" for block in node.blocks if block)
        case Assign():
            return re.sub(r"_\d+$", "", node.target.array.name)
    return type(node).__name__


def reasons(kernel: Kernel) -> set[str]:
    return {each.otherwise for each in kernel.assumptions}
