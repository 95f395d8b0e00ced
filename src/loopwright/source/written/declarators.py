"""Which tokens of a declaration spell its type, which Clang's tree does not say."""

from __future__ import annotations

import re
from typing import NamedTuple

from loopwright.source.tokens import Token, tokens
from loopwright.source.written.tree import FUNCTIONS, Node, Stretch
from loopwright.source.written.types import Type

STORAGE_WORDS = frozenset(
    b"static extern register typedef inline __inline __inline__ _Noreturn _Thread_local thread_local __thread "
    b"constexpr consteval constinit virtual explicit friend mutable __extension__".split()
)
_BASE_WORDS = frozenset(b"void char short int long signed unsigned float double _Bool bool auto _Complex".split())
_QUALIFIERS = frozenset(b"const volatile restrict __restrict __restrict__".split())
_ATTRIBUTES = frozenset(b"__attribute__ __attribute __declspec alignas _Alignas".split())
_POINTERS = (b"*", b"&")


class Declarator(NamedTuple):
    """In `static const int *p[4] = ...`, the head is `const int *` and the tail is `[4]`."""

    head: Stretch
    """For any but the first of a list, from the comma before it."""
    tail: Stretch
    kept: bytes
    """Storage classes and attributes that stand among the tokens of the head."""


def declarators_beside(node: Node) -> list[Node]:
    """Those that share its specifiers, itself included."""
    if node.parent is None or node.parent.kind != "DeclStmt":
        return [node]
    return [it for it in node.parent.children if it.kind in ("VarDecl", "FieldDecl", "TypedefDecl", *FUNCTIONS)]


def declarator(text: bytes, node: Node, type: Type) -> Declarator:
    """`node` has its name written out. `type` is its type, or what it returns."""
    assert node.name_span
    beside = declarators_beside(node)
    before = _unqualified(list(tokens(text, node.start, node.name_span.start)))
    end = before.pop().start if before and before[-1].text == b"" else node.name_span.start
    opened = sum((token.text == b"(") - (token.text == b")") for token in before)
    tail = Stretch(node.name_span.end, _end_of_tail(text, node, opened))
    if node is not beside[0]:
        previous = beside[beside.index(node) - 1]
        comma = [token for token in tokens(text, previous.end, node.start) if token.text == b","][-1]
        return Declarator(Stretch(comma.start, end), tail, b"")
    spelled = set(re.findall(rb"\w+", type.spelling.encode())) | _BASE_WORDS | _QUALIFIERS
    groups = _groups(before)
    plain = [group for group in groups if not _is_kept(group)]
    typed = [
        at for at, group in enumerate(plain) if group[0].text in spelled or group[0].text in (*_POINTERS, b"(", b":")
    ]
    if not any(plain[at][0].text in spelled - _QUALIFIERS for at in typed):  # a macro names the type
        typed += [at for at in range(len(plain)) if at not in typed][-1:]
    start = plain[min(typed)][0].start if typed else end
    kept = (text[group[0].start : group[-1].end] for group in groups if _is_kept(group) and group[0].start > start)
    return Declarator(Stretch(start, end), tail, b"".join(each + b" " for each in kept))


def specifiers(text: bytes, first: Node) -> Stretch:
    """What all the declarators of a list share."""
    assert first.name_span and first.parent
    groups = _groups(list(tokens(text, first.parent.start, first.name_span.start)))
    shared = next((at for at, group in enumerate(groups) if group[0].text in (*_POINTERS, b"(")), len(groups))
    return Stretch(first.parent.start, groups[shared - 1][-1].end if shared else first.parent.start)


def _unqualified(before: list[Token]) -> list[Token]:
    """With one empty token in place of the `a::b::` that leads a name."""
    groups, start = _groups(before), None
    while len(groups) >= 3 and groups[-1][0].text == groups[-2][0].text == b":":
        start = groups[-3][0].start
        del groups[-3:]
    return [token for group in groups for token in group] + ([] if start is None else [Token(b"", start, start)])


def _groups(stream: list[Token]) -> list[list[Token]]:
    """Each token alone, except that an attribute, a `typeof` or a template's name goes with its brackets."""
    groups: list[list[Token]] = []
    depth = 0
    for token in stream:
        last = groups[-1][0].text if groups else b""
        is_call = token.text == b"(" and len(groups[-1:] and groups[-1]) == 1
        is_call = is_call and (last in _ATTRIBUTES or last.strip(b"_") in (b"typeof", b"decltype", b"Atomic"))
        if depth or is_call or (groups and token.text == b"<"):
            groups[-1].append(token)
        else:
            groups.append([token])
        if depth or is_call or token.text in (b"<", b"[", b"{"):
            depth += token.nesting + (token.text == b"<") - (token.text == b">")
    return groups


def _is_kept(group: list[Token]) -> bool:
    word = group[0].text
    return word in STORAGE_WORDS or word in _ATTRIBUTES or word in (b"template", b"[") or word.startswith(b'"')


def _end_of_tail(text: bytes, node: Node, opened: int) -> int:
    assert node.name_span
    end, depth, previous = node.name_span.end, 0, b""
    for token in tokens(text, end, node.end) if node.kind not in FUNCTIONS else ():
        takes_parameters = token.text == b"(" and (previous == b")" or node.kind != "VarDecl")
        if depth or token.text == b"[" or takes_parameters:
            depth += token.nesting
        elif token.text == b")" and opened:
            opened -= 1
        else:
            break
        end, previous = token.end, token.text
    return end
