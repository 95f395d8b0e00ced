"""The nodes of the tree. Their kinds are the names of Clang's classes, and nothing changes them once they are built.

The tree differs from Clang's where that makes editing simpler:

- Implicit conversions, copies and default arguments are left out.
- A statement includes its `;`. An expression that stands as a statement, or in a loop's header, is in an `ExprStmt`.
- The body of a loop or a branch is always a `CompoundStmt`, which is `naked` if it has no braces.
- A label or a `case` ends at its colon, and the statement after it is its sibling.
- Variables, fields and typedefs are in a `DeclStmt` wherever they stand.
- Comments, pragmas and includes between statements or declarations are their siblings.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple, Protocol

from loopwright.source.written.types import Type

LOOPS = frozenset({"ForStmt", "WhileStmt", "DoStmt", "CXXForRangeStmt"})
LABELS = frozenset({"LabelStmt", "CaseStmt", "DefaultStmt"})
NOTES = frozenset({"Comment", "Pragma", "Include"})
CALLS = frozenset({"CallExpr", "CXXMemberCallExpr", "CXXOperatorCallExpr"})
METHODS = frozenset({"CXXMethodDecl", "CXXConstructorDecl", "CXXDestructorDecl", "CXXConversionDecl"})
FUNCTIONS = METHODS | {"FunctionDecl"}
RECORDS = frozenset({"StructDecl", "UnionDecl", "ClassDecl"})
VARIABLES = frozenset({"VarDecl", "ParmVarDecl"})
CONTAINERS = RECORDS | {"TranslationUnit", "NamespaceDecl", "LinkageSpecDecl"}
"""Those that hold a list of declarations."""


class Spanned(Protocol):
    @property
    def start(self) -> int: ...
    @property
    def end(self) -> int: ...


class Stretch(NamedTuple):
    """Bytes `start` to `end` of a file."""

    start: int
    end: int


class Key(NamedTuple):
    """Finds a node again in another parse, if `offset` has followed the edits."""

    offset: int
    """Of a token that belongs to the node and to none of its children."""
    tag: str
    ordinal: int


class Facts(NamedTuple):
    """What Clang knows of a declaration, or of the one that an expression names."""

    identity: str = ""
    """Equal for all declarations of one entity, in any file."""
    kind: str = ""
    qualified_name: str = ""
    storage: str = "none"
    is_definition: bool = False
    is_external: bool = False
    is_inline: bool = False
    is_virtual: bool = False
    is_weak: bool = False
    is_template: bool = False
    is_system: bool = False
    type: Type | None = None
    path: Path | None = None
    line: int = 0


class Mention(NamedTuple):
    """A use of a name, for a variable, a function, a member or a type."""

    identity: str
    offset: int
    """Where it is written, or else where the macro that supplied it is used."""


class Oracle(Protocol):
    """Answers the questions that few nodes are ever asked."""

    def type(self, node: Node) -> Type | None: ...
    def value(self, node: Node) -> int | float | None: ...
    def facts(self, node: Node) -> Facts: ...
    def local(self, node: Node) -> Node | None: ...
    def mentions(self, node: Node, name: str) -> list[Mention]: ...
    def string(self, node: Node) -> str: ...
    def hides_call(self, node: Node) -> bool: ...


@cache
def _family(kind: str) -> tuple[bool, bool, bool]:
    return kind.endswith("Stmt"), kind.endswith("Decl"), kind.endswith(("Expr", "Operator", "Literal"))


class Node:
    """What a macro's definition supplied has the span of the macro's whole use, and is loose at one end or both."""

    __slots__ = (
        *("_children", "argument_of", "end", "expand", "key", "kind", "loose_end", "loose_start", "macro", "naked"),
        *("name", "name_span", "operator", "oracle", "parent", "repeats", "role", "start"),
        *("is_declaration", "is_expression", "is_statement"),
    )

    def __init__(self, kind: str, start: int, end: int, name: str = "", oracle: Oracle | None = None) -> None:
        self.kind, self.start, self.end, self.name, self.oracle = kind, start, end, name, oracle
        self.name_span: Stretch | None = None
        """Where the name is written, unless a macro's definition supplied it."""
        self.operator = ""
        """As in C, with `x++`, `++x` and so on for those that have two forms."""
        self.role = ""
        """In its parent: init, cond, step, body, then, else, condDecl, variable, range, param, callee or arg."""
        self.parent: Node | None = None
        self.naked = False
        self.macro = ""
        """The macro whose use it starts or ends with."""
        self.loose_start = self.loose_end = False
        """Whether the macro's use at that end also yields tokens that are not the node's."""
        self.argument_of = ""
        """The macro in one of whose arguments all of it is written."""
        self.repeats = False
        """An earlier node has the same text, because a macro uses its argument twice."""
        self.key = Key(start, kind, 0)
        self.is_statement, self.is_declaration, self.is_expression = _family(kind)
        self.expand: Callable[[Node], None] | None = None
        self._children: list[Node] = []

    def __repr__(self) -> str:
        return f"<{self.kind} {self.name or self.operator} {self.start}:{self.end}>"

    @property
    def children(self) -> list[Node]:
        """A declaration's are built when they are first asked for."""
        if expand := self.expand:
            self.expand = None
            expand(self)
        return self._children

    @children.setter
    def children(self, nodes: list[Node]) -> None:
        self._children = nodes
        for node in nodes:
            node.parent = self

    @property
    def span(self) -> Stretch:
        return Stretch(self.start, self.end)

    @property
    def is_exact(self) -> bool:
        """Whether its span holds this node and nothing else, so that it can be replaced."""
        return not (self.loose_start or self.loose_end)

    @property
    def type(self) -> Type | None:
        return self.oracle.type(self) if self.oracle else None

    @property
    def value(self) -> int | float | None:
        """What an expression folds to, whatever its side effects."""
        return self.oracle.value(self) if self.oracle else None

    @property
    def string(self) -> str:
        """What a string literal holds once its macros are expanded, in quotes. Empty for any other node."""
        return self.oracle.string(self) if self.oracle and self.kind == "StringLiteral" else ""

    @property
    def hides_call(self) -> bool:
        """Whether a function runs for it that the tree leaves out: a conversion, a copy, or a variable's `cleanup`."""
        return self.oracle is not None and self.oracle.hides_call(self)

    @property
    def facts(self) -> Facts:
        return self.oracle.facts(self) if self.oracle else Facts()

    @property
    def local(self) -> Node | None:
        """The declaration that this names, if that is a parameter or inside a function."""
        return self.oracle.local(self) if self.oracle else None

    def mentions(self, name: str) -> list[Mention]:
        """The uses of a name anywhere inside."""
        return self.oracle.mentions(self, name) if self.oracle else []

    @property
    def bare(self) -> Node:
        """Without the parentheses around it."""
        node = self
        while node.kind == "ParenExpr" and node.children:
            node = node.children[0]
        return node

    def child(self, role: str) -> Node | None:
        return next((child for child in self.children if child.role == role), None)

    def with_role(self, role: str) -> list[Node]:
        return [child for child in self.children if child.role == role]

    def ancestors(self) -> Iterator[Node]:
        node = self.parent
        while node:
            yield node
            node = node.parent

    def enclosing(self, kinds: Container[str]) -> Node | None:
        return next((node for node in self.ancestors() if node.kind in kinds), None)

    def descendants(self, enters: Callable[[Node], bool] | None = None) -> Iterator[Node]:
        """In the order written. Those that `enters` rejects are given, and their own descendants are not."""
        pending = self.children[::-1]
        while pending:
            node = pending.pop()
            yield node
            if enters is None or enters(node):
                pending += node.children[::-1]

    def declarations(self) -> Iterator[Node]:
        """Those outside functions, at any depth."""
        holders = CONTAINERS | {"DeclStmt", "EnumDecl"}
        return (node for node in self.descendants(lambda node: node.kind in holders) if node.is_declaration)
