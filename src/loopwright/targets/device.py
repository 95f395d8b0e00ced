"""Device code, in the words of `runtime/device/prelude.cl`, which are both CUDA C++ and OpenCL C."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from math import prod

from loopwright.ir.build import cast, compare, number
from loopwright.ir.expr import ONE, Access, Array, Call, Const, Expr, Op, Symbol
from loopwright.ir.tasks import AtomicAdd, Gather, Launch, Shared, Wait
from loopwright.ir.tree import (
    Assign,
    Block,
    If,
    Loop,
    Node,
    Scope,
    accesses,
    arrays,
    free_symbols,
    loops,
    symbols,
    walk,
    writes,
)
from loopwright.ir.types import BOOL, DOUBLE, FLOAT, INT, LONG, Type, integer
from loopwright.plan.device.offload import Offload
from loopwright.targets.expressions import PRECEDENCE, Expressions, Text
from loopwright.targets.statements import Statements, braced, listed

_PRIMARY, _UNARY = PRECEDENCE["primary"], PRECEDENCE["unary"]
_RENAMED = {"nearbyint": "rint", "scalbn": "ldexp", "popcountl": "popcount", "popcountll": "popcount"}
_OURS = ("isnan", "isinf", "isinf_sign", "isfinite", "popcount")
_ON_COMPLEX = {"+": "add", "-": "sub", "*": "mul", "neg": "neg", "conj": "conj", "cabs": "abs", "carg": "arg"}
_LIGHT, _MOST_UNROLLED = 100, 3000
_SMALLEST_NORMAL = {FLOAT: 2.0**-126, DOUBLE: 2.0**-1022}


@dataclass(frozen=True)
class DeviceFunction:
    name: str
    launch: Launch
    values: tuple[Symbol, ...]
    arrays: tuple[Array, ...]

    @property
    def parameters(self) -> str:
        """As `lw_function` spells them."""
        sizes = ("z" if each.type.size == 16 else str(each.type.size) for each in self.values)
        return "".join(sizes) + "p" * len(self.arrays)


def functions_of(offload: Offload, prefix: str) -> dict[Launch, DeviceFunction]:
    found = {}
    for n, launch in enumerate((each for each in walk(offload.tasks) if isinstance(each, Launch)), 1):
        used = [each for each in arrays(accesses(launch.body)) if not each.temporary]
        only_bases = {each.base for each in used} - symbols(launch.body)
        values = sorted((each for each in free_symbols(launch.body) if each not in only_bases), key=str)
        line = min(filter(None, (each.strategy.line for each in loops(launch.body))), default=0)
        name = f"{prefix}_kernel{n}{f'_line{line}' * bool(line)}"  # A profiler's log leads back to the source by it.
        found[launch] = DeviceFunction(name, launch, tuple(values), tuple(used))
    return found


def needs_of(offload: Offload) -> str:
    """As `lw_offer` has them."""
    parts = {_part_of(each) if each.kind == "complex" else each for each in offload.floating}
    return " | ".join(sorted(f"LW_NEEDS_{each.name.upper()}" for each in parts)) or "0"


def device_source(offload: Offload, prefix: str, comment: str) -> str:
    lines = [line for each in functions_of(offload, prefix).values() for line in _function(each)]
    if "DOUBLE" in needs_of(offload):
        lines = ["#if LW_HAS_DOUBLE", "", *lines, "#endif"]
    return "\n".join([comment, "", *lines, ""])


def _function(function: DeviceFunction) -> Iterator[str]:
    text, body = DeviceExpressions(), function.launch.body
    changed = arrays(writes(body))
    # Under `restrict`, compilers keep an element in a register across a wait, and miss what another thread has stored.
    passed_on = changed if any(isinstance(it, Wait) and it.among == "team" for it in walk(body)) else ()
    typed = [f"{text.type(each.type)}{' const' * (each not in changed)}, {text.name(each)}" for each in function.arrays]
    words = ["LW_ALIAS" if each in passed_on else "LW_ARRAY" for each in function.arrays]
    parameters = [
        *(f"{text.type(each.type)} {text(each)}" for each in function.values),
        *(f"{word}({it})" for word, it in zip(words, typed, strict=True)),
    ]
    opening = ["LW_GATHERS;"] * any(isinstance(it, Gather) for it in walk(body))
    yield from listed(f"LW_KERNEL({function.name})(", parameters, ")")
    yield from braced("", [*opening, *(f"LW_OPEN({each});" for each in typed), *_DeviceStatements().block(body, text)])
    yield ""


class _DeviceStatements(Statements):
    def statement(self, node: Node, text: Expressions) -> Iterator[str]:
        match node:
            case Loop(strategy=strategy) if strategy.is_on_device:
                yield from self._shared(node, text)
            case Loop() if _needs_constants(node):
                yield from ["#pragma unroll", *super().statement(node, text)]
            case Loop(body) if _is_light(body):
                yield from ["#pragma unroll 4", *super().statement(node, text)]
            case AtomicAdd(target, value):
                yield f"lw_atomic_add_{target.type.size}(&{text(target)}, {text(value)});"
            case Wait(among):
                yield f"lw_wait_for_{among}();"
            case Gather(part, reducer, among):
                combined = reducer.combine(part, Symbol("lw_other", "parameter", part.type))
                yield f"LW_GATHER_{among.upper()}({text.type(part.type)}, {text(part)}, ({text(combined)}));"
            case _:
                yield from super().statement(node, text)

    def _shared(self, loop: Loop, text: Expressions) -> Iterator[str]:
        """A compiler would unroll it only by dividing by the number of threads, which takes longer than a short row."""
        name, axis, is_grid = text(loop.counter), loop.strategy.axis, loop.strategy.kind == "grid"
        first, step = (f"lw_thread({axis})", f"lw_threads({axis})") if is_grid else ("lw_member(0)", "lw_members(0)")
        last, body = f"lw_last_{name}", list(self.block(loop.body, text))
        is_light = not is_grid and _is_light(loop.body)
        if is_row := is_light and bool(loop.upper.reads):
            first = f"4 * {first}"
        start = f"{text.bound(loop.lower)} + {first}" if loop.lower.terms else first
        ends, goes_on = f"long {name} = {start}, {last} = {text(loop.upper)}", f"{name} <= {last}"
        if is_row:  # A sparse row is short, so each thread takes four neighbours, and their loads overlap.
            four = _four_turns(f"{name}++", list(braced(f"if ({goes_on})", body)))
            yield from _rolled(f"for ({ends}; {goes_on}; {name} += 4 * {step} - 4)", four)
        elif is_light:
            fours = _rolled(f"while ({name} + 3 * {step} <= {last})", _four_turns(f"{name} += {step}", body))
            yield from braced("", [f"{ends};", *fours, *_rolled(f"for (; {goes_on}; {name} += {step})", body)])
        else:
            yield from _rolled(f"for ({ends}; {goes_on}; {name} += {step})", body)

    def declaration(self, array: Array, scope: Scope, text: Expressions) -> str:
        length = f"[{text(prod(array.extents, start=ONE))}]" if array.extents else ""
        return f"{'LW_SHARED ' * isinstance(scope, Shared)}{text.type(array.type)} {text.name(array)}{length};"


def _rolled(header: str, body: list[str]) -> list[str]:
    return ["#pragma unroll 1", *braced(header, body)]


def _four_turns(step: str, body: list[str]) -> list[str]:
    return ["#pragma unroll", *braced(f"for (int lw_turn = 0; lw_turn < 4; lw_turn++, {step})", body)]


def _is_light(body: Block) -> bool:
    """Whether the loads of several iterations should be in flight together."""
    nodes = list(walk(body))
    is_straight = all(isinstance(each, Assign | Scope | If) for each in nodes)
    return is_straight and sum(expr.weight for each in nodes for expr in each.expressions) <= _LIGHT


def _needs_constants(loop: Loop) -> bool:
    """Whether it is short, and walks a local array or divides its counter. Unrolled, it does so in registers alone."""
    moving = (part for each in accesses(loop.body) for part in each.walk() if loop.counter in part.symbols)
    walks = any(
        it.array.temporary if isinstance(it, Access) else isinstance(it, Op) and it.op == "floordiv" for it in moving
    )
    waits = any(isinstance(each, Wait | Gather) for each in walk(loop.body))
    return walks and not waits and _unrolled_weight((loop,)) <= _MOST_UNROLLED


def _unrolled_weight(block: Block) -> float:
    weight = 0.0
    for node in block:
        last = (node.upper - node.lower).value if isinstance(node, Loop) else 0
        own = sum(each.weight for each in node.expressions) + sum(map(_unrolled_weight, node.blocks))
        weight += math.inf if last is None else (last + 1) * own
    return weight


class DeviceExpressions(Expressions):
    """The user's names end in `_`, which keeps them apart from the many that the two languages have taken."""

    def symbol(self, symbol: Symbol) -> str:
        name = super().symbol(symbol)
        return name if name.startswith("lw_") else f"{name}_"

    def name(self, array: Array) -> str:
        return f"{array.name}_"

    def type(self, type: Type) -> str:
        """A pointer is only a value here: the host's address."""
        if type.kind == "complex":
            return f"lw_complex_{_part_of(type)}"
        return {"bool": "unsigned char", "pointer": "long"}.get(type.kind, type.name)

    def constant(self, value: int | float | complex, type: Type) -> Text:
        if isinstance(value, complex):
            parts = (self(number(each, _part_of(type))) for each in (value.real, value.imag))
            return f"{self.type(type)}_of({', '.join(parts)})", _PRIMARY
        if isinstance(value, float) and not math.isfinite(value):
            return (
                f"{'-' * (math.copysign(1, value) < 0)}({type})LW_{'NAN' if math.isnan(value) else 'INFINITY'}",
                _UNARY,
            )
        return super().constant(value, type)

    def call(self, call: Call) -> Text:
        """The maths functions are overloaded, so the arguments have the very type that C's would take."""
        name, args = call.name, call.args
        if name.startswith("lw_"):
            return super().call(call)
        if name.endswith("f") and name not in ("erf", "isinf"):
            name = name[:-1]
        name = _RENAMED.get(name, name)
        match name, args:
            case "creal" | "cimag", (inner,):
                return self.operation(Op(name[1:], (inner,), call.type))
            case "complex", _:
                name = f"{self.type(call.type)}_of"
            case "conj" | "cabs" | "carg", (inner,):
                name = f"{self.type(inner.type)}_{_ON_COMPLEX[name]}"
            case "lround" | "lrint", (inner,):
                return self.operation(Op("cast", (Call(name[1:], args, inner.type),), call.type))
            case "isnormal", (inner,):
                least = compare(">=", Call("fabs", args, inner.type), Const(_SMALLEST_NORMAL[inner.type], inner.type))
                return self.operation(Op("&&", (Call("isfinite", args, INT), least), INT))
        return f"{'lw_' * (name in _OURS)}{name}({', '.join(map(self._typed, args))})", _PRIMARY

    def _typed(self, value: Expr) -> str:
        return self._text(value)[0]

    def operation(self, value: Op) -> Text:
        if value.op == "cast" and (converted := self._conversion(value.args[0], value.type)):
            return converted
        if value.op == "select" or not any(each.type.kind == "complex" for each in value.args):
            return super().operation(value)
        if value.op in ("real", "imag"):
            return f"{self._at(value.args[0], _PRIMARY)}.{value.op[:2]}", _PRIMARY
        if any(each.type.kind != "complex" for each in value.args):
            return self._text(_by_parts(value))
        kind, args = self.type(value.args[0].type), ", ".join(map(self, value.args))
        if value.op in ("==", "!="):
            return f"{'!' * (value.op == '!=')}{kind}_equal({args})", _UNARY
        return f"{kind}_{'conj' if value.op == '~' else _ON_COMPLEX[value.op]}({args})", _PRIMARY

    def _conversion(self, value: Expr, type: Type) -> Text | None:
        if type == BOOL:
            return f"(unsigned char)({self(compare('!=', value, number(0, value.type)))})", _UNARY
        if type.kind == "complex":
            return self._text(Call("complex", tuple(cast(each, _part_of(type)) for each in _parts(value)), type))
        if value.type.kind == "complex":
            return self._text(cast(_parts(value)[0], type))
        if value.type.kind == "float" and type.kind == "int" and type not in (INT, LONG, integer(8, signed=False)):
            # Out of range a device saturates, where programs are used to the host's way through a wider type.
            return f"({type}){self._at(Op('cast', (value,), LONG if type.size == 4 else INT), _UNARY)}", _UNARY
        return None


def _part_of(type: Type) -> Type:
    return FLOAT if type.size == 8 else DOUBLE


def _parts(value: Expr) -> tuple[Expr, Expr]:
    if value.type.kind != "complex":
        return value, number(0, value.type)
    return Op("real", (value,), _part_of(value.type)), Op("imag", (value,), _part_of(value.type))


def _by_parts(value: Op) -> Expr:
    """An operation between a complex number and a real one, which has no imaginary part to make a NaN with."""
    (left, left_imaginary), (right, right_imaginary) = map(_parts, value.args)
    is_left = value.args[0].type.kind == "complex"
    if value.op in ("==", "!="):
        tests = compare(value.op, left, right), compare(value.op, left_imaginary, right_imaginary)
        return Op("&&" if value.op == "==" else "||", tests, INT)
    if value.op in ("*", "/"):
        imaginary: Expr = Op(value.op, (left_imaginary, right) if is_left else (left, right_imaginary), left.type)
    else:
        imaginary = left_imaginary if is_left else right_imaginary
        imaginary = Op("neg", (imaginary,), left.type) if value.op == "-" and not is_left else imaginary
    return Call("complex", (Op(value.op, (left, right), left.type), imaginary), value.type)
