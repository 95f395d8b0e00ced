"""Comments, pragmas and includes, which Clang's tree does not hold."""

from __future__ import annotations

import re
from collections.abc import Callable

from loopwright.source.tokens import comments_and_directives
from loopwright.source.written.tree import Node, Stretch

_PRAGMA = re.compile(rb"#\s*pragma\b[ \t]*(\w*)")
_INCLUDE = re.compile(rb'#\s*include\b\s*(?:<([^>\n]*)>|"([^"\n]*)"|(\w+))')


def notes_in(text: bytes, is_live: Callable[[int], bool]) -> list[Node]:
    found = []
    for token in comments_and_directives(text):
        end = token.start + len(token.text.rstrip())
        named = _PRAGMA.match(text, token.start, end) or _INCLUDE.match(text, token.start, end)
        if (token.is_directive and not named) or not is_live(token.start):
            continue
        node = Node("Comment" if not named else "Pragma" if named.re is _PRAGMA else "Include", token.start, end)
        if named and named.lastindex:
            node.name = named[named.lastindex].decode(errors="replace")
            node.name_span = Stretch(*named.span(named.lastindex))
        found.append(node)
    return found
