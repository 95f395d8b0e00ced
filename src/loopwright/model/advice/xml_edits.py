"""Changes to the text of an XMI file that leave every other character where it is."""

import re
from xml.parsers import expat
from xml.sax.saxutils import escape

from loopwright.model.uml.characters import escaped
from loopwright.model.uml.xmi import Document, Node, plain

_ATTRIBUTE = re.compile(rb"""\s+([^\s=]+)\s*=\s*("[^"]*"|'[^']*')""")
_TAG = re.compile(rb"<([^\s/>]+)((?:%s)*)\s*(?P<end>/?>)" % _ATTRIBUTE.pattern)


def quoted(value: str) -> str:
    """In ASCII, as the value of an attribute."""
    text = escape(escaped(value), {'"': "&quot;", "\n": "&#xA;", "\t": "&#x9;"})
    return f'"{text.encode("ascii", "xmlcharrefreplace").decode()}"'


class XmlEdits:
    def __init__(self, text: str, document: Document) -> None:
        """`document` was read from the same text."""
        self._text, self._ids = text.encode(), set(document.by_id)
        self._starts: dict[Node, int] = {}
        self._ends: dict[Node, int] = {}
        self._changes: dict[tuple[int, int], bytes] = {}
        self._children: dict[Node, list[str]] = {}
        parser, nodes, inside = expat.ParserCreate("utf-8"), iter(document.nodes), list[Node]()

        def start(*_: object) -> None:
            inside.append(next(nodes))
            self._starts[inside[-1]] = parser.CurrentByteIndex

        parser.StartElementHandler = start
        parser.EndElementHandler = lambda _: self._ends.update({inside.pop(): parser.CurrentByteIndex})
        parser.Parse(self._text, True)

    def set(self, node: Node, tag: str, value: str) -> None:
        """A tag that was spelt as elements becomes an attribute."""
        opening = self._opening(node)
        for found in _ATTRIBUTE.finditer(self._text, *opening.span(2)):
            if plain(found[1].decode()) == plain(tag):
                self._changes[found.span(2)] = quoted(value).encode()
                return
        for child in node.all(tag):
            self.remove(child)
        place = opening.end(2), opening.end(2)
        self._changes[place] = self._changes.get(place, b"") + f" {tag}={quoted(value)}".encode()

    def remove(self, node: Node) -> None:
        opening = self._opening(node)
        end = opening.end() if opening["end"] == b"/>" else self._text.index(b">", self._ends[node]) + 1
        self._changes[self._before_space(opening.start()), end] = b""

    def append(self, node: Node, element: str) -> None:
        self._children.setdefault(node, []).append(element)

    def new_id(self, node: Node, purpose: str) -> str:
        """An attribute for a new child, with the prefix that the node's own id has."""
        names = (found[1].decode() for found in _ATTRIBUTE.finditer(self._text, *self._opening(node).span(2)))
        if not (name := next((each for each in names if each.endswith(":id")), None)):
            return ""
        wish = f"{node.id}_{purpose}"
        while wish in self._ids:
            wish += "_"
        self._ids.add(wish)
        return f" {name}={quoted(wish)}"

    def result(self) -> str:
        text = self._text
        changes = [*self._changes.items(), *(self._appended(*each) for each in self._children.items())]
        for (start, end), new in sorted(changes, key=lambda each: each[0], reverse=True):
            text = text[:start] + new + text[end:]
        return text.decode()

    def _appended(self, node: Node, elements: list[str]) -> tuple[tuple[int, int], bytes]:
        opening = self._opening(node)
        space = self._text[self._before_space(opening.start()) : opening.start()]
        margin = space[space.rfind(b"\n") :] if b"\n" in space else b""
        added = b"".join(margin + b"  " * bool(margin) + each.encode() for each in elements)
        if opening["end"] == b"/>":
            return opening.span("end"), b">%s%s</%s>" % (added, margin, opening[1])
        place = self._before_space(self._ends[node])
        return (place, place), added

    def _opening(self, node: Node) -> re.Match[bytes]:
        found = _TAG.match(self._text, self._starts[node])
        assert found
        return found

    def _before_space(self, place: int) -> int:
        while self._text[place - 1 : place].isspace():
            place -= 1
        return place
