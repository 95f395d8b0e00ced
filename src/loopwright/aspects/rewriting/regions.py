"""The OpenMP and OpenACC constructs around a piece of code, whose clauses give names another meaning inside."""

from __future__ import annotations

import re
from collections.abc import Iterable

from loopwright.aspects.program.placing import with_pragmas
from loopwright.aspects.rewriting.names import expanded_words
from loopwright.aspects.rewriting.sites import Site
from loopwright.source.written.tree import Node


def constructs_around(site: Site) -> dict[Node, bytes]:
    """Each governed statement with the text of its directives, from the inside out."""
    statements = (each for each in site.node.ancestors() if each.is_statement)
    texts = {each: site.file.text[with_pragmas(site.file, each).start : each.start] for each in statements}
    return {each: text for each, text in texts.items() if re.search(rb"pragma\s+(omp|acc)", text)}


def check_globals_cross(site: Site, nodes: Iterable[Node]) -> None:
    """For code that moves into or out of the constructs around `site`. A function sees no private copy of a global."""
    directives = b"\n".join(constructs_around(site).values())
    named = expanded_words(site.program, directives)
    is_closed = re.search(rb"default\s*\(\s*(?!shared)", directives)
    for node in nodes:
        is_global = node.kind == "DeclRefExpr" and node.facts.kind == "VarDecl" and not node.local
        if is_global and (is_closed or node.name in named):
            raise site.refusal(f"the clauses of the parallel construct around this decide what `{node.name}` means")
