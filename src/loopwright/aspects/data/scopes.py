"""Moves a variable between a function, a struct or class, and the file."""

from __future__ import annotations

from loopwright.aspects.data.movable import Movable, check_one_copy
from loopwright.aspects.data.records import check_layout_is_free, class_of, only_instance, record_of
from loopwright.aspects.program.statements import insert_after, insert_before, insert_first
from loopwright.aspects.rewriting.sites import Site, at_namespace_scope, body_of, everything, within
from loopwright.aspects.rewriting.texts import is_scalar, is_volatile, is_zero
from loopwright.aspects.rewriting.uses import is_constant, use_of
from loopwright.aspects.rewriting.whole_program import why_runs_overlap
from loopwright.source.written.tree import FUNCTIONS, RECORDS, Node


def to_global(variable: Movable) -> None:
    """It is static."""
    site, is_field = variable.site, variable.scope == "field"
    variable.check_name_is_free(each for each in everything(site.program) if _may_clash(each.node, is_field))
    with_value = not variable.is_automatic or _is_constant(variable)
    if is_field:
        instance = _leave_record(variable)
        if len({each.file for each in variable.uses}) > 1:
            raise site.refusal(f"`{variable.name}` is used in several files")
        site = min(variable.uses, key=lambda each: each.node.start, default=instance)
        check_one_copy(site, variable.name)
    elif with_value:
        variable.leave()
    else:
        variable.leave_assignment(variable.name)
    code = f"static {variable.declaration(with_value=with_value)}"
    variable.check_arrived(site.file, insert_before(site.file, at_namespace_scope(site.node), code))


def _may_clash(node: Node, with_locals: bool) -> bool:
    is_local = node.enclosing(FUNCTIONS) is not None and (node.is_declaration or node.local is not None)
    return node.kind not in ("MemberExpr", "FieldDecl") and (with_locals or not is_local)


def _is_constant(variable: Movable) -> bool:
    uses_locals = variable.init is not None and any(each.local for each in within(variable.init))
    return variable.type.const and not uses_locals and is_constant(variable.site.node, [])


def to_local(variable: Movable) -> None:
    """It is static unless each run sets it before reading it."""
    function, name = _only_user(variable), variable.name
    variable.check_name_is_free(map(function.at, function.node.descendants()))
    is_fresh = _is_set_first(variable, function)
    if not is_fresh:
        check_one_copy(function, name)
    if variable.scope == "global":
        variable.leave()
    elif not all(_is_own_member(each.node) for each in variable.uses):
        _leave_record(variable)
    elif is_fresh:
        _leave_record(variable, has_one_object=False)
    else:
        raise variable.uses[0].refusal(f"`{name}` may keep its value from one call of `{function.node.name}` on")
    code = "static " * (not is_fresh) + variable.declaration(with_value=not is_fresh)
    variable.check_arrived(function.file, insert_first(function.file, body_of(function.node), code))


def _only_user(variable: Movable) -> Site:
    users = list(dict.fromkeys(use.at(use.node.enclosing(FUNCTIONS) or use.node) for use in variable.uses))
    if len(users) != 1 or users[0].node.kind not in FUNCTIONS:
        names = ", ".join(f"`{each.node.name}`" if each.node.kind in FUNCTIONS else each.place for each in users)
        raise variable.site.refusal(
            f"`{variable.name}` must have one function to use it, but is used by {names or 'none'}"
        )
    return users[0]


def _is_own_member(use: Node) -> bool:
    return not use.children or use.children[0].bare.kind == "CXXThisExpr"


def _is_set_first(variable: Movable, function: Site) -> bool:
    """Whether a statement that every run passes assigns it before any other use."""
    first, *others = sorted((each.node for each in variable.uses), key=lambda each: each.start)
    assignment, body = first.parent, body_of(function.node)
    if not (assignment and assignment.operator == "=" and use_of(first) == "write" and assignment.parent):
        return False
    statement = assignment.parent.parent if assignment.parent.role == "init" else assignment.parent
    is_passed = assignment.parent.kind == "ExprStmt" and statement is not None and statement.parent is body
    is_straight = all(each.kind not in ("LabelStmt", "LambdaExpr") for each in body.descendants())
    is_plain = is_scalar(variable.type) and not is_volatile(variable.type)
    are_later = all(use_of(each) != "address" and each.start >= assignment.end for each in others)
    return is_passed and is_straight and is_plain and are_later and not why_runs_overlap(function)


def _leave_record(field: Movable, has_one_object: bool = True) -> Site:
    """Gives that object."""
    record = field.site.at(field.site.node.enclosing(RECORDS) or field.site.node)
    if field.init:
        raise field.site.refusal(f"`{field.name}` has an initialiser")
    instance = only_instance(record) if has_one_object else record
    check_layout_is_free(record, loses=True)
    for use in field.uses:
        use.file.replace(use.node, field.name)
    field.leave()
    return instance


def to_field(variable: Movable, holder: Site | None) -> None:
    """Of the one variable of some struct, or else of the class whose method it is in."""
    site, name = variable.site, variable.name
    record = record_of(holder) if holder else class_of(site.function()) if variable.is_automatic else None
    if record is None or not record.node.children:
        raise site.refusal(f"name a global struct variable to hold `{name}`, unless it is a plain local of a method")
    members = (each for each in record.node.descendants() if each.kind == "MemberExpr" or not each.enclosing(FUNCTIONS))
    variable.check_name_is_free(map(record.at, members))
    if holder:
        _redirect(variable, holder, record)
    else:
        inherited = (each for each in everything(site.program) if each.node.kind in ("MemberExpr", "DeclRefExpr"))
        variable.check_name_is_free(each for each in inherited if not (each.node.local or each.node.children))
    check_layout_is_free(record, loses=False)
    if variable.is_automatic:
        variable.leave_assignment(f"{holder.node.name}.{name}" if holder else name)
    elif variable.init and not is_zero(variable.init):
        raise site.refusal(f"`{name}` starts with a value of its own, and a new field starts at zero")
    else:
        variable.leave()
    last = [each for each in record.node.children if each.kind == "DeclStmt"] or record.node.children
    variable.check_arrived(record.file, insert_after(record.file, last[-1], variable.declaration(with_value=False)))


def _redirect(variable: Movable, holder: Site, record: Site) -> None:
    only_instance(record)
    for use in variable.uses:
        function = use.node.enclosing(FUNCTIONS)
        if function and any(each.is_declaration and each.name == holder.node.name for each in function.descendants()):
            raise use.refusal(f"another `{holder.node.name}` may hide the struct here")
        use.file.replace(use.name_span(), f"{holder.node.name}.{variable.name}")
