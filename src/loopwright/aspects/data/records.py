"""Whether a struct or a class can gain or lose a field."""

from __future__ import annotations

from loopwright.aspects.rewriting.names import words_in
from loopwright.aspects.rewriting.sites import Site, everything
from loopwright.aspects.rewriting.texts import canonical, is_zero, layers, type_of
from loopwright.aspects.rewriting.whole_program import check_all_uses_visible
from loopwright.source.written.tree import FUNCTIONS, RECORDS, Node


def record_of(variable: Site) -> Site | None:
    found = variable.program.declarations(type_of(variable.node).plain.identity)
    return next((Site(file, node) for file, node in found if node.kind in RECORDS and node.facts.is_definition), None)


def class_of(method: Site) -> Site | None:
    found = method.program.declarations(method.node.facts.identity)
    return next((Site(file, node.parent) for file, node in found if node.parent and node.parent.kind in RECORDS), None)


def _holds(node: Node, record: Site) -> bool:
    return any(each.plain.identity == record.node.facts.identity for each in layers(type_of(node)))


def check_layout_is_free(record: Site, *, loses: bool) -> None:
    """A new field goes last, so lists of values stay right."""
    name = record.node.name or "the struct"
    if record.node.kind == "UnionDecl":
        raise record.refusal(f"`{name}` is a union, whose members share their bytes")
    for site in everything(record.program):
        node = site.node
        is_size = node.kind == "UnaryExprOrTypeTraitExpr"
        is_sized = is_size and (name in words_in(site) or any(_holds(each, record) for each in node.children))
        if is_sized or (loses and node.kind == "InitListExpr" and _holds(node, record) and not is_zero(node)):
            raise site.refusal(f"`{site.code}` depends on which fields `{name}` has")


def only_instance(record: Site) -> Site:
    """The one object of this type, which is global and is used only through its fields."""
    rule = f"`{record.node.name or 'the struct'}` must have one global variable, used only through its fields"
    found: dict[str, Site] = {}
    for site in everything(record.program):
        node = site.node
        if node.kind in (*RECORDS, "TypedefDecl", "InitListExpr") or not _holds(node, record):
            continue
        is_instance = node.kind == "VarDecl" and canonical(node.type) == record.node.facts.identity
        if is_global := is_instance and not node.enclosing(FUNCTIONS):
            found[node.facts.identity] = site
        is_base = node.kind == "DeclRefExpr" and node.parent is not None and node.parent.facts.kind == "FieldDecl"
        if not (is_global or is_base) or len(found) > 1:
            raise site.refusal(f"{rule}, but this is another use")
    if not found:
        raise record.refusal(rule)
    (instance,) = found.values()
    check_all_uses_visible(instance)
    return instance
