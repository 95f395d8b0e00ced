"""The grammar of JavaScript's expressions."""

from abc import ABC, abstractmethod

from loopwright.aspects.language import tree
from loopwright.aspects.language.cursor import Cursor
from loopwright.aspects.language.lexer import unescaped
from loopwright.aspects.language.tree import Node

_LEVELS = ("??", "||", "&&", "|", "^", "&", "== != === !== ~=", "< > <= >= instanceof in", "<< >> >>>", "+ -", "* / %")
_PRECEDENCE = {operator: level for level, text in enumerate((*_LEVELS, "**"), 1) for operator in text.split()}
_ASSIGNMENTS = ("=", "+=", "-=", "*=", "/=", "%=", "**=", "<<=", ">>=", ">>>=", "&=", "|=", "^=", "&&=", "||=", "??=")
_PREFIXES = ("!", "~", "+", "-", "++", "--", "typeof", "void", "delete")
_CONSTANTS = {"true": True, "false": False, "null": None}
_RESERVED = {"break", "case", "catch", "class", "const", "continue", "do", "else", "finally", "for", "function", "if"}
_RESERVED |= {"in", "instanceof", "new", "return", "switch", "throw", "try", "var", "while", "with", "aspectdef"}


class Expressions(Cursor, ABC):
    @abstractmethod
    def block(self) -> tree.Block: ...

    @abstractmethod
    def own_operand(self) -> Node | None:
        """An operand that LARA adds, if one comes next."""

    @abstractmethod
    def own_suffix(self, target: Node) -> Node | None:
        """An action on `target`, if one comes next."""

    def expression(self, *, allows_in: bool = True) -> Node:
        items = [self.assignment(allows_in=allows_in)]
        while self.accept(","):
            items.append(self.assignment(allows_in=allows_in))
        return items[0] if len(items) == 1 else tree.Plain(items[0].start, self.end, "sequence", tuple(items))

    def assignment(self, *, allows_in: bool = True) -> Node:
        with self.nested():
            start = self.start
            if self.sees_keyword("yield") or self.sees("..."):
                kind = "yield" if self.take().text == "yield" else "spread"
                self.accept("*")
                inside = () if self.sees(";", ")", "}") else (self.assignment(),)
                return tree.Plain(start, self.end, kind, inside)
            left = self._binary(1, allows_in)
            if self.accept("=>"):
                body = self.block() if self.sees("{") else self.assignment()
                return tree.Function(start, self.end, None, (left,), body)
            if self.accept("?"):
                then = self.assignment()
                self.expect(":")
                otherwise = self.assignment(allows_in=allows_in)
                return tree.Choice(start, self.end, left, then, otherwise)
            if operator := self.accept(*_ASSIGNMENTS):
                value = self.assignment(allows_in=allows_in)
                return tree.Assignment(start, self.end, operator, left, value)
            return left

    def _binary(self, level: int, allows_in: bool) -> Node:
        left = self._unary()
        while (own := _PRECEDENCE.get(self.peek().text, 0)) >= level and (allows_in or not self.sees("in")):
            self.deepen()
            operator, depth = self.take().text, self.depth
            right = self._binary(own if operator == "**" else own + 1, allows_in)
            left, self.depth = tree.Binary(left.start, self.end, operator, left, right), depth
        return left

    def _unary(self) -> Node:
        start = self.start
        if operator := self.accept(*_PREFIXES):
            self.deepen()
            operand = self._unary()
            return tree.Unary(start, self.end, operator, operand)
        operand = self._suffixed(self.operand())
        if not self.peek().starts_line and (operator := self.accept("++", "--")):
            return tree.Unary(start, self.end, operator, operand, is_postfix=True)
        return operand

    def _suffixed(self, node: Node) -> Node:
        while not isinstance(node, tree.Action | tree.Invocation):
            if action := self.own_suffix(node):
                node = action
            elif self.sees("?.") and self.peek(1).kind != "name":
                self.take()
            elif self.accept(".", "?."):
                word = self.word("a name after the dot")
                node = tree.Member(node.start, self.end, node, word)
            elif self.accept("["):
                index = self.expression()
                self.expect("]")
                node = tree.Plain(node.start, self.end, "index", (node, index))
            elif self.sees("("):
                arguments = self.arguments()
                node = tree.Call(node.start, self.end, node, arguments)
            else:
                break
            self.deepen()
        return node

    def arguments(self) -> tuple[Node, ...]:
        self.expect("(")
        arguments = self.listed(self._argument, ")")
        named = [each for each in arguments if isinstance(each, tree.Named)]
        if named and len(named) < len(arguments):
            raise self.script.error(named[0].start, "either every argument has a name, or none")
        return arguments

    def _argument(self) -> Node:
        if self.peek(1).text != ":":
            return self.assignment()
        name = self.word("an argument's name")
        self.take()
        value = self.assignment()
        return tree.Named(name.start, self.end, name, value)

    def name(self, what: str = "a name") -> tree.Name:
        if self.peek().text in _RESERVED:
            raise self.expected(what)
        word = self.word(what)
        return tree.Name(word.start, word.end, word.text)

    def operand(self) -> Node:
        if own := self.own_operand():
            return own
        kind, text, start, end, _ = self.peek()
        if kind == "template" and text.startswith("`"):
            return self._template()
        if kind in ("number", "string", "regex") or text in _CONSTANTS:
            self.take()
            if kind == "regex":
                return tree.Plain(start, end, "regex")
            if kind == "name":
                return tree.Constant(start, end, _CONSTANTS[text])
            return tree.Constant(start, end, unescaped(text[1:-1]) if kind == "string" else _number(text))
        if self.accept("("):
            items = self.listed(self.assignment, ")")
            return tree.Group(start, self.end, items)
        if self.accept("["):
            items = self.listed(self._element, "]")
            return tree.Plain(start, self.end, "array", items)
        if self.accept("{"):
            items = self.listed(self._property, "}")
            return tree.Plain(start, self.end, "object", items)
        if self.accept("new"):
            self.deepen()
            made = self._suffixed(self.operand())
            return tree.Plain(start, self.end, "new", (made,))
        if self.accept("function"):
            self.accept("*")
            return self._function(start, None if self.sees("(") else self.name())
        return self._class() if self.sees("class") else self.name("an expression")

    def _template(self) -> Node:
        start, holes = self.start, []
        while not self.take().text.endswith("`"):
            holes.append(self.expression())
            if self.peek().kind != "template":
                raise self.expected("`}`")
        return tree.Plain(start, self.end, "template", tuple(holes))

    def _element(self) -> Node:
        return tree.Plain(self.start, self.start, "gap") if self.sees(",") else self.assignment()

    def _function(self, start: int, name: tree.Name | None) -> tree.Function:
        self.expect("(")
        parameters = self.listed(self.assignment, ")")
        body = self.block()
        return tree.Function(start, self.end, name, parameters, body)

    def _property(self) -> Node:
        """Of an object or a class."""
        start = self.start
        if self.sees("...") or self.peek(1).text in (",", "}"):
            return self.assignment()
        while self.sees("get", "set", "static", "*") and self.peek(1).text not in ("(", ":", "=", ";"):
            self.take()
        inside = [self.word("a name") if self.peek().kind == "name" else self.operand()]
        if self.sees("("):
            inside.append(self._function(self.start, None))
        elif not self.sees(";"):
            self.expect(":", "=")
            inside.append(self.assignment())
        return tree.Plain(start, self.end, "property", tuple(inside))

    def _class(self) -> Node:
        start = self.take().start
        inside: list[Node] = [] if self.sees("{", "extends") else [self.name()]
        if self.accept("extends"):
            inside.append(self.assignment())
        self.expect("{")
        while not self.accept("}"):
            if not self.accept(";"):
                inside.append(self._property())
        return tree.Plain(start, self.end, "class", tuple(inside))


def _number(text: str) -> float:
    """Only the IR shows it: the engine reads the text."""
    try:
        return float(int(text.removesuffix("n"), 0))
    except (ValueError, OverflowError):
        return float(text) if text[1:2].lower() not in ("x", "o", "b") and not text.endswith("n") else float("inf")
