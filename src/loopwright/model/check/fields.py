"""Tests that fields hold what their annotations say, since a model made in Python has passed through no reader."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from loopwright.model.check.findings import Place
from loopwright.model.formula import LARGEST
from loopwright.model.language import Compound, Element, Elementary, Repeated, Task

_WORDS = {int: "a whole number", str: "a string", bool: "True or False", NoneType: "None", Path: "a Path"}


class _Misfit(Exception):
    def __init__(self, value: object, wanted: str) -> None:
        self.path, self.where = "", ""
        self.value, self.wanted = value, wanted


def check_fields(value: object, kind: type, place: Place) -> None:
    """The tasks of a model are left out: only those that are used need to be sound."""
    try:
        (_test_task if kind is Task else _test(kind))(value)
    except _Misfit as misfit:
        subject = f"`{misfit.path.lstrip('.')}`" if misfit.path else "it"
        cause = f"{subject} must be {misfit.wanted}, not {_shown(misfit.value)}"
        raise Place(misfit.where or place.where, place.name).mistake(cause) from None


def _test_task(value: object) -> None:
    kind = next((it for it in (Elementary, Repeated, Compound) if isinstance(value, it)), None)
    if kind is None:
        raise _Misfit(value, "an Elementary, a Repeated or a Compound")
    _test(kind)(value)


@cache
def _test(hint: Any) -> Callable[[Any], None]:
    """Built once for each annotation, because large models have many fields."""
    origin, arguments = get_origin(hint), get_args(hint)
    choices = arguments if origin in (Union, UnionType) else (hint,)
    if hint is Task:
        return lambda _: None
    if origin is Literal or all(it in _WORDS for it in choices):
        return _plain(choices, arguments if origin is Literal else ())
    if len(choices) > 1:
        (inner,) = (_test(it) for it in choices if it is not NoneType)
        return lambda value: None if value is None else inner(value)
    if origin is Sequence:
        return _sequence(_test(arguments[0]))
    return _mapping(*map(_test, arguments)) if origin is Mapping else _element(hint)


def _plain(kinds: tuple[type, ...], words: tuple[str, ...]) -> Callable[[object], None]:
    def test(value: object) -> None:
        if words:
            if not isinstance(value, str) or value not in words:
                raise _Misfit(value, f"one of {', '.join(words)}")
        elif not isinstance(value, kinds) or (isinstance(value, bool) and bool not in kinds):
            raise _Misfit(value, " or ".join(_WORDS[it] for it in kinds))
        elif isinstance(value, int) and abs(value) > LARGEST:
            raise _Misfit(value, "at most 2^62")

    return test


def _sequence(item: Callable[[object], None]) -> Callable[[object], None]:
    def test(value: object) -> None:
        if isinstance(value, str | bytes) or not isinstance(value, Sequence):
            raise _Misfit(value, "a list")
        for n, each in enumerate(value):
            _step(item, each, "[{}]", n)

    return test


def _mapping(key: Callable[[object], None], item: Callable[[object], None]) -> Callable[[object], None]:
    def test(value: object) -> None:
        if not isinstance(value, Mapping):
            raise _Misfit(value, "a dict")
        for name, each in value.items():
            _step(key, name, ".keys()", "")
            _step(item, each, ".{}", name)

    return test


def _element(kind: type[Element]) -> Callable[[object], None]:
    tests = {name: _test(hint) for name, hint in get_type_hints(kind).items() if name != "_"}

    def test(value: object) -> None:
        if not isinstance(value, kind):
            raise _Misfit(value, f"of the class {kind.__name__}")
        try:
            for name, each in tests.items():
                _step(each, getattr(value, name), ".{}", name)
        except _Misfit as misfit:
            misfit.where = misfit.where or (value.where if isinstance(value.where, str) else "")
            raise

    return test


def _step(test: Callable[[object], None], value: object, form: str, key: object) -> None:
    try:
        test(value)
    except _Misfit as misfit:
        misfit.path = form.format(key) + misfit.path
        raise


def _shown(value: object) -> str:
    if type(value) is int and abs(value) > LARGEST:
        return f"a number of {value.bit_length()} bits"
    return repr(value)[:40] if type(value) in (int, float, bool, str, NoneType) else f"of type {type(value).__name__}"
