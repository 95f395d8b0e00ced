"""`--arg NAME=VALUE`, as the values that a script gets."""

import json
from collections.abc import Collection, Mapping

from loopwright.aspects.language import tree

_LONGEST_EXACT = 2**53


def values_of(arguments: Mapping[str, str], texts: Collection[str] = ()) -> dict[str, object]:
    """A value is JSON if it can be, and otherwise a string. Those named in `texts` are always strings."""
    return {name: text if name in texts else _value(text) for name, text in arguments.items()}


def inputs_of(aspect: tree.Aspect) -> dict[str, bool]:
    """Whether each has a string for its default."""
    ports = ((port.target, port.value) for port in aspect.inputs)
    return {
        name.name: isinstance(value, tree.Constant) and isinstance(value.value, str)
        for name, value in ports
        if isinstance(name, tree.Name)
    }


def _value(text: str) -> object:
    try:
        value = json.loads(text, parse_constant=str)
    except (ValueError, RecursionError):
        return text
    return text if isinstance(value, int) and abs(value) > _LONGEST_EXACT else value
