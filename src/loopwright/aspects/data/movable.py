"""A variable or a field that is to get another scope: whether it may leave, and how it does."""

from __future__ import annotations

from collections.abc import Iterable

from loopwright.aspects.program.draft import Edit
from loopwright.aspects.program.file import SourceFile
from loopwright.aspects.program.statements import replace_statement
from loopwright.aspects.rewriting.attempts import Trial
from loopwright.aspects.rewriting.meaning import check_same_meaning
from loopwright.aspects.rewriting.names import check_not_in_pragmas, words_in
from loopwright.aspects.rewriting.sites import NAMES, Site, mentions, within
from loopwright.aspects.rewriting.texts import canonical, has_variable_length, is_record, layers, type_of, unqualified
from loopwright.aspects.rewriting.uses import is_automatic
from loopwright.aspects.rewriting.whole_program import check_all_uses_visible, check_runs_once_at_a_time
from loopwright.source.written.tree import CALLS, FUNCTIONS, Stretch

_SPECIAL = frozenset({"_Thread_local", "thread_local", "__thread", "__attribute__", "_Alignas", "alignas", "constexpr"})


class Movable:
    def __init__(self, variable: Site) -> None:
        self.name = variable.node.name
        if variable.node.kind == "ParmVarDecl":
            raise variable.refusal(f"`{self.name}` is a parameter, which gets its value from the caller")
        every = mentions(variable.program, variable.node)
        self._declarations = [each for each in every if each.node.is_declaration]
        self.uses = [each for each in every if not each.node.is_declaration and not each.node.repeats]
        self.site = max(self._declarations, key=_defines)
        node = self.site.node
        self.type, self.init = type_of(node), node.child("init")
        self.scope = "field" if node.kind == "FieldDecl" else "local" if node.enclosing(FUNCTIONS) else "global"
        self.is_automatic = self.scope == "local" and is_automatic(node)
        self._check_declarations()
        self._check_value()
        self._check_uses()

    def _check_declarations(self) -> None:
        for each in self._declarations:
            statement, init = each.node.parent, each.node.child("init")
            if not statement or statement.kind != "DeclStmt" or len(statement.children) > 1:
                raise each.refusal(f"`{self.name}` has no declaration to itself")
            head = Stretch(statement.start, init.start if init else statement.end)
            has_width = any(token.text == b":" for token in each.tokens(Stretch(each.name_span().end, head.end)))
            if has_width or _SPECIAL & words_in(each, head):
                raise each.refusal(f"`{self.name}` has attributes or a width, or is one for each thread")
        if not any(_defines(self.site)):
            raise self.site.refusal(f"the definition of `{self.name}` is not visible")

    def _check_value(self) -> None:
        site, type_ = self.site, self.type
        is_object = site.is_cxx and is_record(layers(type_)[-1]) and not type_.is_pointer
        if is_object or type_.is_reference or has_variable_length(type_):
            raise site.refusal(f"`{self.name}` is an object, a reference or of variable length, and is made in place")
        if (
            self.init
            and not self.is_automatic
            and any(each.kind in (*CALLS, "CXXNewExpr") for each in within(self.init))
        ):
            raise site.refusal(f"the initialiser of `{self.name}` would run at another time")

    def _check_uses(self) -> None:
        site = self.site
        for file in dict.fromkeys(each.file for each in self.uses):
            check_not_in_pragmas(site.function() if self.scope == "local" else Site(file, file.root), self.name)
        if self.scope == "global":
            check_all_uses_visible(site)
        if self.scope != "field" and not site.node.facts.is_external:
            check_one_copy(site, self.name)
        if self.is_automatic:
            check_runs_once_at_a_time(site.function(), self.name)
            if captured := next((each for each in (site, *self.uses) if each.node.enclosing({"LambdaExpr"})), None):
                raise captured.refusal(f"this lambda has its own `{self.name}`")

    def check_name_is_free(self, others: Iterable[Site]) -> None:
        for other in others:
            is_other = other.node.name == self.name and other.node.facts.identity != self.site.node.facts.identity
            if is_other and other.node.kind not in CALLS:
                raise other.refusal(f"this other `{self.name}` would clash with it; rename one of them first")

    def declaration(self, *, with_value: bool) -> str:
        if not with_value:
            return f"{unqualified(self.type).declare(self.name)};"
        return self.type.declare(self.name) + (f" = {self.site.at(self.init).code};" if self.init else ";")

    def leave(self) -> None:
        for each in self._declarations:
            statement = each.node.parent
            assert statement
            _put_instead(each.at(statement), "")

    def leave_assignment(self, access: str) -> None:
        """A value that is set on each run is still set where it was."""
        site, init = self.site, self.init
        if init and self.type.is_array:
            raise site.refusal(f"`{self.name}` is filled anew on each run, and an array cannot be assigned")
        is_list = init is not None and init.kind == "InitListExpr" and not site.is_cxx
        cast = f"({unqualified(self.type).spelling})" * is_list
        assert site.node.parent
        _put_instead(site.at(site.node.parent), f"{access} = {cast}{site.at(init).code};" if init else "")

    def check_arrived(self, file: SourceFile, edit: Edit) -> None:
        """Its type and its initialiser mean what they did, and its uses still name it."""
        trial = Trial(file.program)
        new = next(each for each in trial.nodes(file, edit) if each.is_declaration and each.name == self.name)
        if canonical(new.type) != canonical(self.type):
            raise self.site.refusal(f"the type of `{self.name}` would mean something else in the new place")
        if self.init and (init := new.child("init")):
            check_same_meaning(self.site, [self.init], trial.text(file), [init])
        named = (each for root in trial.roots() for each in root.descendants() if each.name == self.name)
        uses = [it for it in named if it.kind in NAMES and not it.repeats and it.facts.identity == new.facts.identity]
        if len(uses) < len(self.uses):
            raise self.site.refusal(f"its uses would name another `{self.name}` that it hides; rename it first")


def check_one_copy(site: Site, name: str) -> None:
    function = site.node if site.node.kind in FUNCTIONS else site.node.enclosing(FUNCTIONS)
    if len(site.program.sources_of(site.file)) > 1 or (function and function.facts.is_template):
        raise site.refusal(f"this code is compiled more than once, each time with its own `{name}`")


def _defines(declaration: Site) -> tuple[bool, bool]:
    return declaration.node.child("init") is not None, declaration.node.facts.storage != "extern"


def _put_instead(statement: Site, code: str) -> None:
    if statement.node.role:
        statement.file.replace(statement.node, code or ";")
    else:
        replace_statement(statement.file, statement.node, code)
