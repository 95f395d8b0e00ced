"""What a step's `{filter}` means."""

from collections.abc import Iterator

from loopwright.aspects.language import tree

_COMPARISONS = ("==", "===", "!=", "!==", "~=", "<", "<=", ">", ">=")


def comparison(node: tree.Node) -> tuple[tree.Name, tree.Node, str, tree.Node] | None:
    """`type.code == "int"` gives the attribute `type`, the whole left side, the operator and the right side."""
    match node:
        case tree.Binary(operator=operator, left=left, right=right) if operator in _COMPARISONS:
            pass
        case tree.Assignment(operator="=", target=left, value=right):
            operator = "=="
        case _:
            return None
    first = left
    while isinstance(first, tree.Member | tree.Call):
        first = first.owner if isinstance(first, tree.Member) else first.callee
    is_attribute = isinstance(first, tree.Name) and not first.name.startswith("$")
    return (first, left, operator, right) if is_attribute and isinstance(first, tree.Name) else None


def combination(node: tree.Node) -> tuple[str, tuple[tree.Node, ...]] | None:
    """The operator between several tests, and the tests."""
    match node:
        case tree.Group(items=items) if items:
            return "&&", items
        case tree.Binary(operator="&&" | "||") if any(attributes(node.left)) or any(attributes(node.right)):
            return node.operator, (node.left, node.right)
    return None


def attributes(node: tree.Node) -> Iterator[tree.Name]:
    """Those that a filter's tests name."""
    if found := comparison(node):
        yield found[0]
    elif isinstance(node, tree.Group) or (isinstance(node, tree.Binary) and node.operator in ("&&", "||")):
        for part in node.parts:
            yield from attributes(part)
