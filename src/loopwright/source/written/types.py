"""Types as they are spelled, with their typedefs."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

_INTEGERS = frozenset({"char", "short", "int", "long", "signed", "unsigned", "_Bool", "bool", "__int128", "wchar_t"})
_FLOATS = frozenset({"float", "double", "_Float16", "__fp16", "__float128", "half"})
_QUALIFIERS = frozenset({"const", "volatile", "restrict", "__restrict"})
_OPAQUE = re.compile(r"\b(?:_*typeof_*|decltype|_Atomic|__attribute__)\s*\(|\((?:unnamed|anonymous|lambda)\b|<")
_GROUP = re.compile(r"\(\s*(?:[\w:]+::)?[*&][\s*&\w]*")


@dataclass(frozen=True)
class Type:
    kind: str
    """The name of Clang's class, such as `BuiltinType`, `PointerType` or `TypedefType`."""
    spelling: str
    inner: Type | None = None
    """What a pointer points to, an array holds or a function returns."""
    meaning: Type | None = None
    """What a typedef, an `auto` or an elaborated name stands for."""
    length: int | None = None
    size: int | None = None
    const: bool = False
    parameters: tuple[Type, ...] = ()
    variadic: bool = False
    identity: str = ""
    """Of the declaration of a record, an enum or a typedef."""
    holds_reference: bool = False
    """It is a record with a reference among its fields, at any depth."""

    @property
    def plain(self) -> Type:
        """With no typedef at the top."""
        return self.meaning.plain if self.meaning else self

    @property
    def is_array(self) -> bool:
        return self.plain.kind.endswith("ArrayType")

    @property
    def is_pointer(self) -> bool:
        return self.plain.kind == "PointerType"

    @property
    def is_reference(self) -> bool:
        return self.plain.kind.endswith("ReferenceType")

    @property
    def is_void(self) -> bool:
        return self._is_one_of(frozenset({"void"}))

    @property
    def is_float(self) -> bool:
        return self._is_one_of(_FLOATS)

    @property
    def is_integer(self) -> bool:
        return self._is_one_of(_INTEGERS) and not self.is_float

    def _is_one_of(self, words: frozenset[str]) -> bool:
        return self.plain.kind == "BuiltinType" and not words.isdisjoint(self.plain.spelling.split())

    def declare(self, name: str) -> str:
        """`double (*)[4]` and `p` give `double (*p)[4]`."""
        left, right = self.halves()
        return f"{left}{' ' if name and not left.endswith(('*', '&', '(')) else ''}{name}{right}"

    def halves(self) -> tuple[str, str]:
        """What goes before a declared name, and what after."""
        text, at = self.spelling, 0
        while at < len(text):
            if opaque := _OPAQUE.match(text, at):
                at = _after_brackets(text, at + len(re.split(r"[(<]", opaque[0])[0]))
            elif group := _GROUP.match(text, at):
                at = group.end()
            elif text[at] in "[()":
                break
            else:
                at += 1
        return text[:at].rstrip(), text[at:]

    def pointer(self) -> Type:
        left, right = self.halves()
        gap = "" if left.endswith(("*", "(")) else " "
        spelling = f"{left}{gap}(*){right}" if right.startswith(("[", "(")) else f"{left}{gap}*{right}"
        return Type("PointerType", spelling, self)

    def array(self, length: int | str) -> Type:
        left, right = self.halves()
        known = int(length) if str(length).isdigit() else None
        kind = "ConstantArrayType" if known is not None else "VariableArrayType" if length else "IncompleteArrayType"
        return Type(kind, f"{left}[{length}]{right}", self, length=known)


def _after_brackets(text: str, opening: int) -> int:
    pair, depth = "<>" if text[opening] == "<" else "()", 0
    for at in range(opening, len(text)):
        depth += (text[at] == pair[0]) - (text[at] == pair[1])
        if depth == 0:
            return at + 1
    return len(text)


def spelled(spelling: str) -> Type:
    """A type from its text alone, which cannot tell what a name stands for."""
    spelling = spelling.strip()
    whole = Type("LiteralType", spelling)
    left, right = whole.halves()
    if bound := re.match(r"\[([^\[\]]*)\]", right):
        return replace(spelled(left + right[bound.end() :]).array(bound[1].strip()), spelling=spelling)
    if not right and (pointer := re.fullmatch(r"(.+?)\s*(\*|&&?)[\s\w]*", left)):
        kind = {"*": "PointerType", "&": "LValueReferenceType", "&&": "RValueReferenceType"}[pointer[2]]
        return Type(kind, spelling, spelled(pointer[1]))
    words = set(spelling.split())
    is_builtin = words and words <= _INTEGERS | _FLOATS | _QUALIFIERS | {"void"}
    return Type("BuiltinType" if is_builtin else "LiteralType", spelling, const="const" in words)
