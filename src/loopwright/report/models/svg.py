"""Pictures as trees of SVG elements. All text is monospaced, so its width is known without a browser."""

import re
from collections.abc import Iterable
from pathlib import Path
from unicodedata import east_asian_width
from xml.etree.ElementTree import Element, SubElement, tostring

from loopwright.report.terminal import printable

LONGEST_LABEL = 72
LINE, MARGIN = 15, 16
_CHARACTER = 7.3


def add(parent: Element, tag: str, style: str = "", tip: str = "", **attributes: float | str) -> Element:
    """`style` names classes of `pictures.css`, and `tip` is shown under the pointer."""
    texts = {name: it if isinstance(it, str) else number(it) for name, it in attributes.items()}
    element = SubElement(parent, tag, ({"class": style} if style else {}) | texts)
    if tip:
        SubElement(element, "title").text = _legal(tip)
    return element


def label(parent: Element, x: float, y: float, text: str, style: str = "") -> None:
    add(parent, "text", style, x=x, y=y).text = _clipped(text)


def place(parent: Element, child: Element, x: float, y: float) -> None:
    child.set("transform", f"translate({number(x)} {number(y)})")
    parent.append(child)


def width_of(*texts: str) -> float:
    """Of the widest."""
    cells = (sum(1 + (east_asian_width(it) in "WF") for it in _clipped(text)) for text in texts)
    return _CHARACTER * max(cells, default=0)


def number(value: float) -> str:
    return f"{value:.1f}".removesuffix(".0")


def captions(parent: Element, top: float, lines: Iterable[str]) -> tuple[float, float]:
    """Returns their width, and their bottom."""
    width = 0.0
    for line in lines:
        label(parent, 0, top := top + LINE + 2, line, "quiet")
        width = max(width, width_of(line))
    return width, top


def document(title: str, contents: Element, width: float, height: float) -> str:
    width, height = width + 2 * MARGIN, height + 2 * MARGIN
    size = {"width": number(width), "height": number(height), "viewBox": f"0 0 {number(width)} {number(height)}"}
    root = Element("svg", {"xmlns": "http://www.w3.org/2000/svg", **size})
    add(root, "title").text = _legal(title)
    add(root, "style").text = Path(__file__).with_name("pictures.css").read_text()
    add(root, "rect", "paper", width="100%", height="100%")
    place(root, contents, MARGIN, MARGIN)
    return tostring(root, encoding="unicode") + "\n"


def _clipped(text: str) -> str:
    text = _legal(" ".join(text.split()))
    return text if len(text) <= LONGEST_LABEL else f"{text[: LONGEST_LABEL - 1]}…"


def _legal(text: str) -> str:
    return re.sub("[\ufffe\uffff]", "?", printable(text))
