"""Where intermediate arrays live.

Inside a parallel loop they belong to the iteration, so that the planner may shrink them or do without them. The others
are allocated once for each call, and one whose last reader has run serves the next of its size.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from loopwright.ir.expr import ONE, Poly
from loopwright.ir.names import Names
from loopwright.model.language import C_TYPES, Port
from loopwright.model.lowering.quantities import Quantities, text
from loopwright.model.lowering.text import Block
from loopwright.model.lowering.views import Buffer, View, elements

SMALL, SMALL_IN_ITERATION, STACK = 256, 1 << 14, 1 << 18
"""In bytes: an array that goes on the stack, and all of those together."""


class Storage:
    def __init__(self, quantities: Quantities, names: Names, allocator: str) -> None:
        """The `allocator` serves those that are allocated once."""
        self._quantities, self._names, self._allocator = quantities, names, allocator
        self._on_stack = 0
        self._spare: dict[tuple[str, Poly], list[str]] = defaultdict(list)
        self.lasting: dict[str, str] = {}
        """The declarations of those that are allocated once."""
        self.giving_up = ""
        """The function that ends the program if an iteration lacks memory, once one needs it."""

    def buffer(self, label: str, port: Port, block: Block, more: Sequence[Poly] = (), is_brief: bool = False) -> Buffer:
        """For the port's pattern, or for an array of them. One that `is_brief` serves a single call."""
        shape, type = (*more, *self._quantities.polys(port.shape)), C_TYPES[port.type]
        count = self._quantities.bounded(elements(shape))
        is_private = block.in_parallel_loop or (is_brief and block.in_loop)
        size = (count.value or 0) * port.item_bytes
        is_small = 0 < size <= min(SMALL_IN_ITERATION if is_private else SMALL, STACK - self._on_stack)
        if not (is_small or is_private or count == ONE) and (spare := self._spare[port.type, count]):
            return Buffer(spare.pop(), port.type, shape)
        name = self._names.fresh(label)
        allocator = "malloc" if is_private else self._allocator
        allocation = f"{type} *{name} = {allocator}(sizeof({type}) * ({text(count)}));"
        if count == ONE:
            block.first.append(f"{type} {name};")
        elif is_small:
            self._on_stack += size
            block.first.append(f"{type} {name}[{count.value}];")
        elif is_private:
            self.giving_up = self.giving_up or self._names.fresh("give_up")
            block.first += [allocation, f"if (!{name}) {self.giving_up}();"]
            block.last.append(f"free({name});")
        else:
            self.lasting[name] = allocation
        return Buffer(name, port.type, shape, is_scalar=count == ONE)

    def release(self, *views: View) -> None:
        for view in views:
            if self.is_lasting(view):
                self._spare[view.root.type, elements(view.shape)].append(view.root.name)

    def is_lasting(self, view: View) -> bool:
        return isinstance(view, Buffer) and view.name in self.lasting
