"""Types. They are values: a script makes another, and gives it to `setType`."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import replace

from loopwright.aspects.model import action, also, attribute, join_point
from loopwright.aspects.points.base import JoinPoint
from loopwright.aspects.program.program import Program
from loopwright.source.written.types import Type, spelled

_QUALIFIER = re.compile(r"\b(?:const|volatile|restrict|__restrict)\b\s*")


@join_point("type", default="code")
class TypePoint(JoinPoint):
    """A type, spelled with the user's typedefs. Its tests see through them."""

    def __init__(self, program: Program, written: Type, lengths: Sequence[JoinPoint] = ()) -> None:
        self.program, self._written, self._lengths = program, written, lengths
        names = (it for length in lengths for it in length.descendants_and_self("varref"))
        self._variables = {it.name: it.decl for it in names}

    @property
    def written(self) -> Type:
        """The variables in its lengths have their present names."""
        names = {old: declaration.name for old, declaration in self._variables.items() if declaration}
        if not names:
            return self._written
        spelling = re.sub(r"(?<![\w.>])\w+", lambda word: names.get(word[0], word[0]), self._written.spelling)
        return replace(self._written, spelling=spelling)

    def _other(self, written: Type | None) -> TypePoint | None:
        return type_point(self.program, written) if written else None

    @attribute
    def code(self) -> str:
        return self.written.spelling

    @attribute
    def ast_name(self) -> str:
        return self.written.kind

    @attribute
    def kind(self) -> str:
        """`BuiltinType`, `PointerType`, `TypedefType` and so on."""
        return self.written.kind

    @attribute
    def type(self) -> TypePoint:
        """Itself."""
        return self

    @attribute
    def is_array(self) -> bool:
        """Whether it is an array."""
        return self.written.is_array

    @attribute
    def is_pointer(self) -> bool:
        """Whether it is a pointer."""
        return self.written.is_pointer

    @attribute
    def is_builtin(self) -> bool:
        """Whether it is one of the language's own, with no typedef."""
        return self.written.kind == "BuiltinType"

    @attribute
    def is_float(self) -> bool:
        """Whether it is a real floating-point type."""
        return self.written.is_float

    @attribute
    def is_integer(self) -> bool:
        """Whether it is an integer, a character or a boolean."""
        return self.written.is_integer

    @attribute
    def is_unsigned(self) -> bool:
        """Whether it is an integer that is declared unsigned, or a boolean."""
        return self.is_integer and bool(re.search(r"unsigned|[bB]ool", self.written.plain.spelling))

    @attribute
    def is_signed(self) -> bool:
        """Whether it is any other integer."""
        return self.is_integer and not self.is_unsigned

    @attribute
    def is_struct(self) -> bool:
        """Whether it is a struct, a class or a union."""
        return self.written.plain.kind == "RecordType"

    @attribute
    @also("isConst")
    def constant(self) -> bool:
        """Whether it is `const`."""
        return self.written.const

    @attribute
    def bit_width(self) -> int | None:
        """Its size in bits, where the compiler knows it."""
        return None if self.written.size is None else 8 * self.written.size

    @attribute
    def array_size(self) -> int:
        """How many elements it has in all its dimensions, or -1."""
        return -1 if -1 in self.array_dims or not self.is_array else math.prod(self.array_dims)

    @attribute
    def array_dims(self) -> list[int]:
        """The length of each dimension, with -1 for one that is not a constant."""
        element, length = self.element_type, self.written.plain.length
        return [-1 if length is None else length, *element.array_dims] if element else []

    @attribute
    def length_exprs(self) -> list[JoinPoint]:
        """The lengths in the declaration that it came from, if any of them is a variable."""
        return list(self._lengths)

    @attribute
    def element_type(self) -> TypePoint | None:
        """What an array holds."""
        return self._other(self.written.plain.inner) if self.is_array else None

    @attribute
    def pointee(self) -> TypePoint | None:
        """What a pointer or a reference leads to."""
        return self._other(self.written.plain.inner) if self.is_pointer or self.written.is_reference else None

    @attribute
    def pointer_levels(self) -> int:
        """2 for `int **`."""
        return 1 + self.pointee.pointer_levels if self.pointee and self.is_pointer else 0

    @attribute
    def has_sugar(self) -> bool:
        """Whether it is another name for a type."""
        return self.written.meaning is not None

    @attribute
    @also("underlyingType", "namedType")
    def desugar(self) -> TypePoint:
        """What that name stands for, one step on."""
        return self._other(self.written.meaning) or self

    @attribute
    @also("normalize")
    def desugar_all(self) -> TypePoint:
        """The same, to the end."""
        return type_point(self.program, self.written.plain)

    @attribute
    def unwrap(self) -> TypePoint | None:
        """One step in: through a name, a pointer or an array."""
        return self._other(self.written.meaning or self.written.inner)

    @attribute
    def unqualified_type(self) -> TypePoint:
        """Without its own `const`, `volatile` and `restrict`."""
        left, right = self.written.halves()
        at = max(left.rfind("*"), left.rfind("&")) + 1
        at, until = (at, len(left)) if at or "<" not in left else (0, left.index("<"))
        spelling = (left[:at] + _QUALIFIER.sub("", left[at:until]) + left[until:]).rstrip() + right
        return type_point(self.program, replace(self.written, spelling=spelling, const=False))

    @action
    @also("deepCopy")
    def copy(self) -> TypePoint:
        """Itself, since a type never changes."""
        return self


@join_point("builtinType")
class BuiltinType(TypePoint):
    """One of the language's own."""

    @attribute
    def builtin_kind(self) -> str:
        """`Int`, `Double`, `ULong` and so on."""
        words = self.unqualified_type.code.replace("_Bool", "bool").split()
        return "".join("U" if word == "unsigned" else word.title() for word in words)


@join_point("pointerType")
class PointerType(TypePoint):
    """A pointer."""


@join_point("arrayType")
class ArrayType(TypePoint):
    """An array."""


@join_point("variableArrayType")
class VariableArrayType(ArrayType):
    """An array whose length is known only while the program runs."""


@join_point("functionType")
class FunctionType(TypePoint):
    """The type of a function."""

    @attribute
    def return_type(self) -> TypePoint | None:
        """What it returns."""
        return self._other(self.written.inner)

    @attribute
    def param_types(self) -> list[TypePoint]:
        """The types of its parameters."""
        return [type_point(self.program, each) for each in self.written.parameters]


@join_point("namedType")
class NamedType(TypePoint):
    """One that a declaration names."""

    @attribute
    def name(self) -> str:
        """Without `struct`, `enum` and qualifiers."""
        return re.sub(r"^(?:struct|union|class|enum) ", "", self.unqualified_type.code)


@join_point("tagType", "enumType", "elaboratedType")
class TagType(NamedType):
    """A record or an enum."""


@join_point("typedefType")
class TypedefType(NamedType):
    """The name of a typedef."""


_CLASSES: dict[str, type[TypePoint]] = {
    "BuiltinType": BuiltinType,
    "PointerType": PointerType,
    "VariableArrayType": VariableArrayType,
    "TypedefType": TypedefType,
    **dict.fromkeys(("ConstantArrayType", "IncompleteArrayType"), ArrayType),
    **dict.fromkeys(("FunctionProtoType", "FunctionNoProtoType"), FunctionType),
    **dict.fromkeys(("RecordType", "EnumType", "ElaboratedType"), TagType),
}


def type_point(program: Program, written: Type, lengths: Sequence[JoinPoint] = ()) -> TypePoint:
    """`lengths` are those in the declaration that has this type."""
    if lengths and re.search(r"\[[^]]*[A-Za-z_]", written.spelling):
        return _CLASSES.get(written.kind, TypePoint)(program, written, lengths)
    known: dict[Type, TypePoint] = program.notes.setdefault("types", {})
    if written not in known:
        known[written] = _CLASSES.get(written.kind, TypePoint)(program, written)
    return known[written]


def type_from(given: TypePoint | str) -> Type:
    """Scripts may give a type as text."""
    return spelled(given) if isinstance(given, str) else given.written
