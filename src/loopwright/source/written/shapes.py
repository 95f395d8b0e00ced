"""Gives statements and declarations the regular shapes that `tree` describes."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Sequence
from operator import attrgetter

from loopwright.source.tokens import Token, tokens
from loopwright.source.written.tree import CONTAINERS, FUNCTIONS, LABELS, Node

_START = attrgetter("start")
_END_IN_SEMICOLON = frozenset(
    {"ReturnStmt", "BreakStmt", "ContinueStmt", "GotoStmt", "IndirectGotoStmt", "GCCAsmStmt", "DoStmt", "Stmt"}
)
_DECLARATORS = frozenset({"VarDecl", "FieldDecl", "TypedefDecl"})


class Shapes:
    def __init__(self, text: bytes, notes: Sequence[Node], made: Callable[[Node, Node], None]) -> None:
        """`made` is told of each new node, and of the one that it starts with."""
        self._text = text
        self._notes = notes
        self._made = made

    def next_token(self, offset: int) -> Token | None:
        return next((token for token in tokens(self._text, offset) if not token.is_directive), None)

    def with_semicolon(self, end: int) -> int:
        if self._text[end : end + 1] == b";":
            return end + 1
        token = self.next_token(end)
        return token.end if token and token.text == b";" else end

    def shape(self, node: Node, clauses: Callable[[], list[bool] | None]) -> None:
        """Its children have their shapes already. `clauses` tells which parts of its header are written."""
        parts = node.children
        if node.kind == "CompoundStmt":
            node.children = self._listed(parts)
        elif node.kind == "IfStmt" and len(parts) >= 2:
            self._branch(node, clauses)
        elif node.kind == "DoStmt" and len(parts) == 2:
            node.children = [self._body(parts[0], "body", node.start), self._clause(parts[1], "cond")]
        elif node.kind in ("ForStmt", "WhileStmt", "CXXForRangeStmt", "SwitchStmt") and parts:
            header = self._header(node, parts[:-1], clauses)
            node.children = [*header, self._body(parts[-1], "body", header[-1].end if header else node.start)]
        elif node.kind in (*FUNCTIONS, "LambdaExpr", "CXXCatchStmt", "CXXTryStmt"):
            for part in parts:
                part.role = "param" if part.kind == "ParmVarDecl" else "body" if part.kind == "CompoundStmt" else ""
        elif node.kind == "DeclStmt":
            self._part_declarators(parts)
        elif node.kind == "Stmt":  # under an attribute
            node.children = [part for part in parts if part.kind != "NullStmt"]
        if node.kind in _END_IN_SEMICOLON:
            node.end = self.with_semicolon(node.end)
        elif node.is_statement and node.children and node.kind != "CompoundStmt":
            node.end = max(node.end, node.children[-1].end)

    def _branch(self, node: Node, clauses: Callable[[], list[bool] | None]) -> None:
        declared = [part for part in node.children if part.is_declaration]
        rest = [part for part in node.children if not part.is_declaration]
        has_init = len(rest) == 4 or (len(rest) == 3 and (rest[0].is_statement or len(clauses() or ()) == 2))
        header = [self._clause(rest.pop(0), "init")] if has_init else []
        condition, *branches = rest
        header += [_as(declared[0], "condDecl") if declared else _as(condition, "cond")]
        for branch, role in zip(branches, ("then", "else"), strict=False):
            header.append(self._body(branch, role, header[-1].end))
        node.children = header

    def _header(self, node: Node, parts: list[Node], clauses: Callable[[], list[bool] | None]) -> list[Node]:
        if node.kind == "CXXForRangeStmt":
            for variable in filter(attrgetter("is_declaration"), parts):
                variable.children = []  # only the compiler's own iterator
                variable.end = max(variable.name_span.end, variable.start) if variable.name_span else variable.end
            return [_as(part, "variable" if part.is_declaration else "range") for part in parts]
        declared = next((part for part in parts if part.is_declaration), None)
        parts = [part for part in parts if part is not declared]
        roles = ["init", "cond"][-len(parts) :]
        if node.kind == "ForStmt":
            written = [True] * 3 if len(parts) in (0, 3) else clauses() or [True] * 3
            roles = [role for role, is_there in zip(("init", "cond", "step"), written, strict=False) if is_there]
        header = []
        for part, role in zip(parts, roles, strict=False):
            if role == "cond" and (declared or node.kind == "SwitchStmt"):
                header.append(_as(declared, "condDecl") if declared else _as(part, role))
            else:
                header.append(self._clause(part, role))
        return header

    def _clause(self, part: Node, role: str) -> Node:
        if part.is_expression:
            part = self._around("ExprStmt", [part])
            part.end = self.with_semicolon(part.end) if role != "step" else part.end
        return _as(part, role)

    def _body(self, part: Node, role: str, header_end: int) -> Node:
        if part.kind != "CompoundStmt":
            part = self._around("CompoundStmt", self._listed([part]))
            part.naked = True
            pragmas = [note for note in self._between(header_end, part.start) if note.kind == "Pragma"]
            part.start = pragmas[0].start if pragmas else part.start
        return _as(part, role)

    def _listed(self, parts: list[Node]) -> list[Node]:
        found, pending = [], parts[::-1]
        while pending:
            part = pending.pop()
            if part.is_expression:
                part = self._around("ExprStmt", [part])
                part.end = self.with_semicolon(part.end)
            elif part.kind in LABELS and part.children:
                *values, marked = part.children
                part.children = values
                after = values[-1].end if values else part.start
                colon = next((it for it in tokens(self._text, after, marked.start) if it.text == b":"), None)
                part.end = colon.end if colon else max(after, marked.start) if marked.start > part.start else marked.end
                pending.append(marked)
            found.append(part)
        return found

    def _around(self, kind: str, parts: list[Node]) -> Node:
        node = Node(kind, min(map(_START, parts)), max(part.end for part in parts))
        node.children = parts
        self._made(node, parts[0])
        return node

    def grouped(self, declarations: list[Node], has_body: Callable[[Node], bool]) -> list[Node]:
        """The members of a container. Those that share their specifiers go in one `DeclStmt`."""
        groups: list[list[Node]] = []
        for node in declarations:
            last = groups[-1][-1] if groups else None
            if last and node.start < last.end and not (has_body(node) or has_body(last)):
                groups[-1].append(node)
            else:
                groups.append([node])
        found = []
        for group in groups:
            node = group[0]
            if len(group) > 1 or node.kind in _DECLARATORS:
                node = self._around("DeclStmt", group)
                self._part_declarators(group)
            if not has_body(node):
                node.end = self._end_of_declaration(node.end)
            found.append(node)
        return found

    def _end_of_declaration(self, end: int) -> int:
        """Clang leaves out attributes, `= default` and the like."""
        depth = 0
        for token in tokens(self._text, end):
            depth += token.nesting
            if depth < 0 or token.is_directive or token.text == b"{" or self._text[end - 1 : end] == b";":
                break
            if token.text == b";":
                return token.end
            if depth == 0 and b"\n" in self._text[end : token.start] and token.text != b")":
                break
        return end

    def _part_declarators(self, parts: list[Node]) -> None:
        """Only the first keeps the specifiers."""
        previous: Node | None = None
        for part in parts:
            if part.kind not in _DECLARATORS and part.kind not in FUNCTIONS:
                continue
            if previous and previous.end < part.end:
                stream = tokens(self._text, previous.end, part.end)
                depth = 0
                for token in stream:
                    depth += token.nesting
                    if depth == 0 and token.text == b",":
                        part.start = next(stream, token).start
                        break
            previous = part

    def annotate(self, node: Node) -> None:
        """Add the comments, pragmas and includes that lie between its children."""
        if node.kind != "CompoundStmt" and node.kind not in CONTAINERS:
            return
        merged, done = [], node.start
        for child in node.children:
            merged += [*self._between(done, child.start), child]
            done = max(done, child.end)
        node.children = [*merged, *self._between(done, node.end)]

    def _between(self, start: int, end: int) -> Sequence[Node]:
        return self._notes[bisect_left(self._notes, start, key=_START) : bisect_left(self._notes, end, key=_START)]


def _as(node: Node, role: str) -> Node:
    node.role = role
    return node
