"""What code may read and write, through the functions that it calls."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache

from loopwright.aspects.rewriting.sites import Site, body_of, callee_of, definition
from loopwright.aspects.rewriting.texts import is_record, is_volatile, layers, type_of
from loopwright.aspects.rewriting.uses import UNEVALUATED, is_automatic, is_private, use_of, whole_of
from loopwright.lift.maths import INTEGER_ABS, MAY_SET_ERRNO, PURE
from loopwright.source.written.tree import CALLS, VARIABLES, Node

_OPAQUE = {
    "GCCAsmStmt": "runs assembly code",
    "CXXNewExpr": "allocates memory",
    "CXXDeleteExpr": "frees memory",
    "CXXThrowExpr": "throws",
    "CXXConstructExpr": "runs a constructor",
}
_READERS = frozenset({"strlen", "strcmp", "strncmp", "memcmp", "size", "empty", "data", "begin", "end"})
_CONTAINERS = ("std::vector::", "std::array::", "std::span::")


@dataclass(frozen=True)
class Place:
    identity: str
    """Of a variable, or empty for whatever a pointer or an unknown function can reach."""
    is_private: bool = False

    def overlaps(self, other: Place) -> bool:
        is_anywhere = not (self.identity and other.identity)
        return self == other or (is_anywhere and not self.is_private and not other.is_private)


ANYWHERE = Place("")


@dataclass(frozen=True)
class Touch:
    site: Site
    what: str
    """A verb phrase: "writes `total`"."""


@dataclass
class Effects:
    reads: dict[Place, Touch] = field(default_factory=dict)
    writes: dict[Place, Touch] = field(default_factory=dict)
    sets_errno: Touch | None = None
    may_trap: Touch | None = None

    @property
    def first_write(self) -> Touch | None:
        return next(iter(self.writes.values()), None)

    def conflict(self, other: Effects) -> Touch | None:
        """A write that makes the order of the two matter."""
        for one, another in (self, other), (other, self):
            for place, touch in one.writes.items():
                if any(place.overlaps(each) for each in (*another.reads, *another.writes)):
                    return touch
        return None


def is_pure_maths(callee: Node) -> bool:
    name = _plain_name(callee)
    is_library = callee.facts.is_system or callee.name.startswith("__builtin_")
    is_known = name in PURE or name.removesuffix("l") in PURE or name in INTEGER_ABS or name in ("min", "max", "expect")
    return is_library and is_known


def _plain_name(callee: Node) -> str:
    return callee.name.removeprefix("__builtin_")


def effects_of(sites: Iterable[Site]) -> Effects:
    """The automatic variables of the functions that are called do not count."""
    effects, private = Effects(), cache(is_private)
    pending = [(site, True) for site in sites]
    entered: set[Site] = set()
    while pending:
        top, keeps_locals = pending.pop()
        nodes = top.node.descendants(_is_evaluated) if _is_evaluated(top.node) else ()
        for node in (top.node, *nodes):
            site = top.at(node)
            if node.hides_call:
                _anything(effects, site, f"converts, copies or cleans up `{site.code}` by a call that is not written")
            if node.role == "range" and not type_of(node).is_array:
                _anything(effects, site, f"goes over `{site.code}`, by calls that are not written")
            if may_trap(node):
                effects.may_trap = Touch(site, f"divides in `{site.code}`")
            if node.kind == "DeclRefExpr" and node.facts.kind in VARIABLES and not _is_reference(node):
                local = node.local if node.local and is_automatic(node.local) else None
                if keeps_locals or not local:
                    _note(effects, site, Place(node.facts.identity, bool(local and private(local))), f"`{node.name}`")
            elif _goes_through_pointer(node):
                _note(effects, site, ANYWHERE, f"`{site.code}`")
            elif node.kind in CALLS and (callee := _follow(effects, site)) and callee not in entered:
                entered.add(callee)
                pending += [(each, False) for each in (callee.at(body_of(callee.node)), *_defaults(callee))]
            elif node.kind == "Expr" and node.children and node.parent and node.parent.kind != "InitListExpr":
                _anything(effects, site, f"evaluates `{site.code}`, whose effects are not known")  # as atomics are
            elif node.kind in _OPAQUE or (
                site.is_cxx and node.kind == "VarDecl" and is_record(layers(type_of(node))[-1])
            ):
                _anything(effects, site, _OPAQUE.get(node.kind, f"makes the object `{node.name}`"))
    return effects


def _defaults(function: Site) -> Iterator[Site]:
    """The tree of a call does not show them."""
    for file, declaration in function.program.declarations(function.node.facts.identity):
        yield from (Site(file, it) for each in declaration.with_role("param") for it in each.with_role("init"))


def may_trap(node: Node) -> bool:
    """Whether it is a division of integers whose divisor may be 0, or -1 under the least of them."""
    is_division = node.operator in ("/", "%", "/=", "%=") and not any(type_of(each).is_float for each in node.children)
    return is_division and node.children[1].value in (None, 0, -1)


def _is_reference(name: Node) -> bool:
    return bool(name.facts.type and name.facts.type.is_reference)


def _is_evaluated(node: Node) -> bool:
    return node.kind not in UNEVALUATED or node.value is None


def _goes_through_pointer(node: Node) -> bool:
    if node.kind == "DeclRefExpr":
        return _is_reference(node)
    if node.kind == "ArraySubscriptExpr" or (node.kind == "MemberExpr" and node.facts.kind in ("FieldDecl", "VarDecl")):
        return whole_of(node) is None
    return node.kind == "UnaryOperator" and node.operator == "*"


def _note(effects: Effects, site: Site, place: Place, name: str) -> None:
    use = use_of(site.node)
    if use in ("read", "update") or (use == "address" and site.is_cxx):
        effects.reads.setdefault(place, Touch(site, f"reads {name}"))
    if use in ("write", "update") or (use == "read" and is_volatile(type_of(site.node))):
        effects.writes.setdefault(
            place, Touch(site, f"writes {name}" if use != "read" else f"reads the volatile {name}")
        )


def _anything(effects: Effects, site: Site, what: str) -> None:
    for touches in effects.reads, effects.writes:
        touches.setdefault(ANYWHERE, Touch(site, what))


def _follow(effects: Effects, call: Site) -> Site | None:
    """The definition that must be looked into, if the call is not accounted for here."""
    callee = callee_of(call.node)
    if callee is None or callee.facts.is_virtual:
        _anything(effects, call, "calls a function through a pointer")
    elif found := definition(call.program, callee):
        if found.node.facts.is_weak:
            _anything(effects, call, f"calls `{callee.name}`, which is weak, so another body may take its place")
        if ((callee.facts.type and callee.facts.type.plain.inner) or type_of(callee)).is_reference:
            _note(effects, call, ANYWHERE, f"`{call.code}`")
        return found
    elif is_pure_maths(callee):
        if _plain_name(callee) in MAY_SET_ERRNO or _plain_name(callee).removesuffix("l") in MAY_SET_ERRNO:
            effects.sets_errno = Touch(call, f"calls `{callee.name}`")
    elif callee.facts.is_system and callee.name == "operator[]" and callee.facts.qualified_name.startswith(_CONTAINERS):
        _note(effects, call, ANYWHERE, f"`{call.code}`")
    elif callee.facts.is_system and callee.name in _READERS:
        effects.reads.setdefault(ANYWHERE, Touch(call, f"calls `{callee.name}`, which reads memory"))
    else:
        _anything(effects, call, f"calls `{callee.name}`, whose body is not visible")
    return None
