"""The orders of parts and of loops."""

from itertools import permutations, product
from random import Random

import pytest

from loopwright.errors import InputError
from loopwright.model.language import Compound, Link
from loopwright.model.order import loop_order, parts_in_order


def graph(parts, edges):
    links = [Link(f"{a}.y", f"{b}.x", where=f"m.toml:{n}") for n, (a, b) in enumerate(edges)]
    return Compound({}, {}, dict.fromkeys(parts, "T"), links)


def test_parts_move_only_to_follow_their_sources():
    assert parts_in_order(graph("abcd", ["ca", "ca"])) == list("bcad")


def test_a_long_chain_needs_no_recursion():
    names = [f"p{n}" for n in range(3000)]
    assert parts_in_order(graph(names, zip(names[1:], names, strict=False))) == names[::-1]


def test_a_cycle_is_named_without_what_hangs_from_it():
    with pytest.raises(InputError, match=r"^m.toml:1: .*: b -> c -> d -> b$"):
        parts_in_order(graph("abcd", ["ba", "bc", "cd", "db"]))


def respects(order, dependences):
    return all([it[axis] * direction for axis, direction in order] < [0] * len(order) for it in dependences)


def test_an_order_of_loops_is_found_whenever_there_is_one():
    orders = [
        list(zip(axes, signs, strict=True)) for axes in permutations(range(3)) for signs in product([1, -1], repeat=3)
    ]
    outcomes = set()
    for random in map(Random, range(300)):
        dependences = [random.choices([-2, -1, 0, 0, 1], k=3) for _ in range(random.randint(0, 4))]
        order = loop_order(dependences, 3)
        assert order in ([it for it in orders if respects(it, dependences)] or [None])
        outcomes.add(order is None)
    assert outcomes == {False, True}


def test_loops_that_carry_nothing_come_first():
    assert loop_order([[1, 0, 0]], 3) == [(1, 1), (2, 1), (0, -1)]
