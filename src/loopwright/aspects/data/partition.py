"""Cuts an array into several of equal shape, along one dimension.

double a[8];  a[i]   ->   double a_0[4], a_1[4];  (i % 2 == 0 ? a_0 : a_1)[i / 2]
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from loopwright.aspects.rewriting.effects import effects_of
from loopwright.aspects.rewriting.names import check_new, check_not_in_pragmas
from loopwright.aspects.rewriting.sites import Site, mentions
from loopwright.aspects.rewriting.texts import Change, changed, is_record, is_zero, operand, type_of
from loopwright.aspects.rewriting.uses import use_of
from loopwright.aspects.rewriting.whole_program import check_all_uses_visible
from loopwright.source.written.declarators import declarators_beside, specifiers
from loopwright.source.written.tree import Node, Stretch

MOST_PARTS = 64


@dataclass(frozen=True)
class _Cut:
    name: str
    parts: int
    length: int
    """Of each part."""
    is_cyclic: bool
    dimension: int

    def place(self, index: int) -> tuple[int, int]:
        """The part, and the index there."""
        return divmod(index, self.parts)[::-1] if self.is_cyclic else divmod(index, self.length)


def partition(array: Site, parts: int, is_cyclic: bool, dimension: int) -> None:
    node = array.node
    lengths = _lengths(array)
    if not 0 <= dimension < len(lengths):
        raise array.refusal(f"`{node.name}` has no dimension {dimension}; the first is 0")
    if not 2 <= parts <= min(MOST_PARTS, lengths[dimension]):
        raise array.refusal(
            f"`{node.name}` can be cut into 2 to {min(MOST_PARTS, lengths[dimension])} parts, not {parts}"
        )
    cut = _Cut(node.name, parts, -(-lengths[dimension] // parts), is_cyclic, dimension)
    for part in range(parts):
        check_new(array, f"{node.name}_{part}")
    check_all_uses_visible(array)
    every = mentions(array.program, node)
    declared = [each for each in every if each.node.is_declaration]
    if all(each.node.facts.storage == "extern" and not each.node.child("init") for each in declared):
        raise array.refusal(f"the definition of `{node.name}` is not visible")
    for file in dict.fromkeys(each.file for each in every):
        check_not_in_pragmas(Site(file, file.root) if not node.local else array.function(), node.name)
    uses = [each for each in every if not each.node.is_declaration and not each.node.repeats]
    indices = {use: _index(use, len(lengths), dimension) for use in uses}
    for use in sorted(uses, key=lambda each: -each.node.start):  # an index may hold another use
        _redirect(use, indices[use], cut)
    for each in declared:
        _redeclare(each, cut)


def _lengths(array: Site) -> list[int]:
    type_, lengths = type_of(array.node), []
    while type_.is_array and type_.plain.inner and type_.plain.length:
        lengths.append(type_.plain.length)
        type_ = type_.plain.inner
    if array.node.kind != "VarDecl" or type_.is_array or not lengths:
        raise array.refusal(f"`{array.node.name}` is not an array variable of constant size")
    if array.is_cxx and is_record(type_):
        raise array.refusal(
            f"the elements of `{array.node.name}` are objects, whose constructors would run in another order"
        )
    return lengths


def _index(use: Site, rank: int, dimension: int) -> Site:
    node, indices = use.node, list[Node]()
    use.name_span()
    while node.parent and len(indices) < rank:
        if node.parent.kind == "ArraySubscriptExpr" and node.parent.children[0] is node:
            indices.append(node.parent.children[1])
        elif node.parent.kind != "ParenExpr":
            break
        node = node.parent
    if len(indices) < rank or use_of(node) == "address":
        raise use.refusal(
            f"`{use.node.name}` is used here as a whole, or by address, which needs its elements in one piece"
        )
    index = use.at(indices[dimension])
    for part in node, index.node:
        use.file.check_editable(part)
    if node.argument_of != use.node.argument_of:
        raise use.refusal(f"the macro `{use.node.argument_of}` supplies this subscript")
    if touch := effects_of([index]).first_write:
        raise index.refusal(f"the subscript `{index.code}` {touch.what}, and would be evaluated more than once")
    return index


def _redirect(use: Site, index: Site, cut: _Cut) -> None:
    value = index.node.value
    if isinstance(value, int) and 0 <= value < cut.parts * cut.length:
        part, offset = cut.place(value)
        array, inside = f"{cut.name}_{part}", str(offset)
    else:
        code = operand(index)
        choice, inside = (
            (f"{code} % {cut.parts}", f"{code} / {cut.parts}")
            if cut.is_cyclic
            else (f"{code} / {cut.length}", f"{code} % {cut.length}")
        )
        tests = "".join(f"{choice} == {part} ? {cut.name}_{part} : " for part in range(cut.parts - 1))
        known = _residue(index.node, cut.parts) if cut.is_cyclic else None
        array = f"({tests}{cut.name}_{cut.parts - 1})" if known is None else f"{cut.name}_{known}"
    use.file.replace(index.node, inside)
    use.file.replace(use.name_span(), array)


def _residue(node: Node, modulus: int) -> int | None:
    """Of an index such as `4 * i + 1`, where no unsigned arithmetic could wrap around and change it."""
    node = node.bare
    if isinstance(node.value, int):
        return node.value % modulus
    may_wrap = "unsigned" in type_of(node).plain.spelling and modulus & (modulus - 1)
    if node.kind != "BinaryOperator" or node.operator not in ("+", "-", "*") or may_wrap:
        return None
    left, right = (_residue(each, modulus) for each in node.children)
    if left is None or right is None:
        return 0 if node.operator == "*" and 0 in (left, right) else None
    return {"+": left + right, "-": left - right, "*": left * right}[node.operator] % modulus


def _redeclare(array: Site, cut: _Cut) -> None:
    node, name = array.node, array.name_span()
    init = node.child("init")
    brackets, depth = [], 0
    for token in array.tokens(Stretch(name.end, init.start if init else node.end)):
        brackets += [token] if (depth, token.text) in ((0, b"["), (1, b"]")) else []
        depth += token.nesting
    if len(brackets) < 2 * cut.dimension + 2:
        raise array.refusal(f"the length of `{cut.name}` comes from a typedef or a macro")
    length = Stretch(brackets[2 * cut.dimension].end, brackets[2 * cut.dimension + 1].start)
    is_first = declarators_beside(node)[0] is node
    start = array.tokens(Stretch(specifiers(array.file.text, node).end, node.end))[0].start if is_first else node.start
    own = Stretch(start, node.end)
    values = _initialisers(array, init, cut) if init else lambda part: []
    copies = (
        changed(array, own, [(name, f"{cut.name}_{k}"), (length, str(cut.length)), *values(k)])
        for k in range(cut.parts)
    )
    array.file.replace(own, ", ".join(copies))


def _initialisers(array: Site, init: Node, cut: _Cut) -> Callable[[int], list[Change]]:
    """The elements of a plain list go to their parts. Those of other lists must all be zero."""
    items = init.children
    if init.kind == "InitListExpr" and is_zero(init) and not effects_of([array.at(init)]).writes:
        return lambda part: [(init, "{}" if array.is_cxx else "{0}")]
    element = type_of(array.node).plain.inner
    assert element
    is_nested = element.is_array or is_record(element)
    is_plain = all(
        each.is_exact and each.kind != "Expr" and (each.kind == "InitListExpr") == is_nested for each in items
    )
    if (
        init.kind != "InitListExpr"
        or not init.is_exact
        or cut.dimension
        or not is_plain
        or effects_of([array.at(init)]).writes
    ):
        raise array.refusal(f"the initialiser of `{cut.name}` is no plain list along the dimension that is cut")

    def changes(part: int) -> list[Change]:
        own = [array.at(each).code for at, each in enumerate(items) if cut.place(at)[0] == part]
        return [(init, f"{{{', '.join(own) or 0}}}")]

    return changes
