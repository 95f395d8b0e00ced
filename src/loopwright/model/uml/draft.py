"""An XMI file in the making."""

import re
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from loopwright.model.uml import ANNOTATION
from loopwright.model.uml.characters import escaped, unescaped

_PAPYRUS = "http://www.eclipse.org/papyrus"
_PROFILES = {
    "NFPs": "_U_GAoAPMEdyuUt-4qHuVvQ",
    "Alloc": "_ar8OsAPMEdyuUt-4qHuVvQ",
    "GCM": "_YgAioAPMEdyuUt-4qHuVvQ",
    "RSM": "_DIIJoAPNEdyuUt-4qHuVvQ",
    "HwGeneral": "_WGZ44BJwEdygQ5HMNSpiZw",
    "HwComputing": "_aMhZsBJwEdygQ5HMNSpiZw",
    "HwMemory": "_gHI-ABJwEdygQ5HMNSpiZw",
}
"""Their ids in Papyrus's MARTE.profile.uml."""
_NAMESPACES = {
    "xmi": "http://www.omg.org/spec/XMI/20131001",
    "ecore": "http://www.eclipse.org/emf/2002/Ecore",
    "uml": "http://www.eclipse.org/uml2/5.0.0/UML",
    **{prefix: f"{_PAPYRUS}/{prefix}/1" for prefix in _PROFILES},
    "Deployment": "http:///schemas/Deployment/loopwright/1",
}
_BASES = {"Shaped": "MultiplicityElement", "HwResource": "Classifier"}
"""Where a stereotype extends something more general than the element's own metaclass."""


def id_of(element: Element) -> str:
    return unescaped(element.attrib["xmi:id"])


class Draft:
    def __init__(self, name: str) -> None:
        self._root = Element("xmi:XMI", {"xmi:version": "20131001"})
        self._uses: dict[str, int] = {}
        self._prefixes = {"xmi", "ecore", "uml"}
        self.model = SubElement(self._root, "uml:Model", {"xmi:id": "_model", "name": escaped(name)})

    def add(self, parent: Element, feature: str, kind: str, name: str | None = None, /, **tags: str) -> Element:
        outer = "" if parent is self.model else id_of(parent)
        named = tags if name is None else {"name": name, **tags}
        return self._element(parent, feature, f"{outer}_{name or feature}", {"xmi:type": f"uml:{kind}", **named})

    def body(self, element: Element, text: str) -> None:
        SubElement(element, "body").text = escaped(text)

    def apply(self, stereotype: str, base: Element, /, **tags: str) -> None:
        """Such as `RSM:Tiler`. Empty tags are left out."""
        prefix, _, name = stereotype.partition(":")
        self._prefixes.add(prefix)
        metaclass = _BASES.get(name) or base.attrib["xmi:type"].removeprefix("uml:")
        given = {f"base_{metaclass}": id_of(base), **{tag: text for tag, text in tags.items() if text}}
        self._element(self._root, stereotype, f"{id_of(base)}_{name}", given)

    def note(self, element: Element, /, **details: str) -> None:
        annotation = self._element(element, "eAnnotations", f"{id_of(element)}_note", {"source": ANNOTATION})
        for key, value in details.items():
            self._element(annotation, "details", f"{id_of(annotation)}_{key}", {"key": key, "value": value})

    def finished(self) -> str:
        for prefix, profile in _PROFILES.items():
            if prefix in self._prefixes:
                application = self.add(self.model, "profileApplication", "ProfileApplication")
                source = {"source": "http://www.eclipse.org/uml2/2.0.0/UML"}
                annotation = self._element(application, "eAnnotations", f"{id_of(application)}_note", source)
                package = {"xmi:type": "ecore:EPackage", "href": f"{_PAPYRUS}/MARTE/1#//{prefix}"}
                SubElement(annotation, "references", package)
                SubElement(
                    application, "appliedProfile", href=f"pathmap://Papyrus_PROFILES/MARTE.profile.uml#{profile}"
                )
        self._root.attrib |= {f"xmlns:{it}": address for it, address in _NAMESPACES.items() if it in self._prefixes}
        indent(self._root)
        return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(self._root, "unicode")}\n'

    def _element(self, parent: Element, tag: str, wish: str, attributes: dict[str, str]) -> Element:
        """Ids are made from names, so that an edit elsewhere changes neither them nor the diagrams that use them."""
        wish = re.sub(r"\W+", "_", wish, flags=re.ASCII)[:200]
        self._uses[wish] = count = self._uses.get(wish, 0) + 1
        given = {"xmi:id": wish if count == 1 else f"{wish}-{count}", **attributes}
        return SubElement(parent, tag, {name: escaped(text) for name, text in given.items()})
