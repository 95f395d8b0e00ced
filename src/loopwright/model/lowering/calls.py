"""An elementary task: one call. A pattern that lies in one piece is passed where it is, and any other is copied."""

from __future__ import annotations

from loopwright.model.lowering.quantities import text
from loopwright.model.lowering.text import Block
from loopwright.model.lowering.writer import Use, Writer
from loopwright.source.declarations import Parameter

_OTHER_NAMES = {"long long", "unsigned long long", "char"}
"""Types that are as wide as one of stdint.h, but are not it."""


def call(use: Use, block: Block, writer: Writer) -> None:
    function, task = writer.functions[use.name], use.task
    written = {use.views[name].root.name for name in task.outputs}
    arguments, copies = [], {}
    for name, parameter in function.parameters.items():
        if name not in task.ports:
            arguments.append(_size(name, parameter, writer))
            continue
        view, is_input = use.views[name], name in task.inputs
        may_change = is_input and (view.root.name in written or not parameter.value.const)
        if may_change or not writer.subscripts.is_contiguous(view):
            copies[name] = view = writer.storage.buffer(name, task.ports[name], block, is_brief=True)
            if is_input:
                writer.copy(use, use.views[name], view, block)
        is_punned = parameter.value.spelling.removeprefix("const ") in _OTHER_NAMES
        writer.is_punned |= is_punned
        arguments.append("(void *)" * (is_punned or parameter.has_rows) + writer.subscripts.address(view, block))
    block.add(f"{writer.includes.spelling(function.unit, function.implementation.function)}({', '.join(arguments)});")
    for name, view in copies.items():
        if name in task.outputs:
            writer.copy(use, view, use.views[name], block)
    writer.storage.release(*copies.values())
    if not block.in_loop:
        writer.placement.note_lone_call(use.processor, use.path)


def _size(name: str, parameter: Parameter, writer: Writer) -> str:
    value = text(writer.quantities.poly(name))
    if parameter.value.size != 8:
        writer.quantities.refuse(
            f"({parameter.value.spelling})({value}) != {value}", f"`{name}` does not fit in an int"
        )
    return value
