"""The element types of ports, from the names and ids of UML's libraries."""

from collections.abc import Iterable
from urllib.parse import unquote

from loopwright.model.language import C_TYPES
from loopwright.model.spelling import TYPES, one_of
from loopwright.model.uml.xmi import Node

UNTYPED = "float64"
"""UML's `Real`, for a sketch in which no port has a type."""

_NAMES = {
    **TYPES,
    **dict.fromkeys(("boolean", "eboolean", "nfp_boolean"), "bool"),
    **dict.fromkeys(("integer", "int", "eint", "nfp_integer"), "int32"),
    **dict.fromkeys(("real", "edouble", "nfp_real"), "float64"),
    **dict.fromkeys(("float", "efloat"), "float32"),
    **dict.fromkeys(("long", "elong"), "int64"),
    **dict.fromkeys(("char", "ebyte"), "int8"),
    "eshort": "int16",
    "unsigned char": "uint8",
    "unsigned short": "uint16",
    "unsigned int": "uint32",
    "unsigned long": "uint64",
}
_IDS = {
    # MARTE_Library
    "_HJ1zcAnfEdy9WM11hWri2g": "integer",
    "_beo90AnpEdy9WM11hWri2g": "real",
    "_Ddte8AnqEdy9WM11hWri2g": "boolean",
    # AnsiCLibrary
    "_vAIV4I7PEdySGvm5GN66HA": "bool",
    "_5lVhgBydEduyofBvg4RL2w": "char",
    "_K-lFQByeEduyofBvg4RL2w": "short",
    "_7wRIABydEduyofBvg4RL2w": "int",
    "_8heigBydEduyofBvg4RL2w": "long",
    "_7W3wkBydEduyofBvg4RL2w": "float",
    "_6j0jABydEduyofBvg4RL2w": "double",
    "_YYWiwByeEduyofBvg4RL2w": "unsigned char",
    "_V5vyUByeEduyofBvg4RL2w": "unsigned short",
    "_LTZesByeEduyofBvg4RL2w": "unsigned int",
    "_a1wZUByeEduyofBvg4RL2w": "unsigned long",
    "_zL7x0OmKEeG_gcDHG3asaQ": "int8",
    "_V3dAkOmJEeG_gcDHG3asaQ": "int16",
    "_yJpD0OmJEeG_gcDHG3asaQ": "int32",
    "_6hHFEOmJEeG_gcDHG3asaQ": "int64",
    "_0-8nkOmKEeG_gcDHG3asaQ": "uint8",
    "_Y3550OmJEeG_gcDHG3asaQ": "uint16",
    "_1q1SoOmJEeG_gcDHG3asaQ": "uint32",
    "_8kiVYOmJEeG_gcDHG3asaQ": "uint64",
}


def types_of(ports: Iterable[Node], connected: Iterable[tuple[Node, Node]]) -> dict[Node, str]:
    """A port with no type takes that of the nearest one with a type, along connectors."""
    neighbours: dict[Node, list[Node]] = {port: [] for port in ports}
    for one, other in connected:
        neighbours[one].append(other)
        neighbours[other].append(one)
    types = {port: stated for port in neighbours if (stated := _stated(port))}
    reached = list(types)
    for port in reached:
        for other in neighbours[port]:
            if other not in types:
                types[other] = types[port]
                reached.append(other)
    if types and (untyped := next((port for port in neighbours if port not in types), None)):
        raise untyped.mistake("it needs a type, or a connector to a port that has one")
    return {port: types.get(port, UNTYPED) for port in neighbours}


def _stated(port: Node) -> str:
    if own := port.reference("type"):
        name = own.name
    elif address := port.address("type"):
        fragment = unquote(address.rpartition("#")[2]).partition("?")[0].rpartition("/")[2]
        name = _IDS.get(fragment, fragment)
    else:
        return ""
    return _NAMES.get(name.lower()) or one_of(name, list(C_TYPES), "the type", port.where)
