"""The many ways to lay out an array, and to reach its elements."""

from dataclasses import dataclass, field, replace
from itertools import pairwise

from fuzz.function import Function
from fuzz.index import ONE, ZERO, Index, lift

LAYOUTS = {
    1: {"flat": 14, "strided": 2, "struct": 1, "global": 1, "global pointer": 1, "records": 1, "accessor": 1},
    2: {"flat": 8, "packed": 6, "fixed": 2, "vla": 2, "rows": 2, "struct": 2, "macro": 1, "accessor": 1, "global": 1},
    3: {"flat": 3, "packed": 3, "vla": 2, "fixed": 1, "macro": 1, "global": 1},
}
CPP_LAYOUTS = {1: {}, 2: {"nested": 9, "matrix": 6, "view": 2, "vla": 0}, 3: {"nested": 3, "vla": 0}}
HOLDERS = {"pointer": 3, "vector": 8, "vector, checked": 1, "span": 2, "valarray": 1}
"""How C++ passes a flat or a packed array."""
WALKS = {"subscripts": 14, "row pointer": 3, "bumped pointer": 2, "running index": 1}
BRACKETED = ("fixed", "vla", "rows", "global", "nested")
CLASSES = ("matrix", "view")
SWAPPABLE = ("flat", "packed", "strided", "rows", "macro", "accessor", "global pointer", "nested", *CLASSES)


@dataclass(frozen=True)
class Fill:
    """Random integers from `low` to below `limit`, over `divisor`; or, if `ascending`, running sums of them."""

    low: int = -3
    limit: Index | int = 5
    divisor: int = 1
    ascending: bool = False


@dataclass
class Array:
    function: Function
    name: str
    element: str
    layout: str
    strides: tuple[Index, ...]
    written: bool
    fill: Fill
    transposed: bool = False
    walk: str = "subscripts"
    const: bool = False
    restrict: bool = False
    private: bool = False
    """No two of its elements share memory with each other or with another array, so its values stay in bounds."""
    holder: str = "pointer"
    swappable: bool = False
    lengths: tuple[Index, ...] | None = None
    """Those of a vector whose own `size()` matters."""
    ragged: bool = False
    """Its rows may be shorter."""
    subscripts: list[tuple[Index, ...]] = field(default_factory=list)
    """Every access so far, from which the caller works out the extents."""

    @property
    def rank(self) -> int:
        return len(self.strides)

    @property
    def pointee(self) -> str:
        return "const " * self.const + self.element

    @property
    def owner(self) -> str:
        """The type of the C++ object that owns the elements, if there is one."""
        if self.layout == "nested":
            return f"Table<{self.element}>" if self.rank == 2 else f"std::vector<Table<{self.element}>>"
        if self.layout == "matrix":
            return f"Matrix<{self.element}>"
        kind = self.holder.partition(",")[0]
        return f"std::{kind}<{self.element}>" if kind in ("vector", "valarray") else ""

    @property
    def base(self) -> str:
        if self.holder == "valarray":
            return f"(&{self.name}[0])"
        if self.holder != "pointer" or self.layout in CLASSES:
            return f"{self.name}.data()"
        return f"{self.name}->data" if self.layout == "struct" else self.name

    def __getitem__(self, key: Index | int | tuple[Index | int, ...]) -> str:
        subscripts = self._note(key)
        block = self.function.blocks[-1]
        walked = self._walked(subscripts, *block.motion) if block.motion and self.walk != "subscripts" else None
        return walked or self._direct(subscripts)

    def line(self, key: tuple[Index, ...], counter: Index, first: Index) -> tuple[str, Index] | None:
        """A pointer to the element at which `counter` is `first`, and the distance to the next, if it is even."""
        return self._line(self._note(key), counter, first)

    def twin(self, name: str) -> "Array":
        """Another array of the same shape, which may be swapped with this one."""
        twin = replace(self, name=f"{self.function.name}_{name}" if self.layout == "global pointer" else name)
        self.function.arrays.append(twin)
        return twin

    def _note(self, key: Index | int | tuple[Index | int, ...]) -> tuple[Index, ...]:
        subscripts = tuple(map(lift, key if isinstance(key, tuple) else (key,)))[:: -1 if self.transposed else 1]
        self.subscripts.append(subscripts)
        return subscripts

    def _offset(self, subscripts: tuple[Index, ...]) -> Index:
        return sum((index * stride for index, stride in zip(subscripts, self.strides, strict=True)), ZERO)

    def _direct(self, subscripts: tuple[Index, ...]) -> str:
        if self.layout in CLASSES and not self.function.choices.chance(f"{self.name}.brackets", 0.3):
            return "{}({}, {})".format(self.name, *subscripts)
        if self.layout in (*BRACKETED, *CLASSES):
            return self.name + "".join(map(self._subscript, subscripts))
        if self.holder != "pointer":
            return self.name + self._subscript(self._offset(subscripts))
        if self.layout == "records":
            return f"{self.name}[{subscripts[0]}].value"
        if self.layout not in ("macro", "accessor"):
            return f"{self.base}[{self._offset(subscripts)}]"
        arguments = ", ".join(map(str, [self.name, *self.strides[:-1], *subscripts]))
        if self.layout == "macro":
            return f"AT{self.rank}({arguments})"
        template = [
            "static $T *@($T *v, long i) { return &v[i]; }",
            "static inline $T *@($T *m, long stride, long i, long j) { return m + i * stride + j; }",
        ][self.rank - 1]
        return f"(*{self.function.helper(f'{self.name}_at', template, T=self.pointee)}({arguments}))"

    def _subscript(self, index: Index) -> str:
        return f".at({index})" if self.holder.endswith("checked") else f"[{index}]"

    def _row(self, subscripts: tuple[Index, ...], counter: Index) -> str | None:
        if self.layout in ("records", "strided") or any(index.slope(counter) != ZERO for index in subscripts[:-1]):
            return None
        if self.layout in BRACKETED:
            return (
                self.name + "".join(f"[{index}]" for index in subscripts[:-1]) + ".data()" * (self.holder != "pointer")
            )
        return _plus(self.base, self._offset((*subscripts[:-1], ZERO)))

    def _line(self, subscripts: tuple[Index, ...], counter: Index, first: Index) -> tuple[str, Index] | None:
        if self.layout in (*BRACKETED, "records"):
            base, offset = self._row(subscripts, counter), subscripts[-1]
        else:
            base, offset = self.base, self._offset(subscripts)
        slope = offset.slope(counter)
        if base is None or slope is None or slope == ZERO:
            return None
        if any(index.at(counter, first).unsigned for index in subscripts):
            self.function.non_negative += [index.at(counter, first) for index in subscripts]
        return _plus(base, offset.at(counter, first)), slope

    def _walked(self, subscripts: tuple[Index, ...], counter: Index, first: Index, step: int) -> str | None:
        f, block = self.function, self.function.blocks[-1]
        if self.walk == "row pointer":
            if self.rank == 1 or not (row := self._row(subscripts, counter)):
                return None
            name = f.fresh("row")
            if self.layout == "nested" and f.choices.chance(f"{self.name}.row references", 0.7):
                block.hoisted.append(f"auto &{name} = {row.removesuffix('.data()')};")
            else:
                block.hoisted.append(f"{self.pointee} *{name} = {row};")
            f.features.add(f"access: {self.walk}")
            return f"{name}[{subscripts[-1]}]"
        # A bumped pointer ends up outside the data, and a global array has no margin for that.
        if self.layout == "global" or not (line := self._line(subscripts, counter, first)):
            return None
        if self.walk == "running index" and self.layout not in BRACKETED:
            name = f.fresh("at")
            block.hoisted.append(f"long {name} = {self._offset(subscripts).at(counter, first)};")
            walk, text = "running index", f"{self.base}[{name}]"
        else:
            name = f.fresh("p")
            if self.holder.startswith(("vector", "span")) and f.choices.chance(f"{self.name}.iterators", 0.7):
                block.hoisted.append(f"auto {name} = {line[0].replace('.data()', '.begin()', 1)};")
            else:
                block.hoisted.append(f"{self.pointee} *{name} = {line[0]};")
            walk, text = "bumped pointer", f"*{name}"
        sign, distance = "+" if step > 0 else "-", line[1] * abs(step)
        block.bumps.append(f"{name}{sign}{sign}" if distance == ONE else f"{name} {sign}= {distance}")
        f.features.add(f"access: {walk}")
        return text


def array(
    f: Function,
    name: str,
    shape: int | tuple[Index, ...],
    *,
    written: bool = False,
    element: str = "",
    fill: Fill | None = None,
    swappable: bool = False,
    private: bool = False,
) -> Array:
    """Add an array parameter, given its rank or, so that it may be packed, its extents."""
    c = f.choices.within(name)
    rank = shape if isinstance(shape, int) else len(shape)
    options = {
        layout: weight
        for layout, weight in (LAYOUTS[rank] | (CPP_LAYOUTS[rank] if f.dialect.cpp else {})).items()
        if weight and (layout != "packed" or not isinstance(shape, int)) and (not swappable or layout in SWAPPABLE)
    }
    mixed = f.choices.chance("mixed layouts", 0.3)
    layout = f.feature("layout", options, f"{name}.layout" if mixed else f"layout{rank}")
    transposed = rank > 1 and f.feature("major", {"row": 4, "column": 1}, f"{name}.major") == "column"
    element, holder = element or f.element, _holder(f, layout, f"{name}.holder" if mixed else "")
    made = Array(
        function=f,
        name=f"{f.name}_{name}" if layout.startswith("global") else name,
        element=element,
        layout=layout,
        strides=_strides(name, layout, rank, () if isinstance(shape, int) else shape[:: -1 if transposed else 1]),
        written=written,
        fill=fill or (Fill(0, 1 << 30) if element.startswith("unsigned") else Fill()),
        transposed=transposed,
        walk=c.weighted("walk", WALKS),
        const=not written and layout not in ("fixed", "vla", "global") and c.chance("const", 0.7),
        restrict=layout in ("flat", "packed") and holder == "pointer" and not swappable and c.chance("restrict", 0.05),
        private=private or f.dialect.openmp,
        holder=holder,
        swappable=swappable,
    )
    f.arrays.append(made)
    return made


def vector(
    f: Function,
    name: str,
    *lengths: Index,
    written: bool = False,
    element: str = "",
    ragged: bool = False,
    private: bool = False,
) -> Array:
    """A `std::vector`, or a vector of them, of exactly these lengths."""
    layout = "flat" if len(lengths) == 1 else "nested"
    made = Array(f, name, element or f.element, layout, _strides(name, layout, len(lengths), ()), written, Fill())
    f.arrays.append(
        made := replace(made, const=not written, private=private, holder="vector", lengths=lengths, ragged=ragged)
    )
    return made


def index_array(f: Function, name: str, fill: Fill) -> Array:
    element = "int" if fill.ascending else f.choices.pick(f"{name}.type", ["int", "long", "unsigned char", "short"])
    made = Array(f, name, element, "flat", (ONE,), False, fill, const=True, private=True, holder=_holder(f, "flat"))
    f.arrays.append(made)
    return made


def rotate(f: Function, *twins: Array) -> None:
    """Give each array the memory of the next, and the last that of the first."""
    names = [twin.name for twin in twins]
    if f.dialect.cpp and (twins[0].holder != "pointer" or twins[0].layout in CLASSES or f.choices.chance("swaps", 0.5)):
        own = twins[0].holder.startswith("vector") and f.choices.chance("own swap", 0.5)
        f.emit(*(f"{a}.swap({b});" if own else f"std::swap({a}, {b});" for a, b in pairwise(names)))
        return
    f.emit(f"{twins[0].element} {'**' if twins[0].layout == 'rows' else '*'}old = {names[0]};")
    f.emit(*(f"{name} = {source};" for name, source in zip(names, [*names[1:], "old"], strict=True)))


def _holder(f: Function, layout: str, key: str = "") -> str:
    if not f.dialect.cpp:
        return "pointer"
    if layout == "nested":
        return "vector, checked" if f.choices.chance("checked rows", 0.1) else "vector"
    if layout == "global":
        return "array"
    return f.feature("holder", HOLDERS, key) if layout in ("flat", "packed") else "pointer"


def _strides(name: str, layout: str, rank: int, shape: tuple[Index, ...]) -> tuple[Index, ...]:
    if layout == "strided":
        return (Index("size", text=f"inc{name}"),)
    widths = [Index("size", text=text) for text in (f"ld{name}", f"height{name}")]
    if layout == "packed":
        widths = list(shape[:0:-1])
    elif layout == "struct":
        widths = [Index("size", text=f"{name}->stride")]
    elif layout in CLASSES:
        widths = [Index("size", text=f"{name}.stride()")]
    if rank == 3 and layout == "macro":
        return Index("size", text=f"plane{name}"), widths[0], ONE
    return (widths[1] * widths[0], widths[0], ONE) if rank == 3 else (widths[0], ONE)[-rank:]


def _plus(pointer: str, offset: Index) -> str:
    return pointer if offset == ZERO else f"{pointer} + ({offset})" if offset.operands else f"{pointer} + {offset}"
