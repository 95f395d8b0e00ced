"""What became of a model: its sizes, and the loops of each task."""

from collections.abc import Iterator, Mapping

from rich.text import Text

from loopwright.build.models.interface import Interface
from loopwright.build.models.trace_map import Nest, TraceMap
from loopwright.model.lowered import Origin
from loopwright.report.terminal import printable


def sizes_text(interface: Interface, reasons: Mapping[str, str]) -> Iterator[Text]:
    """`reasons` say why each fixed size is."""
    if interface.open:
        yield Text(printable(f"Open until run time: {', '.join(interface.open)}."))
    for name, value in interface.fixed.items():
        yield Text(printable(f"{name} is fixed at {value}: {reasons[name]}."))


def tasks_text(trace_map: TraceMap) -> Iterator[Text]:
    """For each element its own loops, or the kernel that takes it in."""
    owned: dict[Origin | None, list[Nest]] = {}
    for nest in trace_map.nests:
        owned.setdefault(trace_map.owner([nest]), []).append(nest)
    explained: set[str] = set()
    for element in trace_map.elements:
        around = [it for it in trace_map.nests_in(element) if it.file == trace_map.stage.source]
        inside = next((it.kernel for it in around if it.kernel and it.first < element.first), None)
        where = f" ({element.where})" * bool(element.where)
        heading = Text.assemble((printable(element.path), "bold"), printable(where))
        if inside and element.path in explained:  # The first of several tasks that share a nest is listed twice.
            continue
        explained.add(element.path)
        if inside:
            yield heading + printable(f": part of kernel {inside}")
        elif element in owned:
            yield heading
            yield from (line for nest in owned[element] for line in _nest(nest, trace_map))
        elif any(element.first <= it.first for it in around):
            yield heading + ": see its parts"
        else:
            yield heading + ": no loop of its own"
    for nest in owned.get(None, ()):
        place = f" ({trace_map.stage.shown(nest.file)}:{nest.first}), a function that is no task"
        yield Text.assemble((printable(nest.function), "bold"), printable(place))
        yield from _nest(nest, trace_map)


def _nest(nest: Nest, trace_map: TraceMap) -> Iterator[Text]:
    stage = trace_map.stage
    if nest.kernel:
        algorithms = f" as {', '.join(nest.algorithms)}" if nest.algorithms else ""
        yield Text.assemble((printable(f"  optimised{algorithms}"), "green"), printable(f", in kernel {nest.kernel}"))
    else:
        place = printable(f"{stage.shown(nest.file)}:{nest.first}")
        yield Text.assemble(("  left as it is", "yellow"), f" at {place} [{nest.code}]")
    if nest.reason:
        culprit = f"{stage.shown(nest.culprit_file)}:{nest.culprit_line}: " * (nest.culprit_file != stage.source)
        yield Text(printable(f"    {culprit}{nest.reason}"))
    yield from (Text(printable(f"    - {step}")) for step in nest.steps)
    if nest.hint:
        yield Text.assemble(("    hint: ", "cyan"), printable(nest.hint))
