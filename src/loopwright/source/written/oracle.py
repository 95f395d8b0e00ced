"""Asks Clang about the nodes of one file, when somebody wants to know."""

from __future__ import annotations

from loopwright.source.kinds import EXPRESSIONS, FUNCTIONS, RECORDS, TEMPLATES, Kind, TypeKind
from loopwright.source.libclang import ClangType, Cursor
from loopwright.source.places import Places
from loopwright.source.written.names import NODE_KINDS, STORAGE, TYPE_KINDS
from loopwright.source.written.tree import Facts, Mention, Node
from loopwright.source.written.types import Type

_NAMED_SCOPES = RECORDS | {Kind.NAMESPACE, Kind.CLASS_TEMPLATE, Kind.PARTIAL_SPECIALISATION}
_MENTIONS = frozenset({Kind.NAME, Kind.MEMBER, Kind.TYPE_REF, Kind.TEMPLATE_REF, Kind.MEMBER_REF, Kind.VARIABLE_REF})
_FUNCTION_TYPES = (TypeKind.PROTOTYPE, TypeKind.NO_PROTOTYPE)


class ClangOracle:
    def __init__(self, places: Places) -> None:
        self._places = places  # which keeps the cursors valid
        self.cursors: dict[Node, Cursor] = {}
        self.locals: dict[int, Node] = {}
        self.converted: set[Node] = set()
        """The expressions that go through a constructor or a conversion function that is not written."""
        self._types: dict[int, Type] = {}
        self._facts: dict[int, Facts] = {}

    def type(self, node: Node) -> Type | None:
        cursor = self.cursors[node]
        return self._converted(cursor.aliased_type if cursor.kind in (Kind.TYPEDEF, Kind.ALIAS) else cursor.type)

    def value(self, node: Node) -> int | float | None:
        cursor = self.cursors[node]
        is_dependent = cursor.type.canonical.kind not in TYPE_KINDS or cursor.type.size is None
        return cursor.value() if cursor.kind in EXPRESSIONS and not is_dependent else None

    def local(self, node: Node) -> Node | None:
        named = self.cursors[node].referenced
        return self.locals.get(named.key) if named else None

    def mentions(self, node: Node, name: str) -> list[Mention]:
        uses = ((use, use.referenced) for use, _ in self.cursors[node].descendants(_MENTIONS))
        found = (Mention(self._identity(it), use.location.written()[2]) for use, it in uses if it and it.name == name)
        return list(dict.fromkeys(found))

    def string(self, node: Node) -> str:
        return self.cursors[node].name

    def hides_call(self, node: Node) -> bool:
        return node in self.converted or (node.kind == "VarDecl" and "cleanup" in self.cursors[node].attributes())

    def facts(self, node: Node) -> Facts:
        cursor = self.cursors[node]
        named = cursor if node.is_declaration else cursor.referenced
        if named is None or not NODE_KINDS.get(named.kind, "").endswith("Decl"):
            return Facts()
        if named.key not in self._facts:
            self._facts[named.key] = self._facts_of(named)
        return self._facts[named.key]

    def _facts_of(self, cursor: Cursor) -> Facts:
        names, scope = [cursor.name], cursor.parent
        is_template = cursor.kind in TEMPLATES
        while scope.kind in _NAMED_SCOPES or scope.kind in (Kind.LINKAGE, Kind.UNEXPOSED_DECL):
            names += [scope.name] if scope.kind in _NAMED_SCOPES and scope.name else []
            is_template |= scope.kind in TEMPLATES
            scope = scope.parent
        file, line, _ = cursor.location.expansion()
        return Facts(
            identity=self._identity(cursor),
            kind=NODE_KINDS[cursor.kind],
            qualified_name="::".join(reversed(names)),
            storage=STORAGE.get(cursor.storage, "none"),
            is_definition=cursor.is_definition,
            is_external=cursor.is_external,
            is_inline=cursor.kind in FUNCTIONS and cursor.is_inline,
            is_virtual=cursor.kind in FUNCTIONS and cursor.is_virtual,
            is_weak=cursor.kind in FUNCTIONS and "weak" in cursor.attributes(),
            is_template=is_template or cursor.template is not None,
            is_system=cursor.location.in_system_header,
            type=self._converted(cursor.type),
            path=self._places.path(file),
            line=line,
        )

    def _identity(self, cursor: Cursor) -> str:
        """Clang tells the statics of two files apart only by the files' last names."""
        cursor = _pattern(cursor)
        if cursor.kind not in (Kind.FUNCTION, Kind.VARIABLE, Kind.TYPEDEF) or cursor.is_external:
            return cursor.identity
        return f"{cursor.identity}@{self._places.real_path(cursor.canonical.location.expansion()[0])}"

    def _converted(self, clang: ClangType) -> Type | None:
        if clang.kind == TypeKind.INVALID:
            return None
        if clang.key not in self._types:
            self._types[clang.key] = self._type_of(clang)
        return self._types[clang.key]

    def _type_of(self, clang: ClangType) -> Type:
        kind = TYPE_KINDS.get(clang.kind, "Type")
        if clang.kind == TypeKind.ELABORATED and clang.named.kind == TypeKind.TYPEDEF:
            kind = "TypedefType"
        is_function = clang.kind in _FUNCTION_TYPES
        has_declaration = kind in ("TypedefType", "ElaboratedType", "RecordType", "EnumType")
        inner = clang.result if is_function else clang.element if kind.endswith("ArrayType") else clang.pointee
        has_inner = is_function or kind.endswith(("ArrayType", "PointerType", "ReferenceType"))
        meaning = _meaning(clang, kind)
        return Type(
            kind,
            clang.spelling,
            inner=self._converted(inner) if has_inner else None,
            meaning=self._converted(meaning) if meaning else None,
            length=clang.length if clang.kind == TypeKind.ARRAY else None,
            size=clang.size if clang.canonical.kind in TYPE_KINDS and not is_function else None,
            const=clang.canonical.const,
            parameters=tuple(filter(None, map(self._converted, clang.parameters))) if is_function else (),
            variadic=clang.kind == TypeKind.PROTOTYPE and clang.is_variadic,
            identity=self._identity(clang.declaration) if has_declaration else "",
            holds_reference=kind == "RecordType" and _holds_reference(clang),
        )


def _holds_reference(clang: ClangType) -> bool:
    clang = clang.canonical
    if clang.kind == TypeKind.ARRAY:
        return _holds_reference(clang.element)
    if clang.kind == TypeKind.RECORD:
        return any(_holds_reference(field.type) for field in clang.fields())
    return clang.kind in (TypeKind.LVALUE_REFERENCE, TypeKind.RVALUE_REFERENCE)


def _meaning(clang: ClangType, kind: str) -> ClangType | None:
    if kind == "TypedefType":
        return clang.declaration.aliased_type
    if kind == "ElaboratedType":
        return clang.named
    return clang.canonical if kind in ("AutoType", "Type") and clang.canonical.key != clang.key else None


def _pattern(cursor: Cursor) -> Cursor:
    """An instantiation is written as its template."""
    while (template := cursor.template) and template.key != cursor.key:
        cursor = template
    return cursor
