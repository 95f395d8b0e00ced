"""Lays an acyclic graph out from top to bottom, with few crossings and straight wires where it can."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

ACROSS, DOWN = 18, 34
MOST_WAYPOINTS = 20_000
"""Past this many, long wires go straight, behind the boxes."""
_SWEEPS = 3

Point = tuple[float, float]


@dataclass(eq=False)
class Node:
    width: float
    height: float
    layer: int
    x: float = 0
    y: float = 0
    """Its top left corner."""
    above: list[_Pull] = field(default_factory=list)
    below: list[_Pull] = field(default_factory=list)


class Pin(NamedTuple):
    node: Node
    offset: float

    @property
    def x(self) -> float:
        return self.node.x + self.offset


class _Pull(NamedTuple):
    offset: float
    towards: Pin


class Layout(NamedTuple):
    width: float
    height: float
    routes: list[list[Point]]
    """For each wire. It runs straight down within a layer, and bends between layers."""


def lay_out(nodes: Sequence[Node], wires: Sequence[tuple[Pin, Pin]]) -> Layout:
    """Sets each node's place. A wire runs from the bottom of one node to the top of one in a later layer."""
    layers: list[list[Node]] = [[] for _ in range(1 + max((it.layer for it in nodes), default=0))]
    for node in nodes:
        layers[node.layer].append(node)
    chains = _threaded(layers, wires)
    for layer in layers:
        _spread(layer, [0.0] * len(layer))
    for _ in range(_SWEEPS):
        for layer in layers[-2::-1]:
            _settle(layer, is_going_down=False)
        for layer in layers[1:]:
            _settle(layer, is_going_down=True)

    everything = [node for layer in layers for node in layer]
    left = min((it.x for it in everything), default=0)
    for node in everything:
        node.x -= left
    tops, bottoms, y = [], [], 0.0
    for layer in layers:
        tops.append(y)
        bottoms.append(y + max((it.height for it in layer), default=0))
        for node in layer:
            node.y = y
        run = max((abs(it.x + offset - pin.x) for it in layer for offset, pin in it.below), default=0)
        y = bottoms[-1] + DOWN + min(run / 12, 2 * DOWN)

    def route(chain: list[Pin]) -> list[Point]:
        first, *middle, last = chain
        points = [(first.x, first.node.y + first.node.height), (first.x, bottoms[first.node.layer])]
        points += [(it.x, level[it.node.layer]) for it in middle for level in (tops, bottoms)]
        return [*points, (last.x, last.node.y)]

    return Layout(max((it.x + it.width for it in everything), default=0), bottoms[-1], [*map(route, chains)])


def _threaded(layers: list[list[Node]], wires: Sequence[tuple[Pin, Pin]]) -> list[list[Pin]]:
    """Gives each wire a waypoint in each layer that it passes. Wires from one pin share theirs."""
    waypoints: dict[Pin, list[Pin]] = {}
    chains, room = [], MOST_WAYPOINTS
    for source, target in wires:
        trunk, passed = waypoints.setdefault(source, [source]), target.node.layer - source.node.layer
        while len(trunk) < passed <= room:
            node = Node(0, 0, trunk[-1].node.layer + 1)
            layers[node.layer].append(node)
            trunk.append(Pin(node, 0))
            _join(*trunk[-2:])
        room -= passed - 1
        chains.append([*trunk[:passed], target] if len(trunk) >= passed and room >= 0 else [source, target])
        _join(*chains[-1][-2:])
    return chains


def _join(source: Pin, target: Pin) -> None:
    source.node.below.append(_Pull(source.offset, target))
    target.node.above.append(_Pull(target.offset, source))


def _settle(layer: list[Node], is_going_down: bool) -> None:
    def wish(node: Node) -> float:
        pulls = (node.above or node.below) if is_going_down else (node.below or node.above)
        return fmean(pin.x - offset for offset, pin in pulls) if pulls else node.x

    wishes = {node: wish(node) for node in layer}
    layer.sort(key=lambda it: round(wishes[it] + it.width / 2, 3))
    _spread(layer, [wishes[it] for it in layer])


def _spread(layer: list[Node], wishes: list[float]) -> None:
    """As near to the wishes as the order allows: neighbours that would overlap are pooled, and move as one."""
    packed = [0.0]
    for node, _ in pairwise(layer):
        packed.append(packed[-1] + node.width + ACROSS)
    pools: list[tuple[float, int]] = []
    for wish, start in zip(wishes, packed, strict=False):
        total, count = wish - start, 1
        while pools and pools[-1][0] / pools[-1][1] > total / count:
            other, more = pools.pop()
            total, count = total + other, count + more
        pools.append((total, count))
    shifts = [total / count for total, count in pools for _ in range(count)]
    for node, start, shift in zip(layer, packed, shifts, strict=False):
        node.x = start + shift
