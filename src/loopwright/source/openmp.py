"""The OpenMP directives that mean the same to a team of one thread as to any other, and so can be lifted."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile

from loopwright.source import syntax as s
from loopwright.source.macros import Macros
from loopwright.source.pragmas import Pragma
from loopwright.source.unit import Copy, Directive

_DIRECTIVES = (
    *("parallel for simd", "parallel for", "parallel loop", "parallel", "for simd", "for", "simd"),
    *("single", "master", "barrier"),
)
_COPYING = ("private", "firstprivate", "lastprivate")
_ADVISING = ("shared", "schedule", "if", "num_threads", "nowait", "proc_bind", "safelen", "simdlen", "aligned", "order")
_REDUCERS = ("+", "-", "*", "&", "|", "^", "&&", "||", "min", "max")
_QUERIES = (b"sizeof", b"size", b"min", b"max", b"omp_get_max_threads", b"omp_get_num_procs", b"omp_in_parallel")
_CALL = re.compile(rb"(\w+) \(")
_EFFECT = re.compile(rb"\+\+|--|##|<<=|>>=|(?<![<>=!])=(?!=)")
_NUMBERS = ("bool", "int", "float", "complex")


class _Unusual(Exception):
    """Its argument says what is beyond us."""


@dataclass(frozen=True)
class Directives:
    """One function's."""

    liftable: tuple[Directive, ...] = ()
    others: Mapping[int, str] = field(default_factory=dict)
    """By offset, each with what is unusual about it."""

    def objection(self, pragma: Pragma, start: int) -> str | None:
        """Why text from `start` on cannot be replaced together with a directive in it; it may be empty."""
        own = next((each for each in self.liftable if each.offset == pragma.offset), None)
        if own is None:
            return self.others.get(pragma.offset, "")
        teams = (each for each in self.liftable if each.starts_team and each.offset >= start)
        if own.needs_team and not any(team.holds(own.offset) for team in teams):
            return "its threads are started further out"
        return None


def directives_of(subjects: Mapping[Pragma, s.Stmt], macros: Macros, is_cpp: bool) -> Directives:
    """`subjects` has the statement after each."""
    liftable, others = [], {}
    for pragma, subject in subjects.items():
        try:
            liftable.append(_Reader(pragma, subject, macros, is_cpp).directive())
        except _Unusual as why:
            others[pragma.offset] = str(why)
    for team in (each for each in liftable if each.starts_team and not each.loops):
        if what := _done_by_each_thread(team, liftable):
            others[team.offset] = what
    return Directives(tuple(each for each in liftable if each.offset not in others), others)


class _Reader:
    def __init__(self, pragma: Pragma, subject: s.Stmt, macros: Macros, is_cpp: bool) -> None:
        self._pragma, self._macros, self._is_cpp = pragma, macros, is_cpp
        self._name = next((each for each in _DIRECTIVES if pragma.starts(f"omp {each}")), "")
        if not self._name:
            raise _Unusual("")
        if self._name == "barrier":
            subject = s.Block(replace(subject.span, start=pragma.offset, end=pragma.offset), ())
        self._subject = subject
        nodes = list(s.walk(subject))
        inner = {node.variable for node in nodes if isinstance(node, s.Declare)}
        self._outer = [node for node in nodes if isinstance(node, s.Name) and node.variable not in inner]
        self._members = {node.name for node in nodes if isinstance(node, s.Member)}

    def directive(self) -> Directive:
        kinds = self._name.split()
        copies: dict[s.Variable, set[str]] = {}
        depth = int(bool({"for", "simd", "loop"} & set(kinds)))
        for name, words in _clauses(self._pragma.words[1 + len(kinds) :]):
            if name in _COPYING or name == "reduction":
                role, names = _reduction(words) if name == "reduction" else (name, words)
                for variable in self._variables(names):
                    copies.setdefault(variable, set()).add(role)
            elif name == "collapse" and len(words) == 1 and words[0].isdecimal() and len(words[0]) < 3:
                depth = int(words[0])
            elif not (name in _ADVISING or (name, words) in (("default", ["shared"]), ("default", ["none"]))):
                raise _Unusual(f"`{name}` is not understood")
            elif not self._is_pure(words):
                raise _Unusual(f"its `{name}` may have side effects")
        loops = list(_associated(self._subject, depth))
        for counter in filter(None, map(_outer_counter, loops)):
            if {"simd", "loop"} & set(kinds) and counter not in copies:
                continue  # It ends with the value that it would have had anyway.
            if copies.setdefault(counter, {"private"}) != {"private"}:
                raise _Unusual(f"the last value of {counter.name} is kept")
        changed = set(_changed(self._subject))
        made = tuple(self._copy(variable, roles, variable in changed) for variable, roles in copies.items())
        return Directive(self._pragma.offset, self._name, self._subject, tuple(loops), made)

    def _variables(self, words: Sequence[str]) -> Iterator[s.Variable]:
        for name in (word for word in words if word != ","):
            if not name.isidentifier() or self._macros.named(name.encode()):
                raise _Unusual(f"`{name}` in a list of variables is not understood")
            if uses := [each for each in self._outer if each.variable.name == name]:
                yield self._meant_by(name, uses)
            elif self._is_cpp and name in self._members:
                raise _Unusual(f"it copies the member {name}")

    def _meant_by(self, name: str, uses: Sequence[s.Name]) -> s.Variable:
        """A clause names what the bare name means, which `other::name` need not be."""
        variable, *namesakes = {each.variable for each in uses}
        is_bare = any(each.span.end - each.span.start == len(name.encode()) for each in uses)
        if namesakes or (self._is_cpp and variable.storage == "global" and not is_bare):
            raise _Unusual(f"`{name}` may mean more than one variable")
        return variable

    def _copy(self, variable: s.Variable, roles: set[str], is_changed: bool) -> Copy:
        reducer = next((each for each in roles if each in _REDUCERS), None)
        if not _is_plain(variable.type, roles == {"private"}) or variable.spelling.startswith("&"):
            raise _Unusual(f"{variable.name} has a type that cannot be copied")
        if reducer and (len(roles) > 1 or not _can_reduce(variable.type, reducer)):
            raise _Unusual(f"its reduction of {variable.name} is not understood")
        if "firstprivate" in roles and is_changed:
            raise _Unusual(f"{variable.name} depends on how the iterations are shared out")
        return Copy(variable, "firstprivate" in roles, "lastprivate" in roles, reducer)

    def _is_pure(self, words: Sequence[str]) -> bool:
        """A kernel does not evaluate it."""
        text = [word.encode() for word in words]
        for body in (text, *(macro.body for word in self._macros.closure(text) for macro in self._macros.named(word))):
            called = _CALL.findall(b" ".join(body))
            if _EFFECT.search(b"".join(body)) or not all(it in _QUERIES or self._macros.named(it) for it in called):
                return False
        return True


def _clauses(words: Sequence[str]) -> Iterator[tuple[str, list[str]]]:
    """Each name, with the words between its parentheses."""
    name, inside, depth = "", [], 0
    for word in words:
        depth += (word == "(") - (word == ")")
        if depth or word == ")":
            inside.append(word)
        elif word != ",":
            if name:
                yield name, inside[1:-1]
            name, inside = word, []
    if name:
        yield name, inside[1:-1]


def _reduction(words: Sequence[str]) -> tuple[str, Sequence[str]]:
    head = list(takewhile(lambda word: word != ":", words))
    if "".join(head) not in _REDUCERS:
        raise _Unusual(f"the reduction `{''.join(head)}` is not understood")
    return "".join(head), words[len(head) + 1 :]


def _can_reduce(type: s.Type, reducer: str) -> bool:
    if reducer in ("+", "-", "*"):
        return type.kind in ("int", "float", "complex")
    return type.kind in (("int", "float") if reducer in ("min", "max") else ("int", "bool"))


def _is_plain(type: s.Type, may_be_array: bool) -> bool:
    if type.kind == "array" and type.element:
        return may_be_array and isinstance(type.length, int) and _is_plain(type.element, True)
    return type.kind in (*_NUMBERS, "pointer") and not type.volatile


def _associated(subject: s.Stmt, depth: int) -> Iterator[s.Loop]:
    for _ in range(depth):
        while isinstance(subject, s.Block) and len(subject.statements) == 1:
            subject = subject.statements[0]
        if not isinstance(subject, s.Loop) or isinstance(subject, s.Sweep):
            raise _Unusual("its loops are not plain ones, each directly inside the last")
        yield subject
        subject = subject.body


def _outer_counter(loop: s.Loop) -> s.Variable | None:
    match loop.start:
        case s.Declare() | s.Block(scoped=False):
            return None
        case s.Evaluate(expr=s.Assign(op=None, target=s.Name(variable=variable))):
            return variable
    raise _Unusual("its counter is not a plain variable")


def _changed(root: s.Stmt) -> Iterator[s.Variable]:
    """The variables that it assigns, or takes the address of."""
    for node in s.walk(root):
        if isinstance(node, s.Assign | s.Step | s.AddressOf):
            place = node.operand if isinstance(node, s.AddressOf) else node.target
            if variable := _owner(place):
                yield variable


def _owner(place: s.Expr) -> s.Variable | None:
    """The variable that a place is part of, unless it is reached through a pointer."""
    match place:
        case s.Name(variable=variable):
            return variable
        case s.Member(record=inner) | s.Unary(operand=inner):
            return _owner(inner)
        case s.Deref(pointer=s.Binary(left=s.Convert(operand=inner)) | s.Convert(operand=inner)):
            return _owner(inner) if inner.type.kind == "array" else None
    return None


def _done_by_each_thread(team: Directive, directives: Sequence[Directive]) -> str | None:
    """Outside its shared loops every thread runs the text, which may therefore only prepare values of its own."""
    inside = [each for each in directives if team.holds(each.offset)]
    if any(each.starts_team for each in inside):
        return "each thread starts a team of its own"
    parts = [each for each in inside if each.needs_team]
    once = {node for part in parts for node in s.walk(part.subject)}
    nodes = [node for node in s.walk(team.subject) if node not in once]
    own = {each.variable for each in team.copies if not each.reducer}
    own |= {each.variable for each in nodes if isinstance(each, s.Declare) and each.variable.storage == "automatic"}
    prepared: set[s.Variable | None] = set()
    for node in nodes:
        if isinstance(node, s.Declare) and node.value:
            prepared.add(node.variable)
        elif isinstance(node, s.Assign | s.Step):
            prepared.add(_owner(node.target))
        elif isinstance(node, s.Call | s.Construct) and not _only_computes(node):
            return f"each thread calls {node.function.name}()"
    if not prepared <= own:
        return "each thread writes to what they share"
    aliased = [
        _owner(each.operand) for each in nodes if isinstance(each, s.AddressOf) and each.operand.type.kind != "record"
    ]
    for part in parts:
        copied = {each.variable for each in part.copies}
        changed = (*aliased, *_changed(part.subject))
        if carried := next((each for each in changed if each in prepared - copied), None):
            return f"{carried.name} depends on how the iterations are shared out"
    return None


def _only_computes(call: s.Call | s.Construct) -> bool:
    """Of the library's functions, lifting admits only mathematics and those that take pointers."""
    is_on_numbers = all(each.type.kind in _NUMBERS for each in call.arguments)
    return call.function.system and (is_on_numbers or call.function.name in ("size", "data"))
