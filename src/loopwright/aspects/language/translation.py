"""A checked file to JavaScript: its aspects, and their selects and applies."""

import json
from collections.abc import Iterable, Iterator

from loopwright.aspects.language import filters, tree
from loopwright.aspects.language.binding import Bound, Chain, Source
from loopwright.aspects.language.checks import Checked
from loopwright.aspects.language.javascript import Translation, step_label
from loopwright.aspects.language.tree import Node
from loopwright.aspects.language.writer import Writer


def translate(checked: Checked) -> Writer:
    """The imports are not in it: the engine loads them first."""
    writer = _File(checked)
    items = [item for item in checked.file.items if not isinstance(item, tree.Import)]
    writer.statements(sorted(items, key=lambda item: not isinstance(item, tree.Aspect)))
    return writer


class _File(Translation):
    def node(self, node: Node) -> None:
        match node:
            case tree.Aspect():
                self._aspect(node)
            case tree.Select():
                self._select(node)
            case tree.Apply():
                self._apply(node, self.checked.bound[node])
            case tree.Condition() | tree.Hook():
                self.add(";")
            case _:
                super().node(node)

    def _aspect(self, aspect: tree.Aspect) -> None:
        """Inputs and outputs are properties of `this`, which `with` makes variables. Statics are a closure's."""
        inputs, outputs, statics = (list(_names(each)) for each in (aspect.inputs, aspect.outputs, aspect.statics))
        header = json.dumps({"name": aspect.name.name, "inputs": inputs, "outputs": outputs, "statics": statics})
        self.write("var ", aspect.name, f" = __lara.aspect({header}, function () {{")
        self.statements(aspect.statics)
        self.add("return {statics: {")
        self.each(statics, lambda name: self.add(f"{name}: [() => {name}, __value => {name} = __value]"))
        self.add("}, body() { const __aspect = this; with (this) {")
        for port in (*aspect.inputs, *aspect.outputs):
            if port.value:
                self.move_to(port.start)
                self.write("if (", port.target, " === undefined) ", port.target, " = ", port.value, ";")
        self.statements(aspect.initialize)
        if aspect.check:
            self.move_to(aspect.check.start)
            self.write("if (!(", aspect.check, ")) return;")
        self.statements(aspect.body)
        self.statements(aspect.finalize)
        self.add("}}}})")

    def _select(self, select: tree.Select) -> None:
        self.add(f"var __select{select.start} = ")
        if select.join:
            self._rows(self.checked.joins[select])
        else:
            first = select.steps[0].word
            root = tree.Name(first.start, first.end, first.text) if first.text.startswith("$") else None
            self.write("__lara.select(", *(("{root: ", root, "}") if root else ("{}",)), ", [")
            self.each(select.steps, self._step)
            self.add("])")
        self.add(";")

    def _step(self, step: tree.Step) -> None:
        self.move_to(step.start)
        self.add(f"[{json.dumps(step.word.text)}")
        if step.alternatives:
            self.add(", (__point, __default) => ")
            self.each(step.alternatives, self._test, " || ")
            only, *others = step.alternatives
            if isinstance(only, tree.Name) and not others:
                self.write(f", typeof {only.name} === 'string' ? ", only, " : undefined")
        self.add("]")

    def _test(self, test: Node) -> None:
        if comparison := filters.comparison(test):
            _, left, operator, right = comparison
            opener, middle = ("__lara.matches(", ", ") if operator == "~=" else ("(", f" {operator} ")
            self.add(f"{opener}__point.")
            self.copy(left.start, left.end)
            self.write(middle, right, ")")
        elif combination := filters.combination(test):
            self.add("(")
            self.each(combination[1], self._test, f" {combination[0]} ")
            self.add(")")
        else:
            self.write("__lara.hasDefault(__point, ", test, ", __default)")

    def _rows(self, source: Source) -> None:
        if isinstance(source, Chain):
            self.add(f"__select{source.select.start}")
            return
        shape = {"shared": source.shared, "added": source.added, "width": len(source.left.steps)}
        self.add(f"__lara.{'union' if source.operator == '+' else 'join'}({json.dumps(shape)}, ")
        self.each((source.left, source.right), self._rows)
        self.add(")")

    def _apply(self, apply: tree.Apply, bound: Bound) -> None:
        self.add("{")
        self.statements(statement for hook in bound.hooks if hook.moment == "before" for statement in hook.body)
        for source in bound.sources:
            outer, self.target = self.target, source.steps[-1].variable
            self._open_loops(apply, source)
            if apply.is_dynamic:
                self._dynamic_body(apply, source.steps[-1])
            else:
                for condition in bound.conditions:
                    self.move_to(condition.test.start)
                    self.write("if (!(", condition.test, ")) continue;")
                self.statements(apply.body)
            self.add("}" * len(source.steps))
            self.target = outer
        self.statements(statement for hook in bound.hooks if hook.moment == "after" for statement in hook.body)
        self.add("}")

    def _open_loops(self, apply: tree.Apply, source: Source) -> None:
        """One for each step, so that `break` leaves only the innermost."""
        self.move_to(apply.start)
        labels = {step_label(it.label.text[1:]) for it in apply.walk() if isinstance(it, tree.Jump) and it.label}
        for depth, step in enumerate(source.steps):
            is_last_of_its_name = all(later.variable != step.variable for later in source.steps[depth + 1 :])
            if is_last_of_its_name and step_label(step.variable) in labels:
                self.add(f"{step_label(step.variable)}: ")
            self.add(f"for (const [__point{depth}, __inner{depth}] of ")
            if depth:
                self.add(f"__inner{depth - 1}")
            else:
                self.add("__lara.nested(")
                self._rows(source)
                self.add(")")
            self.add(f") {{ var {step.variable} = __point{depth};")
        for variable, kind in self.checked.skipped[apply].items():
            self.add(f"var {variable} = {self.target}.ancestor({json.dumps(kind)});")

    def _dynamic_body(self, apply: tree.Apply, last: tree.Step) -> None:
        """The engine walks the body itself, and has what is known at weave time evaluated here."""
        declared = sorted(set(_names(node for each in apply.body for node in each.walk())))
        self.add("".join(f"var {name};" for name in declared))
        which = json.dumps([self.script.name, apply.start, last.word.text])
        self.add(f"__lara.dynamic(...{which}, {last.variable}, __code => eval(__code));")


def _names(declarations: Iterable[Node]) -> Iterator[str]:
    for node in declarations:
        match node:
            case tree.Declaration():
                yield from _names(node.variables)
            case (
                tree.Variable(target=tree.Name(name=name))
                | tree.Function(name=tree.Name(name=name))
                | tree.Codedef(name=tree.Name(name=name))
            ):
                yield name
