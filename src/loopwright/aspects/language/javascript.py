"""Expressions and statements to JavaScript. What is JavaScript already is copied, and the rest calls `lara.js`."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeVar

from loopwright.aspects.language import tree
from loopwright.aspects.language.checks import Checked
from loopwright.aspects.language.tree import Node
from loopwright.aspects.language.writer import Writer

_Item = TypeVar("_Item")
_RESERVED = ("default", "export", "enum", "package", "interface")


class Translation(Writer):
    def __init__(self, checked: Checked) -> None:
        super().__init__(checked.file.script)
        self.checked = checked
        self.target: str | None = None
        """The variable of the last step of the apply that is being written."""

    def write(self, *items: str | Node) -> None:
        for item in items:
            if isinstance(item, str):
                self.add(item)
            else:
                self.node(item)

    def each(self, items: Iterable[_Item], write: Callable[[_Item], None], separator: str = ", ") -> None:
        for number, item in enumerate(items):
            self.add(separator if number else "")
            write(item)

    def statements(self, nodes: Iterable[Node]) -> None:
        for node in nodes:
            self.move_to(node.start)
            self.write(node, ";")

    def node(self, node: Node) -> None:
        match node:
            case tree.Name(name=name) if name in _RESERVED:
                self.add(f"__aspect.{name}")
            case tree.Constant(value=str(text)):
                self.add(json.dumps(text))
            case tree.Code():
                self.add("__lara.code(")
                self.each(node.pieces, self._piece)
                self.add(")")
            case tree.Binary(operator="~="):
                self.write("__lara.matches(", node.left, ", ", node.right, ")")
            case tree.Call(callee=tree.Name(name=name)) if node in self.checked.bare_actions:
                self.write(f"__lara.exec({self.target}, {json.dumps(name)}")
                self._more_arguments(node.arguments)
            case tree.Call(callee=tree.Member() as member) if node in self.checked.optional_calls:
                self.write("__lara.method(", member.owner, f", {json.dumps(member.word.text)})(")
                self._arguments(node.arguments)
                self.add(")")
            case tree.Plain(kind="throw", inside=(value,)):
                self.write("throw __lara.thrown(", value, ");")
            case tree.Call(arguments=(tree.Named(), *_)):
                self.write(node.callee, "(")
                self._arguments(node.arguments)
                self.add(")")
            case tree.If(test=test) if "(" not in self.script.text[node.start : test.start]:
                self.write("if (", test, ")")
                self._spliced(test.end, node.end, node.parts[1:])
            case tree.Loop(body=body) | tree.Plain(kind="do", inside=(body, _)):
                # The engine tells the line of the last call, so an endless loop needs one.
                self._spliced(node.start, body.start, [part for part in node.parts if part.start < body.start])
                self.write("{ __lara.turn(); ", body, "}")
                self._spliced(body.end, node.end, [part for part in node.parts if part.start > body.start])
            case tree.Each(over="each"):
                self.write("for (", node.variable, " of __lara.values(", node.items, ")) ", node.body)
            case tree.Jump(label=tree.Word(text=label)) if label.startswith("#"):
                self.add(f"{node.keyword} {step_label(label[1:])};")
            case tree.Evaluation(expression=tree.Action(result=tree.Name()) | tree.Invocation(result=tree.Name())):
                self.write("var ", node.expression, ";")
            case tree.Action() | tree.Invocation():
                self._command(node)
            case tree.Codedef():
                self.write("function ", node.name, "(")
                self.each(node.parameters, self.node)
                self.write(") { return ", node.code, "; }")
            case _:
                self._spliced(node.start, node.end, node.parts)

    def _spliced(self, start: int, end: int, parts: Sequence[Node]) -> None:
        for part in parts:
            self.copy(start, part.start)
            self.node(part)
            start = part.end
        self.copy(start, end)

    def _piece(self, piece: str | Node) -> None:
        if isinstance(piece, str):
            self.add(json.dumps(piece))
        else:
            self.move_to(piece.start)
            self.write("(", piece, ")")

    def _command(self, node: tree.Action | tree.Invocation) -> None:
        if node.result:
            self.write(node.result, " = ")
        match node:
            case tree.Action():
                target = node.target or self.target
                assert target, "the checks refuse an action that has nothing to act on"
                self.write(f"__lara.{node.keyword}(", target, f", {json.dumps(node.word.text)}")
            case tree.Invocation(keyword="call", callee=Node() as callee):
                self.write("__lara.call(", callee)
            case tree.Invocation(callee=tree.Name(name=tool)):
                self.write(f"__lara.tool({json.dumps(tool)}")
            case _:
                self.write("__lara.tool(", node.callee or "undefined")
        self._more_arguments(node.arguments)

    def _more_arguments(self, arguments: Sequence[Node]) -> None:
        self.add(", " if arguments else "")
        self._arguments(arguments)
        self.add(")")

    def _arguments(self, arguments: Sequence[Node]) -> None:
        named: Mapping[str, Node] = {each.name.text: each.value for each in arguments if isinstance(each, tree.Named)}
        if not named:
            self.each(arguments, self.node)
            return
        self.add("new __lara.Named({")
        self.each(named, lambda name: self.write(f"{json.dumps(name)}: ", named[name]))
        self.add("})")


def step_label(name: str) -> str:
    return f"__step_{name.removeprefix('$')}"
