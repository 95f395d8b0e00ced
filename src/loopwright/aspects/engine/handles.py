"""Values on their way between Python and JavaScript, where a join point is a number. `points.js` is the other end."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import fields, is_dataclass
from pathlib import PurePath
from typing import Any

from loopwright.aspects import model


class Named(dict[str, object]):
    """Arguments that were given by name."""


class Handles:
    def __init__(self) -> None:
        self._points: list[object] = []
        self._numbers: dict[int, int] = {}
        self._kinds = {kind.cls: kind.name for kind in model.kinds()}

    def encoded(self, value: object) -> object:
        if isinstance(value, float) and not math.isfinite(value):
            return {"$number": str(value).replace("inf", "Infinity")}
        if value is None or isinstance(value, str | int | float):
            return value
        if kind := self._kinds.get(type(value)):
            number = self._numbers.setdefault(id(value), len(self._points))
            if number == len(self._points):
                self._points.append(value)
            return {"$point": number, "kind": kind}
        if record := getattr(value, "_asdict", None):
            value = {model.camel_case(name): item for name, item in record().items()}
        elif is_dataclass(value):
            value = {model.camel_case(each.name): getattr(value, each.name) for each in fields(value)}
        if isinstance(value, Mapping):
            return {"$object": {str(name): self.encoded(item) for name, item in value.items()}}
        if isinstance(value, Iterable):
            return [self.encoded(item) for item in value]
        if isinstance(value, PurePath):
            return str(value)
        raise TypeError(f"scripts cannot be given a {type(value).__name__}")

    def decoded(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self.decoded(item) for item in value]
        if not isinstance(value, dict):
            return value
        ((tag, content),) = value.items()
        if tag == "$point":
            return self._points[content]
        if tag == "$number":
            return float(content)
        items = {name: self.decoded(item) for name, item in content.items()}
        return Named(items) if tag == "$named" else items
