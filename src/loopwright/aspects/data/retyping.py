"""The program before and after a type was respelled, node for node."""

from __future__ import annotations

from dataclasses import dataclass, field

from loopwright.aspects.data.number_types import NumberType
from loopwright.aspects.program.program import Program
from loopwright.aspects.rewriting.attempts import Trial
from loopwright.aspects.rewriting.carrying import is_carried
from loopwright.aspects.rewriting.sites import Site
from loopwright.aspects.rewriting.texts import canonical, decayed, type_of
from loopwright.source.written.tree import Node
from loopwright.source.written.types import Type


@dataclass
class Retyping:
    program: Program
    trial: Trial
    old: NumberType
    new: NumberType
    scopes: list[Site]
    """The declarations in which it was respelled."""
    sites: list[Site] = field(default_factory=list)
    """All nodes, parents first."""
    after: dict[Node, Node] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for file in (each for each in self.program.files.values() if not is_carried(each)):
            pending = [(file.root, self.trial.root(file))]
            while pending:
                before, after = pending.pop()
                self.after[before] = after
                self.sites.append(Site(file, before))
                if [each.kind for each in before.children] != [each.kind for each in after.children]:
                    raise file.refusal(before, f"this would be another kind of code with `{self.new.name}`")
                pending += zip(reversed(before.children), reversed(after.children), strict=True)

    def is_in_scope(self, site: Site) -> bool:
        return any(site.at(each) in self.scopes for each in (site.node, *site.node.ancestors()))

    def new_type(self, node: Node) -> Type:
        return type_of(self.after[node])

    def is_changed(self, node: Node) -> bool:
        return differ(type_of(node), self.new_type(node))


def differ(one: Type, other: Type) -> bool:
    return canonical(decayed(one)) != canonical(decayed(other))
