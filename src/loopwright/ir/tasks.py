"""The nodes of a plan for a device.

Launch | OnHost | Transfer | Replay | Routine     tasks, which the host runs inside its own loops and branches
Wait | Gather | AtomicAdd | Shared                what the threads of a launch do together
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal

from loopwright.ir.expr import Access, Array, Call, Exact, Expr, Poly
from loopwright.ir.reduction import Reducer
from loopwright.ir.rewrite import Rule, rewritten
from loopwright.ir.tree import Assign, Compound, Node, Scope
from loopwright.ir.types import LONG

GROUP = 256
"""The most threads in a group, as `LW_GROUP`."""
LANE = Call("lw_lane", (), LONG)
"""A thread's place in its team."""
IS_ALONE = Call("lw_is_alone", (), LONG)
"""Whether a team is one thread that may not wait, since its group holds others."""
GROUP_NUMBER = Call("lw_group_number", (), LONG)
THREAD_NUMBER = Call("lw_thread_number", (), LONG)
PLACE_IN_GROUP = Call("lw_place_in_group", (), LONG)


@dataclass(frozen=True, eq=False)
class Launch(Compound):
    """Every thread of the grid runs `body`, and takes its own iterations of the loops that are shared."""

    grid: Expr

    @property
    def expressions(self) -> tuple[Expr, ...]:
        return (self.grid,)


@dataclass(frozen=True, eq=False)
class OnHost(Compound):
    """`body` runs on the host, in the host's memory."""


@dataclass(frozen=True, eq=False)
class Transfer(Node):
    array: Array
    to: Literal["host", "device"]


@dataclass(frozen=True, eq=False)
class Replay(Compound):
    """The same launches, `count` times over."""

    count: Poly

    @property
    def expressions(self) -> tuple[Expr, ...]:
        return (Exact(self.count),)


@dataclass(frozen=True, eq=False)
class Wait(Node):
    """Until all have arrived, and can see what the others wrote."""

    among: Literal["team", "group"] = "team"


@dataclass(frozen=True, eq=False)
class Gather(Node):
    """Each thread's `part` becomes that of all of them together."""

    part: Access
    reducer: Reducer
    among: Literal["team", "group"]

    @property
    def expressions(self) -> tuple[Expr, ...]:
        return (self.part,)


@dataclass(frozen=True, eq=False)
class AtomicAdd(Assign):
    """Adds `value` to an integer that other threads add to."""

    def with_expressions(self, rule: Rule) -> Node:
        target = rewritten(self.target, rule)
        assert isinstance(target, Access)
        return replace(self, target=target, value=rewritten(self.value, rule))


@dataclass(frozen=True, eq=False)
class Shared(Scope):
    """Its arrays belong to the whole group. It comes first in a launch."""
