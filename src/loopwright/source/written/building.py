"""Builds the tree of one file from Clang's cursors, a declaration at a time."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from operator import attrgetter

from loopwright.source.kinds import EXPRESSIONS, RECORDS, Kind
from loopwright.source.libclang import Cursor, Extent
from loopwright.source.places import Places
from loopwright.source.written.names import NODE_KINDS
from loopwright.source.written.notes import notes_in
from loopwright.source.written.oracle import ClangOracle
from loopwright.source.written.shapes import Shapes
from loopwright.source.written.tree import CALLS, CONTAINERS, FUNCTIONS, NOTES, Key, Node, Stretch
from loopwright.source.written.uses import Uses

_START = attrgetter("start")
_CLASSES = RECORDS | {Kind.CLASS_TEMPLATE, Kind.PARTIAL_SPECIALISATION}
_NAMING = frozenset({Kind.NAME, Kind.MEMBER, Kind.LABEL})
_UNEXPOSED = frozenset({Kind.UNEXPOSED_EXPR, Kind.UNEXPOSED_STMT})
_WRAPPERS = _UNEXPOSED | {Kind.CALL, Kind.MEMBER}
_OWN_THEIR_ENDS = CALLS | {"ExprStmt", "DeclStmt", "ArraySubscriptExpr"}
_INFIX = frozenset({"BinaryOperator", "CompoundAssignOperator", "ConditionalOperator"})
_PLAIN = _INFIX | CALLS | {"UnaryOperator", "ParenExpr", "ArraySubscriptExpr"}
_LEAVES = frozenset({Kind.INTEGER, Kind.FLOATING, Kind.STRING, Kind.CHARACTER, Kind.NAME})
_LAST_WORD = re.compile(rb"(?<=[.>\s])[A-Za-z_]\w*$")
_IDENTIFIER = re.compile(rb"[A-Za-z_]\w*")
_KEYED_BY_ROLE = frozenset({"body", "then", "else", "init", "cond", "step"})


class Tree:
    """One file, as one parse saw it."""

    def __init__(
        self, places: Places, file: int, text: bytes, cursors: Sequence[Cursor], uses: Iterable[Stretch], is_c: bool
    ) -> None:
        self._places, self._is_c = places, is_c
        self._text = text
        self._uses = Uses(file, text, uses, places.unit.location(file, 0).raw)
        self._oracle = ClangOracle(places)
        self._first_tokens: dict[Node, int] = {}
        self._by_key: dict[Key, Node] = {}
        self._shapes = Shapes(text, notes_in(text, partial(places.is_live, file)), self._starts_like)
        self.root = Node("TranslationUnit", 0, len(text))
        self.root.expand = lambda root: self._fill_container(root, cursors)

    def find(self, key: Key) -> Node | None:
        pending = [self.root]
        while pending and key not in self._by_key:
            children = pending.pop().children
            at = bisect_right(children, key.offset, key=_START)
            while at and key.offset < children[at - 1].end:
                at -= 1
                pending.append(children[at])
        return self._by_key.get(key)

    def _starts_like(self, node: Node, first: Node) -> None:
        if first in self._first_tokens:
            self._first_tokens[node] = self._first_tokens[first]

    def _fill_container(self, container: Node, cursors: Iterable[Cursor]) -> None:
        written: dict[tuple[int, int, str], Node] = {}
        for cursor in _members(cursors):
            if node := self._node(cursor, cursor.extent):  # an instantiation comes late, with its template's text
                written.setdefault((node.start, node.end, node.name), node)
        members = sorted(written.values(), key=lambda node: node.end)
        for node in members:
            node.expand = self._fill
        container.children = self._shapes.grouped(members, self._has_body)
        self._finish(container)

    def _has_body(self, node: Node) -> bool:
        is_braced = node.kind in FUNCTIONS and self._oracle.cursors[node].is_definition
        has_no_semicolon = node.kind in ("NamespaceDecl", "AccessSpecDecl")
        ends_in_brace = self._text[node.end - 1 : node.end] == b"}" or node.end in self._uses.ending
        return has_no_semicolon or (ends_in_brace and (is_braced or node.kind == "LinkageSpecDecl"))

    def _fill(self, declaration: Node) -> None:
        """Without recursion, since a sum or an `else if` may go on for thousands of levels."""
        cursors = self._oracle.cursors
        if declaration.kind in CONTAINERS:
            self._fill_container(declaration, cursors[declaration].children())
            return
        order, pending = [], [(declaration, cursors[declaration].children())]
        while pending:
            node, parts = pending.pop()
            order.append(node)
            children = []
            for cursor in self._parts(node, parts):
                if found := self._written(cursor):
                    children.append(found[0])
                    if found[0].kind in CONTAINERS:
                        found[0].expand = self._fill
                    elif found[1] or not found[0].is_expression:
                        pending.append(found)
                    if found[0].is_declaration:
                        self._oracle.locals[cursor.key] = found[0]
            node.children = children
            if node.kind in CALLS or node.is_declaration:
                self._assign_roles(node)
        for node in reversed(order):
            if not node.is_expression or node.kind == "LambdaExpr":
                self._shapes.shape(node, partial(self._places.clauses, cursors[node]))
        self._finish(declaration)

    @staticmethod
    def _parts(node: Node, parts: list[Cursor]) -> list[Cursor]:
        """A type that a declaration defines is its sibling, and libclang visits an array's length more than once."""
        if node.is_statement or node.kind in _PLAIN:
            return parts
        own = (part for part in parts if part.kind not in RECORDS and part.kind != Kind.ENUM)
        return list({part.key: part for part in own}.values())

    def _written(self, cursor: Cursor) -> tuple[Node, list[Cursor]] | None:
        """The node and its parts, past whatever the compiler added."""
        extent, parts = cursor.extent, [] if cursor.kind in _LEAVES else cursor.children()
        is_converted = False
        while cursor.kind in _WRAPPERS and (cursor.kind in _UNEXPOSED or not self._is_c):
            inner = [(part, it) for part in parts if part.kind in NODE_KINDS and (it := part.extent).first]
            if len(inner) != 1 or not _is_implicit(cursor, extent, *inner[0]):
                break
            is_converted |= cursor.kind == Kind.CALL
            cursor, extent = inner[0]
            parts = [] if cursor.kind in _LEAVES else cursor.children()
        node = self._node(cursor, extent)
        if node and is_converted:
            self._oracle.converted.add(node)
        return (node, parts) if node else None

    def _node(self, cursor: Cursor, extent: Extent) -> Node | None:
        number = cursor.kind
        if number not in NODE_KINDS:
            return None
        span = self._uses.span(extent)
        if span is None or span.start == span.end:
            return None
        node = Node(NODE_KINDS[number], span.start, span.end, oracle=self._oracle)
        self._oracle.cursors[node] = cursor
        if extent.first >> 31 or span.end in self._uses.ending:
            self._first_tokens[node] = extent.first
        if number == Kind.NAME and node not in self._first_tokens and _IDENTIFIER.fullmatch(self._text, *span):
            node.name, node.name_span = self._text[span.start : span.end].decode(), span
        elif number in _NAMING or node.is_declaration:
            self._name(node, cursor)
        elif number in (Kind.BINARY, Kind.COMPOUND_ASSIGN):
            node.operator = cursor.binary_operator
        elif number == Kind.UNARY:
            node.operator = cursor.unary_operator
        elif number == Kind.CALL:
            node.name, node.kind = cursor.name, "CallExpr" if self._is_c else _kind_of_call(cursor)
        if number == Kind.FUNCTION_TEMPLATE and cursor.parent.kind in _CLASSES:
            node.kind = "CXXMethodDecl"
        is_unwritten = number in (Kind.UNEXPOSED_DECL, Kind.BLOCK) and span.end == span.start + 1  # `;`, or `= default`
        return None if is_unwritten and node not in self._first_tokens else node

    def _name(self, node: Node, cursor: Cursor) -> None:
        name, at = cursor.name, cursor.location.written()[2]
        if not name and cursor.kind == Kind.NAME:  # one of several overloads, in a template
            name = next((part.name for part in cursor.children() if part.kind not in EXPRESSIONS), "")
        if not name and cursor.kind == Kind.MEMBER and (word := _LAST_WORD.search(self._text, node.start, node.end)):
            name, at = word[0].decode(), word.start()  # a member of a template's parameter
        node.name = "" if "(unnamed " in name or "(anonymous " in name else name
        spelling = node.name.encode(errors="surrogateescape")
        if spelling and self._text.startswith(spelling, at) and node.start <= at < node.end:
            use = self._uses.starting.get(at)
            node.name_span = Stretch(at, at + len(spelling)) if use is None or use.name == name else None

    def _assign_roles(self, node: Node) -> None:
        cursor = self._oracle.cursors[node]
        if node.kind == "CXXOperatorCallExpr":
            for child in node.children:
                child.role = "callee" if child.kind == "DeclRefExpr" and child.name == node.name else "arg"
                if child.role == "callee" and self._text[child.start] in b"([":  # it would overlap the arguments
                    child.end = child.start + 1
            node.children.sort(key=_START)
        elif node.kind in CALLS:
            for index, child in enumerate(node.children):
                child.role = "arg" if index else "callee"
        elif node.children and node.children[-1].is_expression and node.kind not in FUNCTIONS:
            last = node.children[-1]
            is_unwritten = last.kind == "CXXConstructExpr" and node.name_span == (last.start, last.end)
            if is_unwritten:
                node.children = node.children[:-1]
            elif cursor.initialiser or self._text[node.start : last.start].rstrip().endswith(b"="):
                last.role = "init"
                if last.kind == "CXXConstructExpr" and node.name_span and last.start == node.name_span.start:
                    last.start = node.name_span.end

    def _finish(self, top: Node) -> None:
        """From the top down: notes, macros and keys."""
        seen: dict[tuple[int, str], int] = {}
        written: set[tuple[int, int, str]] = set()
        owner = str(top.key.ordinal or "")  # one macro may define several functions
        pending = [top]
        while pending:
            parent = pending.pop()
            self._shapes.annotate(parent)
            if self._first_tokens:
                self._uses.mark(parent, self._first_tokens)
            for node in parent.children:
                place = self._own_token(node, parent)
                ordinal = seen[place] = seen.get(place, -1) + 1
                node.key = Key(place[0], place[1] + owner, ordinal)
                self._by_key[node.key] = node
                if node.argument_of and node.is_exact and not node.naked:
                    node.repeats = (node.start, node.end, node.kind) in written
                    written.add((node.start, node.end, node.kind))
                node.repeats |= parent.repeats
            pending += [
                node
                for node in reversed(parent.children)
                if not node.expand and (node.children or node.kind == "CompoundStmt")
            ]

    def _own_token(self, node: Node, parent: Node) -> tuple[int, str]:
        if node.role in _KEYED_BY_ROLE and node.is_statement:
            return parent.key.offset, f"{parent.key.tag}.{node.role}"
        if node.name_span and node.kind not in NOTES:
            return node.name_span.start, node.kind
        if node.kind == "CXXOperatorCallExpr" and (callee := node.child("callee")):
            return callee.start, node.kind
        if node.kind in _OWN_THEIR_ENDS or node.operator.startswith("x"):
            return node.end - 1, node.kind
        if node.kind in _INFIX and node.children:
            if self._text.startswith(b" %b " % node.operator.encode(), node.children[0].end, node.end):
                return node.children[0].end + 1, node.kind
            operator = self._shapes.next_token(node.children[0].end)
            if operator and node.start <= operator.start < node.end:
                return operator.start, node.kind
        return node.start, node.kind


def _members(cursors: Iterable[Cursor]) -> Iterator[Cursor]:
    for cursor in cursors:
        if cursor.kind == Kind.FRIEND:
            yield from cursor.children()
        elif NODE_KINDS.get(cursor.kind, "").endswith("Decl"):
            yield cursor


def _is_implicit(outer: Cursor, around: Extent, inner: Cursor, within: Extent) -> bool:
    if outer.kind == Kind.UNEXPOSED_STMT:  # an attribute or a pragma on a loop
        return inner.kind in (Kind.FOR, Kind.WHILE, Kind.DO, Kind.RANGE_FOR)
    if (around.first, around.last) != (within.first, within.last):
        return False
    if outer.kind == Kind.UNEXPOSED_EXPR:
        return True
    named = outer.referenced
    return named is not None and named.kind in (Kind.CONSTRUCTOR, Kind.CONVERSION)


def _kind_of_call(call: Cursor) -> str:
    named = call.referenced
    if named is None or (named.kind not in (Kind.METHOD, Kind.CONSTRUCTOR) and not call.name.startswith("operator")):
        return "CallExpr"
    if named.kind == Kind.CONSTRUCTOR:
        return "CXXConstructExpr"
    is_operator = call.name.startswith("operator") and not call.name.isidentifier()
    return "CXXOperatorCallExpr" if is_operator else "CXXMemberCallExpr"
