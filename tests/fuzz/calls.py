"""Finishes a function: its signature, and a driver that calls it on buffers just large enough."""

from dataclasses import dataclass, field
from math import prod

from fuzz.arrays import Array
from fuzz.choices import Choices
from fuzz.function import REALS, Function, indented
from fuzz.index import Values, lift

CALLS = 3
"""The first is friendly. The others try empty loops, overlapping arguments, short rows and NaN."""
_SHAREABLE = ("flat", "packed", "strided", "struct", "macro", "accessor", "global pointer", "vla", "fixed", "rows")


@dataclass(frozen=True)
class Nest:
    """One generated function. `NAME_calls()` calls it and prints all that it may have changed."""

    name: str
    declarations: str
    body: str
    driver: str
    tolerance: float
    features: frozenset[str]

    @property
    def text(self) -> str:
        return f"{self.declarations} {{\n{self.body}\n}}\n\n{self.driver}"


@dataclass
class _Placement:
    array: Array
    extents: list[int]
    width: int
    """The distance between rows."""
    count: int
    """Elements of the buffer, margins included."""
    origin: int
    host: "_Placement | None" = None
    numbers: dict[str, int] = field(default_factory=dict)

    @property
    def pointer(self) -> str:
        return f"{(self.host or self).array.name}_memory + {self.origin}"


def finish(f: Function, *, roomy: bool = False) -> Nest:
    """With `roomy`, buffers stay large enough even if subscripts or bounds are exchanged."""
    scopes = [f.choices.within(f"call{number}") for number in range(CALLS)]
    calls = [(c, number > 0) for number, c in enumerate(scopes) if c.chance("made", 1)] or [(scopes[0], False)]
    sizes = [_sizes(f, c, hostile) for c, hostile in calls]
    extents = {a.name: [_extents(a, values, roomy) for values in sizes] for a in f.arrays}
    fixed = {name: [max(column) for column in zip(*each, strict=True)] for name, each in extents.items()}
    driver = []
    for number, ((c, hostile), values) in enumerate(zip(calls, sizes, strict=True)):
        placements = [
            _place(a, c, hostile, values, fixed[a.name] if a.layout in ("fixed", "global") else extents[a.name][number])
            for a in f.arrays
        ]
        if roomy:
            _add_margins(placements, (max(values.values()) + 8) ** 2)
        if hostile:
            _overlap(placements, c)
        driver += ["{", *indented(_call(f, c, hostile, values, placements)), "}"]
    return Nest(
        name=f.name,
        declarations=_declarations(f, fixed),
        body="\n".join(indented([*f.locals.values(), *f.blocks[0].lines, *f.reports.values()])),
        driver="\n".join([f"DRIVER void {f.name}_calls(void) {{", *indented(driver), "}"]),
        tolerance=1e-4 if "float" in {f.element, *(a.element for a in f.arrays)} else 1e-9,
        features=frozenset(f.features),
    )


def _sizes(f: Function, c: Choices, hostile: bool) -> dict[str, int]:
    drawn = {}
    for number, size in enumerate(f.sizes):
        tiny = hostile and c.chance(f"size{number}.tiny", 0.15)
        drawn[size.name] = c.integer(f"size{number}", 0, 2 if tiny else size.most - 3) + (0 if tiny else 3)
    if hostile and c.chance("square", 0.2):
        drawn = {size.name: min(size.most, drawn[f.sizes[0].name]) for size in f.sizes}
    for least in range(9):
        values = {name: max(value, least) for name, value in drawn.items()}
        if all(index.range(values)[0] >= 0 for index in f.non_negative):
            break
    return values


def _extents(array: Array, values: Values, roomy: bool) -> list[int]:
    least = max(values.values()) + 8 if roomy else 1
    return [
        max([least, *(subscripts[axis].range(values)[1] + 1 for subscripts in array.subscripts)])
        for axis in range(array.rank)
    ]


def _stride_names(array: Array) -> list[str]:
    """The run-time strides that the array takes, the row length first."""
    if array.layout in ("packed", "fixed", "global", "rows"):
        return []
    parts = (part for stride in reversed(array.strides) for part in stride.parts())
    return list(dict.fromkeys(part.text for part in parts if part.kind == "size"))


def _place(array: Array, c: Choices, hostile: bool, values: Values, extents: list[int]) -> _Placement:
    names, hostile = _stride_names(array), hostile and not array.private
    c = c.within(names[0] if names else array.name)  # Twins have the same strides.
    width = extents[-1]
    if array.layout not in ("fixed", "global"):
        width += c.weighted("padding", {0: 3, 1: 1, 5: 1})
    if hostile and array.layout in ("flat", "struct", "macro", "accessor", "rows") and c.chance("short rows", 0.1):
        width = c.pick("width", [extents[-1] - 1, extents[-1] // 2, 1, 0])
    numbers = dict(zip(names, [width, extents[1] if array.rank == 3 else 0], strict=False))
    if array.layout == "macro" and array.rank == 3:
        numbers[names[1]] *= width
    if array.layout == "strided":
        signed = not any(subscripts[0].unsigned for subscripts in array.subscripts)
        numbers[names[0]] = c.pick("increment", [1, 2, 3, *[0, -1 if signed else 1, -2 if signed else 2] * hostile])
    if array.layout in ("fixed", "global", "vla", "rows"):
        strides, reach = [width], prod(extents[:-1]) * max(width, extents[-1]) - 1
    else:
        strides = [stride.range({**values, **numbers})[0] for stride in array.strides]
        reach = sum((extent - 1) * stride for extent, stride in zip(extents, strides, strict=True))
    walks_off = array.walk == "bumped pointer" or (array.walk == "running index" and array.layout in ("vla", "fixed"))
    margin = 4 * max(map(abs, strides)) * (walks_off and array.layout not in ("global", "records"))
    count = (abs(reach) + 1) * (2 if array.layout == "records" else 1) + 2 * margin
    return _Placement(array, extents, width, count, margin - min(reach, 0), numbers=numbers)


def _add_margins(placements: list[_Placement], margin: int) -> None:
    for placement in placements:
        if placement.array.layout != "global":
            placement.origin += margin
            placement.count += 2 * margin


def _overlap(placements: list[_Placement], c: Choices) -> None:
    free = [p for p in placements if p.array.layout in _SHAREABLE and not (p.array.private or p.array.restrict)]
    pairs = [
        (host, guest)
        for host in free
        for guest in free
        if host is not guest and host.array.written and host.array.element == guest.array.element
    ]
    if not pairs or not c.chance("overlap", 0.4):
        return
    host, guest = c.pick("overlapping", pairs)
    shift = c.pick("shift", [0, 1, -1, 3, host.width, host.count // 2, host.count - 1, host.count, 1 - guest.count])
    start = host.origin + shift - guest.origin
    host.origin, host.count = host.origin + max(0, -start), host.count + max(0, -start)
    guest.host, guest.origin = host, host.origin + shift
    host.count = max(host.count, max(0, start) + guest.count)


def _call(f: Function, c: Choices, hostile: bool, values: Values, placements: list[_Placement]) -> list[str]:
    owners = [placement for placement in placements if not placement.host]
    lines = [line for placement in owners for line in _buffer(placement, c, hostile, values)]
    lines += [f"{size.name} = {values[size.name]};" for size in f.sizes if size.is_global]
    arguments = [str(values[size.name]) for size in f.sizes if not size.is_global]
    arguments += [f.constant(c.pick(name, [2, 0.5, -1, *[0, 1] * hostile])) for name in f.scalars]
    numbers = {name: value for p in placements if p.array.layout != "struct" for name, value in p.numbers.items()}
    arguments += map(str, numbers.values())
    for p in placements:
        name, layout = p.array.name, p.array.layout
        if layout == "global pointer":
            lines.append(f"{name} = {p.pointer};")
        elif layout == "struct":
            arguments.append(f"&(struct {f.name}_{name}){{{p.extents[0]}, {p.width}, {p.pointer}}}")
        elif layout == "rows":
            shared = 1.5 * (hostile and not p.array.private)
            order = c.weighted(f"{name}.rows", {"IN_ORDER": 6, "REVERSED": 1, "SCATTERED": 1, "SHARED": shared})
            arguments.append(f"fuzz_rows({p.pointer}, {p.extents[0]}, {p.width} * sizeof({p.array.element}), {order})")
        elif layout != "global":
            arguments.append(f"(void *)({p.pointer})")
    lines += ["fuzz_begin();", f"{f.name}({', '.join(arguments)});", "fuzz_end();"]
    return lines + [f"SHOW({p.array.name}_memory, {p.count});" for p in owners]


def _buffer(placement: _Placement, c: Choices, hostile: bool, values: Values) -> list[str]:
    array, fill, count = placement.array, placement.array.fill, placement.count
    memory = f"{array.name}_memory"
    where = f"(void *){array.name}" if array.layout == "global" else f"malloc({count} * sizeof *{memory})"
    limit = lift(fill.limit).range(values)[1]
    lines = [
        f"{array.element} *{memory} = {where};",
        f"FILL({memory}, {count}, {fill.low}, {limit}, {fill.divisor}, {int(fill.ascending)});",
    ]
    if hostile and array.element in REALS and c.chance(f"{array.name}.nan", 0.04):
        lines.append(f"{memory}[{count * c.integer(f'{array.name}.where', 0, 15) // 16}] = NAN;")
    return lines


def _declarations(f: Function, fixed: dict[str, list[int]]) -> str:
    before = [f"static {size.type} {size.name};" for size in f.sizes if size.is_global]
    parameters = [f"{size.type} {size.name}" for size in f.sizes if not size.is_global]
    parameters += [f"{f.element} {name}" for name in f.scalars]
    parameters += dict.fromkeys(f"int {name}" for a in f.arrays if a.layout != "struct" for name in _stride_names(a))
    for a in f.arrays:
        tag, brackets = f"struct {f.name}_{a.name}", [f"[{extent}]" for extent in fixed[a.name]]
        match a.layout:
            case "global":
                before.append(f"static {a.element} {a.name}{''.join(brackets)};")
            case "global pointer":
                before.append(f"{a.pointee} *{a.name};")
            case "struct":
                before.append(f"{tag} {{ int length, stride; {a.element} *data; }};")
                parameters.append(f"const {tag} *{a.name}")
            case "records":
                before.append(f"{tag} {{ {a.element} other, value; }};")
                parameters.append(f"{'const ' * a.const}{tag} *{a.name}")
            case "fixed":
                parameters.append(f"{a.element} {a.name}[]{''.join(brackets[1:])}")
            case "vla":
                parameters.append(f"{a.element} {a.name}[]{''.join(f'[{name}]' for name in _stride_names(a)[::-1])}")
            case "rows":
                parameters.append(f"{a.pointee} **{a.name}")
            case _:
                parameters.append(f"{a.pointee} *{'restrict ' * a.restrict}{a.name}")
    return "\n".join([*before, *f.definitions.values(), f"void {f.name}({', '.join(parameters) or 'void'})"])
