"""MARTE's value language: collections `{1,2}`, tuples `{origin={0},paving={{1}}}` and strings `'text'`.

Round and square brackets do as well as braces. Each function takes apart one level, because `(H+1)` is an extent in
one place and a collection in another. They raise `InputError`, starting with `where`.
"""

import re
from collections.abc import Iterable, Sequence

from loopwright.model.language import Extent, Vector
from loopwright.model.sizes import mistake
from loopwright.model.spelling import bytes_of, extent_of, one_of

_STRING = r"""'(?:[^']|'')*+'|"(?:[^"]|"")*+\""""
_MARK = re.compile(rf"""{_STRING}|[][(){{}},'"]""")
_FIELD = re.compile(r"(\w+)\s*=(.*)", re.DOTALL)
_CLOSERS = {"{": "}", "(": ")", "[": "]"}


def items(text: str, where: str) -> list[str]:
    """Of a collection, whose brackets may be left out."""
    text = text.strip()
    awaited: list[str] = []
    commas: tuple[list[int], list[int]] = [], []  # outside all brackets, and inside one pair
    first_closed = -1
    for found in _MARK.finditer(text):
        if (mark := found[0]) in _CLOSERS:
            awaited.append(_CLOSERS[mark])
        elif mark == "," and len(awaited) < 2:
            commas[len(awaited)].append(found.start())
        elif awaited[-1:] == [mark]:
            awaited.pop()
            first_closed = found.end() if first_closed < 0 and not awaited else first_closed
        elif mark in (")", "]", "}", "'", '"'):
            raise mistake(where, f"in `{text[:60]}`, a `{mark}` has no partner")
    if awaited:
        raise mistake(where, f"`{text[:60]}` lacks a `{awaited[-1]}`")
    is_wrapped = text[:1] in _CLOSERS and first_closed == len(text)
    starts = [is_wrapped, *(at + 1 for at in commas[is_wrapped])]
    ends = [*commas[is_wrapped], len(text) - is_wrapped]
    parts = [text[start:end].strip() for start, end in zip(starts, ends, strict=True)]
    if "" in parts and len(parts) > 1:
        raise mistake(where, f"`{text[:60]}` has an empty item")
    return [each for each in parts if each]


def fields(text: str, known: Sequence[str], where: str) -> dict[str, str]:
    """Of a tuple."""
    found = {}
    for item in items(text, where):
        if not (named := _FIELD.fullmatch(item)):
            raise mistake(where, f"`{item[:60]}` has no name; the fields are {', '.join(known)}")
        found[one_of(named[1].lower(), known, "the field", where)] = named[2].strip()
    return found


def string(text: str) -> str:
    """Its quotes may be left out."""
    text = text.strip()
    return text[1:-1].replace(text[0] * 2, text[0]) if re.fullmatch(_STRING, text) else text


def extent(text: str, where: str) -> Extent:
    if (inside := string(text)) != text.strip():
        return inside
    if re.search(r"[][{},=]", text):
        raise mistake(where, f"`{text[:60]}` stands where a number or a size should")
    return extent_of(text)


def vector(text: str, where: str) -> Vector:
    return [extent(each, where) for each in items(_unwrapped(text, where), where)]


def matrix(text: str, where: str) -> list[Vector]:
    return [vector(each, where) for each in items(_unwrapped(text, where), where)]


def whole_number(text: str, where: str) -> int:
    if isinstance(found := extent_of(_unwrapped(text, where)), str):
        raise mistake(where, f"`{text[:60]}` is not a whole number")
    return found


def data_size(text: str, where: str) -> int:
    """In bytes, from `(value=4,unit=GB)`, `(4,GB)` or `4 GB`."""
    parts = items(string(text), where)
    named = {it[1]: it[2] for it in map(_FIELD.fullmatch, parts) if it}
    amount = " ".join([named.get("value", ""), named.get("unit", "")] if named else parts).strip()
    in_bits = re.fullmatch(r"(\S+) +bits?", amount)
    return bytes_of(in_bits[1], where) // 8 if in_bits else bytes_of(amount, where)


def _unwrapped(text: str, where: str) -> str:
    """MARTE's own types are tuples of one field, as in `{size={4,6}}`."""
    parts = items(text, where)
    named = _FIELD.fullmatch(parts[0]) if len(parts) == 1 else None
    return named[2] if named and named[1].lower() in ("size", "vectorelem", "matrixelem", "value") else text


def collection_text(members: Iterable[Extent | Vector]) -> str:
    return "{" + ",".join(extent_text(it) if isinstance(it, int | str) else collection_text(it) for it in members) + "}"


def extent_text(value: Extent) -> str:
    if isinstance(value, int):
        return str(value)
    depth = 0
    for character in value:
        depth += (character == "(") - (character == ")") if depth >= 0 else 0
    is_bare = depth == 0 and re.fullmatch(r"[-+*/%()\w ]+", value) and extent_of(value) == value
    return value if is_bare else "'" + value.replace("'", "''") + "'"
