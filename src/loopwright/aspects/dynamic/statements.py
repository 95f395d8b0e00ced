"""The statements of a dynamic body as lines of C."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence

from loopwright.aspects.dynamic import values
from loopwright.aspects.dynamic.context import Context
from loopwright.aspects.dynamic.expressions import Expressions, changed_name, has_late_value
from loopwright.aspects.dynamic.site import Body
from loopwright.aspects.dynamic.values import Joined, Known, Value, late
from loopwright.aspects.language import tree
from loopwright.aspects.language.script import Script
from loopwright.aspects.language.tree import Node
from loopwright.aspects.points.written import Written
from loopwright.aspects.refusal import Refusal

_PLACES = {"before": ("before",), "after": ("after",), "instead": ("replace", "around")}


def declared_in(body: Iterable[Node]) -> Counter[str]:
    targets = (node.target for each in body for node in each.walk() if isinstance(node, tree.Variable))
    return Counter(target.name for target in targets if isinstance(target, tree.Name))


def changed_in(body: Iterable[Node]) -> set[str]:
    return {name for each in body for node in each.walk() if (name := changed_name(node))}


def translate(script: Script, conditions: Sequence[Node], body: Sequence[Node], context: Context) -> Body | None:
    """None if the conditions are known to fail."""
    declared, changed = declared_in(body), changed_in(body)
    changing = {name for name, count in declared.items() if count > 1 or name in changed}
    return _Statements(script, context, changing).guarded(conditions, body)


def indented(lines: Iterable[str]) -> list[str]:
    return [f"    {line}" for line in lines]


class _Statements(Expressions):
    leaves_early = False
    targets: tuple[str, ...] = ()
    """What a `break` or a `continue` would leave, the innermost last."""

    def guarded(self, conditions: Sequence[Node], body: Sequence[Node]) -> Body | None:
        tests = []
        for condition in conditions:
            test = self.value(condition)
            if isinstance(test, Known) and not self.is_true(test):
                return None
            with self.at(condition):
                tests += [] if isinstance(test, Known) else [values.truth(test)]
        lines = self._all(body)
        if not lines and self.context.moment != "instead":
            return None
        opener, closer = ("do {", "} while (0);") if self.leaves_early else ("{", "}")
        return Body(" && ".join(tests), [opener, *indented([*self.declarations, *lines]), closer])

    def _all(self, nodes: Iterable[Node]) -> list[str]:
        lines = []
        for node in nodes:
            with self.at(node):
                lines += self._statement(node)
            if lines[-1:] in (["break;"], ["continue;"]):
                break
        return lines

    def _inside(self, target: str, nodes: Iterable[Node]) -> list[str]:
        outer, self.targets = self.targets, (*self.targets, target)
        lines = indented(self._all(nodes))
        self.targets = outer
        return lines

    def _statement(self, node: Node) -> list[str]:
        match node:
            case tree.Block():
                return self._all(node.statements)
            case tree.Plain(kind="empty"):
                return []
            case tree.Declaration():
                return [line for variable in node.variables for line in self._declared(variable)]
            case tree.If():
                return self._if(node)
            case tree.Switch():
                return self._switch(node)
            case tree.Loop():
                return self._loop(node)
            case tree.Each():
                return self._unrolled(node)
            case tree.Jump(label=None):
                if node.keyword == "break" and self.targets[-1:] == ("unrolled",):
                    raise Refusal("this loop is written out at weave time, so `break` cannot leave it")
                self.leaves_early |= "loop" not in self.targets
                return [f"{node.keyword};"]
            case tree.Evaluation():
                return self._effect(node.expression)
        raise Refusal("a dynamic apply cannot hold this statement, which has no translation to C")

    def _declared(self, variable: tree.Variable) -> list[str]:
        if not isinstance(variable.target, tree.Name):
            raise Refusal("a dynamic apply declares its variables one by one")
        name = variable.target.name
        if variable.value is None:
            return []
        value = self.value(variable.value) if name in self.changing or self.may_be_late(variable.value) else Known(None)
        if name in self.changing:
            return [f"{self.store(name, self._storable(late(value))).code[1:-1]};"]
        self.variables.pop(name, None)
        if not isinstance(value, Known):
            return [f"{self.store(name, late(value)).code[1:-1]};"]
        self.known(f"void ({name} = ", variable.value, ")")
        return []

    def _if(self, node: tree.If) -> list[str]:
        test, otherwise = self.value(node.test), [node.otherwise] if node.otherwise else []
        if isinstance(test, Known):
            return self._all([node.then] if self.is_true(test) else otherwise)
        lines = [f"if ({values.truth(test)}) {{", *indented(self._all([node.then]))]
        return [*lines, *(["} else {", *indented(self._all(otherwise))] if otherwise else []), "}"]

    def _switch(self, node: tree.Switch) -> list[str]:
        """C switches on the number of the case that matches, so that strings and reals work too."""
        subject, name = late(self.value(node.subject)), self.context.place.fresh("subject")
        self.declarations.append(f"{values.C_TYPES[subject.sort]}{name};")
        kept, number = values.Late(name, subject.sort), ""
        lines: list[str] = []
        for at, case in enumerate(node.cases):
            if case.value:
                number += f"{values.truth(values.binary('==', kept, self.value(case.value)))} ? {at} : "
            falls = lines and not lines[-1].endswith(("break;", "continue;", ":"))
            lines += ["    __attribute__((fallthrough));"] if falls else []
            lines += [f"case {at}:" if case.value else "default:", *self._inside("switch", case.statements)]
        return [f"{name} = {subject.code};", f"switch ({number}-1) {{", *lines, "    ;", "}"]

    def _loop(self, node: tree.Loop) -> list[str]:
        is_declared = isinstance(node.first, tree.Declaration)
        first = (self._statement if is_declared else self._effect)(node.first) if node.first else []
        test = values.truth(self.value(node.test)) if node.test else ""
        step = f"(void){late(self.value(node.step)).code}" if node.step else ""
        return [*first, f"for (; {test}; {step}) {{", *self._inside("loop", [node.body]), "}"]

    def _unrolled(self, node: tree.Each) -> list[str]:
        variable = node.variable.variables[0].target if isinstance(node.variable, tree.Declaration) else node.variable
        if not isinstance(self.value(node.items), Known):
            raise Refusal("`for` can go over only what is known at weave time")
        items = f"__lara.lists[{node.start}]"
        count = self.known(
            f"({items} = [...{'Object.keys' if node.over == 'in' else '__lara.values'}(", node.items, ")]).length"
        )
        lines = []
        for index in range(int(str(count.value))):
            self.known("void (", variable, f" = {items}[{index}])")
            lines += ["do {", *self._inside("unrolled", [node.body]), "} while (0);"]
        return lines

    def _effect(self, node: Node) -> list[str]:
        match node:
            case tree.Action():
                target = self._point(node.target)
                return self._action(node.keyword, target, node.word, node.arguments)
            case tree.Call(callee=tree.Member(owner=owner, word=tree.Word(text="change") as word)):
                return self._action("exec", self._point(owner), word, node.arguments)
            case tree.Call(callee=tree.Name(name="print" | "println" as name)):
                spaced = [it for each in self.unordered(node.arguments) for it in (Known(" "), *values.pieces(each))]
                return [values.printing(Joined((*spaced[1:], Known("\n" * (name == "println")))))]
            case tree.Call(callee=tree.Name(name=name)) if self.known(f"typeof {name}").value == "undefined":
                return [f"{name}({', '.join(late(each).plain for each in self.unordered(node.arguments))});"]
            case tree.Assignment() | tree.Unary(operator="++" | "--") if isinstance(
                value := self.value(node), values.Late
            ):
                return [f"(void){value.code};"]
        raise Refusal("this would happen once at weave time, and not while the program runs; use a static apply")

    def _point(self, node: Node | None) -> Written:
        value = self.value(node) if node else Known(self.context.last)
        if not (isinstance(value, Known) and isinstance(value.value, Written)):
            raise Refusal("this action needs a join point that is known at weave time")
        return value.value

    def _action(self, keyword: str, target: Written, word: tree.Word, arguments: Sequence[Node]) -> list[str]:
        match keyword, word.text, arguments:
            case "exec", "change", [callee]:
                return self._change(target, self.value(callee))
            case "def", name, [value] if name == "value" or name.startswith("$"):
                point = target if name == "value" else self.known(name).value
                if not has_late_value(point):
                    raise Refusal("`def` needs a variable, an argument or a call, whose value it sets")
                return [f"{self.context.place.write(point, late(self.value(value)))};"]
            case "insert", place, [code]:
                if place not in _PLACES[self.context.moment] or target is not self.context.last:
                    where = json.dumps(_PLACES[self.context.moment][0])
                    raise Refusal(f"code runs where this apply does, so it can only go {where} the chain's last step")
                return self._code(code).strip().split("\n")
        raise Refusal(f"`{word.text}` changes the program's text, so it belongs in a static apply")

    def _code(self, node: Node) -> str:
        parts = node.pieces if isinstance(node, tree.Code) else (node,)
        found = (
            it for part in parts for it in values.pieces(Known(part) if isinstance(part, str) else self.value(part))
        )
        return "".join(values.text_of(each) if isinstance(each, Known) else each.plain for each in found)

    def _change(self, target: Written, callee: Value) -> list[str]:
        if isinstance(callee, Known):
            return [f"{self.context.place.change(target, str(getattr(callee.value, 'name', callee.value)))};"]
        name = late(callee)
        if name.sort != "string" or name.texts is None or name.texts.is_open:
            raise Refusal("`change` needs a name that is written in the body, so that the program can be linked")
        name.texts.is_relied_on = True
        tests = {text: values.truth(values.binary("==", name, Known(text))) for text in name.texts.known}
        return [f"if ({test}) {self.context.place.change(target, text)};" for text, test in tests.items()]
