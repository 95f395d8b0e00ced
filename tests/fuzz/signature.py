"""A function's head, with the types and globals before it. In C++ it may be a template, a method or a lambda."""

import re
from dataclasses import dataclass

from fuzz.arrays import CLASSES, Array
from fuzz.function import REALS, Function, indented

_FORMS = {"function": 6, "template": 2, "method": 2, "lambda": 1}


@dataclass(frozen=True)
class Signature:
    declarations: str
    body: str
    around_arguments: tuple[str, str]
    scalars_by_reference: bool

    def call(self, arguments: list[str]) -> str:
        return ", ".join(arguments).join(self.around_arguments)


def signature(f: Function, extents: dict[str, list[int]]) -> Signature:
    """`extents` are those of the arrays whose sizes are part of their types."""
    by_reference = f.dialect.cpp and f.choices.chance("scalars by reference", 0.4)
    before = [f"static {size.type} {size.name};" for size in f.sizes if size.passing == "globals"]
    before += [*filter(None, (_definition(a, extents[a.name]) for a in f.arrays)), *f.definitions.values()]
    parameters = [size.parameter for size in f.sizes if size.passing != "globals"]
    parameters += [f"const {f.element} &{name}" if by_reference else f"{f.element} {name}" for name in f.scalars]
    loose = (a for a in f.arrays if a.layout not in ("struct", *CLASSES))
    parameters += dict.fromkeys(f"int {name}" for a in loose for name in stride_names(a))
    parameters += [_parameter(a, extents[a.name]) for a in f.arrays if not a.layout.startswith("global")]

    form = f.feature("form", _FORMS) if f.dialect.cpp else "function"
    lines = f.blocks[0].lines
    if form == "lambda" and not f.dialect.openmp:
        lines = ["auto perform = [&] {", *indented(lines), "};", "perform();"]
    body = "\n".join(indented([*f.locals.values(), *lines, *f.reports.values()]))
    head, call = f"void {f.name}({', '.join(parameters) or 'void'})", (f"{f.name}(", ");")
    if form == "template" and f.element in REALS:
        head, body = (re.sub(rf"\b{f.element}\b", "Real", text) for text in (head, body))
        head, call = f"template <typename Real> {head}", (f"{f.name}<{f.element}>(", ");")
    elif form == "method":
        before += [f"struct {f.name} {{", *indented([*(f"{each};" for each in parameters), "void run();"]), "};"]
        head, call = f"void {f.name}::run()", (f"{f.name}{{", "}.run();")
    return Signature("\n".join([*before, head]), body, call, by_reference)


def stride_names(array: Array) -> list[str]:
    """The run-time strides that the array takes, the row length first."""
    if array.layout in ("packed", "fixed", "global", "rows", "nested"):
        return []
    parts = (part for stride in reversed(array.strides) for part in stride.parts())
    return list(dict.fromkeys(part.text for part in parts if part.kind == "size"))


def _definition(a: Array, extents: list[int]) -> str:
    match a.layout:
        case "global" if a.holder == "array":
            return f"static {'std::array<' * a.rank}{a.element}{''.join(f', {n}>' for n in extents[::-1])} {a.name};"
        case "global":
            return f"static {a.element} {a.name}{''.join(f'[{n}]' for n in extents)};"
        case "global pointer":
            return f"{a.pointee} *{a.name};"
        case "struct":
            return f"{_tag(a)} {{ int length, stride; {a.element} *data; }};"
        case "records":
            return f"{_tag(a)} {{ {a.element} other, value; }};"
    return ""


def _parameter(a: Array, extents: list[int]) -> str:
    if a.owner:
        return f"{'const ' * a.const}{a.owner} &{a.name}"
    match a.layout:
        case "struct" | "records":
            return f"{'const ' * (a.const or a.layout == 'struct')}{_tag(a)} *{a.name}"
        case "fixed":
            rows = f"(*{a.name})" if a.function.dialect.cpp else f"{a.name}[]"
            return f"{a.element} {rows}{''.join(f'[{n}]' for n in extents[1:])}"
        case "vla":
            return f"{a.element} {a.name}[]{''.join(f'[{name}]' for name in stride_names(a)[::-1])}"
        case "rows":
            return f"{a.pointee} **{a.name}"
        case "view":
            return f"View<{a.pointee}> {a.name}"
    return (
        f"std::span<{a.pointee}> {a.name}" if a.holder == "span" else f"{a.pointee} *{'restrict ' * a.restrict}{a.name}"
    )


def _tag(a: Array) -> str:
    return f"struct {a.function.name}_{a.name}"
