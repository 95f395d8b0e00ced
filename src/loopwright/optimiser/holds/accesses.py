"""The uses of memory in a function's expressions."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from loopwright.lift.control import inner_block
from loopwright.optimiser.holds import library
from loopwright.optimiser.holds.scene import Scene
from loopwright.optimiser.holds.usage import NOTHING, Usage, total, unannounced
from loopwright.source import syntax as s
from loopwright.source.edits import Wrap
from loopwright.targets import holding

_HARMLESS = ("a string literal", "a constant of type", "a function used as a value")


class Accesses:
    def __init__(
        self, scene: Scene, of_call: Callable[[s.Call], Usage], of_statement: Callable[[s.Stmt], Usage]
    ) -> None:
        self._scene, self._of_call, self._of_statement = scene, of_call, of_statement
        self._stores: list[s.Expr] = []
        self._temporaries: list[s.Expr] = []

    def whole(self, *exprs: s.Expr | None) -> Usage:
        """Of full expressions. Their parts run in any order, so a kernel could come between a touch and its store."""
        outer = self._stores, self._temporaries
        self._stores, self._temporaries = [], []
        usage = self._values(each for each in exprs if each)
        if usage.sends and self._stores:
            usage += unannounced(self._stores[0].span, "it stores to memory and runs a kernel in one expression")
        if usage.sends and self._temporaries:
            usage += unannounced(self._temporaries[0].span, "a kernel may be given a temporary object")
        self._stores, self._temporaries = outer
        return usage

    def of_range(self, container: s.Expr) -> Usage:
        """A range-for reads the ends of what this points to."""
        ends = _pointee(container)
        return self.whole(container) + (NOTHING if ends.type.kind == "array" else self.access(ends, writes=False))

    def value(self, expr: s.Expr) -> Usage:
        match expr:
            case s.Name() | s.Member() | s.Deref():
                return self.address(expr) + (NOTHING if expr.type.kind == "array" else self.access(expr, writes=False))
            case s.AddressOf(operand=operand):
                return self.address(operand)
            case s.Convert(operand=operand) if operand.type.kind == "array" and _is_part_of_a_value(operand):
                return unannounced(expr.span, "it makes a temporary object") + self.address(operand)
            case s.Convert(operand=operand) if operand.type.kind == "array":
                return self.address(operand)
            case s.Convert(operand=operand) if self._scene.is_variable_length(expr.type):
                return hidden_length(expr.span) + self.value(operand)
            case s.Assign(target=target, value=value):
                return self.address(target) + self.access(target, writes=True) + self.value(value)
            case s.Step(target=target):
                return self.address(target) + self.access(target, writes=True)
            case s.Conditional(test=test, then=then, otherwise=otherwise):
                return self.value(test) + (self.value(then) + self.value(otherwise)).perhaps
            case s.Binary(op="&&" | "||", left=left, right=right):
                return self.value(left) + self.value(right).perhaps
            case s.Constant() | s.Convert() | s.Unary() | s.Binary() | s.Aggregate() | s.Temporary():
                return self._parts(expr)
            case s.Call():
                return self._call(expr)
            case s.Construct(arguments=arguments) if library.only_reads_objects(expr):
                objects = (_pointee(each) for each in arguments if each.type.kind == "pointer")
                return total([*map(self._argument, arguments), *(self.access(each, False) for each in objects)])
            case s.Unsupported():
                return self._unsupported(expr)
        return unannounced(expr.span, "it constructs an object")

    def address(self, place: s.Expr) -> Usage:
        """What it takes to find an object."""
        match place:
            case s.Name(variable=variable) if variable.thread_local and self._scene.unit.language == "c++":
                return unannounced(place.span, f"a use of {variable.name} may run its initialiser")
            case s.Name():
                return NOTHING
            case s.Member(record=record):
                return self.address(record)
            case s.Deref(pointer=pointer):
                return self.value(pointer)
            case s.Temporary(value=value):
                return unannounced(place.span, "it makes a temporary object") + self.value(value)
        return self.value(place)

    def access(self, place: s.Expr, writes: bool) -> Usage:
        scene, wrapping = self._scene, self._scene.unit.wrapping
        if not scene.is_exposed(place, writes):
            return NOTHING
        if place.type.volatile or place.type.kind in ("other", "void", "array"):
            return unannounced(place.span, f"it uses an object of type {place.type.spelling}")
        self._stores += [place] if writes else []
        if scene.is_place(place):
            wrap = holding.touched(place.span, writes, is_pointer=False)
        elif (
            isinstance(place, s.Deref)
            and not scene.function.instantiation  # another may have an iterator there
            and scene.is_outermost(place.pointer)
            and wrapping.is_pointer(scene.function, place.pointer.span, place.type)
        ):
            wrap = holding.touched(place.pointer.span, writes, is_pointer=True)
        else:
            return unannounced(place.span, "a macro or a conversion hides its use of memory", writes, place)
        return Usage((wrap,), touches=True, writes=writes)

    def _values(self, exprs: Iterable[s.Expr]) -> Usage:
        return total([self.value(each) for each in exprs])

    def _parts(self, expr: s.Expr) -> Usage:
        return self._values(each for each in s.children(expr) if isinstance(each, s.Expr))

    def _unsupported(self, expr: s.Unsupported) -> Usage:
        if expr.what.startswith(_HARMLESS):
            return NOTHING
        if file := library.file_behind(expr):
            return self.value(file)
        if block := inner_block(expr):
            usage = self._of_statement(block)
            return usage + unannounced(expr.span, f"it runs a kernel in {expr.what}") if usage.sends else usage
        return unannounced(expr.span, f"it holds {expr.what}")

    def _call(self, call: s.Call) -> Usage:
        if library.is_fatal(call.function):
            return self._values(each for each in call.arguments if each.type.kind != "pointer")
        if self._scene.has_destructor(call.type):
            return unannounced(call.span, f"the result of {call.function.name} has a destructor")
        if call.function.system and (changed := self._of_vector(call)):
            return changed
        passes_on = not call.function.system or call.type.kind == "pointer"
        given = total([self._argument(each, passes_on) for each in call.arguments])
        if not call.function.system:
            return given + self._of_call(call)
        own = self._of_library(call)
        # std::max reads its operands only after all of them are known, though the tree shows them as values.
        is_lowered = call.function.name.startswith("std::")
        reads_late = is_lowered and any(self._scene.is_exposed(each, False) for each in call.arguments)
        if given.sends and (own.touches or reads_late):
            return unannounced(call.span, f"the arguments of {call.function.name} run a kernel")
        return given + own

    def _of_vector(self, call: s.Call) -> Usage | None:
        """A stand-in announces these once the arguments are known, so that those may run kernels."""
        scene, wrapping = self._scene, self._scene.unit.wrapping
        effect = library.effect_of(call, wrapping)
        if effect not in ("assigns a vector", "appends") or scene.function.instantiation:
            return None
        vector, operand = map(_pointee, call.arguments)
        after = (b".", b"push_back") if effect == "appends" else (b"=",)
        if not (scene.is_place(vector) and wrapping.is_followed_by(vector.span, *after)):
            return None
        found = self.address(vector)
        if found.sends:
            return None
        usage = found + self._argument(call.arguments[1])
        if effect == "appends":
            usage += self.access(operand, writes=False)
        return usage + replace(_moved(holding.changed_vector(vector.span)), sends=effect != "appends")

    def _argument(self, value: s.Expr, passes_on: bool = False) -> Usage:
        """In C++, a temporary that is passed lasts only as long as the full expression."""
        match value:
            case s.AddressOf(operand=s.Temporary() as made) if self._scene.unit.language == "c++":
                self._temporaries += [made] if passes_on else []
                return self.value(made.value)
        return self.value(value)

    def _of_library(self, call: s.Call) -> Usage:
        name = call.function.name
        pointers = [each for each in call.arguments if each.type.kind == "pointer" and not library.is_file(each.type)]
        if library.is_output(call):
            shown = call.arguments[-1]
            if name == "flush" or library.is_printed_by_value(shown, self._scene.text(shown.span)):
                return NOTHING
            if _is_text(shown.type):
                return self._of_buffers(call, [shown], writes=False)
        match library.effect_of(call, self._scene.unit.wrapping):
            case "none":
                return NOTHING
            case "allocates":
                callee = self._scene.unit.wrapping.callee(call)
                if callee and not self._scene.text(callee).startswith(b"::"):
                    return Usage((holding.allocating(callee),), touches=True, writes=name != "malloc")
                if name == "malloc" and not self._scene.unit.watches_memory:  # it may stand for `new`
                    return NOTHING
            case "reads a range":
                return unannounced(call.span, f"{name} reads memory", writes=False)
            case "reads objects" | "writes objects" as effect:
                return total([self.access(_pointee(each), effect == "writes objects") for each in pointers])
            case "prints":  # %n writes through a pointer to an integer
                return self._of_buffers(call, pointers, writes=not all(_is_text(each.type) for each in pointers))
            case "moves" if self._of_buffers(call, pointers, True).gaps:
                if callee := self._scene.unit.wrapping.callee(call):
                    return _moved(holding.moved_on_device(callee, fills=name == "memset"))
                return self._of_buffers(call, pointers, writes=True)
            case "moves a range" if not self._scene.function.instantiation:
                callee = self._scene.unit.wrapping.callee(call)
                if callee and (text := self._scene.text(callee)).startswith((b"std::", name.encode())):
                    return _moved(holding.range_moved_on_device(callee, text.startswith(b"std::")))
            case "reads buffers" | "writes buffers" | "moves" as effect:
                return self._of_buffers(call, pointers, writes=effect != "reads buffers")
        return unannounced(call.span, f"{name} may use any memory")

    def _of_buffers(self, call: s.Call, pointers: Sequence[s.Expr], writes: bool) -> Usage:
        if all(each.type.kind == "pointer" and self._scene.is_out_of_reach(each) for each in pointers):
            return NOTHING
        return unannounced(call.span, f"{call.function.name} {'writes to' if writes else 'reads'} memory", writes)


def hidden_length(span: s.Span) -> Usage:
    return unannounced(span, "the length of an array is read from memory", writes=False)


def _moved(call: Wrap) -> Usage:
    return Usage((call,), sends=True, touches=True, writes=True)


def _pointee(pointer: s.Expr) -> s.Expr:
    assert pointer.type.element
    return pointer.operand if isinstance(pointer, s.AddressOf) else s.Deref(pointer.type.element, pointer.span, pointer)


def _is_part_of_a_value(place: s.Expr) -> bool:
    """Such as the array in `f().values`."""
    if isinstance(place, s.Member):
        return _is_part_of_a_value(place.record)
    return not isinstance(place, s.Name | s.Deref | s.Temporary | s.Unsupported)


def _is_text(type: s.Type) -> bool:
    return bool(type.kind == "pointer" and type.element and type.element.spelling in ("char", "const char"))
