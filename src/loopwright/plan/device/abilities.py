"""What device code cannot compute as the host would."""

from __future__ import annotations

from loopwright.ir.expr import Call, Expr
from loopwright.ir.refusal import Declined
from loopwright.ir.tree import Block, accesses, walk
from loopwright.ir.types import Type

_EXACT = "sqrt fabs floor ceil trunc round rint nearbyint lround lrint fma copysign fmod remainder ldexp scalbn fdim"
_EXACT += " isnan isinf isinf_sign isfinite isnormal popcount popcountl popcountll conj creal cimag complex"
_EXACT += " fmin fmax"
_MISSING = "cexp clog csqrt cpow csin ccos"


def require_abilities(body: Block, is_strict: bool) -> None:
    exact, missing = ({name + end for name in names.split() for end in ("", "f")} for names in (_EXACT, _MISSING))
    for part in _parts(body):
        if isinstance(part, Call) and part.name in missing:
            raise Declined("device", None, f"device code has no {part.name}()")
        if isinstance(part, Call) and is_strict and part.name not in exact and not part.name.startswith("lw_"):
            raise Declined("device", None, f"a device's {part.name}() does not give the host's bits")
        if part.type.kind == "complex" and getattr(part, "op", "") == "/":
            raise Declined("device", None, "device code has no complex division")


def floating_types(body: Block) -> set[Type]:
    return {each.type for each in (*_parts(body), *accesses(body)) if each.type.floating}


def _parts(body: Block) -> list[Expr]:
    return [part for node in walk(body) for expr in node.expressions for part in expr.walk()]
