"""The uses of memory in a function's statements. What cannot be announced is paused, as far in as text can go."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from loopwright.lift.control import kind_of, skips_ahead
from loopwright.lift.liveness import mentions
from loopwright.optimiser.holds import library
from loopwright.optimiser.holds.accesses import Accesses, hidden_length
from loopwright.optimiser.holds.addresses import Addresses
from loopwright.optimiser.holds.scene import Scene
from loopwright.optimiser.holds.usage import NOTHING, Usage, total, unannounced, under_pause
from loopwright.optimiser.regions import is_loop
from loopwright.optimiser.replacements import Replacement
from loopwright.source import syntax as s
from loopwright.targets import holding

LONGEST_TOUCHED_LOOP = 16
"""In iterations. A longer loop on the host is paused, which costs less than announcing its every element."""
_SELF_CONTAINED = ("inline assembly", "a try block", "a range-for", "a loop", "a switch", "an unusual kind of if")
"""The statements with no model that declare nothing for those after them."""


class Statements:
    def __init__(self, scene: Scene, of_call: Callable[[s.Call], Usage]) -> None:
        self.scene = scene
        self.paused: set[s.Stmt] = set()
        directives = scene.unit.directives(scene.function)
        outside = (it for it in directives if not any(r.span.start <= it.offset < r.span.end for r in scene.regions))
        self.threaded = {each.subject for each in outside}
        """Other threads run these, and a hold belongs to one."""
        self._accesses = Accesses(scene, of_call, self.of)
        self._known: dict[s.Stmt, Usage] = {}

    def of(self, statement: s.Stmt) -> Usage:
        if statement not in self._known:
            if regions := self.scene.regions_around(statement.span):
                usage = total([self._region(each, statement) for each in regions])
            elif is_declaration(statement):
                usage = self._declaration(statement)
            else:
                usage = self._closed(statement, self.inside(statement))
            self._known[statement] = usage
        return self._known[statement]

    def inside(self, statement: s.Stmt) -> Usage:
        """Its gaps are still open."""
        if statement in self.threaded:
            return unannounced(statement.span, "OpenMP's threads run it")
        match statement:
            case s.Block(statements=()) if self.scene.hides_reads and not self._is_blank(statement):  # a typedef
                return hidden_length(statement.span)
            case s.Block(statements=statements):
                return self._sequence(statements)
            case s.Declare():
                return self._initialiser(statement)
            case s.Evaluate():
                return self._evaluation(statement)
            case s.Return(value=value):
                return self._accesses.whole(value)
            case s.If(test=test, then=then, otherwise=otherwise):
                asked = self._accesses.whole(test)
                branches = total([self._branch(each) for each in (then, otherwise) if each])
                return (self._announced(statement, test, asked) or asked) + branches.perhaps
            case s.Loop():
                return self._loop(statement)
            case s.Other(parts=parts) if kind_of(statement):
                usage = total([self.of(it) if isinstance(it, s.Stmt) else self._accesses.whole(it) for it in parts])
                return usage.perhaps
            case s.Other(what=what):
                return unannounced(statement.span, f"it is {what}")
        return NOTHING

    def _branch(self, statement: s.Stmt) -> Usage:
        """Copies on the program's way out are not worth a report."""
        last = statement.statements[-1] if isinstance(statement, s.Block) and statement.statements else statement
        call = last.expr if isinstance(last, s.Evaluate) else None
        usage = self.of(statement)
        return replace(usage, pauses=()) if isinstance(call, s.Call) and library.is_exit(call.function) else usage

    def _is_blank(self, statement: s.Stmt) -> bool:
        return self.scene.text(statement.span).startswith((b";", b"{"))

    def _sequence(self, statements: Sequence[s.Stmt]) -> Usage:
        usages, is_reached = [], True
        for each in statements:
            usage = self.of(each)
            usages.append(usage if is_reached or usage is NOTHING else usage.perhaps)
            is_reached = is_reached and not skips_ahead(each, False)
        return total(usages)

    def _region(self, region: Replacement, statement: s.Stmt) -> Usage:
        """The kernel announces its own uses, and the original loops are paused. That leaves the arguments."""
        usage = Usage(kernels=frozenset([region.span]), sends=True, touches=True, writes=True)
        exposed = {each.spelling for each in self.scene.variables if self.scene.is_variable_exposed(each)}
        passed = {name: how for name, how in region.caller.arguments if how != "address" and name in exposed}
        is_value = isinstance(statement, s.Sweep) and statement.result
        if region.caller.grown_elements:
            usage += unannounced(region.span, "it may give a vector more memory")
        elif passed and (is_value or "result" in passed.values()):
            usage += unannounced(region.span, f"a kernel may leave {next(iter(passed))} on the device")
        elif passed:
            uses = [(holding.address_of(name), f"sizeof {name}", False) for name in passed]
            usage += Usage((holding.announced(region.span, "", uses, is_declaration=False),))
        if usage.gaps and not is_value:
            return under_pause(usage, holding.paused(region.span, "", writes=True))
        return usage

    def _evaluation(self, statement: s.Evaluate) -> Usage:
        accesses, expr = self._accesses, statement.expr
        if isinstance(expr, s.Deref) and not expr.type.volatile:  # a call that returns a reference, which nobody reads
            expr = expr.pointer
        usage = accesses.whole(expr)
        if not (usage.sends and isinstance(expr, s.Assign) and self.scene.is_exposed(expr.target, True)):
            return usage
        target = expr.target
        is_plain = isinstance(target, s.Name | s.Member | s.Deref) and not target.type.volatile
        if not (is_plain and target.type.kind != "other" and self.scene.is_place(target)):
            return usage
        room, value = self.scene.room(statement), self.scene.unit.wrapping.assigned(expr)
        if not (room and value):
            return usage
        stored = Usage(holding.stored_late(*room, target.span, value), touches=True, writes=True)
        return accesses.whole(s.AddressOf(target.type, target.span, target), expr.value) + stored

    def _loop(self, loop: s.Loop) -> Usage:
        usage = total([self._start(loop), *map(self._accesses.whole, (loop.test, loop.step)), self.of(loop.body)])
        if usage.touches and not (usage.kernels or usage.gaps) and is_loop(loop) and not _is_short(loop):
            usage += unannounced(loop.span, "this loop runs on the host", usage.writes)
        return usage

    def _start(self, loop: s.Loop) -> Usage:
        match loop.start:
            case s.Block(statements=(s.Declare(variable=s.Variable(spelling=""), value=s.Expr() as container), _, _)):
                return self._accesses.of_range(container)
        return self.of(loop.start) if loop.start else NOTHING

    def _initialiser(self, declare: s.Declare) -> Usage:
        if self.scene.is_variable_length(declare.variable.type):
            return hidden_length(declare.span) + self._accesses.whole(declare.value)
        if declare.owns_memory:
            return unannounced(declare.span, f"{declare.variable.name} has a destructor")
        is_constant = self.scene.text(declare.span).startswith(b"constexpr")
        return NOTHING if is_constant else self._accesses.whole(declare.value)

    def _declaration(self, statement: s.Stmt) -> Usage:
        """A gap that is left makes the block around it pause, which covers the lives of its objects."""
        scene, usage = self.scene, self.inside(statement)
        parent = scene.parents.get(statement)
        if isinstance(parent, s.Block) and not parent.scoped:
            return usage
        declared = [each.variable for each in _parts(statement) if isinstance(each, s.Declare)]
        exposed = [each for each in declared if each.storage == "automatic" and scene.is_variable_exposed(each)]
        if usage.sends and not mentions(statement).isdisjoint(exposed):
            usage += unannounced(statement.span, "a kernel may use an object while it is being declared")
        if not (usage.gaps or exposed):
            return usage
        room = scene.declaration_room(statement)
        is_named = all(each.spelling and scene.unit.can_name(each, statement.span, False) for each in exposed)
        if not (room and is_named):
            return usage if usage.gaps else usage + unannounced(statement.span, f"a kernel may use {exposed[0].name}")
        if announced := self._announced(statement, statement, usage):
            usage = announced
        elif usage.gaps and self._may_outlast(statement):
            return usage
        elif usage.gaps:
            self.paused.add(statement)
            usage = under_pause(usage, holding.paused(*room, usage.writes, is_declaration=True))
        lives = tuple(holding.local(room[0], each.spelling) for each in exposed)
        return usage + Usage(lives, touches=bool(lives), writes=bool(lives))

    def _may_outlast(self, statement: s.Stmt) -> bool:
        """Whether it makes objects that last until the end of the block, with nothing to announce that end."""
        parts = _parts(statement)
        if any(isinstance(it, s.Other) and not it.what.startswith(_SELF_CONTAINED) for it in parts):
            return True
        if self.scene.unit.language == "c++":
            return any(isinstance(each, s.Declare) and not _is_scalar(each.variable) for each in parts)
        is_simple = isinstance(statement, s.Evaluate) or is_declaration(statement)
        return is_simple and any(isinstance(each, s.Temporary) for each in s.walk(statement))

    def _closed(self, statement: s.Stmt, usage: Usage) -> Usage:
        if not usage.gaps:
            return usage
        if announced := self._announced(statement, statement, usage):
            return announced
        if self._may_outlast(statement) or not (room := self.scene.room(statement)):
            return usage
        self.paused.add(statement)
        return under_pause(usage, holding.paused(*room, usage.writes))

    def _announced(self, statement: s.Stmt, code: s.Expr | s.Stmt, usage: Usage) -> Usage | None:
        """With the gaps of `code`, which the statement starts with, touched beforehand."""
        places = [each.place for each in usage.gaps if each.place and each.place.type.size]
        if not places or len(places) < len(usage.gaps) or usage.sends or self.scene.function.instantiation:
            return None
        declares = is_declaration(statement)
        room = self.scene.declaration_room(statement) if declares else self.scene.room(statement)
        if not room or (not declares and self._may_outlast(statement)):
            return None
        addresses = Addresses(self.scene, code, statement.span, usage.writes)
        uses = [
            (addresses.of(it) or "", str(it.type.size), gap.writes) for it, gap in zip(places, usage.gaps, strict=True)
        ]
        if not all(address for address, _, _ in uses):
            return None
        return replace(usage, gaps=(), wraps=(*usage.wraps, holding.announced(*room, [*dict.fromkeys(uses)], declares)))


def is_declaration(statement: s.Stmt) -> bool:
    """Whether braces around it could hide a name."""
    if isinstance(statement, s.Block) and not statement.statements:
        return True  # of a type, for example
    parts = _parts(statement)
    return any(isinstance(each, s.Declare) for each in parts) and not isinstance(parts[-1], s.Return)


def _parts(statement: s.Stmt) -> Sequence[s.Stmt]:
    return statement.statements if isinstance(statement, s.Block) and not statement.scoped else (statement,)


def _is_scalar(variable: s.Variable) -> bool:
    """Others may prolong the life of a temporary."""
    return variable.type.kind not in ("record", "array", "other") and not variable.spelling.startswith("&")


def _is_short(loop: s.Loop) -> bool:
    match loop.test:
        case s.Binary(op="<" | "<=" | "!=", left=s.Name(), right=s.Constant(value=int(end))):
            return 0 < end <= LONGEST_TOUCHED_LOOP
    return False
