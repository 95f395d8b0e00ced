"""JavaScript's tokens, and LARA's few more: `%{ code }%`, `~=`, `::` and `#label`."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from loopwright.aspects.language.script import Script

Kind = Literal["name", "number", "string", "regex", "code", "template", "label", "symbol", "eof"]

_SPACE = re.compile(r"(?:[\s\ufeff]+|//[^\n]*|/\*.*?\*/)*+", re.DOTALL)
_TOKEN = re.compile(
    r"""
      (?P<name>(?:[^\W\d]|\$)[\w$]*)
    | (?P<number>0[xX][0-9a-fA-F]+n?|0[oObB][0-7]+n?|[0-9]+n|(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
    | (?P<string>"(?:\\.|[^"\\\n])*+"|'(?:\\.|[^'\\\n])*+'
        |[\u201c\u201d](?:\\.|[^\u201c\u201d"\\\n])*+[\u201c\u201d"]
        |[\u2018\u2019](?:\\.|[^\u2018\u2019'\\\n])*+[\u2018\u2019'])
    | (?P<code>%\{.*?\}%)
    | (?P<label>\#[\w$]+)
    | (?P<symbol>\.\.\.|[=!]==?|=>|~=|::|\+\+|--|\?\.(?![0-9])
        |(?:>>>|>>|<<|\*\*|&&|\|\||\?\?|%(?!\{)|/(?!\*)|[-+*&|^<>])=?|[][{}();,.?:=!~])
    """,
    re.VERBOSE | re.DOTALL,
)
_REGEX = re.compile(r"/(?!\*)(?:\\.|\[(?:\\.|[^]\\\n])*+\]|[^/\\\n[])++/[a-z]*")
_TEMPLATE_PIECE = re.compile(r".(?:\\.|\$(?!\{)|[^`\\$])*+(?:`|\$\{)", re.DOTALL)
_BEFORE_AN_OPERAND = {"return", "typeof", "case", "in", "do", "else", "void", "throw", "yield"}
_ALSO_VARIABLES = {"of", "check", "condition", "before", "after", "replace", "around"}
_ESCAPE = re.compile(r"\\(?:x([0-9a-fA-F]{2})|u([0-9a-fA-F]{4})|u\{(10[0-9a-fA-F]{4}|[0-9a-fA-F]{1,5})\}|(.))", re.S)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": ""}


class Token(NamedTuple):
    kind: Kind
    text: str
    start: int
    end: int
    starts_line: bool


def tokens(script: Script, start: int, end: int) -> Iterator[Token]:
    """Those of a stretch of the script, and then `eof`."""
    text, previous = script.text, None
    braces: list[bool] = []  # whether each open one is a template's `${`
    while True:
        space = _SPACE.match(text, start, end)
        assert space
        start, starts_line = space.end(), "\n" in space[0]
        if start == end:
            yield Token("eof", "", end, end, True)
            return
        kind: Kind
        if text[start] == "`" or (text[start] == "}" and braces and braces.pop()):
            kind, match = "template", _TEMPLATE_PIECE.match(text, start, end)
        elif text[start] == "/" and _begins_regex(previous, text, start):
            kind, match = "regex", _REGEX.match(text, start, end)
        elif match := _TOKEN.match(text, start, end):
            kind = match.lastgroup  # type: ignore[assignment]
        if match is None:
            raise script.error(start, _fault(text[start : start + 2]))
        if match[0].endswith("{"):
            braces.append(kind == "template")
        previous = Token(kind, match[0], start, match.end(), starts_line)
        yield previous
        start = match.end()


def unescaped(text: str) -> str:
    """What the inside of a quoted string stands for."""

    def character(match: re.Match[str]) -> str:
        digits = match[1] or match[2] or match[3]
        return chr(int(digits, 16)) if digits else _ESCAPED.get(match[4], match[4])

    return _ESCAPE.sub(character, text)


def _begins_regex(previous: Token | None, text: str, slash: int) -> bool:
    if previous is None:
        return True
    if previous.text in _ALSO_VARIABLES:
        return previous.end < slash and text[slash + 1 : slash + 2] not in " ="
    if previous.kind == "symbol":
        return previous.text not in (")", "]", "++", "--")
    return previous.text in _BEFORE_AN_OPERAND or previous.text.endswith("${")


def _fault(text: str) -> str:
    if text == "%{":
        return "this `%{` has no `}%`"
    if text == "/*":
        return "this comment has no `*/`"
    if text[0] == "/":
        return "this regular expression does not end on its line"
    if text[0] in "\"'\u201c\u201d\u2018\u2019`}":
        return "this string has no closing quote"
    return f"unexpected character {text[0]!r}"
