"""Makes new code from pieces of the program, and compares and spells types."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace

from loopwright.aspects.program import lines
from loopwright.aspects.rewriting.sites import Site
from loopwright.source.written.tree import Node, Spanned, Stretch
from loopwright.source.written.types import Type

Change = tuple[Spanned, str]

_QUALIFIER = re.compile(r"\b(?:const|volatile|restrict|__restrict(?:__)?)\b\s*")
_PRIMARY = frozenset({"DeclRefExpr", "ParenExpr", "CallExpr", "ArraySubscriptExpr", "MemberExpr"})
_UNKNOWN = Type("Type", "")


def changed(site: Site, span: Spanned, changes: Iterable[Change]) -> str:
    """A copy of some text with changes that do not overlap. The program stays as it is."""
    pieces, done = [], span.start
    for (start, end), code in sorted(
        dict.fromkeys(((at.start, at.end), code) for at, code in changes), key=lambda c: c[0]
    ):
        pieces += [site.file.decoded(site.file.text[done:start]), code]
        done = end
    return "".join([*pieces, site.file.decoded(site.file.text[done : span.end])])


def text_of(site: Site, start: int, end: int) -> str:
    return changed(site, Stretch(start, end), ())


def at_margin(site: Site, span: Spanned, code: str) -> list[str]:
    """Code that was taken from `span`, without the indentation that it had there."""
    if 'R"' in code or "\\\n" in code:
        return [code]
    indent = lines.indentation(site.file.text, span.start)
    return [line.removeprefix(indent) for line in code.split("\n")]


def block(statements: Iterable[str]) -> str:
    """Raw strings and continued lines keep their spaces."""
    indented = (each if 'R"' in each or "\\\n" in each else each.replace("\n", "\n    ") for each in statements)
    return "\n".join(["{", *(f"    {each}" if each.strip() else "" for each in indented), "}"])


def operand(site: Site) -> str:
    """Its code, fit to stand next to any operator."""
    is_primary = site.node.kind in _PRIMARY or site.node.kind.endswith("Literal")
    return site.code if is_primary else f"({site.code})"


def type_of(node: Node) -> Type:
    return node.type or _UNKNOWN


def result_of(function: Node) -> Type:
    return type_of(function).plain.inner or _UNKNOWN


def decayed(type_: Type) -> Type:
    """As a parameter really has it."""
    if type_.is_array and type_.plain.inner:
        inner = type_.plain.inner
        is_lost = type_.const and not re.search(r"\bconst\b", inner.spelling)
        return (replace(inner, spelling=f"const {inner.spelling}") if is_lost else inner).pointer()
    return type_.pointer() if type_.plain.kind.startswith("Function") else type_


def unqualified(type_: Type) -> Type:
    """Without the qualifiers at its top, so that a variable of it can be assigned."""
    if type_.meaning and type_.plain.const:
        return unqualified(type_.plain)
    left, right = type_.halves()
    at = max(left.rfind("*"), left.rfind(">")) + 1
    head = re.sub(r"^(?:const |volatile )+", "", left[:at]) if left[:at].endswith(">") else left[:at]
    return replace(type_, spelling=head + _QUALIFIER.sub("", left[at:]).rstrip() + right, const=False)


def canonical(type_: Type | None) -> str:
    """Equal for types that differ only in typedefs, qualifiers and lengths that are not constant."""
    if type_ is None:
        return ""
    plain = type_.plain
    if plain.inner is None:
        is_named = plain.identity and "<" not in plain.spelling
        return plain.identity if is_named else _QUALIFIER.sub("", plain.spelling).strip()
    parameters = ",".join(canonical(decayed(each)) for each in plain.parameters)
    mark = (
        f"[{plain.length or ''}]" if plain.is_array else "*" if plain.is_pointer else "&" if plain.is_reference else ""
    )
    return canonical(plain.inner) + (mark or f"({parameters}{'...' * plain.variadic})")


def layers(type_: Type) -> list[Type]:
    """Itself, what it points to or holds, and so on."""
    inner = type_.plain.inner
    return [type_, *(layers(inner) if inner else ())]


def is_number(type_: Type) -> bool:
    return type_.is_integer or type_.is_float or type_.plain.kind == "EnumType"


def is_scalar(type_: Type) -> bool:
    return is_number(type_) or type_.is_pointer or type_.plain.kind == "ComplexType"


def is_record(type_: Type) -> bool:
    return type_.plain.kind == "RecordType"


def is_volatile(type_: Type) -> bool:
    """Of the object itself, and not of what it points to. Atomic objects count."""
    own = type_.halves()[0].rpartition("*")[2]
    return bool(re.search(r"\b(?:volatile|_Atomic)\b", own)) or bool(type_.meaning and is_volatile(type_.meaning))


def has_variable_length(type_: Type) -> bool:
    return any(each.plain.kind == "VariableArrayType" for each in layers(type_))


def is_zero(init: Node) -> bool:
    """Whether an initialiser gives what static storage starts with."""
    return all(map(is_zero, init.children)) if init.kind == "InitListExpr" else str(init.value) in ("0", "0.0")
