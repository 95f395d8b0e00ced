"""Where Clang may have read other code than the real compiler will.

Two steps. First the user's files are shown the real compiler's identity (`__GNUC__`, `__clang__`), while system
headers still see Clang's, which they must. That settles nearly every case. Then the conditional groups that each
preprocessor took are compared, and whatever a difference can reach is doubted.
"""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from loopwright.source.flags import Dialect
from loopwright.source.places import Places
from loopwright.source.preprocessor import Preprocessor
from loopwright.source.quirks import quirks_in
from loopwright.source.syntax import Span
from loopwright.source.tokens import Token, code_only, directive_name, spellings, tokens

_WHO = rb"(?=(?:clang(?:_[a-z_]+)?|llvm|GNUC(?:_MINOR|_PATCHLEVEL)?|GNUG|VERSION|BIGGEST_ALIGNMENT)__\b)"
_IDENTITY = re.compile(rb"__(?<![\w$]__)" + _WHO)  # a pattern that starts with plain text is found much sooner
_DISGUISE = b"_0"  # as long as what it replaces, so that no offset moves
_SENSITIVE = re.compile(
    rb"__(?<!\w__)(?:(?<!\$__)" + _WHO + rb"\w+|has_(?:builtin|feature|extension|\w*attribute|warning)\b"
    rb"|GNUC_PREREQ\b|cpp_\w+|GXX_ABI_VERSION\b|U?INT_FAST\w+|HAVE_FLOAT\w+)"
)
_STANDARD = re.compile(rb"\b(?:__STDC_VERSION__|__cplusplus)\b")
"""Each compiler has a number of its own for a standard that was not yet published."""
_HINTS = re.compile(
    rb"(?:_*(?:restrict|inline|Noreturn|extension)_*|(?:__attribute__\(\(|\[\[(?:\w+::)?)_*(?:always_inline|noinline"
    rb"|(?:maybe_)?unused|used|hot|cold|noreturn|nodiscard|warn_unused_result|fallthrough|deprecated|nonnull|flatten"
    rb'|visibility\("\w+"\))_*(?:\)\)|\]\]))*'
)
"""Tokens, run together, that never change what a program computes."""
_OPENS = (b"if", b"ifdef", b"ifndef")
_CONTINUES = (b"elif", b"elifdef", b"elifndef", b"else")


def disguise(places: Places, dialect: Dialect) -> tuple[dict[Path, bytes], list[str]]:
    """The user's files that ask which compiler this is, with those macros renamed, and the flags that define them."""
    texts = {places.path(file): places.text(file) for file in places.user_files}
    renamed = {path: _IDENTITY.sub(_DISGUISE, text) for path, text in texts.items() if _IDENTITY.search(text)}
    real = {name: value for name, value in dialect.predefined.items() if _IDENTITY.match(name.encode())}
    return renamed, [f"-D{_DISGUISE.decode()}{name[2:]}={value}" for name, value in real.items()]


def same_group(directives: list[Token]) -> bool:
    """Whether the text before these directives and the text after them are in one conditional group."""
    depth = 0
    for name in map(directive_name, directives):
        if depth == 0 and name in (*_CONTINUES, b"endif"):
            return False
        depth += (name in _OPENS) - (name == b"endif")
    return depth == 0


class Group(NamedTuple):
    """Part of a conditional group, from one conditional directive to the next."""

    file: int
    start: int
    end: int


class Difference(NamedTuple):
    file: int
    offset: int
    local: bool
    """Inside a function, where it affects only that function."""


class Views:
    def __init__(self, places: Places, preprocessor: Preprocessor, dialect: Dialect) -> None:
        self._places = places
        self._preprocessor = preprocessor
        self._dialect = dialect

    def doubt(self, function: Span) -> str | None:
        if self._dialect.unmodelled:
            return self._dialect.unmodelled
        if self._groups and self._preprocessor.live_lines is None:
            return "the compiler could not preprocess the file"
        for file, offset, local in self._differences:
            if not local or (self._places.path(file) == function.path and function.start <= offset < function.end):
                place = f"{self._places.path(file).name}:{self._places.line(file, offset)}"
                return f"the code at {place} depends on which compiler reads it"
        return None

    @cached_property
    def _groups(self) -> list[Group]:
        return [group for file in self._places.user_files for group in self._groups_of(file)]

    def _groups_of(self, file: int) -> Iterator[Group]:
        depth, start = 0, 0
        for directive in self._places.directives(file):
            name = directive_name(directive)
            if name in (*_OPENS, *_CONTINUES, b"endif"):
                if depth:
                    yield Group(file, start, directive.start)
                depth, start = depth + (name in _OPENS) - (name == b"endif"), directive.end

    @cached_property
    def _differences(self) -> list[Difference]:
        found: list[Difference] = []
        texts = [self._places.text(file) for file in self._places.user_files]
        patterns = [_SENSITIVE, *[_STANDARD] * self._dialect.is_draft]
        tainted = {
            name for text in (*texts, *self._dialect.definitions) for it in patterns for name in it.findall(text)
        }
        live = self._preprocessor.live_lines if self._groups else None
        for group in (group for group in self._groups if live is not None and self._differs(group, live)):
            for token in tokens(self._places.text(group.file), group.start, group.end):
                name = directive_name(token) if token.is_directive else None
                if name in (b"define", b"undef"):
                    tainted.update(_meaningful_macro(token))
                elif name is None or name.startswith(b"include") or (name == b"pragma" and _matters(token)):
                    found.append(Difference(group.file, token.start, self._places.in_body(group.file, token.start)))
        for number, offset in quirks_in(texts, self._dialect):
            if self._places.is_live(file := self._places.user_files[number], offset):
                found.append(Difference(file, offset, local=False))
        return [*found, *self._uses_of(tainted)]

    def _differs(self, group: Group, live: Mapping[Path, list[int]]) -> bool:
        lines = live.get(self._places.real_path(group.file), [])
        first, last = (self._number(group.file, offset) for offset in (group.start, group.end))
        taken = bisect_left(lines, first + 1) < bisect_left(lines, last)
        content = tokens(self._places.text(group.file), group.start, group.end)
        first_token = next(content, None)
        if first_token is None or taken == self._places.is_live(group.file, first_token.start):
            return False
        return taken or _leaves_trace(first_token) or any(map(_leaves_trace, content))

    def _number(self, file: int, offset: int) -> int:
        """That of its line among the live ones."""
        unit = self._places.unit
        return (
            self._places.line(file, offset) if file == unit.main_file else unit.location(file, offset).presumed_line()
        )

    def _uses_of(self, tainted: set[bytes]) -> Iterator[Difference]:
        """Each place outside directives that names a macro which is, or expands to, one of `tainted`."""
        if not tainted:
            return
        files = self._places.user_files
        definitions = [spellings(d.text)[1:] for file in files for d in self._places.directives(file)]
        definitions += [[b"define", *spellings(each)] for each in self._dialect.definitions]
        bodies = [(words[1], set(words[2:])) for words in definitions if len(words) > 2 and words[0] == b"define"]
        while more := {name for name, body in bodies if name not in tainted and body & tainted}:
            tainted = tainted | more
        pattern = re.compile(rb"(?<![\w$])(?:" + b"|".join(map(re.escape, tainted)) + rb")(?![\w$])")
        for file in files:
            for match in pattern.finditer(code_only(self._places.text(file))):
                if self._places.is_live(file, match.start()):
                    yield Difference(file, match.start(), self._places.in_body(file, match.start()))


def _matters(pragma: Token) -> bool:
    return not {b"diagnostic", b"once", b"warning", b"message", b"system_header"} & set(spellings(pragma.text)[2:4])


def _leaves_trace(token: Token) -> bool:
    """Whether the preprocessor's output shows that it passed this token."""
    if not token.is_directive:
        return True
    name = directive_name(token)
    return name in (b"define", b"undef") or name.startswith(b"include") or (name == b"pragma" and b"pack" in token.text)


def _meaningful_macro(directive: Token) -> list[bytes]:
    """The name that a `#define` or `#undef` is about, unless it only stands for hints such as `restrict`."""
    _, keyword, *rest = spellings(directive.text)
    return [] if keyword == b"define" and _HINTS.fullmatch(b"".join(rest[1:])) else rest[:1]
