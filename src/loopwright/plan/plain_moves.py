"""The refusal of a lone loop that only fills or copies integers.

Compilers make `memset` or `memcpy` of it. Non-numerical programs are full of such loops, nearly all short, and a kernel
would have each of their files compiled twice.
"""

from __future__ import annotations

from loopwright.ir.expr import Access, Expr, Op
from loopwright.ir.kernel import Kernel
from loopwright.ir.refusal import Declined
from loopwright.ir.tree import Assign, Loop, Node, Repeat, Undefine, walk


def refuse_plain_moves(kernel: Kernel) -> None:
    loops = [node for node in walk(kernel.body) if isinstance(node, Loop | Repeat)]
    if len(loops) == 1 and not kernel.claims and not kernel.growths and all(map(_moves_an_integer, loops[0].body)):
        raise Declined("too-small", None, "it only fills or copies integers, which the compiler does as well")


def _moves_an_integer(node: Node) -> bool:
    if isinstance(node, Assign):
        return not node.target.type.floating and not node.target.indirections and _is_plain(node.value)
    return isinstance(node, Undefine)


def _is_plain(value: Expr) -> bool:
    if isinstance(value, Op) and value.op == "cast":
        return _is_plain(value.operands[0])
    return value.invariant or (isinstance(value, Access) and not value.indirections and not value.type.floating)
