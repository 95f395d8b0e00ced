"""A kernel's parameters and polynomials as C that can stand before its loops, in the user's names."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass

from loopwright.aspects.loops.nest import Nest
from loopwright.aspects.loops.site import Site
from loopwright.ir.build import COMPARISONS, TRUE
from loopwright.ir.expr import Const, Exact, Expr, Op, Poly, Symbol
from loopwright.ir.kernel import Cell
from loopwright.ir.refusal import Declined
from loopwright.ir.types import LONG, Type
from loopwright.source import syntax as s
from loopwright.targets.expressions import PRECEDENCE, Expressions, Text

_MACROS = {"min": "LW_MIN", "max": "LW_MAX", "floordiv": "LW_FLOOR"}
_ADDRESS = re.compile(r"^&(\(char &\))?")
_UNARY, _PRIMARY = PRECEDENCE["unary"], PRECEDENCE["primary"]


@dataclass(frozen=True)
class _Value:
    text: str
    type: s.Type | None = None
    """That of the text, where it is one of the user's."""


class Spelling(Expressions):
    """Arithmetic is in `long`, as in a kernel."""

    def __init__(self, nest: Nest, reached: Mapping[Symbol, Expr] | None = None, *, is_prose: bool = False) -> None:
        """A parameter in `reached` may be evaluated only if its test holds. Prose has no casts."""
        super().__init__()
        self._reached, self._is_prose = reached or {}, is_prose
        variables = {each.spelling: each for each in nest.variables}
        self.arguments = {it.symbol: (it, variables.get(it.spelling)) for it in nest.kernel.arguments}
        self._sources = {each.symbol: each.source for each in nest.kernel.derivations}
        span = nest.site.function.span
        self._words = {each.decode(errors="replace") for each in nest.site.words(span.start, span.end)}
        self._getters = {
            symbol: value for symbol, each in nest.getters().items() if (value := _called(nest.site, each.call))
        }
        self._waiting: set[Symbol] = set()
        self._is_c = nest.site.unit.language == "c"

    def pointer(self, symbol: Symbol) -> str:
        """In whatever type it has."""
        return self._value(symbol).text

    def symbol(self, symbol: Symbol) -> str:
        text = self._value(symbol).text
        cast = "(long)" if symbol.type.integral else "(char *)" if symbol.type.kind == "pointer" else ""
        return text if self._is_prose else cast + text

    def _value(self, symbol: Symbol) -> _Value:
        if symbol in self.arguments:
            argument, variable = self.arguments[symbol]
            if argument.passing == "value":
                return _Value(argument.spelling, variable.type if variable else None)
            return _Value(argument.spelling if variable and variable.type.kind == "array" else f"&{argument.spelling}")
        source = self._sources.get(symbol)
        if source is None:
            return _Value(symbol.label)
        vector = self.vector_of(symbol, "/")
        value = _Value(f"{vector}.size()") if vector else self._getters.get(symbol)
        value = value or (self._cell(source) if isinstance(source, Cell) else _Value(self._at(source, _UNARY)))
        test = self._reached.get(symbol, TRUE)
        if test == TRUE:
            return value
        if symbol in self._waiting:
            raise Declined("assumption", None, f"no short test can tell whether it is safe to read {value.text}")
        self._waiting.add(symbol)
        text = f"({self(test)} ? {value.text} : 0)"
        self._waiting.remove(symbol)
        return _Value(text, value.type)

    def vector_of(self, value: Expr, op: str) -> str | None:
        """The vector whose bytes this parameter divides by the size of an element, with `/` or `%`."""
        match self._sources.get(value) if isinstance(value, Symbol) else None:
            case Op(found, (Op("-", (Symbol() as end, Symbol() as begin)), Const(size))) if found == op:
                start = self._value(begin)
                name, element = start.text.removesuffix(".data()"), start.type and start.type.element
                is_whole = element and element.size == size and self.pointer(end) == f"({start.text} + {name}.size())"
                return name if is_whole else None
        return None

    def _cell(self, cell: Cell) -> _Value:
        base, offset = self._value(cell.base), cell.offset
        argument, variable = self.arguments.get(cell.base, (None, None))
        is_named = argument and variable and argument.passing == "address" and variable.type.kind != "array"
        held = variable.type if is_named and variable else base.type and base.type.element
        if held and held.size and offset.value is not None and 0 <= offset.value < held.size:
            whole = _ADDRESS.sub("", base.text) if base.text.startswith("&") else f"{_primary(base.text)}[0]"
            if found := self._part(whole, held, offset.value, cell.type):
                return _Value(found.text.replace("[0].", "->", not base.text.startswith("&")), found.type)
        number = offset.divided(held.size) if held and held.size and not is_named else None
        if held and number and (found := self._part(f"{_primary(base.text)}[{self(number)}]", held, 0, cell.type)):
            return found
        stored = "void *" if cell.type.kind == "pointer" else cell.type.name
        return _Value(f"LW_FIELD({base.text}, {self(offset)}, {stored})")

    def _part(self, text: str, type: s.Type, offset: int, wanted: Type) -> _Value | None:
        """In C++ a member may be private, unless the function names it too."""
        if type.vector_of and wanted.kind == "pointer" and offset in (0, wanted.size):
            elements = s.Type("pointer", "", wanted.size, element=type.vector_of)
            return _Value(f"({text}.data() + {text}.size())" if offset else f"{text}.data()", elements)
        if type.kind != "record":
            is_signed_alike = type.kind != "int" or type.signed == wanted.signed
            is_same = not offset and (type.kind, type.size) == (wanted.kind, wanted.size) and is_signed_alike
            return _Value(text, type) if is_same else None
        for field in type.members() or ():
            is_there = field.offset <= offset < field.offset + (field.type.size or 0)
            if is_there and field.name and (self._is_c or field.name in self._words):
                return self._part(f"{text}.{field.name}", field.type, offset - field.offset, wanted)
        return None

    def _text(self, value: Expr) -> Text:
        return (self.symbol(value), _UNARY) if isinstance(value, Symbol) else super()._text(value)

    def constant(self, value: int | float | complex, type: Type) -> Text:
        if type == LONG and isinstance(value, int):
            return (
                "(-9223372036854775807L - 1)" if value == LONG.limits[0] else f"{value}{'L' * (not self._is_prose)}"
            ), _UNARY
        return super().constant(value, type)

    def operation(self, value: Op) -> Text:
        if value.op == "floordiv" and self._is_prose:
            return f"floor({self._at(value.args[0], _UNARY)} / {self(value.args[1])})", _PRIMARY
        if value.op in _MACROS:
            name = value.op if self._is_prose else _MACROS[value.op]
            return f"{name}({', '.join(self(Poly.of(arg)) for arg in value.args)})", _PRIMARY
        if value.op in COMPARISONS and all(
            it.type == LONG and isinstance(it, Const | Symbol | Exact) for it in value.args
        ):
            left, right = (self(Poly.of(arg)) for arg in value.args)
            return f"{left} {value.op} {right}", PRECEDENCE[value.op]
        if value.op == "cast" and self._is_prose:
            return self._text(value.args[0])
        return super().operation(value)

    def __call__(self, value: Expr | Poly) -> str:
        if isinstance(value, Poly) and value.is_atom and isinstance(atom := value.atoms[0], Symbol):
            return self._factor(atom, is_first=False)
        return super().__call__(value)

    def _poly(self, poly: Poly) -> Text:
        """Only as many casts as keep the sum and each product from being done in a narrower type."""
        if poly.value is not None:
            return self.constant(poly.value, LONG)
        text = ""
        for monomial, c in sorted(poly.terms, key=lambda term: (term[1] < 0, not term[0])):
            is_first = not text or len(monomial) + (abs(c) != 1) > 1
            factors = [self._factor(atom, is_first and not n) for n, atom in enumerate(monomial)]
            product = " * ".join(
                [str(abs(c)) + "L" * (not text and not factors)] * (abs(c) != 1 or not factors) + factors
            )
            text += (" - " if c < 0 else " + ") + product if text else "-" * (c < 0) + product
        return text, PRECEDENCE["+"] if not poly.is_atom else _UNARY

    def _factor(self, atom: Expr, is_first: bool) -> str:
        if not isinstance(atom, Symbol):
            return self._at(atom, _UNARY) if self._is_prose else f"(long){self._at(atom, _UNARY)}"
        value = self._value(atom)
        needs_no_cast = value.type and value.type.signed and (value.type.size == LONG.size or not is_first)
        return value.text if needs_no_cast else self.symbol(atom)


def _primary(text: str) -> str:
    return f"({text})" if text.startswith(("*", "&")) else text


def _called(site: Site, call: s.Call) -> _Value | None:
    """Unless a macro has a part in it."""
    start, end = call.span.start, call.span.end
    text = site.text[start:end]
    is_plain = text.isascii() and re.fullmatch(r"[\w.>:-]+\([\w, &*]*\)", text) and not site.hidden_words(start, end)
    return _Value(text, call.type) if is_plain else None
