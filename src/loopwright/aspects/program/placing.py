"""Which statement or declaration stands in for a node when code is to go before or after it."""

from __future__ import annotations

import re
from bisect import bisect_left
from operator import attrgetter

from loopwright.aspects.program.file import SourceFile
from loopwright.source.written.tree import CONTAINERS, NOTES, Node

_ATTACHING = re.compile(
    rb"#\s*pragma\s+(?:(?:omp|acc)\s+(?!barrier|taskwait|taskyield|flush|threadprivate|declare|end|cancel|requires"
    rb"|update|wait|(?:target\s+)?(?:enter|exit|update)|ordered\s+(?:depend|doacross))"
    rb"|GCC\s+(?:unroll|ivdep|novector)|clang\s+loop|(?:no)?(?:unroll|vector)|ivdep|simd|loop_count|loopwright"
    rb"|lara\s+(?:marker|tag))"
)
_OF_A_BLOCK = re.compile(
    rb"#\s*pragma\s+omp\s+(?:parallel(?![\s\\]+(?:for|loop|sections|master|masked)\b)|single|master|masked|critical|task"
    rb"|section|ordered)\b(?![\s\\]+taskloop)"
)


def attaches(text: bytes) -> bool:
    """Whether this is a pragma that is about the statement after it."""
    return bool(_ATTACHING.match(text))


def index_of(node: Node) -> int:
    assert node.parent
    siblings = node.parent.children
    return siblings.index(node, max(bisect_left(siblings, node.start, key=attrgetter("start")) - 1, 0))


def with_pragmas(file: SourceFile, node: Node) -> Node:
    """The first of the pragmas that are about `node`, or else itself."""
    first = node
    if node.parent and _is_list(node.parent):
        for at in reversed(range(index_of(node))):
            sibling = node.parent.children[at]
            if sibling.kind == "Pragma" and attaches(file.text[sibling.start : sibling.end]):
                first = sibling
            elif sibling.kind != "Comment":
                break
    return first


def governs_one_block(file: SourceFile, node: Node) -> bool:
    """Whether an OpenMP directive runs this one simple statement in some special way, such as on every thread."""
    if node.kind == "CompoundStmt" or with_pragmas(file, node) is node or node.parent is None:
        return False
    nearest = next(it for it in reversed(node.parent.children[: index_of(node)]) if it.kind == "Pragma")
    return bool(_OF_A_BLOCK.match(file.text, nearest.start, nearest.end))


def attributes_start(file: SourceFile, node: Node) -> int:
    """Clang leaves a declaration's leading `[[...]]` out of it."""
    start = node.start
    while (
        file.text[max(start - 80, 0) : start].rstrip().endswith(b"]]") and (at := file.text.rfind(b"[[", 0, start)) >= 0
    ):
        line = file.text[file.text.rfind(b"\n", 0, at) + 1 : at]
        if b"//" in line or b"#" in line or b";" in file.text[at:start] or node.enclosing({"CompoundStmt"}):
            break
        start = at
    return start


def target_of(note: Node) -> Node | None:
    """The statement or declaration that follows a pragma or a comment."""
    siblings = note.parent.children if note.parent else []
    later = (siblings[at] for at in range(index_of(note) + 1, len(siblings))) if siblings else ()
    return next((node for node in later if node.kind not in NOTES), None)


def neighbour(file: SourceFile, node: Node, after: bool) -> Node:
    """The member of a block or a file that holds `node`, and next to which text can be written.

    A macro's use is one statement as written, so an expression inside stands for all of it. A statement inside does
    only if it runs once, and first or last.
    """
    is_strict = node.is_statement and node.parent is not None and _is_list(node.parent)
    member = node
    while (parent := member.parent) is not None:
        if parent.kind == "LinkageSpecDecl" and parent.end == member.end:  # `extern "C"` without braces
            member = parent
            continue
        if _is_list(parent) and _has_room(member, parent, after):
            if member.is_statement or member is node or not node.is_expression or parent.kind == "CompoundStmt":
                break
            raise file.refusal(node, "this expression is in no statement, so no code can go before or after it")
        if _is_list(parent) and (sibling := _sharing_text(member, after)):
            if is_strict and (after or member.kind == "DeclStmt" or sibling.kind != "DeclStmt"):
                raise _inside_macro(file, node)
            member = sibling
            continue
        if is_strict and not _runs_once_at_end(member, parent, after):
            raise _inside_macro(file, node)
        member = parent
    if node.is_expression and member.parent and member.parent.kind in CONTAINERS:
        raise file.refusal(node, "this expression is outside any function, so no statement can go before or after it")
    return member


def _is_list(node: Node) -> bool:
    return node.kind == "CompoundStmt" or node.kind in CONTAINERS


def _has_room(member: Node, holder: Node, after: bool) -> bool:
    if holder.naked:
        return member.is_exact and holder.is_exact and not member.argument_of
    if holder.macro and (holder.loose_start or holder.start >= member.start or holder.end <= member.end):
        return False
    if member.argument_of and holder.argument_of != member.argument_of:
        return False
    gives_value = after and holder.parent is not None and holder.parent.kind == "StmtExpr"
    if gives_value and holder.children[-1] is member:
        return False
    return not (member.loose_end if after else member.loose_start)


def _sharing_text(member: Node, after: bool) -> Node | None:
    assert member.parent
    at, siblings = index_of(member), member.parent.children
    if after:
        return siblings[at + 1] if at + 1 < len(siblings) and siblings[at + 1].start < member.end else None
    return siblings[at - 1] if at and siblings[at - 1].end > member.start else None


def _runs_once_at_end(member: Node, parent: Node, after: bool) -> bool:
    if parent.kind == "DoStmt":
        condition = parent.child("cond")
        leaves_early = any(node.kind in ("BreakStmt", "ContinueStmt") for node in member.descendants())
        return condition is not None and condition.children[0].value == 0 and not (after and leaves_early)
    if parent.kind != "CompoundStmt":
        return False
    at = index_of(member)
    others = parent.children[at + 1 :] if after else parent.children[:at]
    return all(other.kind in ("DeclStmt", "NullStmt", "Comment") for other in others)


def _inside_macro(file: SourceFile, node: Node) -> Exception:
    macro = node.macro or node.argument_of or next((it.macro for it in node.ancestors() if it.macro), "")
    if not macro:
        return file.refusal(node, "this statement gives its value to an expression, so nothing can follow it")
    return file.refusal(node, f"this statement is inside the macro `{macro}`, where no code can go next to it")
