"""The layout of structs and classes, and which of their special members do nothing unusual.

libclang gives neither the offsets of base classes nor the members of a template's instantiation, other than its
fields. So offsets are deduced from sizes, and members are read from the template.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal

from loopwright.source.kinds import ARRAYS, METHODS, RECORDS, REFERENCES, TEMPLATES, Kind, TypeKind
from loopwright.source.libclang import ClangType, Cursor

Special = Literal["default", "zero", "copy", "assign", "destroy"]
"""`zero` is `T()`: like `default`, but it allows `std::complex`, whose constructor only stores zeros."""
DEEPEST_VECTOR = 3
"""A class may hold a vector of itself."""

_OPERATIONS = ("plus", "minus", "multiplies", "divides", "negate", "less", "greater", "equal_to", "not_equal_to")
_IS_SPECIAL: dict[Special, Callable[[Cursor], bool]] = {
    "default": lambda member: member.kind == Kind.CONSTRUCTOR and member.is_default_constructor,
    "zero": lambda member: member.kind == Kind.CONSTRUCTOR and member.is_default_constructor,
    "copy": lambda member: member.kind == Kind.CONSTRUCTOR and member.is_copying,
    "assign": lambda member: member.kind == Kind.METHOD and member.is_copying,
    "destroy": lambda member: member.kind == Kind.DESTRUCTOR,
}


def field_name(field: Cursor) -> str:
    """Empty for an anonymous struct or union."""
    name = field.name
    return "" if "(" in name else name


def is_addressable(field: Cursor) -> bool:
    """Whether an ordinary pointer can point at a field: it is neither a bit-field nor misaligned by packing."""
    type_ = field.type.canonical
    alignment = 8 if type_.kind in REFERENCES else type_.alignment
    offset = field.field_offset
    aligned = offset % (8 * alignment) == 0 and field.parent.type.alignment >= alignment
    return offset >= 0 and aligned and not field.is_bit_field


def is_closure(record: Cursor) -> bool:
    return record.kind == Kind.CLASS and record.name.startswith("(lambda at ")


def library_name(declaration: Cursor) -> str | None:
    """`vector` for the standard library's `std::vector`, and None for anything of the user's."""
    scope = declaration.parent
    while scope.kind in (Kind.LINKAGE, Kind.UNEXPOSED_DECL) or (
        scope.kind == Kind.NAMESPACE and scope.name in ("__1", "__cxx11")
    ):
        scope = scope.parent
    standard = scope.kind == Kind.NAMESPACE and scope.name in ("std", "__gnu_cxx")
    return declaration.name if standard and declaration.location.in_system_header else None


def complex_part(record: ClangType) -> ClangType | None:
    """`T`, if this is `std::complex<T>` of a `float` or a `double`."""
    if record.kind != TypeKind.RECORD or library_name(record.declaration) != "complex":
        return None
    part = record.template_arguments[0].canonical
    return part if part.kind in (TypeKind.FLOAT, TypeKind.DOUBLE) else None


def vector_element(record: ClangType) -> ClangType | None:
    """`T`, if this is a `std::vector<T>`. That is three pointers, unless it packs bits or has another allocator."""
    if record.kind != TypeKind.RECORD or library_name(record.declaration) != "vector" or record.size != 24:
        return None
    element, allocator = (each.canonical for each in record.template_arguments)
    return element if library_name(allocator.declaration) == "allocator" and element.kind != TypeKind.BOOL else None


def written_members(record: ClangType) -> list[Cursor]:
    """The bases and members as they were written, which for an instantiation is in its template."""
    declaration: Cursor | None = record.declaration
    while declaration:
        found = (declaration.definition or declaration).children()
        if any(member.kind in (*METHODS, *TEMPLATES, Kind.FIELD, Kind.BASE) for member in found):
            return [member for member in found if member.kind != Kind.TYPE_REF]
        declaration = declaration.template
    return []


def bases(record: ClangType) -> list[ClangType] | None:
    """None if one is virtual, or depends on a template's arguments."""
    if library_name(record.declaration) in ("pair", "reverse_iterator", *_OPERATIONS):
        return []  # theirs depend on the arguments, but are empty and do nothing
    written = [member for member in written_members(record) if member.kind == Kind.BASE]
    found = [base.type.canonical for base in written]
    known = all(base.kind == TypeKind.RECORD and base.declaration.kind in RECORDS and base.size for base in found)
    return found if known and not any(base.is_virtual for base in written) else None


def base_offset(derived: ClangType, base: ClangType) -> int | None:
    """Where a base class lies, which is known only if the sizes leave it no room but at the start."""
    size, fields = derived.size, derived.fields()
    if size is None or base.size is None or derived.alignment < base.alignment:
        return None
    used = _end_of_fields(base) or base.size - base.alignment + 1
    if fields and size - _end_of_fields(derived) >= used:  # it could be a virtual base, after the fields
        return None
    room = min((field.field_offset // 8 for field in fields), default=size)
    return 0 if 0 <= room - used < base.alignment else None


def _end_of_fields(record: ClangType) -> int:
    """A lower bound, since a class's tail padding may be reused."""
    return max((field.field_offset // 8 + _least_size(field) for field in record.fields()), default=0)


def _least_size(field: Cursor) -> int:
    type_ = field.type.canonical
    if field.is_bit_field:
        return 0
    if type_.kind in REFERENCES:
        return 8
    return max(0, (type_.size or 0) - (type_.alignment - 1 if type_.kind == TypeKind.RECORD else 0))


def is_empty(record: ClangType) -> bool:
    inherited = bases(record)
    return record.size == 1 and not record.fields() and inherited is not None and all(map(is_empty, inherited))


def all_fields(record: ClangType) -> list[Cursor] | None:
    """Own and inherited fields, whose offsets all count from the start of `record`; None if they are hidden."""
    own = record.fields()
    if record.size is None or not all(map(is_addressable, own)):
        return None
    if own and own[0].field_offset == 0 and (own[0].type.canonical.kind != TypeKind.RECORD or own[0].type.size != 1):
        return own  # there is no room for a table of virtual functions, or for a base with data
    inherited = bases(record)
    if inherited is None or any(member.is_virtual for member in written_members(record) if member.kind in METHODS):
        return None
    filled = [base for base in inherited if not is_empty(base)]
    if not filled:
        return own
    first = all_fields(filled[0]) if len(filled) == 1 and base_offset(record, filled[0]) == 0 else None
    return None if first is None else [*first, *own]


def default_initialiser(field: Cursor) -> Cursor | None:
    """The `0` of `int count = 0;`. Lengths, widths and template arguments are children of a field too."""
    last = field.operands()[-1:]
    if not last or (field.is_bit_field and len(field.operands()) == 1):
        return None
    wanted, given = field.type.canonical, last[0].type.canonical
    if wanted.kind in ARRAYS or wanted.kind == TypeKind.POINTER:
        return last[0] if given.kind == wanted.kind else None
    after_name = last[0].extent.end.expansion()[2] > field.location.expansion()[2]
    return last[0] if after_name or field.location.in_macro else None


def is_trivial(type_: ClangType, special: Special) -> bool:
    """Whether making, copying, assigning or destroying an object certainly runs none of anyone's code."""
    return _is_simple(type_, special, vectors=0)


def is_memberwise(type_: ClangType, special: Special) -> bool:
    """Like `is_trivial`, but the library's code for vectors may run."""
    return _is_simple(type_, special, DEEPEST_VECTOR)


def moves_in_place(type_: ClangType) -> bool:
    """Whether moving an object to an empty one uses no other memory, and runs none of the user's code."""
    type_ = type_.canonical
    while type_.kind in ARRAYS:
        type_ = type_.element
    if type_.kind != TypeKind.RECORD or complex_part(type_):
        return True
    if vector_element(type_):  # before C++11 it can only be copied
        copiers = (member for member in written_members(type_) if member.kind in METHODS and member.is_copying)
        return any(each.type.parameters[0].kind == TypeKind.RVALUE_REFERENCE for each in copiers)
    if library_name(type_.declaration) == "unique_ptr":
        return library_name(type_.template_arguments[1].canonical.declaration) == "default_delete"
    # Even a defaulted destructor turns moves into copies.
    methods = (member for member in written_members(type_) if member.kind in METHODS)
    if any(member.kind == Kind.DESTRUCTOR or member.is_copying or member.is_virtual for member in methods):
        return False
    inherited = bases(type_)
    return inherited is not None and all(map(moves_in_place, [*inherited, *(each.type for each in type_.fields())]))


def _is_simple(type_: ClangType, special: Special, vectors: int) -> bool:
    type_ = type_.canonical
    while type_.kind in ARRAYS:
        type_ = type_.element
    if type_.kind != TypeKind.RECORD:
        return True
    if element := vector_element(type_):
        return vectors > 0 and _is_simple(element, special, vectors - 1)
    if complex_part(type_):
        return special != "default"
    if type_.size is None:
        return False
    if type_.plain:
        return True
    written = written_members(type_)
    for member in (member for member in written if member.kind in METHODS):
        provided = _IS_SPECIAL[special](member) and not (member.is_defaulted or member.is_deleted)
        if provided or member.is_virtual:
            return False
    fields = (member for member in written if member.kind == Kind.FIELD)
    templates = any(member.is_constructor_template for member in written)
    if special in ("default", "zero") and (templates or any(map(default_initialiser, fields))):
        return False
    inherited = bases(type_)
    parts = [*(inherited or ()), *(field.type for field in type_.fields())]
    return inherited is not None and all(_is_simple(part, special, vectors) for part in parts)
