"""Gives each tuple of a dynamic apply to its translation, and the engine to answer what is known.

The translation is a coroutine that hands JavaScript back to `lara.js` and is resumed with its value. Asking dukpy
instead would collect all of the script's garbage each time.
"""

import re
from functools import cache, partial
from pathlib import Path

from greenlet import getcurrent, greenlet

from loopwright.aspects.dynamic.context import Context
from loopwright.aspects.dynamic.sites import Sites
from loopwright.aspects.dynamic.statements import changed_in, declared_in, translate
from loopwright.aspects.language import tree
from loopwright.aspects.language.checks import Checked
from loopwright.aspects.language.javascript import Translation
from loopwright.aspects.points.base import JoinPoint
from loopwright.aspects.points.written import Written
from loopwright.aspects.program.program import Program
from loopwright.aspects.refusal import Refusal


class DynamicApplies:
    def __init__(self, program: Program) -> None:
        self._sites = Sites(program)
        self._translation: greenlet | None = None
        self._applies: dict[tuple[str, int], tuple[Checked, tree.Apply]] = {}

    def register(self, checked: Checked) -> None:
        self._applies |= {(checked.file.script.name, apply.start): (checked, apply) for apply in checked.bound}

    def begin(self, *tuple_: object) -> object:
        """The first code to evaluate, or None once the body is translated."""
        self._translation = greenlet(self._add)
        return self._translation.switch(*tuple_)

    def resume(self, value: object, error: str | None) -> object:
        assert self._translation
        return self._translation.switch(value) if error is None else self._translation.throw(Refusal(error))

    def _add(self, file: str, start: int, step: str, last: JoinPoint, call_number: int) -> None:
        checked, apply = self._applies[file, start]

        def evaluate(*code: str | tree.Node) -> object:
            writer = Translation(checked)
            writer.write("(", *code, ")")
            script = getcurrent().parent
            assert script is not None
            return script.switch(writer.text)

        prefix = "lw_" + re.sub(r"\W", "_", Path(file).stem, flags=re.ASCII)
        shared = _state(checked, apply)
        state = {name: f"{prefix}{call_number if is_own else ''}_{name}" for name, (is_own, _) in shared.items()}
        lagging = {state[name] for name, (_, is_concurrent) in shared.items() if is_concurrent}
        point = last.parent if step == "arg" else last
        if not (isinstance(point, Written) and isinstance(last, Written)):
            raise Refusal("a dynamic apply needs a chain that ends at code, such as a call, a statement or a function")
        place = self._sites.place(point, apply.moment, apply.is_concurrent, lagging)
        place.site.blame = partial(checked.file.script.error, apply.start)
        conditions = [condition.test for condition in checked.bound[apply].conditions]
        context = Context(evaluate, place, last, apply.moment, state)
        if body := translate(checked.file.script, conditions, apply.body, context):
            place.add(body)

    def finish(self) -> None:
        """Weaving may move an argument's text, so it waits for as long as it can: applies may share a select."""
        if not self._translation:  # which is false once it has ended
            self._sites.weave()


@cache
def _state(checked: Checked, apply: tree.Apply) -> dict[str, tuple[bool, bool]]:
    """What dynamic applies change outside their bodies: whether each is this aspect's, and whether a `par` does."""

    def aspect_of(node: tree.Node) -> tree.Aspect | None:
        return next((each for each in checked.file.aspects if each.start <= node.start < each.end), None)

    found: dict[str, tuple[bool, bool]] = {}
    for other in (each for each in checked.bound if each.is_dynamic):
        aspect = aspect_of(other)
        owned = declared_in([aspect] if aspect else [])
        for name in changed_in(other.body) - declared_in(other.body).keys() - declared_in(apply.body).keys():
            if aspect is aspect_of(apply) or name not in owned:
                found[name] = (name in owned, other.is_concurrent or found.get(name, (False, False))[1])
    return found
