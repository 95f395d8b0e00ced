"""Writes the manual's page of join points from the model: `python -m loopwright.aspects.manual docs/join-points.md`."""

from __future__ import annotations

import inspect
import pkgutil
import sys
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

from loopwright import aspects
from loopwright.aspects import model
from loopwright.aspects.arguments import Parameters
from loopwright.aspects.points.factories import FACTORIES

MARK = "<!-- The rest is generated: python -m loopwright.aspects.manual docs/join-points.md -->"


def page(old: str) -> str:
    """What stands above the mark is kept."""
    for module in pkgutil.walk_packages(aspects.__path__, f"{aspects.__name__}."):
        import_module(module.name)  # any of them may add to the model
    rows = [row for kind in _in_order(model.kind_named("joinpoint")) for row in _section(kind)]
    return "\n".join([old.partition(MARK)[0] + MARK, *rows, *_factories(), ""])


def _in_order(kind: model.Kind) -> Iterator[model.Kind]:
    yield kind
    for other in sorted(model.kinds(), key=lambda each: each.name):
        if other.lineage[1:2] == [kind]:
            yield from _in_order(other)


def _section(kind: model.Kind) -> Iterator[str]:
    notes = [_sentence(kind.cls.__doc__ or "")]
    notes += [f"Extends [{it.name}](#{it.name.lower()})." for it in kind.lineage[1:2]]
    notes += [f"Also called {_names(kind.aliases)}."] * bool(kind.aliases)
    notes += [f"A bare filter tests `{kind.default}`."] * bool(kind.default)
    yield from ("", f"### {kind.name}", "", " ".join(notes))
    described = sorted((it for it in kind.own if it.doc), key=lambda it: (_SORTS.index(it.sort), it.name))
    if described:
        yield from ("", "| | Name | Meaning |", "|---|---|---|")
    for member in described:
        called = f"`{member.name}{'' if member.sort == 'select' else _listed(member.parameters)}`"
        aliases = [it for it in member.aliases if model.camel_case(it) != member.name]
        notes = [_sentence(member.doc).removesuffix(".") + "."]
        notes += [f"Gives [{member.gives}](#{member.gives.lower()})."] * (member.gives not in ("", member.name))
        notes += ["Only in `apply dynamic`."] * member.dynamic + [f"Also {_names(aliases)}."] * bool(aliases)
        yield f"| {member.sort} | {called} | {' '.join(notes)} |"


_SORTS = ("select", "attribute", "action")


def _factories() -> Iterator[str]:
    yield from ("", "## New code", "", "`ClavaJoinPoints` makes these. A type may be given as text.", "")
    yield from ("| Name | What it makes |", "|---|---|")
    for name, function in sorted(FACTORIES.items()):
        yield f"| `{name}{_listed(Parameters(name, function))}` | {_sentence(function.__doc__ or '')} |"


def _listed(parameters: Parameters) -> str:
    def spelled(parameter: inspect.Parameter) -> str:
        sign = "..." if parameter.kind == parameter.VAR_POSITIONAL else "?" * (parameter.default is not parameter.empty)
        return model.camel_case(parameter.name) + sign

    return f"({', '.join(map(spelled, parameters.listed))})" if parameters.listed else ""


def _sentence(doc: str) -> str:
    """A docstring's first paragraph, fit for a table."""
    return " ".join(inspect.cleandoc(doc).partition("\n\n")[0].split()).replace("|", "\\|")


def _names(names: list[str] | tuple[str, ...]) -> str:
    return ", ".join(f"`{name}`" for name in names)


if __name__ == "__main__":
    path = Path(sys.argv[1])
    path.write_text(page(path.read_text()))
