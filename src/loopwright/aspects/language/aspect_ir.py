"""Aspect-IR: a checked file as XML."""

from base64 import b64encode
from collections.abc import Iterable
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from loopwright.aspects.language import tree
from loopwright.aspects.language.binding import Chain, Source
from loopwright.aspects.language.checks import Checked
from loopwright.aspects.language.tree import Node

FORMAT = 1
_STATEMENTS = {"empty", "return", "throw", "with", "do", "try", "labelled"}
_NAMES: dict[type[Node], str] = {tree.Evaluation: "expr", tree.Declaration: "vardecl", tree.Each: "foreach"}


def aspect_ir(checked: Checked) -> bytes:
    root = _Writer(checked).file()
    indent(root)
    text: bytes = tostring(root, encoding="utf-8", xml_declaration=True)
    return text + b"\n"


def _element(parent: Element, tag: str, **attributes: str | bool | None) -> Element:
    given = {name: str(value).lower() if isinstance(value, bool) else value for name, value in attributes.items()}
    return SubElement(parent, tag, {name: _for_xml(value) for name, value in given.items() if value is not None})


def _for_xml(text: str) -> str:
    return "".join(each if each.isprintable() or each in "\n\t" else ascii(each)[1:-1] for each in text)


class _Writer:
    def __init__(self, checked: Checked) -> None:
        self.checked = checked
        self.script = checked.file.script

    def file(self) -> Element:
        root = Element("aspects", format=str(FORMAT))
        for item in self.checked.file.items:
            if isinstance(item, tree.Aspect):
                root.attrib.setdefault("main", item.name.name)
                self._aspect(root, item)
            elif isinstance(item, tree.Import):
                _element(root, "import", name=item.name, coord=self._coord(item))
            else:
                self._statement(root, item, "declaration")
        return root

    def _coord(self, node: Node) -> str:
        return f"{self.script.name}:{self.script.line_of(node.start)}"

    def _aspect(self, parent: Element, aspect: tree.Aspect) -> None:
        element = _element(parent, "aspect", name=aspect.name.name, coord=self._coord(aspect))
        parameters = _element(element, "parameters")
        for tag, ports in (("input", aspect.inputs), ("output", aspect.outputs)):
            group = _element(parameters, tag)
            for port in ports:
                parameter = _element(group, "parameter", name=self._text(port.target), type=port.type or "Object")
                self._expressions(parameter, [port.value] if port.value else [])
        for tag, statements in (("static", aspect.statics), ("initialize", aspect.initialize)):
            if statements:
                self._statements(_element(element, tag), statements)
        if aspect.check:
            self._expression(_element(element, "check"), aspect.check)
        self._statements(element, aspect.body)
        if aspect.finalize:
            self._statements(_element(element, "finalize"), aspect.finalize)

    def _statements(self, parent: Element, nodes: Iterable[Node]) -> None:
        for node in nodes:
            if not isinstance(node, tree.Condition | tree.Hook):  # they are inside their applies
                self._statement(parent, node)

    def _statement(self, parent: Element, node: Node, tag: str = "statement") -> None:
        element = _element(parent, tag, name=_statement_name(node), coord=self._coord(node))
        match node:
            case tree.Select():
                self._select(element, node)
            case tree.Apply():
                self._apply(element, node)
            case tree.Block():
                self._statements(_element(element, "code"), node.statements)
            case tree.Loop():
                for part, role in ((node.first, "init"), (node.test, "test"), (node.step, "step"), (node.body, "do")):
                    self._parts(element, [part] if part else [], role)
            case _:
                self._parts(element, node.parts)

    def _parts(self, parent: Element, parts: Iterable[Node], role: str | None = None) -> None:
        for part in parts:
            if _is_statement(part):
                self._statements(_element(parent, "code", desc=role), [part])
            else:
                self._expression(_element(parent, "expression", desc=role), part)

    def _select(self, element: Element, select: tree.Select) -> None:
        element.set("label", _label(select))
        if select.join:
            self._source(_element(element, "expression", desc="join"), self.checked.joins[select])
        for step, skipped in zip(select.steps, self.checked.completions.get(select, ()), strict=True):
            for name in skipped:
                self._step(element, name, None)
            self._step(element, step.word.text, step)

    def _step(self, element: Element, name: str, written: tree.Step | None) -> None:
        _element(_element(element, "expression", desc="name"), "literal", type="string", value=name)
        alias, test = (_element(element, "expression", desc=role) for role in ("alias", "filter"))
        if written:
            _element(alias, "literal", type="string", value=written.variable)
            self._expressions(test, written.alternatives)

    def _apply(self, element: Element, apply: tree.Apply) -> None:
        bound = self.checked.bound[apply]
        element.set("label", _label(apply))
        element.set("dynamic", str(apply.is_dynamic).lower())
        element.set("concurrent", str(apply.is_concurrent).lower())
        element.set("execute", apply.moment)
        selects = _element(element, "expression", desc="select")
        for source in bound.sources:
            self._source(selects, source)
        self._expressions(_element(element, "expression", desc="condition"), [each.test for each in bound.conditions])
        for moment in ("before", "do", "after"):
            hooked = [statement for hook in bound.hooks if hook.moment == moment for statement in hook.body]
            self._statements(_element(element, "code", desc=moment), apply.body if moment == "do" else hooked)

    def _source(self, parent: Element, source: Source) -> None:
        if isinstance(source, Chain):
            _element(parent, "id", name=_label(source.select))
        else:
            join = _element(parent, "op", name=source.operator)
            self._source(join, source.left)
            self._source(join, source.right)

    def _expressions(self, parent: Element, nodes: Iterable[Node]) -> None:
        for node in nodes:
            self._expression(parent, node)

    def _expression(self, parent: Element, node: Node) -> None:
        match node:
            case tree.Name() | tree.Word():
                _element(parent, "id", name=self._text(node))
            case tree.Constant(value=str(text)):
                _element(parent, "literal", type="string", value=text)
            case tree.Constant(value=value):
                kind = "null" if value is None else "boolean" if isinstance(value, bool) else "number"
                _element(parent, "literal", type=kind, value=self._text(node))
            case tree.Plain(kind="regex"):
                _element(parent, "literal", type="regex", value=self._text(node))
            case tree.Code():
                self._code(parent, node)
            case tree.Group(items=(only,)):
                self._expression(parent, only)
            case tree.Member() | tree.Plain(kind="index"):
                self._expressions(_element(parent, "property", computed=isinstance(node, tree.Plain)), node.parts)
            case tree.Call() | tree.Invocation() | tree.Action():
                self._call(parent, node)
            case _ if _is_statement(node):
                self._statement(parent, node)
            case _:
                name = getattr(node, "operator", None) or getattr(node, "kind", type(node).__name__.lower())
                is_postfix = (isinstance(node, tree.Unary) and node.is_postfix) or None
                self._expressions(_element(parent, "op", name=name, postfix=is_postfix), node.parts)

    def _code(self, parent: Element, code: tree.Code) -> None:
        element = _element(parent, "op", name="code")
        for piece in code.pieces:
            if isinstance(piece, Node):
                self._expression(element, piece)
            elif piece:
                encoded = b64encode(piece.encode(errors="surrogatepass")).decode()
                _element(element, "literal", type="base64", value=encoded)

    def _call(self, parent: Element, node: tree.Call | tree.Invocation | tree.Action) -> None:
        kind, result = (None, None) if isinstance(node, tree.Call) else (node.keyword, node.result)
        call = _element(parent, "call", kind=kind, result=result.name if result else None)
        called = (node.target, node.word) if isinstance(node, tree.Action) else (node.callee,)
        self._expressions(_element(call, "method"), filter(None, called))
        for each in node.arguments:
            name, value = (each.name.text, each.value) if isinstance(each, tree.Named) else (None, each)
            self._expression(_element(call, "argument", name=name), value)

    def _text(self, node: Node) -> str:
        return self.script.text[node.start : node.end]


def _label(node: tree.Select | tree.Apply) -> str:
    return node.label.text if node.label else f"{type(node).__name__.lower()}_{node.start}"


def _is_statement(node: Node) -> bool:
    kinds = (tree.Block, tree.If, tree.Loop, tree.Switch, tree.Case, tree.Jump, tree.Select, tree.Apply, *_NAMES)
    return isinstance(node, kinds) or (isinstance(node, tree.Plain) and node.kind in _STATEMENTS)


def _statement_name(node: Node) -> str:
    match node:
        case tree.Plain(kind=name) | tree.Jump(keyword=name):
            return name
        case tree.Function() | tree.Codedef():
            return "fndecl"
    return _NAMES.get(type(node), type(node).__name__.lower())
