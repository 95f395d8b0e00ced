"""Checks that a change of type leaves no memory that is written, read and measured as different types.

Values convert by themselves. Pointers do not, and C would say so with a warning at most.
"""

from __future__ import annotations

from loopwright.aspects.data.flows import destination
from loopwright.aspects.data.library_calls import SCANNERS
from loopwright.aspects.data.retyping import Retyping, differ
from loopwright.aspects.rewriting.sites import Site, callee_of, definition, within
from loopwright.aspects.rewriting.texts import canonical, decayed, is_record, layers, type_of
from loopwright.aspects.rewriting.uses import is_unchanged
from loopwright.source.written.tree import CALLS, RECORDS, Node
from loopwright.source.written.types import Type

_ALLOCATORS = frozenset(
    {"malloc", "calloc", "realloc", "aligned_alloc", "memalign", "posix_memalign", "alloca", "_mm_malloc"}
)
_COPIERS = frozenset({"memcpy", "memmove", "memset", "memcmp"})
_RELEASERS = frozenset({"free", "_mm_free", "prefetch", "assume_aligned"})
_HINT = "start from a function that holds both, or name the variable among those to keep"


def check(retyping: Retyping) -> None:
    checker = _Checker(retyping)
    for site in retyping.sites:
        node = site.node
        if node.kind == "FieldDecl" and node.enclosing({"UnionDecl"}) and checker.is_altered(node):
            raise site.refusal(f"`{node.name}` shares its bytes with the other members of a union")
        if node.kind in CALLS and _library_name(node) in _ALLOCATORS | _COPIERS:
            checker.check_size(site)
        if node.role == "arg" and checker.is_altered(node) and not retyping.is_changed(node):
            _check_receiver(site)
        if node.is_expression and decayed(type_of(node)).is_pointer:
            checker.check_flow(site)


def _check_receiver(argument: Site) -> None:
    """Its struct has new fields under the old name."""
    callee = callee_of(argument.node.parent) if argument.node.parent else None
    if callee and not _library_name(argument.node.parent) and not definition(argument.program, callee):
        raise argument.refusal(
            f"`{callee.name}`, whose body is not visible, would get `{argument.code}` with other fields"
        )


def _library_name(call: Node | None) -> str:
    callee = callee_of(call) if call and call.kind in CALLS else None
    is_library = callee and (callee.facts.is_system or callee.name.startswith("__builtin_"))
    return callee.name.removeprefix("__builtin_") if callee and is_library else ""


def _is_cast(node: Node) -> bool:
    return node.kind == "ParenExpr" or node.kind.endswith("CastExpr")


def _uncast(node: Node) -> Node:
    while _is_cast(node):
        node = node.children[-1]
    return node


def _outermost_cast(node: Node) -> Node:
    while node.parent and _is_cast(node.parent):
        node = node.parent
    return node


class _Checker:
    def __init__(self, retyping: Retyping) -> None:
        self._retyping = retyping
        self._records: set[str] = set()
        fields = [site.node for site in retyping.sites if site.node.kind == "FieldDecl"]
        while (
            more := {it.facts.identity for each in fields if self._is_resized(each) and (it := each.enclosing(RECORDS))}
            - self._records
        ):
            self._records |= more

    def _is_resized(self, field: Node) -> bool:
        return self.is_altered(field) and not any(each.is_pointer for each in layers(type_of(field)))

    def is_altered(self, node: Node) -> bool:
        return self._alters(type_of(node), self._retyping.new_type(node))

    def _alters(self, old: Type, new: Type) -> bool:
        return differ(old, new) or layers(old)[-1].plain.identity in self._records

    def check_flow(self, site: Site) -> None:
        node, after = site.node, self._retyping.after[site.node]
        parent = node.parent
        assert parent
        old, new = destination(node), destination(after)
        if old is None or new is None:
            self._check_unknown(site, parent)
            return
        if not old.is_pointer or _uncast(node).value == 0 or _uncast(node).macro == "NULL":
            return
        is_altered, goes_to_altered = self.is_altered(node), self._alters(old, new)
        if not (is_altered or goes_to_altered):
            return
        if not differ(type_of(node), old) and not differ(type_of(after), new):
            return
        consumer = _library_name(_outermost_cast(node).parent)
        if consumer in _ALLOCATORS | _COPIERS | _RELEASERS or _library_name(_uncast(node)) in _ALLOCATORS | _RELEASERS:
            if differ(type_of(node), old):
                return
        elif not is_altered and _uncast(node).kind == "IntegerLiteral":
            return
        ends = f"`{site.code}` would be a `{decayed(type_of(after)).spelling}`, but is used as a `{new.spelling}`"
        raise site.refusal(f"{ends}; {_HINT}")

    def _check_unknown(self, site: Site, parent: Node) -> None:
        """A pointer that is passed to `...`, or stored by a list."""
        node = site.node
        if node.role == "arg" and self.is_altered(node):
            name = _library_name(parent)
            if parent.kind != "CXXOperatorCallExpr" and name not in SCANNERS and "printf" not in name:
                raise site.refusal(f"`{parent.name}` would still read `{site.code}` as a `{type_of(node).spelling}`")
        holder = parent.parent if parent.kind == "Expr" else parent
        if holder and holder.kind == "InitListExpr" and type_of(node).plain.inner and node.kind != "InitListExpr":
            slots = self._slots(holder)
            mine = canonical(decayed(type_of(node)))
            is_fit = all(
                not differ(type_of(self._retyping.after[node]), new) for old, new in slots if canonical(old) == mine
            )
            is_known = any(canonical(old) == mine for old, _ in slots) or not self.is_altered(node)
            if not (is_fit and is_known):
                raise site.refusal(f"`{site.code}` and its place in this list would have different types; {_HINT}")
        if parent.kind == "ConditionalOperator" and node is parent.children[1]:
            other = parent.children[2]
            if not differ(type_of(node), type_of(other)) and self.is_altered(node) != self.is_altered(other):
                raise site.refusal(f"`{site.code}` and `{site.at(other).code}` would have different types; {_HINT}")

    def _slots(self, items: Node) -> list[tuple[Type, Type]]:
        """The old and new types of whatever a list may initialise."""
        pending, found = [(type_of(items), self._retyping.new_type(items))], []
        while pending:
            old, new = pending.pop()
            if old.is_array and old.plain.inner and new.plain.inner:
                pending.append((old.plain.inner, new.plain.inner))
            elif is_record(old):
                fields = (site.node for site in self._retyping.sites if site.node.kind == "FieldDecl")
                own = (
                    each
                    for each in fields
                    if (it := each.enclosing(RECORDS)) and it.facts.identity == old.plain.identity
                )
                pending += [(type_of(each), self._retyping.new_type(each)) for each in own]
            else:
                found.append((old, new))
        return found

    def check_size(self, call: Site) -> None:
        """The size must change if and only if the memory's elements do."""
        node, name = call.node, _library_name(call.node)
        arguments = node.with_role("arg")
        pointers = [_uncast(each) for each in arguments if decayed(type_of(each)).is_pointer]
        pairs = [
            (type_of(each), self._retyping.new_type(each))
            for each in pointers
            if each.value != 0 and each.macro != "NULL"
        ]
        if name == "posix_memalign":
            pairs = [(old.plain.inner or old, new.plain.inner or new) for old, new in pairs]
        elif name in _ALLOCATORS:
            pairs.append((destination(node) or type_of(node), destination(self._retyping.after[node]) or type_of(node)))
        elements = [
            (old, new) for old, new in ((_element(old), _element(new)) for old, new in pairs) if not old.is_pointer
        ]
        altered = {self._alters(old, new) for old, new in elements}
        if len(altered) > 1:
            raise call.refusal(f"`{name}` would mix memory of `{self._retyping.old.name}` and of the new type; {_HINT}")
        is_resized = any(self._is_measured_anew(each) for each in arguments if not decayed(type_of(each)).is_pointer)
        is_needed = any(self._alters(old, new) and (old.size != new.size or old.size is None) for old, new in elements)
        if elements and is_resized != is_needed:
            cause = "the memory's type changes, but its size has no `sizeof` that does"
            raise call.refusal(
                f"in this `{name}`, "
                + (cause if is_needed else f"the size changes, but not the memory's type; {_HINT}")
            )
        if name == "memset" and True in altered and arguments[1].value != 0:
            raise call.refusal("these bytes would be another number in the new type")

    def _is_measured_anew(self, size: Node) -> bool:
        for node in within(size):
            after = self._retyping.after[node]
            if node.kind == "UnaryExprOrTypeTraitExpr":
                is_open = node.value is None and any(map(self.is_altered, node.children))
                if is_open or node.value != after.value:
                    return True
            local = node.local if node.kind == "DeclRefExpr" else None
            init = local.child("init") if local and is_unchanged(local) and local.end <= size.start else None
            if init and self._is_measured_anew(init):
                return True
        return False


def _element(pointer: Type) -> Type:
    inner = decayed(pointer).plain.inner or pointer
    while inner.is_array and inner.plain.inner:
        inner = inner.plain.inner
    return inner
