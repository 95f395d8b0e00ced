"""The grammar of a LARA file: imports, aspects, codedefs, selects, applies and conditions."""

import sys

from loopwright.aspects.language import tree
from loopwright.aspects.language.actions import Actions
from loopwright.aspects.language.cursor import MAX_NESTING
from loopwright.aspects.language.lexer import tokens
from loopwright.aspects.language.script import Script
from loopwright.aspects.language.tree import Node

_JOINS = ("::", "&", "+")
_SECTIONS = ("input", "output", "static", "initialize", "check", "finalize")
_FRAMES_A_LEVEL = 20


def parse(script: Script) -> tree.File:
    sys.setrecursionlimit(max(sys.getrecursionlimit(), _FRAMES_A_LEVEL * MAX_NESTING))
    return _Parser(script, tokens(script, 0, len(script.text))).file()


class _Parser(Actions):
    def file(self) -> tree.File:
        items: list[Node] = []
        while self.peek().kind != "eof":
            if self.sees("import"):
                items.append(self._import())
            elif self.sees("aspectdef"):
                items.append(self._aspect())
            elif self.sees_keyword("end"):
                raise self.script.error(self.start, "this `end` has nothing to close")
            else:
                items.append(self.statement())
        return tree.File(0, len(self.script.text), self.script, tuple(items))

    def _import(self) -> tree.Import:
        start = self.take().start
        words = [self.word("a name to import, such as `lara.Io`").text]
        while words[-1] != "*" and self.accept("."):
            words.append(self.accept("*") or self.word("a name or `*`").text)
        self.semicolon()
        return tree.Import(start, self.end, ".".join(words))

    def _codedef(self) -> tree.Codedef:
        start = self.take().start
        self.language()
        name = self.name("the codedef's name")
        parameters = self.listed(self.assignment, ")") if self.accept("(") else ()
        code = self.code()
        self.expect("end")
        return tree.Codedef(start, self.end, name, parameters, code)

    def _aspect(self) -> tree.Aspect:
        start = self.take().start
        name = self.name("the aspect's name")
        ports: dict[str, list[tree.Variable]] = {"input": [], "output": []}
        blocks: dict[str, list[Node]] = {"static": [], "initialize": [], "finalize": [], "body": []}
        check = None
        while not self._closes(start):
            section_start = self.start
            is_called = self.peek(1).text == "(" and not self.peek(1).starts_line and not self.sees("check")
            if not self.sees_keyword(*_SECTIONS) or is_called:
                blocks["body"].append(self.statement())
            elif (section := self.take().text) in ports:
                ports[section] += self._ports(section_start)
            elif section in blocks:
                blocks[section] += self._body(section_start)
            elif check is None:
                check = self._test()
            else:
                raise self.script.error(section_start, f"`{name.name}` already has a `check`")
        statics, initialize, finalize, body = map(tuple, blocks.values())
        inputs, outputs = map(tuple, ports.values())
        return tree.Aspect(start, self.end, name, inputs, outputs, statics, initialize, check, body, finalize)

    def _closes(self, opener: int) -> bool:
        if self.peek().kind == "eof" or self.sees("aspectdef"):
            opening = self.script.text[opener : opener + 40].split()[0]
            raise self.script.error(opener, f"this `{opening}` has no `end`, or something inside it has none")
        return self.sees_keyword("end") and bool(self.take())

    def _body(self, opener: int) -> tuple[Node, ...]:
        statements = []
        while not self._closes(opener):
            statements.append(self.statement())
        return tuple(statements)

    def _test(self) -> Node:
        test = self.expression()
        self.accept(";")
        self.expect("end")
        return test

    def _ports(self, opener: int) -> list[tree.Variable]:
        ports = []
        while not self._closes(opener):
            self.accept("var")
            name = self.name("a name, or `end`")
            kind = self.word("a type").text if self.accept(":") else None
            value = self.assignment() if self.accept("=") else None
            ports.append(tree.Variable(name.start, self.end, name, value, kind))
            if not self.accept(",", ";") and not self.sees("end") and not self.peek().starts_line:
                raise self.expected("`,` or `end`")
        return ports

    def own_statement(self) -> Node | None:
        if self.sees("codedef"):
            return self._codedef()
        ahead = 2 if self.peek().kind == "name" and self.peek(1).text == ":" else 0
        keyword, following = self.peek(ahead).text, self.peek(ahead + 1)
        if keyword in ("before", "after"):
            is_own = following.kind == "name" and (following.text == "do" or not following.starts_line)
        elif keyword == "select":
            is_own = following.kind == "name" or (following.text == "(" and self.peek(ahead + 3).text in ("=", *_JOINS))
        else:
            is_own = keyword in ("apply", "condition") and not self.is_variable(ahead)
        if not is_own:
            return None
        start = self.start
        label = self.word("a label") if ahead else None
        self.accept(":")
        self.take()
        if keyword == "select":
            return self._select(start, label)
        if keyword == "apply":
            return self._apply(start, label)
        if keyword == "condition":
            applies = self._labels() if self.accept("for") else ()
            test = self._test()
            return tree.Condition(start, self.end, label, applies, test)
        applies = () if self.sees("do") else self._labels()
        self.expect("do")
        body = self._body(start)
        return tree.Hook(start, self.end, label, keyword, applies, body)

    def _labels(self) -> tuple[tree.Word, ...]:
        labels = [self.word("an apply's label")]
        while self.accept(","):
            labels.append(self.word("an apply's label"))
        return tuple(labels)

    def _select(self, start: int, label: tree.Word | None) -> tree.Select:
        join, steps = None, []
        if self._sees_join():
            join = self._join()
        else:
            steps.append(self._step())
            while self.accept("."):
                self.deepen()
                steps.append(self._step())
        if not self.accept("end") and not (self.sees("apply", "select") or self.peek(1).text == ":"):
            raise self.expected("`.` or `end`", ["end"])
        return tree.Select(start, self.end, label, tuple(steps), join)

    def _step(self) -> tree.Step:
        start, is_bracketed = self.start, self.accept("(")
        alias = self.name() if self.peek(1).text == "=" else None
        if alias:
            self.take()
        if self.sees("end"):
            raise self.expected("a join point")
        word = self.word("a join point")
        alternatives = self._filter()
        if is_bracketed:
            self.expect(")")
        alternatives = alternatives or self._filter()
        return tree.Step(start, self.end, word, alias, alternatives)

    def _filter(self) -> tuple[Node, ...]:
        if not self.accept("{"):
            return ()
        self.accept("*")
        return self.listed(self.assignment, "}")

    def _sees_join(self) -> bool:
        ahead = 0
        while self.peek(ahead).text == "(":
            ahead += 1
        is_label = self.peek(ahead).kind == "name" and self.peek(ahead + 2).kind != "string"
        return is_label and self.peek(ahead + 1).text in _JOINS

    def _join(self) -> Node:
        with self.nested():
            left = self._joined()
            while operator := self.accept(*_JOINS):
                self.deepen()
                right = self._joined()
                left = tree.Binary(left.start, right.end, operator, left, right)
            return left

    def _joined(self) -> Node:
        if not self.accept("("):
            return self.word("a select's label")
        join = self._join()
        self.expect(")")
        return join

    def _apply(self, start: int, label: tree.Word | None) -> tree.Apply:
        is_dynamic = self.sees_keyword("dynamic") and bool(self.take())
        manner = self.accept("seq", "par") if is_dynamic else None
        moment = self.accept("before", "after", "instead") if is_dynamic else None
        sources = []
        lacks_to = is_dynamic and not self.peek().starts_line and self._sees_join()
        if lacks_to or (self.sees_keyword("to") and self.take()):
            sources.append(self._join())
            while self.accept(","):
                sources.append(self._join())
        body = self._body(start)
        return tree.Apply(start, self.end, label, tuple(sources), body, is_dynamic, manner == "par", moment or "before")
