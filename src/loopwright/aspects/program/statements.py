"""Edits that add, replace or remove whole statements and declarations. Bodies get braces where they need them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Literal

from loopwright.aspects.program import lines
from loopwright.aspects.program.draft import Edit, Layer
from loopwright.aspects.program.file import SourceFile
from loopwright.aspects.program.placing import (
    attaches,
    attributes_start,
    governs_one_block,
    index_of,
    neighbour,
    target_of,
    with_pragmas,
)
from loopwright.source.tokens import code_only, tokens
from loopwright.source.written.tree import LABELS, NOTES, Node, Spanned, Stretch

_DECLARES = re.compile(
    r"(?:^|[;}])\s*(?!(?:return|else|goto|do|delete|throw)\b)[A-Za-z_][\w:]*(?:\s+[A-Za-z_]|\s*[*&<])"
)
_COLLAPSE = re.compile(rb"\bcollapse\s*\(\s*(\d+)\s*\)")
_STEP = "    "


def insert_before(file: SourceFile, node: Node, code: str) -> Edit:
    """Ahead of the statement that holds `node`, and of that statement's pragmas."""
    member = neighbour(file, node, after=False)
    is_pragma = attaches(code.strip().encode()) and "\n" not in code.strip()
    first = member if is_pragma or governs_one_block(file, member) else with_pragmas(file, member)
    span = Stretch(attributes_start(file, first), member.end)
    with file.editing(span):
        lead = _make_room(file, member, code, first)
        return _before(
            file, span, lead + _with_cause(file, code), Layer.PRAGMA if is_pragma else Layer.STATEMENT, member
        )


def insert_after(file: SourceFile, node: Node, code: str) -> Edit:
    """Behind the statement that holds `node`, and behind whatever was inserted there before."""
    member = neighbour(file, node, after=True)
    if member.kind == "Pragma" and attaches(file.text[member.start : member.end]) and not code.lstrip().startswith("#"):
        subject = target_of(member)
        if subject and not re.match(rb"#\s*pragma\s+lara", file.text[member.start : member.end]):
            return insert_before(file, subject, code)
    with file.editing(Stretch(member.start, member.end)):
        code = _make_room(file, member, code, None) + _with_cause(file, code)
        indent = lines.indentation(file.text, member.start) + _STEP * (member.kind in LABELS)
        is_naked = bool(member.parent and member.parent.naked) or governs_one_block(file, member)
        return _following(file, member, "after", member, code, indent, Layer.STATEMENT, passes_comment=not is_naked)


def insert_first(file: SourceFile, block: Node, code: str, side: Literal["first", "local"] = "first") -> Edit:
    """Inside a block's braces, behind whatever was inserted there before. Locals all go ahead of the rest."""
    _check_not_collapsed(file, block, code)
    code = _with_cause(file, code)
    with file.editing(block):
        if block.naked:
            brace(file, block)
            return _before(file, block, code, Layer.BRACES if side == "local" else Layer.BODY)
        opening, indent = _braces(file, block)[0], _inner_indentation(file, block, block.children)
        layer = Layer.STATEMENT if side == "local" else Layer.BODY
        return _following(file, block, side, opening, code, indent, layer, passes_comment=True)


def insert_last(file: SourceFile, block: Node, code: str, beside: Sequence[Node] = ()) -> Edit:
    """It is indented like the nodes `beside` it, if those are not the block's own children."""
    _check_not_collapsed(file, block, code)
    code = _with_cause(file, code)
    with file.editing(block):
        if block.naked:
            brace(file, block)
            return _after(file, block, block.end, code, lines.indentation(file.text, block.start), Layer.BODY)
        closing = _braces(file, block)[1]
        if block.children and block.children[-1].kind in LABELS:
            code = f"; {code}"
        if not lines.starts_line(file.text, closing.start):
            return _before(file, closing, code, Layer.BODY)
        outer = lines.indentation(file.text, closing.start)
        inner = _inner_indentation(file, block, beside or block.children)
        text = f"{inner.removeprefix(outer)}{lines.indented(code, inner)}\n{outer}"
        return file.draft.before(closing, file.encoded(text), Layer.BODY)


def replace_statement(file: SourceFile, node: Node, code: str) -> Edit:
    """`node` is a member of a block or a file, and `code` may be any number of them."""
    with file.editing(node):
        lead = _make_room(file, node, code, with_pragmas(file, node)) if node.kind not in NOTES else ""
        if not code_only(code.encode()).strip() and node.kind not in NOTES and _follows_label(node):
            lead = ";"
        indent = lines.indentation(file.text, node.start)
        code = lead + lines.indented(_with_cause(file, code) if code.strip() else "", indent)
        if code.startswith("#") and not lines.starts_line(file.text, node.start):
            code = f"\n{indent}{code}"
        is_last = not file.text[node.end : file.text.find(b"\n", node.end) + 1 or None].strip()
        if lines.ends_its_line(code) and not (is_last and lines.starts_line(file.text, node.start)):
            code += f"\n{indent}"
        return file.rewrite(node, code)


def remove_statement(file: SourceFile, node: Node, leaving: str = "") -> Edit:
    """Its pragmas go with it, since they would otherwise be about the next one."""
    file.check_editable(node)
    first = with_pragmas(file, node) if node.kind not in NOTES else node
    pragmas = node.parent.children[index_of(first) : index_of(node)] if node.parent else []
    if (start := attributes_start(file, node)) < node.start:
        file.replace(Stretch(start, node.start), "")
    for pragma in pragmas:
        if pragma.kind == "Pragma":
            replace_statement(file, pragma, "")
    return replace_statement(file, node, leaving)


def replace_contents(file: SourceFile, block: Node, code: str) -> Edit:
    """All that is between a block's braces."""
    with file.editing(block):
        inner, outer = _inner_indentation(file, block, block.children), lines.indentation(file.text, block.start)
        code = lines.indented(_with_cause(file, code) if code.strip() else "", inner)
        if block.naked:
            brace(file, block)
            file.draft.withdraw(block, keeping=Layer.BRACES)
            return file.replace(block, code + f"\n{inner}" * lines.ends_its_line(code))
        opening, closing = _braces(file, block)
        for span in (opening, closing, Stretch(opening.end, opening.end)):
            file.draft.withdraw(span)
        file.anchor(block).tails = None
        text = f"\n{inner}{code}\n{outer}" if code else f"\n{outer}"
        return file.draft.replace(Stretch(opening.end, closing.start), file.encoded(text))


def add_else(file: SourceFile, branch: Node, code: str) -> None:
    then = branch.child("then")
    assert then
    with file.editing(branch):
        file.check_editable(then)
        indent = lines.indentation(file.text, branch.start)
        brace(file, then)  # or an `if` inside would take the `else`
        inner = lines.indented(_with_cause(file, code), indent + _STEP)
        file.wrap(branch, "", f" else {{\n{indent}{_STEP}{inner}\n{indent}}}")
        file.marks.add(("else", branch.key))


def brace(file: SourceFile, block: Node) -> None:
    """Give a naked body its braces, once."""
    if block.naked and ("braces", block.key) not in file.marks:
        assert block.parent
        _enclose(file, block, lines.indentation(file.text, block.parent.start))
        file.marks.add(("braces", block.key))


def _enclose(file: SourceFile, span: Spanned, indent: str) -> None:
    text = file.text
    previous = lines.line_start(text, span.start)
    while previous and text[previous - 1] in b" \t\r\n":
        previous -= 1
    header = text[lines.line_start(text, previous) : previous]
    if not lines.starts_line(text, span.start):
        owner, opening = Stretch(span.start, span.end), "{ "
    elif b"//" in header or b"#" in header or file.draft.covering(Stretch(previous, previous)):
        owner, opening = Stretch(span.start, span.end), "{\n" + lines.indentation(text, span.start)
    else:
        owner, opening = Stretch(previous, span.end), " {"
    closing = f"\n{indent}}}" if _has_own_lines(file, span, span.end) else " }"
    file.draft.before(owner, file.encoded(opening), Layer.BRACES)
    file.draft.after(owner, file.encoded(closing), Layer.BRACES)


def _braces(file: SourceFile, block: Node) -> tuple[Stretch, Stretch]:
    if block.macro or file.text[block.start : block.start + 1] not in (b"{", b"<"):
        raise file.refusal(block, f"this block's braces come from the macro `{block.macro}`, so no code can go inside")
    width = 1 if file.text[block.start] == ord("{") else 2
    return Stretch(block.start, block.start + width), Stretch(block.end - width, block.end)


def _make_room(file: SourceFile, member: Node, code: str, first: Node | None) -> str:
    """Add braces if need be, and say what must lead `code`. It goes before `first`, or else after `member`."""
    holder = member.parent
    if holder is None:
        return ""
    _check_not_collapsed(file, holder, code)
    if member.argument_of:
        _check_argument(file, member, code)
    if holder.naked:
        if not holder.is_exact or member.argument_of:
            raise file.refusal(member, f"this body is part of the macro `{holder.macro or member.argument_of}`")
        brace(file, holder)
    if code.strip() and governs_one_block(file, member) and not attaches(code.strip().encode()):
        if ("governed", member.key) not in file.marks:
            file.marks.add(("governed", member.key))
            _enclose(file, member, lines.indentation(file.text, member.start))
        return ""
    if holder.kind != "CompoundStmt" or not _DECLARES.search(code_only(code.encode()).decode()):
        return ""
    if file.language == "c++" and holder.parent and holder.parent.kind == "SwitchStmt":
        _enclose_case(file, member)
    return "; " if (_follows_label(first) if first else member.kind in LABELS) else ""


def _check_not_collapsed(file: SourceFile, body: Node, code: str) -> None:
    """OpenMP allows nothing between the loops that it makes one."""
    depth, inner = 1, body
    while (loop := inner.parent) and loop.kind == "ForStmt" and loop.child("body") is inner and loop.parent:
        found = _COLLAPSE.search(file.text, with_pragmas(file, loop).start, loop.start)
        if found and depth < int(found[1]) and code_only(code.encode()).strip():
            raise file.refusal(loop, f"nothing may stand between the loops of `{found[0].decode()}`")
        depth, inner = depth + 1, loop.parent


def _check_argument(file: SourceFile, member: Node, code: str) -> None:
    depth = 0
    for token in tokens(code.encode()):
        depth += (token.text == b"(") - (token.text == b")")
        if token.is_directive or (token.text == b"," and depth == 0):
            what = "a directive" if token.is_directive else "a comma outside parentheses"
            raise file.refusal(member, f"{what} cannot go inside an argument of the macro `{member.argument_of}`")


def _enclose_case(file: SourceFile, member: Node) -> None:
    """C++ lets no later case jump past an initialisation."""
    assert member.parent
    siblings, first = member.parent.children, index_of(member)
    last = first
    while first and siblings[first - 1].kind not in LABELS:
        first -= 1
    while last + 1 < len(siblings) and siblings[last + 1].kind not in LABELS:
        last += 1
    case = [node for node in siblings[first : last + 1] if node.kind != "Comment"]
    is_followed = last + 1 < len(siblings) and member.kind not in LABELS
    if (
        case
        and is_followed
        and all(node.kind != "DeclStmt" for node in case)
        and ("case", case[0].key) not in file.marks
    ):
        file.marks.add(("case", case[0].key))
        _enclose(file, Stretch(case[0].start, case[-1].end), lines.indentation(file.text, siblings[first - 1].start))


def _follows_label(node: Node) -> bool:
    earlier = (node.parent.children[at] for at in reversed(range(index_of(node)))) if node.parent else ()
    previous = next((sibling for sibling in earlier if sibling.kind not in NOTES), None)
    return previous is not None and previous.kind in LABELS


def _with_cause(file: SourceFile, code: str) -> str:
    if not file.program.cause:
        return code
    return f"{lines.remark(file.program.cause)}\n{lines.indented(code, '')}"


def _before(file: SourceFile, span: Spanned, code: str, layer: Layer, like: Spanned | None = None) -> Edit:
    indent = lines.indentation(file.text, span.start)
    wanted = max(indent, lines.indentation(file.text, (like or span).start), key=len)
    code = lines.indented(code, wanted)
    if lines.starts_line(file.text, span.start):
        text = f"{wanted[len(indent) :]}{code}\n{indent}"
    else:
        lead = f"\n{indent}" * code.startswith("#")
        text = f"{lead}{code}\n{indent}" if lines.needs_own_lines(code) else f"{code} "
    return file.draft.before(span, file.encoded(text), layer)


def _following(
    file: SourceFile, node: Node, side: str, span: Spanned, code: str, indent: str, layer: Layer, passes_comment: bool
) -> Edit:
    """After `span`, or after the last text that went on this side of `node`, even if that has settled since."""
    anchor = file.anchor(node)
    tails = anchor.tails = anchor.tails or {}
    tail = tails.get(side)
    if isinstance(tail, Edit):
        end = tail.start
    elif tail is not None and not file.draft.covering(Stretch(tail, tail)):
        end = tail
    else:
        end = (lines.line_end(file.text, span.end) if passes_comment else None) or span.end
        end = end if file.text[span.end : end].strip() and not _ends_in_parent(node, side) else span.end
    edit = tails[side] = _after(file, span, end, code, indent, layer, opens=side != "after")
    return edit


def _ends_in_parent(node: Node, side: str) -> bool:
    """Whether the braces of a case may have to close before a comment that follows."""
    return side == "after" and bool(node.parent and node.parent.parent and node.parent.parent.kind == "SwitchStmt")


def _after(
    file: SourceFile, span: Spanned, end: int, code: str, indent: str, layer: Layer, opens: bool = False
) -> Edit:
    code = lines.indented(code, indent)
    has_own_lines = lines.line_end(file.text, end) is not None if opens else _has_own_lines(file, span, end)
    is_open_ended = lines.ends_its_line(code) and file.text[end : lines.line_end(file.text, end)].strip()
    if has_own_lines and not is_open_ended:
        text = f"\n{indent}{code}"
    else:
        text = f"\n{indent}{code}\n{indent}" if lines.needs_own_lines(code) else f" {code}"
    return file.draft.after(Stretch(span.start, end), file.encoded(text), layer)


def _has_own_lines(file: SourceFile, span: Spanned, end: int) -> bool:
    return lines.starts_line(file.text, span.start) and lines.line_end(file.text, end) is not None


def _inner_indentation(file: SourceFile, block: Node, members: Sequence[Node]) -> str:
    first = next((node for node in members if node.kind not in (*LABELS, "Pragma", "AccessSpecDecl")), None)
    if first and lines.starts_line(file.text, first.start):
        return lines.indentation(file.text, first.start)
    outer = lines.indentation(file.text, block.start)
    return outer + ("\t" if "\t" in outer else _STEP)
