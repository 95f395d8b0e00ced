"""The stereotypes Tiler, Reshape and InterRepetition."""

from collections.abc import Sequence

from loopwright.model.language import Delay, Reshape, Tiler, Vector
from loopwright.model.uml import values
from loopwright.model.uml.structure import Connector, End, allow_only, is_true
from loopwright.model.uml.xmi import Node

_GEOMETRY = ("origin", "paving", "fitting")
_SPACE = ("repetitonShape", "repetitionShape", "repetitionSpace")  # the first is the profile's own
_DEPENDENCE = ("repetitionShapeDependence", "repetitionSpaceDependence")


def tiler_on(connector: Connector) -> Node | None:
    """On the connector or on either end."""
    places = (connector.node, connector.source.node, connector.target.node)
    found = list(dict.fromkeys(filter(None, (place.stereotype("Tiler") for place in places))))
    if len(found) > 1:
        raise connector.node.mistake("it has two tilers; only a Reshape has one on each end")
    return next(iter(found), None)


def tiler_of(stereotype: Node | None, rank: int, over: Vector, pattern: Vector, where: str) -> Tiler:
    """For an array of this rank, which it does not name."""
    given = _tags(stereotype) if stereotype else {}
    at = stereotype.where if stereotype else where
    paving, fitting = (
        _by_columns(values.matrix(given[name], at), len(space), rank) if name in given else None
        for name, space in (("paving", over), ("fitting", pattern))
    )
    origin = values.vector(given["origin"], at) if "origin" in given else None
    # A scalar has the shape `{1}` or none, and its tiler may have been written for the other.
    if rank == 0 and any(list(each) == [0] for each in (origin or (), *(paving or ()), *(fitting or ()))):
        return Tiler("", where=where)
    if fitting is not None and list(pattern) in ([], [1]) and len(fitting) == 1 - len(pattern):
        fitting = None
    return Tiler("", origin, paving, fitting, where=where)


def stated_rank(end: End) -> int | None:
    """That of the array at one end of a reshape, as its tiler's origin has it."""
    stereotype = end.node.stereotype("Tiler")
    origin = _tags(stereotype).get("origin") if stereotype else None
    return None if origin is None else len(values.vector(origin, end.node.where))


def one_to_one(over: Vector, pattern: Vector, rank: int, where: str) -> Tiler:
    """For the array that holds all the patterns, with the dimensions of the repetition first."""
    steps = [[int(axis == n) for axis in range(rank)] for n in range(len(over) + len(pattern))]
    return Tiler("", None, steps[: len(over)], steps[len(over) :], where=where)


def reshape_of(connector: Connector, source_rank: int, target_rank: int) -> Reshape | None:
    if not (stereotype := connector.node.stereotype("Reshape")):
        return None
    if connector.node.stereotype("Tiler"):
        raise connector.node.mistake("the tilers of a Reshape go on its two ends, not on the connector")
    allow_only(stereotype, "patternShape", *_SPACE)
    over, pattern = (values.vector(stereotype.text(*tags), stereotype.where) for tags in (_SPACE, ["patternShape"]))
    source, target = (
        tiler_of(end.node.stereotype("Tiler"), rank, over, pattern, connector.node.where)
        for end, rank in ((connector.source, source_rank), (connector.target, target_rank))
    )
    return Reshape(over, pattern, source, target, where=connector.node.where)


def delay_of(connector: Connector, stereotype: Node) -> Delay:
    allow_only(stereotype, *_DEPENDENCE, "isModulo")
    if not (dependence := stereotype.text(*_DEPENDENCE)):
        raise stereotype.mistake(f"it needs the tag `{_DEPENDENCE[0]}`")
    if tiler_on(connector):
        raise connector.node.mistake("an InterRepetition passes whole patterns, and cannot have a tiler")
    return Delay(
        connector.source.port.name,
        values.vector(dependence, stereotype.where),
        is_true(stereotype.text("isModulo")),
        where=connector.node.where,
    )


def _tags(stereotype: Node) -> dict[str, str]:
    allow_only(stereotype, *_GEOMETRY, "tiler")
    together = values.fields(stereotype.text("tiler"), _GEOMETRY, stereotype.where)
    apart = {name: text for name in _GEOMETRY if (text := stereotype.text(name).strip())}
    for name in apart.keys() & together.keys():
        if values.matrix(apart[name], stereotype.where) != values.matrix(together[name], stereotype.where):
            raise stereotype.mistake(f"the tags `{name}` and `tiler` disagree")
    return together | apart


def _by_columns(vectors: Sequence[Vector], count: int, rank: int) -> Sequence[Vector]:
    """Transposed only if nothing else fits."""
    if count != rank and len(vectors) == rank and all(len(each) == count for each in vectors) and rank:
        return list(zip(*vectors, strict=True))
    return vectors
