"""The model's members as scripts spell them, across the kinds that a join point may turn out to have."""

import re
from functools import cache
from typing import Literal

from loopwright.aspects import model

Use = Literal["action", "value", "query", "either"]
"""A query is called, a value is not, and `either` may be."""
_OF_EVERY_OBJECT = ("toString", "toJSON", "equals", "def", "exec", "valueOf", "hasOwnProperty", "constructor")


@cache
def uses(kind: model.Kind) -> dict[str, tuple[Use, str]]:
    """How each name is used, and the member that it stands for. `getName()` stands for `name`."""
    found: dict[str, tuple[Use, str]] = {}
    attributes = kind.members("attribute")
    for name in attributes:
        found[re.sub("^.", lambda first: f"get{first[0].upper()}", name)] = ("query", name)
    for name, member in attributes.items():
        parameters = member.parameters
        found[name] = ("query" if parameters.needed else "either" if parameters.listed else "value", name)
    return {name: ("action", name) for name in kind.members("action")} | found


@cache
def possible_members(kind: model.Kind, sort: model.Sort) -> frozenset[str]:
    return frozenset(name for each in model.kinds() if kind in each.lineage for name in each.members(sort))


def is_known(kind: model.Kind | None, name: str) -> bool:
    """Whether the kind, or any that extends it, has such a member."""
    candidates = (each for each in model.kinds() if kind is None or kind in each.lineage)
    return name in _OF_EVERY_OBJECT or any(name in uses(each) for each in candidates)


@cache
def every_name(sort: model.Sort) -> frozenset[str]:
    return frozenset(name for kind in model.kinds() for name in kind.members(sort))


@cache
def optional_queries() -> frozenset[str]:
    members = (member for kind in model.kinds() for member in kind.own if member.sort == "attribute")
    optional = (member for member in members if member.parameters.listed and not member.parameters.needed)
    return frozenset(name for member in optional for name in (member.name, *member.aliases))
