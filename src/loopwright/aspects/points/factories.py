"""New code as join points, which is what `ClavaJoinPoints` gives scripts. It is parsed only once it is inserted."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from loopwright.aspects.arguments import Parameters
from loopwright.aspects.model import also, camel_case
from loopwright.aspects.points.base import JoinPoint
from loopwright.aspects.points.declarations import Named, Record
from loopwright.aspects.points.functions import Function
from loopwright.aspects.points.inserting import moves_into
from loopwright.aspects.points.operators import KINDS
from loopwright.aspects.points.precedence import operand
from loopwright.aspects.points.root import file_point
from loopwright.aspects.points.statements import block_from
from loopwright.aspects.points.types import TypePoint, type_from, type_point
from loopwright.aspects.points.written import Written, made, statement_from, text_from
from loopwright.aspects.program.anchors import Known
from loopwright.aspects.program.file import SourceFile
from loopwright.aspects.program.grafts import part
from loopwright.aspects.program.program import Program
from loopwright.aspects.refusal import Refusal
from loopwright.source.written.tree import Stretch
from loopwright.source.written.types import Type, spelled

F = TypeVar("F", bound=Callable[..., JoinPoint])
Code = str | Written
AnyType = TypePoint | str
FACTORIES: dict[str, Callable[..., JoinPoint]] = {}
"""By their names in scripts. Each takes the program first."""
_OPERATORS = {kind: operator for operator, kind in KINDS.items()}


def make(program: Program, name: str, arguments: Sequence[object]) -> JoinPoint:
    return FACTORIES[name](program, *Parameters(name, FACTORIES[name]).checked(arguments))


def _factory(function: F) -> F:
    FACTORIES.update(dict.fromkeys((camel_case(function.__name__), *vars(function).get("aliases", ())), function))
    return function


def _flat(given: Sequence[object]) -> list[Any]:
    return [each for item in given for each in (item if isinstance(item, list) else [item])]


def _known(type: AnyType | None) -> Known:
    return Known(None if type is None else type_from(type))


def _composed(program: Program, kind: str, code: str, known: Known, *parts: Code, name: str = "") -> Written:
    """Those of `parts` that are in no file go wherever this goes."""
    point, done = made(program, kind, code, name, known), 0
    piece = point.source
    for each in parts:
        text = text_from(each).encode()
        start = piece.text.index(text, done)
        done = start + len(text)
        if isinstance(each, Written) and text:
            moves_into(each, piece, piece.draft.replace(Stretch(start, done), text, respells=True))
    return point


@_factory
def builtin_type(program: Program, code: str) -> TypePoint:
    """One of the language's own types."""
    if spelled(code).kind != "BuiltinType":
        raise Refusal(f"`{code}` is not one of the language's own types; `typeLiteral` takes any")
    return type_point(program, spelled(code))


@_factory
@also("type")
def type_literal(program: Program, code: str) -> TypePoint:
    """Any type, from its text."""
    return type_point(program, spelled(code))


@_factory
@also("pointerFromBuiltin")
def pointer(program: Program, type: AnyType) -> TypePoint:
    """A pointer to a type."""
    return type_point(program, type_from(type).pointer())


@_factory
def const_array_type(program: Program, type: AnyType, *lengths: int | list[int]) -> TypePoint:
    """An array with these dimensions."""
    written = type_from(type)
    for length in reversed(_flat(lengths)):
        written = written.array(length)
    return type_point(program, written)


@_factory
def variable_array_type(program: Program, type: AnyType, length: Code) -> TypePoint:
    """An array whose length is an expression."""
    return type_point(program, type_from(type).array(text_from(length)))


@_factory
def struct_type(program: Program, record: Record) -> TypePoint:
    """The type that a record declares."""
    return type_point(program, Type("RecordType", f"{record.kind} {record.name}"))


@_factory
def typedef_type(program: Program, typedef: Named) -> TypePoint:
    """The type that a typedef declares."""
    return type_point(program, Type("TypedefType", typedef.name, meaning=typedef.node.type))


@_factory
def expr_literal(program: Program, code: str, type: AnyType | None = None) -> Written:
    """An expression, from its text."""
    return made(program, "Expr", code, known=_known(type))


@_factory
def integer_literal(program: Program, value: int) -> Written:
    """An integer."""
    return made(program, "IntegerLiteral", str(value), known=Known(spelled("int"), value))


@_factory
def double_literal(program: Program, value: float | str) -> Written:
    """A `double`."""
    return made(
        program, "FloatingLiteral", value if isinstance(value, str) else repr(float(value)), known=_known("double")
    )


@_factory
@also("varRefFromDecl")
def var_ref(program: Program, variable: Named | str, type: AnyType | None = None) -> Written:
    """The name of a variable."""
    if isinstance(variable, str):
        return made(program, "DeclRefExpr", variable, variable, _known(type))
    return made(
        program, "DeclRefExpr", variable.name, variable.name, Known(variable.node.type, None, variable.node.facts)
    )


@_factory
def call_from_name(program: Program, name: str, type: AnyType, *args: Code | list[Code]) -> Written:
    """A call of a function that returns `type`."""
    flat = _flat(args)
    code = f"{name}({', '.join(operand(text_from(each), ',') for each in flat)})"
    return _composed(program, "CallExpr", code, _known(type), *flat, name=name)


@_factory
def call(program: Program, function: Function, *args: Code | list[Code]) -> Written:
    """A call of a function."""
    return function.new_call(*args)


@_factory
def binary_op(program: Program, operator: str, left: Code, right: Code, type: AnyType | None = None) -> Written:
    """Two operands with an operator, or the `kind` of one, between them."""
    operator = _OPERATORS.get(operator, operator)
    try:
        code = f"{operand(text_from(left), operator)} {operator} {operand(text_from(right), operator)}"
    except KeyError:
        raise Refusal(f"`{operator}` is not a binary operator") from None
    point = _composed(program, "BinaryOperator", code, _known(type), left, right)
    point.node.operator = operator
    return point


@_factory
def assign(program: Program, left: Code, right: Code) -> Written:
    """An assignment."""
    return binary_op(program, "=", left, right)


@_factory
def unary_op(program: Program, operator: str, code: Code, type: AnyType | None = None) -> Written:
    """An operator before its operand."""
    return _composed(
        program,
        "Expr",
        f"{operator}{'' if text_from(code).isidentifier() else ' '}{operand(text_from(code), '.*')}",
        _known(type),
        code,
    )


@_factory
def parenthesis(program: Program, code: Code) -> Written:
    """An expression in parentheses."""
    point = _composed(program, "ParenExpr", f"({text_from(code)})", Known(None), code)
    point.node.children = [part("", "Expr", 1, text_from(code))]
    return point


@_factory
def c_style_cast(program: Program, type: AnyType, code: Code) -> Written:
    """A cast."""
    return made(program, "Expr", f"({type_from(type).spelling}) {operand(text_from(code), '.*')}", known=_known(type))


@_factory
def stmt_literal(program: Program, code: str) -> Written:
    """Statements, from their text."""
    return made(program, "Stmt", code)


@_factory
def expr_stmt(program: Program, code: Code) -> Written:
    """An expression as a statement."""
    return made(program, "ExprStmt", f"{text_from(code)};")


@_factory
def return_stmt(program: Program, code: Code = "") -> Written:
    """A `return`."""
    return made(program, "ReturnStmt", f"return {text_from(code)};" if code else "return;")


@_factory
def scope(program: Program, *statements: Code) -> Written:
    """A block."""
    return made(program, "CompoundStmt", block_from("\n".join(map(statement_from, statements))))


@_factory
def if_stmt(program: Program, cond: Code, then: Code = "", otherwise: Code = "") -> Written:
    """An `if`. Its branches can be set and added to before it is inserted."""
    head, blocks = f"if ({text_from(cond)}) ", [block_from(then), *[block_from(otherwise)] * bool(otherwise)]
    point = made(program, "IfStmt", head + " else ".join(blocks))
    parts = [("cond", "Expr", len("if ("), text_from(cond))]
    parts += [("then", "CompoundStmt", len(head.encode()), blocks[0])]
    parts += [("else", "CompoundStmt", point.node.end - len(block.encode()), block) for block in blocks[1:]]
    point.node.children = [part(*each) for each in parts]
    return point


@_factory
def for_stmt(program: Program, init: Code = "", cond: Code = "", step: Code = "", body: Code = "") -> Written:
    """A `for`. Its body can be added to before it is inserted."""
    head = f"for ({'; '.join(text_from(each).strip().removesuffix(';') for each in (init, cond, step))}) "
    point = made(program, "ForStmt", head + block_from(body))
    point.node.children = [part("body", "CompoundStmt", len(head.encode()), block_from(body))]
    return point


@_factory
def omp(program: Program, directive: str) -> Written:
    """A `#pragma omp`."""
    return made(program, "Pragma", f"#pragma omp {directive}")


@_factory
def function_decl(program: Program, name: str, type: AnyType, *params: Code | list[Code]) -> Written:
    """A prototype that returns `type`, which `setBody` makes a definition."""
    listed, result = f"({', '.join(map(text_from, _flat(params)))})", type_from(type)
    whole = Type("FunctionProtoType", result.declare(listed), result)
    return made(program, "FunctionDecl", f"{result.declare(name + listed)};", name, Known(whole))


@_factory
def comment(program: Program, text: str) -> Written:
    """A comment."""
    return made(program, "Comment", "\n".join(f"//{line}".rstrip("\\") for line in text.split("\n")))


@_factory
def decl_literal(program: Program, code: str) -> Written:
    """Declarations, from their text."""
    return made(program, "Decl", code)


@_factory
def var_decl_no_init(program: Program, name: str, type: AnyType) -> Written:
    """A variable."""
    return _declared(program, "VarDecl", name, type_from(type))


@_factory
def var_decl(program: Program, name: str, init: Written) -> Written:
    """A variable with an initial value, whose type it takes."""
    if init.type is None:
        raise Refusal(f"the type of `{init.code}` is not known, so `{name}` cannot take it")
    point = _declared(program, "VarDecl", name, init.type.written, after=f" = {init.code}")
    point.node.children = [part("init", "Expr", point.node.end - len(init.code.encode()), init.code)]
    return point


@_factory
def param(program: Program, name: str, type: AnyType) -> Written:
    """A parameter."""
    return _declared(program, "ParmVarDecl", name, type_from(type))


@_factory
def field(program: Program, name: str, type: AnyType) -> Written:
    """A field."""
    return _declared(program, "FieldDecl", name, type_from(type))


@_factory
def typedef_decl(program: Program, type: AnyType, name: str) -> Written:
    """A typedef."""
    return _declared(program, "TypedefDecl", name, type_from(type), before="typedef ")


def _declared(program: Program, kind: str, name: str, type: Type, before: str = "", after: str = "") -> Written:
    left, right = type.declare("\0").split("\0")
    point = made(program, kind, f"{before}{left}{name}{right}{after}", name, Known(type))
    start = len((before + left).encode())
    point.node.name_span = Stretch(start, start + len(name.encode()))
    return point


@_factory
def file(program: Program, name: str, folder: str = "") -> Written:
    """An empty file, for `addFile`."""
    return file_point(SourceFile(program, Path(folder) / name, b"", "c"))


@_factory
def file_with_source(program: Program, name: str, code: str, folder: str = "") -> Written:
    """A file with this code, for `addFile`."""
    return file_point(SourceFile(program, Path(folder) / name, code.encode(), "c"))
