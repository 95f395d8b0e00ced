"""The grammar of what LARA adds to expressions: code with holes, actions, and calls of aspects and tools."""

from dataclasses import replace

from loopwright.aspects.language import tree
from loopwright.aspects.language.lexer import Token, tokens, unescaped
from loopwright.aspects.language.statements import Statements
from loopwright.aspects.language.tree import Node

PLACES = ("before", "after", "replace", "around")
_INFIX_WORDS = ("in", "of", "instanceof", "end")


class Actions(Statements):
    def own_operand(self) -> Node | None:
        if self.peek().kind == "code":
            return self.code()
        if self.sees("call", "run", "cmd") and self._begins_operand(self.peek(1)) and self.peek(1).kind != "code":
            return self._invocation()
        return self._action(None) if self._sees_action(0, has_target=False) else None

    def own_suffix(self, target: Node) -> Node | None:
        if self.sees(".") and self._sees_action(1, has_target=True):
            self.take()
            return self._action(target)
        lacks_dot = isinstance(target, tree.Name) and target.name.startswith("$") and not self.peek().starts_line
        return self._action(target) if lacks_dot and self._sees_action(0, has_target=True) else None

    def _sees_action(self, ahead: int, *, has_target: bool) -> bool:
        """With a target and parentheses it is a method, which may be any object's."""
        keyword, following = self.peek(ahead).text, self.peek(ahead + 1)
        if keyword == "insert":
            has_place = self.peek(ahead + 2).text[1:-1] in PLACES
            has_language = following.text == "<" and self.peek(ahead + 3).text == ">"
            if following.text in PLACES or has_language or (following.text == "(" and has_place):
                return True
        if keyword in ("insert", "def") and following.text == "(":
            return not has_target and keyword == "def"
        is_code = following.kind == "code"
        return keyword in ("insert", "exec", "def", "replace") and (is_code or self._begins_operand(following))

    @staticmethod
    def _begins_operand(token: Token) -> bool:
        return token.kind in ("name", "string") and not token.starts_line and token.text not in _INFIX_WORDS

    def _action(self, target: Node | None) -> tree.Action:
        start = target.start if target else self.start
        keyword = self.word("an action")
        if keyword.text == "exec":
            result = self._result()
            word = self.word("an action's name")
            arguments = self._loose_arguments()
            return tree.Action(start, self.end, "exec", target, word, arguments, result)
        word, value = self._definition() if keyword.text == "def" else self._insertion(keyword)
        return tree.Action(start, self.end, "def" if keyword.text == "def" else "insert", target, word, (value,))

    def _definition(self) -> tuple[tree.Word, Node]:
        if self.sees("("):
            return self._word_and_value()
        word = self.word("an attribute's name")
        self.expect("=")
        return word, self.assignment()

    def _insertion(self, keyword: tree.Word) -> tuple[tree.Word, Node]:
        self.language()
        if keyword.text == "replace":
            place, code = keyword, self.assignment()
        elif self.sees("("):
            place, code = self._word_and_value()
        else:
            start, text = self.start, self.expect(*PLACES)
            place = tree.Word(start, self.end, text)
            code = self.assignment()
        return place, self._with_holes(code)

    def _word_and_value(self) -> tuple[tree.Word, Node]:
        start = self.start
        match self.arguments():
            case (tree.Constant(value=str(text)) as word, value):
                return tree.Word(word.start, word.end, text), value
        raise self.script.error(start, "this takes two arguments: a quoted name, and a value")

    def language(self) -> None:
        """`<c>` says nothing new: the code is in the language of the file that it goes into."""
        if self.accept("<"):
            self.take()
            self.accept("++")
            self.expect(">")

    def _result(self) -> tree.Name | None:
        if self.peek(1).text != ":":
            return None
        name = self.name()
        self.take()
        return name

    def _loose_arguments(self) -> tuple[Node, ...]:
        if self.sees("("):
            return self.arguments()
        is_text = self.peek().kind == "code" or (self.peek().kind == "string" and not self.peek().starts_line)
        return (self.assignment(),) if is_text else ()

    def _invocation(self) -> tree.Invocation:
        keyword, result = self.take(), self._result()
        callee: Node | None = None
        if keyword.text == "call" or not self.sees("("):
            callee = self.name("an aspect's name") if keyword.text == "call" else self.operand()
            while self.accept("."):
                self.deepen()
                word = self.word("a name after the dot")
                callee = tree.Member(callee.start, self.end, callee, word)
        arguments = self.arguments() if self.sees("(") else ()
        return tree.Invocation(keyword.start, self.end, keyword.text, result, callee, arguments)

    def code(self) -> tree.Code:
        if self.peek().kind != "code":
            raise self.expected("`%{`")
        token = self.take()
        return tree.Code(token.start, token.end, self._pieces(token.start + 2, token.end - 2))

    def _with_holes(self, node: Node) -> Node:
        """Quoted strings have holes too, when they are inserted."""
        match node:
            case tree.Constant(start, end, str()):
                pieces = self._pieces(start + 1, end - 1)
                return tree.Code(start, end, tuple(unescaped(p) if isinstance(p, str) else p for p in pieces))
            case tree.Binary(operator="+"):
                return replace(node, left=self._with_holes(node.left), right=self._with_holes(node.right))
            case tree.Choice():
                return replace(node, then=self._with_holes(node.then), otherwise=self._with_holes(node.otherwise))
            case tree.Group():
                return replace(node, items=tuple(map(self._with_holes, node.items)))
        return node

    def _pieces(self, start: int, end: int) -> tuple[str | Node, ...]:
        text = self.script.text
        pieces: list[str | Node] = []
        last_closer = text.rfind("]]", start, end)
        while 0 <= (opener := text.find("[[", start, end)) < last_closer:
            while text[opener + 2] == "[":
                opener += 1
            inner = type(self)(self.script, self._hole(opener + 2, end), self.depth)
            pieces += [text[start:opener], inner.expression()]
            inner.expect("]")
            start = inner.end + 1
        return (*pieces, text[start:end])

    def _hole(self, start: int, end: int) -> list[Token]:
        """Its tokens, up to the first bracket of the `]]` that closes it."""
        found, depth = [], 0
        for token in tokens(self.script, start, end):
            found.append(token)
            depth += (token.text == "[") - (token.text == "]")
            if depth < 0:
                if not self.script.text.startswith("]]", token.start, end):
                    break
                return [*found, Token("eof", "", token.end, token.end, True)]
        raise self.script.error(start - 2, "this `[[` has no `]]`")
