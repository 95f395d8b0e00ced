"""Which of a function's variables may still be read, at each statement."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import lru_cache

from loopwright.lift import maths
from loopwright.lift.control import inner_block, kind_of, marked, switch_parts
from loopwright.source import syntax as s

Live = frozenset[s.Variable]
NONE: Live = frozenset()


@dataclass(frozen=True)
class _Exits:
    """What is live where control may go other than to the next statement."""

    on_break: Live = NONE
    on_continue: Live = NONE
    always: Live = NONE


class Liveness:
    def __init__(self, definition: s.Definition) -> None:
        nodes = definition.nodes
        self._mentioned = frozenset(node.variable for node in nodes if isinstance(node, s.Name))
        self._addressed = frozenset(variable for node in nodes for variable in _addressed_by(node))
        self._after: dict[s.Stmt, Live] = {}
        self._heads: dict[s.Loop, Live] = {}
        self._labels: dict[str, Live] = {}
        self._at_cases = self._at_calls = NONE
        known = None
        while known != self._labels:
            known = dict(self._labels)
            entry = self._before(definition.body, NONE, _Exits(always=definition.unseen))
        statics = {each for each in self._mentioned if each.storage == "static-local"}
        # The methods of a local class may use them too.
        has_types = any(isinstance(node, s.Other) and not node.parts and not node.jumps for node in nodes)
        declared = (node for node in nodes if isinstance(node, s.Declare))
        older = {each.variable for each in declared if each.variable in self._after.get(each, self._mentioned)}
        lasting = entry | older | self._at_calls | self._addressed | definition.unseen
        self._forgetful = NONE if has_types else frozenset(statics - lasting)

    def is_automatic(self, variable: s.Variable) -> bool:
        """Or as good as: a static variable that every call sets before it reads it, as in translated Fortran."""
        return variable.storage == "automatic" or variable in self._forgetful

    def escapes(self, variable: s.Variable) -> bool:
        """Whether something may reach `variable` other than by its name in this function."""
        is_reference = variable.spelling.startswith("&") or variable.spelling == "this"
        return not is_reference and (not self.is_automatic(variable) or variable in self._addressed)

    def after(self, statement: s.Stmt, variable: s.Variable) -> bool:
        return self.escapes(variable) or variable in self._after.get(statement, self._mentioned)

    def between_iterations(self, loop: s.Loop, variable: s.Variable) -> bool:
        return self.escapes(variable) or variable in self._heads.get(loop, self._mentioned)

    def _before(self, statement: s.Stmt, after: Live, exits: _Exits) -> Live:
        self._after[statement] = after = _union(after, exits.always)
        match statement:
            case s.Block(statements=statements):
                for inner in reversed(statements):
                    after = self._before(inner, after, exits)
                return after
            case s.Declare(variable=variable, value=value):
                return self._before_expr(value, after - {variable}, exits) if variable.storage == "automatic" else after
            case s.Evaluate(expr=expr):
                return self._before_expr(expr, after, exits)
            case s.If(test=test, then=then, otherwise=otherwise):
                skipped = self._before(otherwise, after, exits) if otherwise else after
                return self._before_expr(test, self._before(then, after, exits) | skipped, exits)
            case s.Loop():
                head = self._head(statement, after, exits)
                return self._before(statement.start, head, exits) if statement.start else head
            case s.Break():
                return exits.on_break
            case s.Continue():
                return exits.on_continue
            case s.Return(value=value):
                return self._before_expr(value, NONE, exits)
        assert isinstance(statement, s.Other)
        return self._before_other(statement, after, exits)

    def _before_other(self, statement: s.Other, after: Live, exits: _Exits) -> Live:
        if kind_of(statement) == "goto":
            return self._labels.get(statement.label, NONE)
        if inner := marked(statement):
            live = self._before(inner, after, exits)
            if statement.label:
                self._labels[statement.label] = live | self._labels.get(statement.label, NONE)
            else:
                self._at_cases |= live
            return live
        if switch := switch_parts(statement):
            outer, self._at_cases = self._at_cases, NONE
            self._before(switch[1], after, replace(exits, on_break=after))
            live, self._at_cases = after | self._at_cases, outer
            return self._before_expr(switch[0], live, exits)
        # A try, or a loop with no model: from any point, control may go to any of its parts or past it.
        jumps = any(isinstance(node, s.Other) and node.jumps for node in s.walk(statement))
        live = after | exits.on_break | exits.on_continue | (self._mentioned if jumps else mentions(statement))
        live -= {variable for part in statement.parts if isinstance(part, s.Block) for variable in _scoped_in(part)}
        self._at_calls |= live
        for part in statement.parts:
            if isinstance(part, s.Stmt):
                self._before(part, live, _Exits(live, live, live))
        return live

    def _before_expr(self, expr: s.Expr | None, after: Live, exits: _Exits) -> Live:
        match expr:
            case None:
                return after
            case s.Assign(op=None, target=s.Name(variable=variable), value=value):
                return self._before_expr(value, after - {variable}, exits)
            case s.Binary(op=",", left=left, right=right):
                return self._before_expr(left, self._before_expr(right, after, exits), exits)
        live = _union(after, mentions(expr))
        blocks, calls = _beyond_arithmetic(expr)
        for block in blocks:
            live |= self._before(block, live, exits)
        if calls:
            self._at_calls = _union(_union(self._at_calls, live), exits.always)
        return live

    def _head(self, loop: s.Loop, after: Live, exits: _Exits) -> Live:
        # Starting from the last answer keeps the cost of deep nests quadratic: the sets only ever grow.
        head = self._heads.get(loop, NONE) | exits.always
        while True:
            # Compilers disagree on which loop a `break` in a loop's header belongs to.
            header = replace(exits, on_break=exits.on_break | after, on_continue=exits.on_continue | head)
            if loop.test_first:
                end = self._before_expr(loop.step, head, header)
                body = self._before(loop.body, end, _Exits(after, end, exits.always))
                new = self._before_expr(loop.test, after | body, header)
            else:
                end = self._before_expr(loop.test, after | head, header)
                new = self._before(loop.body, end, _Exits(after, end, exits.always))
            if new <= head:
                self._heads[loop] = head
                return head
            head |= new


def _union(many: Live, few: Live) -> Live:
    """The same object where nothing is new, which in a long function saves most of the memory."""
    return many if few <= many else many | few


@lru_cache(maxsize=256)
def liveness_of(definition: s.Definition) -> Liveness:
    return Liveness(definition)


@lru_cache(maxsize=4096)
def mentions(root: s.Expr | s.Stmt) -> Live:
    return frozenset(node.variable for node in s.walk(root) if isinstance(node, s.Name))


@lru_cache(maxsize=4096)
def _beyond_arithmetic(expr: s.Expr) -> tuple[tuple[s.Block, ...], bool]:
    """The outermost statement expressions in `expr`, and whether it may run other code of the user's."""
    blocks, calls = [], False
    pending: list[s.Expr | s.Stmt] = [expr]
    while pending:
        node = pending.pop()
        if block := inner_block(node):
            blocks.append(block)
            continue
        is_maths = isinstance(node, s.Call) and node.function.system and node.function.name in maths.PURE
        calls |= isinstance(node, s.Call | s.Construct | s.Unsupported) and not is_maths
        pending += s.children(node)
    return tuple(blocks), calls


def _scoped_in(block: s.Block) -> Live:
    declared = (node.variable for node in s.walk(block) if isinstance(node, s.Declare))
    return frozenset(each for each in declared if block.scoped and each.storage == "automatic")


def _addressed_by(node: s.Expr | s.Stmt) -> Live:
    match node:
        case s.AddressOf(operand=operand):
            return _owners(operand)
        case s.Convert(operand=operand) if operand.type.kind == "array":
            return _owners(operand)
        case s.Declare(variable=variable, value=s.Construct()):  # The constructor may keep `this`.
            return frozenset([variable])
        case s.Unsupported(parts=parts) if any(isinstance(part, s.Stmt) for part in parts) and not inner_block(node):
            return mentions(node)  # A lambda may keep a reference to whatever it names.
        case s.Unsupported(parts=parts) | s.Other(parts=parts) if not kind_of(node):
            return frozenset(owner for part in parts for owner in _owners(part))
    return NONE


def _owners(place: s.Expr | s.Stmt) -> Live:
    """The variables of which `place` may be a part. A declaration stands for its destructor or cleanup function."""
    match place:
        case s.Name(variable=variable) | s.Declare(variable=variable):
            return frozenset([variable])
        case s.Member(record=inner) | s.Step(target=inner) | s.Assign(target=inner) | s.Binary(op=",", right=inner):
            return _owners(inner)
        case s.Unary(op="real" | "imag", operand=inner):
            return _owners(inner)
        case s.Convert(operand=inner) if place.type.kind == "record":
            return _owners(inner)
        case s.Conditional(then=then, otherwise=otherwise):
            return _owners(then) | _owners(otherwise)
    return NONE
