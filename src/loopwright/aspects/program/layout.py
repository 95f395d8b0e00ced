"""Where new includes and declarations go in a file: outside conditional groups, and inside a header's guard."""

from __future__ import annotations

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from typing import Literal, NamedTuple

from loopwright.aspects.program import lines
from loopwright.aspects.program.draft import Edit, Layer
from loopwright.aspects.program.file import SourceFile
from loopwright.aspects.program.placing import with_pragmas
from loopwright.source.tokens import Token, directive_name, directives, tokens
from loopwright.source.written.tree import CONTAINERS, FUNCTIONS, Node, Stretch

Where = Literal["top", "includes", "begin", "globals", "end"]
_LAYERS: dict[Where, Layer] = {"top": Layer.BRACES, "includes": Layer.BODY, "globals": Layer.STATEMENT}
_GUARD = re.compile(rb"#\s*(?:ifndef\s+|if\s*!\s*defined[\s(]*)(\w+)[^\n]*\s*#\s*define\s+\1\b")
_SETS_UP = re.compile(rb"#\s*(?:include\b|pragma\s+once|(?:define|undef)\s+(?:_\w+|NDEBUG)\b)")
"""What a new include must follow."""


class _Group(NamedTuple):
    """A directive, or a whole conditional group."""

    start: int
    end: int
    sets_up: bool


def insert_in_file(file: SourceFile, where: Where, code: str) -> Edit:
    """On lines of its own. Places that coincide take their code in the order of `Where`."""
    file.check_editable(file.root)
    if "places" not in file.remembered:
        file.remembered["places"] = _places(file)
    at, text = file.remembered["places"][where], file.text
    if file.program.cause:
        code = f"{lines.remark(file.program.cause)}\n{code}"
    lead = "" if lines.starts_line(text, at) else "\n\n" if text[:at].endswith(b"\\") else "\n"
    if lead and ("line ended", at) in file.marks and at == len(text):
        lead = ""
    file.marks.add(("line ended", at))
    with file.editing(Stretch(at, at)):
        edit = file.encoded(f"{lead}{lines.indented(code, '')}\n")
        return file.draft.between(at, edit, _LAYERS.get(where, Layer.OWN if where == "end" else Layer.PRAGMA))


def is_conditional(file: SourceFile, offset: int) -> bool:
    """Whether a place is in a conditional group other than a header's guard."""
    found = directives(file.text)
    inside = _inside_guard(file.text, found)
    groups = _groups([it for it in found if inside.start <= it.start < inside.end])
    return any(group.start < offset < group.end for group in groups)


def _places(file: SourceFile) -> dict[Where, int]:
    text = file.text
    found = directives(text)
    inside = _inside_guard(text, found)
    groups = list(_groups([it for it in found if inside.start <= it.start < inside.end]))
    first = next((token.start for token in tokens(text, inside.start) if not token.is_directive), inside.end)
    setting_up = [group.end for group in groups if group.sets_up and group.end <= first]
    includes = _next_line(text, setting_up[-1]) if setting_up else inside.start
    definitions = (node for node in file.root.children if _holds_code(node))
    defining = next((with_pragmas(file, node).start for node in definitions), inside.end)
    globals_ = next((group.start for group in groups if group.start < defining < group.end), defining)
    globals_ = max(includes, _above_comments(file, globals_) if globals_ < inside.end else globals_)
    return {
        "top": len(BOM_UTF8) * text.startswith(BOM_UTF8),
        "includes": includes,
        "begin": includes,
        "globals": globals_,
        "end": inside.end,
    }


def _holds_code(node: Node) -> bool:
    nodes = [node, *node.declarations()] if node.kind in CONTAINERS else [node]
    return any(it.kind in FUNCTIONS and it.facts.is_definition for it in nodes)


def _above_comments(file: SourceFile, offset: int) -> int:
    """The start of its line, or of the comments that stand right above that."""
    for node in reversed([it for it in file.root.children if it.end <= offset]):
        gap = file.text[node.end : offset]
        if (
            node.kind != "Comment"
            or gap.strip()
            or gap.count(b"\n") > 1
            or not lines.starts_line(file.text, node.start)
        ):
            break
        offset = node.start
    return lines.line_start(file.text, offset) if lines.starts_line(file.text, offset) else offset


def _inside_guard(text: bytes, found: list[Token]) -> Stretch:
    whole = Stretch(len(BOM_UTF8) * text.startswith(BOM_UTF8), len(text))
    outer = list(_groups(found))
    if len(outer) != 1 or not _GUARD.match(text, outer[0].start) or len(found) < 3:
        return whole
    if any(tokens(text, 0, outer[0].start)) or any(tokens(text, outer[0].end)):
        return whole
    return Stretch(_next_line(text, found[1].end), lines.line_start(text, found[-1].start))


def _groups(found: list[Token]) -> Iterator[_Group]:
    depth, start, sets_up = 0, 0, False
    for token in found:
        if depth == 0:
            start, sets_up = token.start, False
        name = directive_name(token)
        depth += name.startswith(b"if") - (name == b"endif")
        sets_up |= bool(_SETS_UP.match(token.text))
        if depth == 0:
            yield _Group(start, token.end, sets_up)


def _next_line(text: bytes, offset: int) -> int:
    return text.find(b"\n", offset) + 1 or len(text)
