"""What a chain can select from each kind of join point."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable
from operator import attrgetter
from typing import Any

from loopwright.aspects import model
from loopwright.aspects.points import pragmas, walking
from loopwright.aspects.points.base import JoinPoint
from loopwright.aspects.points.calls import Call
from loopwright.aspects.points.declarations import Enum, Record, Variable
from loopwright.aspects.points.expressions import ArrayAccess, Expression
from loopwright.aspects.points.files import File
from loopwright.aspects.points.functions import Function
from loopwright.aspects.points.labels import Switch
from loopwright.aspects.points.loops import LOOP_WORDS, Loop
from loopwright.aspects.points.openmp import Omp
from loopwright.aspects.points.operators import Binary, Ternary, Unary
from loopwright.aspects.points.root import Root
from loopwright.aspects.points.statements import If, Scope, Statement
from loopwright.aspects.points.written import Written
from loopwright.source.written.tree import CALLS, FUNCTIONS, LOOPS, METHODS, RECORDS

Finder = Callable[[Any], Iterable[JoinPoint]]
_PRAGMA = frozenset({b"pragma"})


def _add(
    owners: type | tuple[type, ...],
    names: str,
    gives: str,
    find: Finder,
    doc: str,
    implied: bool = False,
    default: str = "",
) -> None:
    """`names` has the step's name, and then its aliases."""
    name, *aliases = names.split()
    for owner in owners if isinstance(owners, tuple) else (owners,):
        model.add_select(owner, model.Member("select", name, find, doc, tuple(aliases), False, gives, default, implied))


def _attribute(name: str) -> Finder:
    def find(point: JoinPoint) -> list[JoinPoint]:
        value = attrgetter(name)(point)
        return value if isinstance(value, list) else [value] if value else []

    return find


def _any_depth(kind: str) -> Finder:
    return lambda point: point.matching(model.kind_named(kind))


def _nodes(kinds: Container[str], words: Iterable[bytes] | None = None, cls: type[Written] = Written) -> Finder:
    """With `words`, it needs no parse after insertions that hold none of them."""
    wanted = None if words is None else frozenset(words)
    return lambda point: [each for each in point.found(kinds, wanted) if isinstance(each, cls)]


def _declared(kinds: frozenset[str]) -> Finder:
    return lambda file: file.declared(kinds)


def _simple_statements(point: Written) -> list[Written]:
    return point.all_at(walking.simple_statements(point.settled()))


def _children(cls: type[Written]) -> Finder:
    return lambda point: [child for child in point.children if isinstance(child, cls)]


def _variables(point: Written) -> list[Written]:
    return [it for it in point.found({"DeclRefExpr"}) if it.node.facts.kind.endswith("VarDecl")]


def _calls(point: Written) -> list[Written]:
    """In C++, an operator may be one."""
    return point.found(CALLS, frozenset({b"("}) if point.source.language == "c" else None)


def _whole_calls(statement: Statement) -> list[Written]:
    return [call for call in statement.found(CALLS) if isinstance(call, Call) and call.is_stmt_call]


def _last_declaration(scope: Scope) -> list[Written]:
    return scope.all_at([node for node in scope.members() if node.kind == "DeclStmt"][-1:])


def _branches(branch: If) -> list[Written]:
    return [body for body in (branch.then, branch.else_) if body]


def _declarations(point: Written) -> list[JoinPoint]:
    return point.matching(model.kind_named("decl"))


def _local_variables(point: Written) -> list[Written]:
    return point.found({"VarDecl"})


_add(Root, "file", "file", _attribute("files"), "Its files", implied=True)

_add(File, "function", "function", _declared(FUNCTIONS), "Definitions and prototypes, methods included", implied=True)
_add(File, "method", "method", _declared(METHODS), "Methods, inside their classes or not")
_add(File, "record", "record", _nodes(RECORDS, [b"struct", b"class", b"union"]), "Records at any depth", implied=True)
_add(File, "struct", "struct", _nodes({"StructDecl"}, [b"struct"]), "Structs at any depth")
_add(File, "class", "class", _nodes({"ClassDecl"}, [b"class"]), "Classes at any depth")
_add(File, "enumDecl", "enumDecl", _nodes({"EnumDecl"}, [b"enum"]), "Enums at any depth", implied=True)
_add(File, "vardecl", "vardecl", _any_depth("vardecl"), "Globals, parameters and locals")
_add(File, "typedefDecl", "typedefDecl", _any_depth("typedefDecl"), "Typedefs at any depth")
_add(File, "include", "include", _nodes({"Include"}, [b"include"]), "Its includes")

_add(Function, "body", "body", _attribute("body"), "Its body", implied=True)
_add(Function, "param", "param", _attribute("params"), "Its parameters")
_add((File, Function, Statement), "decl declaration", "decl", _declarations, "Declarations at any depth")
_add(Record, "field", "field", _attribute("fields"), "Its fields")
_add(Record, "method function", "method", _attribute("methods"), "Its methods", implied=True)
_add(Enum, "enumerator", "enumeratorDecl", _attribute("enumerators"), "Its constants")
_add(Variable, "init", "expression", _attribute("init"), "Its initial value", implied=True)

_add((File, Scope), "stmt statement", "statement", _simple_statements, "Statements at any depth that hold no others")
_add(Scope, "childStmt", "statement", _attribute("stmts"), "The statements that it holds directly")
_add(Scope, "firstStmt first_stmt first", "statement", _attribute("first_stmt"), "The first of those")
_add(Scope, "lastStmt last_stmt last", "statement", _attribute("last_stmt"), "The last of those")
_add(Scope, "lastDecl last_decl", "declStmt", _last_declaration, "The last of those that is a declaration")

_add(Statement, "call fcall", "call", _calls, "Calls at any depth", implied=True)
_add(Statement, "loop", "loop", _nodes(LOOPS, LOOP_WORDS), "Loops at any depth", implied=True)
_add(Statement, "if", "if", _nodes({"IfStmt"}, [b"if"]), "`if`s at any depth", implied=True)
_add(Statement, "switch", "switch", _nodes({"SwitchStmt"}, [b"switch"]), "`switch`es at any depth", implied=True)
_add(Statement, "scope", "scope", _any_depth("scope"), "Blocks at any depth")
_add(Statement, "returnStmt return", "returnStmt", _nodes({"ReturnStmt"}, [b"return"]), "`return`s at any depth")
_add(Statement, "label", "label", _any_depth("label"), "Labels and `//@jp` comments at any depth")
_add(Statement, "vardecl", "vardecl", _local_variables, "Variables at any depth")
_add(Statement, "stmtCall", "call", _whole_calls, "Calls that are statements by themselves")

_WITH_NOTES = (File, Statement)
_add(_WITH_NOTES, "pragma", "pragma", _nodes({"Pragma"}, _PRAGMA), "Pragmas at any depth", implied=True)
_add(_WITH_NOTES, "omp", "omp", _nodes({"Pragma"}, _PRAGMA, Omp), "OpenMP's directives at any depth")
_add(_WITH_NOTES, "marker", "marker", _nodes({"Pragma"}, _PRAGMA, pragmas.Marker), "Markers at any depth", implied=True)
_add(_WITH_NOTES, "tag", "tag", _nodes({"Pragma"}, _PRAGMA, pragmas.Tag), "Tags at any depth")
_add(_WITH_NOTES, "comment", "comment", _any_depth("comment"), "Comments between statements and declarations")
_add(pragmas.Pragma, "target", "statement", _attribute("target"), "What follows it", implied=True)
_add(pragmas.Marker, "contents", "scope", _attribute("contents"), "Its block", implied=True)

_add(Loop, "init", "statement", _attribute("init"), "The first clause of a `for`")
_add(Loop, "cond", "statement", _attribute("cond"), "Its condition")
_add(Loop, "step", "statement", _attribute("step"), "The last clause of a `for`")
_add(Loop, "body", "body", _attribute("body"), "Its body", implied=True)
_add(If, "cond", "expression", _attribute("cond"), "Its condition")
_add(If, "condDecl", "vardecl", _attribute("cond_decl"), "The variable that its condition declares")
_add(If, "then", "body", _attribute("then"), "Its first branch")
_add(If, "else", "body", _attribute("else_"), "Its second branch")
_add(If, "body", "body", _branches, "Both branches", implied=True)
_add(Switch, "case", "case", _attribute("cases"), "Its `case`s and its `default`")

_WITH_EXPRESSIONS = (Statement, Expression)
_add(Expression, "call fcall", "call", _calls, "Calls at any depth")
_add(_WITH_EXPRESSIONS, "expr expression", "expression", _any_depth("expression"), "Expressions at any depth")
_add(_WITH_EXPRESSIONS, "childExpr", "expression", _children(Expression), "The expressions that it holds directly")
_add(_WITH_EXPRESSIONS, "varref", "varref", _any_depth("varref"), "Names at any depth")
_add(_WITH_EXPRESSIONS, "var", "varref", _variables, "Those that are of variables")
for _kind in ("arrayAccess", "binaryOp", "unaryOp", "ternaryOp", "op", "memberAccess", "memberCall", "cast", "literal"):
    _add(_WITH_EXPRESSIONS, _kind, _kind, _any_depth(_kind), "At any depth", implied=_kind.endswith(("Op", "yAccess")))
for _kind in ("newExpr", "deleteExpr"):
    _add(_WITH_EXPRESSIONS, _kind, _kind, _any_depth(_kind), "At any depth")
_add(Expression, "vardecl", "vardecl", _attribute("vardecl"), "The variable that it names")

_add(Call, "arg", "expression", _attribute("args"), "Its arguments, filtered by `paramName`", default="paramName")
_add(Call, "callee", "expression", _attribute("callee"), "The expression that is called")
_add(ArrayAccess, "arrayVar", "expression", _attribute("array_var"), "The array")
_add(ArrayAccess, "subscript", "expression", _attribute("subscript"), "Its subscripts")
_add(Binary, "left", "expression", _attribute("left"), "The left operand")
_add(Binary, "right", "expression", _attribute("right"), "The right operand")
_add(Unary, "operand", "expression", _attribute("operand"), "The operand")
_add(Ternary, "cond", "expression", _attribute("cond"), "The condition")
_add(Ternary, "trueExpr", "expression", _attribute("true_expr"), "Its value where that holds")
_add(Ternary, "falseExpr", "expression", _attribute("false_expr"), "Its value elsewhere")
