"""New code as join points, which is what `ClavaJoinPoints` gives scripts. It is parsed only once it is inserted."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from loopwright.aspects.arguments import Parameters
from loopwright.aspects.model import camel_case
from loopwright.aspects.points.base import JoinPoint
from loopwright.aspects.points.declarations import Named, Record
from loopwright.aspects.points.precedence import operand
from loopwright.aspects.points.root import file_point
from loopwright.aspects.points.statements import Scope
from loopwright.aspects.points.types import TypePoint, type_from, type_point
from loopwright.aspects.points.written import Written, made, statement_from, text_from
from loopwright.aspects.program.anchors import Known
from loopwright.aspects.program.file import SourceFile
from loopwright.aspects.program.program import Program
from loopwright.aspects.refusal import Refusal
from loopwright.source.written.tree import Node, Stretch
from loopwright.source.written.types import Type, spelled

F = TypeVar("F", bound=Callable[..., JoinPoint])
Code = str | Written
AnyType = TypePoint | str
FACTORIES: dict[str, Callable[..., JoinPoint]] = {}
"""By their names in scripts. Each takes the program first."""
_OPERATORS = {"add": "+", "sub": "-", "mul": "*", "div": "/", "rem": "%", "assign": "=", "l_and": "&&", "l_or": "||"}
_OPERATORS |= {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}


def make(program: Program, name: str, arguments: Sequence[object]) -> JoinPoint:
    return FACTORIES[name](program, *Parameters(name, FACTORIES[name]).checked(arguments))


def _factory(function: F) -> F:
    FACTORIES[camel_case(function.__name__)] = function
    return function


def _known(type: AnyType | None) -> Known:
    return Known(None if type is None else type_from(type))


def _block(code: Code) -> str:
    if isinstance(code, Scope) and not code.node.naked:
        return code.code
    return "{\n" + "".join(f"    {line}\n" for line in statement_from(code).splitlines()) + "}"


@_factory
def builtin_type(program: Program, code: str) -> TypePoint:
    """One of the language's own types."""
    if spelled(code).kind != "BuiltinType":
        raise Refusal(f"`{code}` is not one of the language's own types; `typeLiteral` takes any")
    return type_point(program, spelled(code))


@_factory
def type_literal(program: Program, code: str) -> TypePoint:
    """Any type, from its text."""
    return type_point(program, spelled(code))


@_factory
def pointer(program: Program, type: AnyType) -> TypePoint:
    """A pointer to a type."""
    return type_point(program, type_from(type).pointer())


@_factory
def const_array_type(program: Program, type: AnyType, *lengths: int | list[int]) -> TypePoint:
    """An array with these dimensions."""
    written = type_from(type)
    for length in reversed([it for given in lengths for it in (given if isinstance(given, list) else [given])]):
        written = written.array(length)
    return type_point(program, written)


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
    flat = [each for given in args for each in (given if isinstance(given, list) else [given])]
    code = f"{name}({', '.join(operand(text_from(each), ',') for each in flat)})"
    return made(program, "CallExpr", code, name, _known(type))


@_factory
def binary_op(program: Program, operator: str, left: Code, right: Code, type: AnyType | None = None) -> Written:
    """Two operands with an operator, or the `kind` of one, between them."""
    operator = _OPERATORS.get(operator, operator)
    try:
        code = f"{operand(text_from(left), operator)} {operator} {operand(text_from(right), operator)}"
    except KeyError:
        raise Refusal(f"`{operator}` is not a binary operator") from None
    point = made(program, "BinaryOperator", code, known=_known(type))
    point.node.operator = operator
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
    return made(program, "CompoundStmt", _block("\n".join(map(statement_from, statements))))


@_factory
def if_stmt(program: Program, cond: Code, then: Code = "", otherwise: Code = "") -> Written:
    """An `if`. Its branches can be set and added to before it is inserted."""
    head, blocks = f"if ({text_from(cond)}) ", [_block(then), *[_block(otherwise)] * bool(otherwise)]
    point = made(program, "IfStmt", head + " else ".join(blocks))
    parts = [("cond", "Expr", len("if ("), text_from(cond))]
    parts += [("then", "CompoundStmt", len(head.encode()), blocks[0])]
    parts += [("else", "CompoundStmt", point.node.end - len(block.encode()), block) for block in blocks[1:]]
    point.node.children = [_part(*each) for each in parts]
    return point


def _part(role: str, kind: str, start: int, code: str) -> Node:
    node = Node(kind, start, start + len(code.encode()))
    node.role = role
    return node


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
    point.node.children = [_part("init", "Expr", point.node.end - len(init.code.encode()), init.code)]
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
