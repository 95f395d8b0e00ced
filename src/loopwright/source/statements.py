"""C's statements and function bodies, from Clang's cursors."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from loopwright.source import syntax as s
from loopwright.source.expressions import MAX_DEPTH, Expressions
from loopwright.source.kinds import EXPRESSIONS, JUMPS, STATEMENTS, Kind
from loopwright.source.lengths import is_variably_modified
from loopwright.source.libclang import Cursor
from loopwright.source.symbols import Symbols

_DESCRIPTIONS = {
    Kind.LABEL: "a label",
    Kind.CASE: "a case label",
    Kind.DEFAULT: "a default label",
    Kind.SWITCH: "a switch",
    Kind.GOTO: "a goto",
    Kind.COMPUTED_GOTO: "a computed goto",
    Kind.ASM: "inline assembly",
    Kind.TRY: "a try block",
    Kind.CATCH: "a catch block",
}


def ending_with(span: s.Span, last: s.Expr | s.Stmt) -> s.Span:
    """Clang's extents leave out the semicolon of the last statement inside."""
    return replace(span, end=last.span.end) if last.span.path == span.path and last.span.end > span.end else span


def _is_table(type_: s.Type) -> bool:
    if type_.kind != "array" or not (element := type_.element):
        return False
    return _is_table(element) or (element.kind in ("int", "float") and element.const and not element.volatile)


class Statements(Expressions):
    """Converts one function."""

    def __init__(self, symbols: Symbols, function: Cursor) -> None:
        super().__init__(symbols, function)
        self._tables: list[tuple[s.Variable, s.Expr]] = []
        self.statement_rules: dict[int, Callable[[Cursor, s.Span], s.Stmt]] = {
            Kind.BLOCK: lambda cursor, span: s.Block(span, tuple(map(self.statement, cursor.children()))),
            Kind.EMPTY: lambda _, span: s.Block(span, ()),
            Kind.BREAK: lambda _, span: s.Break(self.places.with_semicolon(span)),
            Kind.CONTINUE: lambda _, span: s.Continue(self.places.with_semicolon(span)),
            Kind.DECLARATION: self._declarations_in,
            Kind.RETURN: self._return,
            Kind.IF: self.branch,
            Kind.FOR: self._for,
            Kind.WHILE: self._while,
            Kind.DO: self._do,
            Kind.UNEXPOSED_STMT: self._attributed,
        }

    def definition(self) -> s.Definition | None:
        bodies = [child for child in self.function.children() if child.kind in STATEMENTS]
        if not bodies:
            return None
        parameters = tuple(map(self.variable, self.function.arguments))
        effects = [effect for parameter in self.function.arguments for effect in self._length_effects(parameter)]
        last = bodies[-1]
        body = self.statement(last) if last.kind == Kind.BLOCK else self.other(last, self.places.span(last))
        statements = body.statements if isinstance(body, s.Block) else (body,)
        whole = s.Block(body.span, (*effects, *statements))
        return s.Definition(parameters, whole, frozenset(self.unseen), tuple(self._tables))

    def statement(self, cursor: Cursor) -> s.Stmt:
        span = self.places.span(cursor)
        if cursor.kind in EXPRESSIONS:
            return s.Evaluate(self.places.with_semicolon(span), self.expression(cursor))
        if self.depth >= MAX_DEPTH:
            what = f"{s.TOO_DEEP} {MAX_DEPTH} deep"
            return s.Other(self.places.with_semicolon(span), what, self.mentions(cursor), jumps=True)
        self.depth += 1
        result = self.statement_rules.get(cursor.kind, self.other)(cursor, span)
        self.depth -= 1
        return result

    def other(self, cursor: Cursor, span: s.Span, what: str | None = None) -> s.Stmt:
        parts = self.parts(cursor.children())
        if cursor.kind in (Kind.LABEL, Kind.CASE, Kind.DEFAULT, Kind.SWITCH) and isinstance(parts[-1], s.Expr):
            parts = (*parts[:-1], s.Evaluate(self.places.with_semicolon(parts[-1].span), parts[-1]))
        ends_in_statement = parts and isinstance(parts[-1], s.Stmt)
        span = ending_with(span, parts[-1]) if ends_in_statement else self.places.with_semicolon(span)
        jumps = cursor.kind in JUMPS or (cursor.kind == Kind.ASM and cursor.holds({Kind.LABEL_ADDRESS}))
        named = cursor.children()[0] if cursor.kind == Kind.GOTO else cursor
        label = named.name if cursor.kind in (Kind.LABEL, Kind.GOTO) else ""
        what = what or _DESCRIPTIONS.get(cursor.kind, "an unusual kind of statement")
        return s.Other(span, what, parts, jumps, label)

    def _attributed(self, cursor: Cursor, span: s.Span) -> s.Stmt:
        """A statement under an attribute or a loop pragma, neither of which changes its meaning."""
        inner = cursor.children()
        token = cursor.token_at(cursor.extent.start)
        if len(inner) == 1 and inner[0].kind in STATEMENTS and not (token and token[0].startswith("co_")):
            return self.statement(inner[0])
        return self.other(cursor, span)

    def _declarations_in(self, cursor: Cursor, span: s.Span) -> s.Stmt:
        statements = [statement for child in cursor.children() for statement in self.declaration(child, span)]
        return statements[0] if len(statements) == 1 else s.Block(span, tuple(statements), scoped=False)

    def declaration(self, cursor: Cursor, span: s.Span) -> list[s.Stmt]:
        if cursor.kind != Kind.VARIABLE:
            self.note_lengths(cursor, None)
            return [*self._length_effects(cursor, span), s.Block(span, ())]
        variable = self.variable(cursor)
        value = self.initial_value(cursor, variable) if variable.storage == "automatic" else None
        if variable.storage != "automatic" and (initialiser := cursor.initialiser):
            self.note_unseen(initialiser)
            if variable.storage == "static-local" and _is_table(variable.type) and initialiser.kind == Kind.BRACES:
                self._tables.append((variable, self.expression(initialiser)))
        if variable.storage == "global":
            self.symbols.redeclarations[variable].append(span)
        declare: s.Stmt = s.Declare(span, variable, value)
        if "cleanup" in cursor.attributes():
            declare = s.Other(span, "an object with a cleanup function", (declare,))
        return [*self._length_effects(cursor, span), declare]

    def initial_value(self, declaration: Cursor, variable: s.Variable) -> s.Expr | None:
        initialiser = declaration.initialiser
        return self.expression(initialiser) if initialiser else None

    def _length_effects(self, declaration: Cursor, span: s.Span | None = None) -> list[s.Stmt]:
        """`double a[n++]` does something that a `Declare` cannot show."""
        initialiser = declaration.initialiser
        if not is_variably_modified(declaration.type):
            return []
        lengths = [length for length in declaration.operands() if not initialiser or length.key != initialiser.key]
        if not any(map(self.has_effects, lengths)):
            return []
        return [
            s.Other(span or self.places.span(declaration), "an array length with side effects", self.parts(lengths))
        ]

    def _return(self, cursor: Cursor, span: s.Span) -> s.Stmt:
        operands = cursor.operands()
        return s.Return(self.places.with_semicolon(span), self.returned(operands[0]) if operands else None)

    def returned(self, cursor: Cursor) -> s.Expr:
        return self.expression(cursor)

    def branch(self, cursor: Cursor, span: s.Span) -> s.Stmt:
        return self.plain_branch(cursor.children(), span)

    def plain_branch(self, parts: list[Cursor], span: s.Span) -> s.Stmt:
        test, *branches = parts
        condition = self.expression(test)
        then, *otherwise = map(self.statement, branches)
        return s.If(ending_with(span, (then, *otherwise)[-1]), condition, then, otherwise[0] if otherwise else None)

    def _for(self, cursor: Cursor, span: s.Span) -> s.Stmt:
        *header, last = cursor.children()
        if any(part.kind == Kind.VARIABLE for part in header):
            return self.other(cursor, span, "a loop that declares a variable in its condition")
        # libclang skips the clauses that are absent, and does not say which those are.
        written = [bool(header)] * 3 if len(header) in (0, 3) else self.places.clauses(cursor)
        if written is None or len(written) != 3 or sum(written) != len(header):
            return self.other(cursor, span, "a loop whose header is pieced together by the preprocessor")
        start = self.statement(header.pop(0)) if written[0] else None
        test = self.expression(header.pop(0)) if written[1] else None
        step = self.expression(header.pop(0)) if written[2] else None
        body = self.statement(last)
        return s.Loop(ending_with(span, body), start, test, step, body)

    def _while(self, cursor: Cursor, span: s.Span) -> s.Stmt:
        *header, last = cursor.children()
        if len(header) != 1:
            return self.other(cursor, span, "a loop that declares a variable in its condition")
        test, body = self.expression(header[0]), self.statement(last)
        return s.Loop(ending_with(span, body), None, test, None, body)

    def _do(self, cursor: Cursor, span: s.Span) -> s.Stmt:
        first, last = cursor.children()
        body = self.statement(first)
        return s.Loop(self.places.with_semicolon(span), None, self.expression(last), None, body, test_first=False)
