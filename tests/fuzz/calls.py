"""Finishes a function: its signature, and a driver that calls it on buffers just large enough."""

from dataclasses import dataclass, field
from math import prod

from fuzz.arrays import CLASSES, Array
from fuzz.choices import Choices
from fuzz.function import REALS, Function, indented
from fuzz.index import Values, lift
from fuzz.signature import Signature, signature, stride_names
from loopwright.options import VARIANTS

CALLS = 3
"""The first is friendly. The others try empty loops, overlapping arguments, short rows and NaN."""
_SHAREABLE = (
    "flat",
    "packed",
    "strided",
    "struct",
    "macro",
    "accessor",
    "global pointer",
    "vla",
    "fixed",
    "rows",
    "nested",
    *CLASSES,
)


@dataclass(frozen=True)
class Nest:
    """One generated function. `NAME_calls()` calls it and prints all that it may have changed."""

    name: str
    declarations: str
    body: str
    driver: str
    tolerance: float
    features: frozenset[str]
    variant: int | None = None
    """For `LOOPWRIGHT_VARIANT`."""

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
    driver, head = [], signature(f, fixed)
    for number, ((c, hostile), values) in enumerate(zip(calls, sizes, strict=True)):
        placements = [
            _place(a, c, hostile, values, fixed[a.name] if a.layout in ("fixed", "global") else extents[a.name][number])
            for a in f.arrays
        ]
        if roomy:
            _add_margins(placements, (max(values.values()) + 8) ** 2)
        if hostile:
            _overlap(placements, c)
        driver += ["{", *indented(_call(f, head, c, hostile, values, placements)), "}"]
    return Nest(
        name=f.name,
        declarations=head.declarations,
        body=head.body,
        driver="\n".join([f"DRIVER void {f.name}_calls(void) {{", *indented(driver), "}"]),
        tolerance=1e-4 if any("float" in each for each in (f.element, *(a.element for a in f.arrays))) else 1e-9,
        features=frozenset(f.features),
        variant=f.choices.integer("variant", 0, len(VARIANTS) - 1) if f.choices.chance("has a variant", 0.3) else None,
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
    if array.lengths:
        return [length.range(values)[0] for length in array.lengths]
    least = max(values.values()) + 8 if roomy else 1
    return [
        max([least, *(subscripts[axis].range(values)[1] + 1 for subscripts in array.subscripts)])
        for axis in range(array.rank)
    ]


def _place(array: Array, c: Choices, hostile: bool, values: Values, extents: list[int]) -> _Placement:
    if array.lengths or array.layout == "nested":
        return _Placement(array, extents, extents[-1], prod(extents), 0)
    names, hostile = stride_names(array), hostile and not array.private
    c = c.within(names[0] if names else array.name)  # Twins have the same strides.
    width = extents[-1]
    if array.layout not in ("fixed", "global"):
        width += c.weighted("padding", {0: 3, 1: 1, 5: 1})
    if (
        hostile
        and array.layout in ("flat", "struct", "macro", "accessor", "rows", *CLASSES)
        and c.chance("short rows", 0.1)
    ):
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
    margin = 4 * max(map(abs, strides)) * (walks_off and array.layout not in ("global", "records") and not array.owner)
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
        (host, guest) for host in free for guest in free if host is not guest and _may_share(host.array, guest.array)
    ]
    if not pairs or not c.chance("overlap", 0.4):
        return
    host, guest = c.pick("overlapping", pairs)
    if guest.array.owner:
        _share_object(host, guest)
        return
    shift = c.pick("shift", [0, 1, -1, 3, host.width, host.count // 2, host.count - 1, host.count, 1 - guest.count])
    shift = max(shift, guest.origin) if host.array.owner else shift
    start = host.origin + shift - guest.origin
    host.origin, host.count = host.origin + max(0, -start), host.count + max(0, -start)
    guest.host, guest.origin = host, host.origin + shift
    host.count = max(host.count, max(0, start) + guest.count)


def _may_share(host: Array, guest: Array) -> bool:
    if (
        not host.written
        or host.element != guest.element
        or (host.lengths, host.ragged) != (guest.lengths, guest.ragged)
    ):
        return False
    if guest.owner:  # A swap would leave any other than a twin with too few elements.
        twins = host.subscripts is guest.subscripts
        return host.owner == guest.owner and (twins or not (host.swappable or guest.swappable))
    return host.layout != "nested"


def _share_object(host: _Placement, guest: _Placement) -> None:
    guest.host, host.count = host, max(host.count, guest.count)
    if host.array.layout in ("nested", "matrix"):
        host.extents = [max(pair) for pair in zip(host.extents, guest.extents, strict=True)]
        host.width = host.extents[-1]
        host.count = prod(host.extents)


def _call(
    f: Function, head: Signature, c: Choices, hostile: bool, values: Values, placements: list[_Placement]
) -> list[str]:
    owners = [placement for placement in placements if not placement.host]
    lines = [line for placement in owners for line in _buffer(placement, c, hostile, values)]
    lines += [f"{size.name} = {values[size.name]};" for size in f.sizes if size.passing == "globals"]
    arguments = [size.argument(values[size.name]) for size in f.sizes if size.passing != "globals"]
    arguments += [_scalar(f, c, name, hostile, owners if head.scalars_by_reference else []) for name in f.scalars]
    loose = (p for p in placements if p.array.layout not in ("struct", *CLASSES))
    arguments += map(str, {name: value for p in loose for name, value in p.numbers.items()}.values())
    for p in placements:
        if p.array.layout == "global pointer":
            lines.append(f"{p.array.name} = {p.pointer};")
        elif p.array.layout == "struct":
            fields = f"{p.extents[0]}, {p.width}, {p.pointer}"
            lines.append(f"struct {f.name}_{p.array.name} {p.array.name}_head = {{{fields}}};")
            arguments.append(f"&{p.array.name}_head")
        elif p.array.layout != "global":
            arguments.append(_argument(p, c, hostile))
    lines += ["fuzz_begin();", head.call(arguments), "fuzz_end();"]
    return lines + [_show(placement) for placement in owners]


def _scalar(f: Function, c: Choices, name: str, hostile: bool, within: list[_Placement]) -> str:
    """A constant or, for a reference, perhaps an element that the function writes."""
    hosts = [
        p for p in within if p.array.written and p.array.element == f.element and p.count and p.array.layout != "nested"
    ]
    hosts = [p for p in hosts if not (p.array.private or p.array.restrict)]
    if hostile and hosts and c.chance(f"{name}.aliased", 0.5):
        host = c.pick(f"{name}.host", hosts)
        return f"{host.array.name}_memory[{host.count * c.integer(f'{name}.where', 0, 7) // 8}]"
    return f"({f.element})({f.constant(c.pick(name, [2, 0.5, -1, *[0, 1] * hostile]))})"


def _argument(p: _Placement, c: Choices, hostile: bool) -> str:
    array = p.array
    if array.owner:
        return f"{(p.host or p).array.name}_object"
    if array.holder == "span":
        return f"std::span<{array.pointee}>({p.pointer}, {(p.host or p).count - p.origin})"
    if array.layout == "view":
        return f"View<{array.pointee}>{{{p.pointer}, {p.width}}}"
    if array.layout == "rows":
        shared = 1.5 * (hostile and not array.private)
        order = c.weighted(f"{array.name}.rows", {"IN_ORDER": 6, "REVERSED": 1, "SCATTERED": 1, "SHARED": shared})
        return f"UNTYPED(fuzz_rows({p.pointer}, {p.extents[0]}, {p.width} * sizeof({array.element}), {order}))"
    return f"UNTYPED({p.pointer})"


def _buffer(placement: _Placement, c: Choices, hostile: bool, values: Values) -> list[str]:
    array, fill, count = placement.array, placement.array.fill, placement.count
    memory, owner, lines = f"{array.name}_memory", f"{array.name}_object", []
    if array.layout == "global":
        where = f"UNTYPED(&{array.name})"
    elif not array.owner or array.layout == "nested":
        where = f"UNTYPED(malloc({count} * sizeof *{memory}))"
    elif array.holder == "valarray":
        where, lines = f"&{owner}[0]", [f"{array.owner} {owner}({count});"]
    elif array.layout == "matrix":
        where, lines = f"{owner}.data()", [f"{array.owner} {owner}({count}, {placement.width});"]
    else:
        spare = c.weighted(f"{array.name}.spare", {0: 3, 20000: 3, 9: 1}) if array.lengths else 0
        where, lines = f"{owner}.data()", [f"auto {owner} = fuzz_vector<{array.element}>({count}, {spare});"]
    limit = lift(fill.limit).range(values)[1]
    lines += [
        f"{array.element} *{memory} = {where};",
        f"FILL({memory}, {count}, {fill.low}, {limit}, {fill.divisor}, {int(fill.ascending)});",
    ]
    if hostile and count and array.element in REALS and c.chance(f"{array.name}.nan", 0.04):
        lines.append(f"{memory}[{count * c.integer(f'{array.name}.where', 0, 15) // 16}] = NAN;")
    if array.layout == "nested":
        others = {"RAGGED": 2, "LAST_SHORT": 1} if array.ragged else {} if array.lengths else {"LONGER": 2}
        form = c.weighted(f"rows of {len(others)}", {"EVEN": 4} | (others if hostile else {}))
        lines.append(f"auto {owner} = fuzz_table({memory}, {form}, {', '.join(map(str, placement.extents))});")
    return lines


def _show(placement: _Placement) -> str:
    array, owner = placement.array, f"{placement.array.name}_object"
    if array.holder.startswith("vector"):
        return f"SHOW_ROWS({owner});"
    if array.owner:
        return f"SHOW({f'&{owner}[0]' if array.holder == 'valarray' else f'{owner}.data()'}, {owner}.size());"
    return f"SHOW({array.name}_memory, {placement.count});"
