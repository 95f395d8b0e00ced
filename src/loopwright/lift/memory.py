"""Reading and writing through pointers: to a variable's slots, to a parameter, or to an element of an array."""

from __future__ import annotations

from dataclasses import replace

from loopwright.ir import types
from loopwright.ir.affine import is_fixed
from loopwright.ir.build import cast, number
from loopwright.ir.expr import ONE, ZERO, Access, Array, Expr, Poly, Symbol
from loopwright.ir.kernel import Cell
from loopwright.ir.refusal import Declined
from loopwright.ir.tree import Assign, Block, Loop, Node, Undefine, branch
from loopwright.lift.appends import Appends
from loopwright.lift.copies import Copies, into_copy
from loopwright.lift.hindsight import Hindsight, Retry
from loopwright.lift.store import Store, as_value
from loopwright.lift.values import (
    Address,
    Choice,
    Copy,
    LocalArray,
    Lost,
    Object,
    Pointer,
    Record,
    Root,
    Row,
    Slot,
    Undefined,
    Value,
    either,
    field_name,
    is_reserved,
    leaves,
    moved,
    number_type,
)
from loopwright.source import syntax as s


class Memory:
    def __init__(self, store: Store, hindsight: Hindsight) -> None:
        self._store, self._trail, self._hindsight = store, store.trail, hindsight
        self.copies = Copies(store, hindsight)
        self.vectors: dict[str, s.Span] = {}
        """The arrays that hold the elements of the region's own vectors, and where each is made."""
        self.appends: Appends = {}
        self.retired: set[Root] = set()
        """Elements that were moved to another vector. That was done by copying, which a pointer to them would show."""
        self._matrices: set[Address] = set()
        self._tables: set[Symbol] = set()
        self._records: dict[Symbol, s.Type] = {}
        self._followed: dict[Cell, Object] = {}
        self._locals: dict[str, Array] = {}
        self._cleared: set[str] = set()

    def read(self, address: Address, type: s.Type, span: s.Span, field: str = "") -> Value:
        """The value at `address`. `field` names it, if it is a member of a struct."""
        value = self._read(address, type, span, field)
        if address in self._matrices and isinstance(value, Pointer) and isinstance(value.root, Symbol):
            self._tables.add(value.root)
        return value

    def has_even_rows(self, table: Symbol) -> bool:
        """Whether it is the start of a matrix whose rows are likely to be equally long, and stay so."""
        return table in self._tables and self._hindsight.even_rows and not self._hindsight.assigned

    def _read(self, address: Address, type: s.Type, span: s.Span, field: str) -> Value:
        _refuse_volatile(type, span)
        if type.kind in ("record", "array"):
            self.note_record(address, type)
            fields = leaves(type, span).items()
            return Record(tuple((at, self.read(moved(address, at), leaf, span, field)) for at, leaf in fields))
        if isinstance(address, Choice):
            with self._trail.block(certain=False) as notes:
                sides = [self.read(side, type, span, field) for side in (address.then, address.otherwise)]
            self._trail.emit(*notes)
            return either(address.test, sides[0], sides[1])
        self._refuse_retired(address, span)
        if isinstance(copy := address.root, Copy):
            with self.copies.reading(copy.copying):
                return into_copy(self.read(Pointer(copy.original, address.offset), type, span, field), copy.copying)
        if slot := self._slot(address, type, span, field):
            self._store.log.append((slot, False))
            value = self._store.get(slot, span)
            if isinstance(value, Undefined) and type.kind != "pointer":
                return number(0, number_type(type, span))
            return cast(value, number_type(type, span)) if isinstance(value, Expr) else value
        stored = types.POINTER if type.kind == "pointer" else number_type(type, span)
        if isinstance(root := address.root, Symbol) and not stored.floating:
            if self._is_parameter(cell := Cell(root, address.offset, stored)):
                return as_value(self._fetch(cell, self._label(cell, field)), stored)
            if type.kind == "pointer" and (entry := address.offset.divided(8)) is not None:
                return Pointer(Row(root, entry))
        if type.kind == "pointer":
            return Lost("a pointer is loaded from a place that depends on the data")
        access = self._access(address, stored, span)
        self._store.log.append((access.array, False))
        return access

    def write(self, address: Address, type: s.Type, value: Value, span: s.Span) -> None:
        _refuse_volatile(type, span)
        if isinstance(value, Record):
            layout = leaves(type, span)
            for at, field in value.fields:
                self.write(moved(address, at), layout[at], field, span)
        elif isinstance(address, Choice):
            self._write_either(address, type, value, span)
        elif isinstance(address.root, Copy):
            raise self.copies.needed(address.root.copying)
        elif slot := self._slot(address, type, span):
            self._store.log.append((slot, True))
            own = self._store.type_of(slot, span)
            self._store.set(slot, cast(value, number_type(own, span)) if isinstance(value, Expr) else value, span)
        elif isinstance(value, Expr):
            self._refuse_retired(address, span)
            target = self._access(address, number_type(type, span), span)
            self._store.log.append((target.array, True))
            self._trail.emit(Assign(target, cast(value, target.type), span))
        elif type.kind == "pointer" and (place := _place_of(address)) and (place[1].value is not None or self.appends):
            # The end of `rows[i]` is worth following. Other pointers that a subscript picks are swapped rows.
            raise Retry(replace(self._hindsight, assigned=self._hindsight.assigned | {place}))
        elif not isinstance(value, Undefined):
            raise _stored_pointer(span)

    def _write_either(self, address: Choice, type: s.Type, value: Value, span: s.Span) -> None:
        if type.kind == "pointer":
            raise _stored_pointer(span)
        sides = []
        for side in (address.then, address.otherwise):
            if isinstance(side, Pointer) and isinstance(side.root, Object):
                raise Declined("pointer", span, "which variable is assigned depends on a condition")
            with self._trail.block(certain=False) as nodes:
                self.write(side, type, value, span)
            sides.append(tuple(nodes))
        self._trail.emit(*branch(address.test, *sides))

    def _refuse_retired(self, address: Pointer, span: s.Span) -> None:
        if address.root in self.retired:
            raise Declined("pointer", span, "this points into a vector whose elements were moved to another")

    # Parameters

    def note_record(self, address: Address, type: s.Type) -> None:
        """Where one field of a struct can be read, all of them can."""
        # Rows of integers are more often lists of neighbours than those of a matrix.
        if (row := type.vector_of) and row.vector_of and row.vector_of.kind in ("float", "complex"):
            self._matrices.add(address)
        if isinstance(address, Pointer) and isinstance(root := address.root, Symbol) and address.offset == ZERO:
            self._records[root] = max(self._records.get(root, type), type, key=lambda each: each.size or 0)

    def _is_field(self, cell: Cell) -> bool:
        record = self._records.get(cell.base)
        return record is not None and cell.offset.value is not None and 0 <= cell.offset.value < (record.size or 0)

    def _is_parameter(self, cell: Cell) -> bool:
        if not cell.offset.invariant or (cell.base.name, cell.type.name) in self._hindsight.unsettled:
            return False
        is_there = self._trail.is_object(cell.base) or cell.base in self._trail.readable
        return self._trail.certain or (self._is_field(cell) and is_there)

    def _fetch(self, cell: Cell, label: str) -> Symbol:
        symbol = self._trail.derived(label, cell)
        if self._is_field(cell):
            self._trail.fields.add(symbol)
        self.note_fetched(cell)
        return symbol

    def note_fetched(self, cell: Cell) -> None:
        if self._is_field(cell):
            self._trail.readable.add(cell.base)

    def _label(self, cell: Cell, field: str) -> str:
        owner = self._trail.labels[cell.base]
        if self._is_field(cell):
            field = field_name(self._records[cell.base], cell.offset.constant_term).removeprefix(".")
            if not field and self._trail.is_object(cell.base):
                return owner
        return owner + (f"->{field}" if field and not is_reserved(field) else "[]")

    # Slots

    def _slot(self, address: Pointer, type: s.Type, span: s.Span, field: str = "") -> Slot | None:
        root = address.root
        if isinstance(root, Symbol) and type.kind == "pointer" and _place_of(address) in self._hindsight.assigned:
            cell = Cell(root, address.offset, types.POINTER)
            if not self._is_parameter(cell):
                raise _stored_pointer(span)
            owner = self._followed.setdefault(cell, Object(self._label(cell, field), type, None, (), True, cell))
            self._fetch(cell, owner.name)
            return owner, 0
        if not isinstance(root, Object):
            return None
        offset = address.offset.value
        is_local = root.variable and root.variable.storage == "automatic"
        if offset is None and is_local and root.type.kind in ("bool", "int", "float"):
            offset = 0  # It is used as an array of one. A global may be a linker's name for the start of more.
        own = None if offset is None else leaves(root.type, span).get(offset)
        if offset is None or own is None or (own.kind, own.size) != (type.kind, type.size):
            raise Declined("pointer", span, f"{root.name} is reached as an array, or as another type")
        _refuse_volatile(own, span)
        return root, offset

    # Elements

    def allocate(self, size: Poly, cleared: bool) -> Pointer:
        """Each call gives another array, so that one which outlives its iteration is not taken for the next."""
        name = self._trail.names.fresh("scratch")
        self._trail.emit(Undefine(name))
        if cleared:
            self._cleared.add(name)
        return Pointer(LocalArray(name, size, allocated=True))

    def allocate_vector(self, span: s.Span) -> Pointer:
        name = self._trail.names.fresh("vector")
        self._trail.emit(Undefine(name))
        self.vectors[name] = span
        return Pointer(LocalArray(name, None, allocated=True))

    def with_clearing(self, node: Node) -> Block:
        """Only its uses tell the type of what `calloc` gives, so its zeros are written in afterwards."""
        if not (isinstance(node, Undefine) and node.name in self._cleared and node.name in self._locals):
            return (node,)
        array = self._locals[node.name]
        counter = self._trail.counter("element", ZERO, last := array.extents[0] - 1, "in calloc()")
        return node, Loop((Assign(array[Poly.of(counter),], number(0, array.type)),), counter, ZERO, last)

    def _access(self, address: Pointer, type: types.Type, span: s.Span) -> Access:
        elements = address.offset.divided(type.size)
        if elements is None:
            raise Declined("pointer", span, f"this {type} is not a whole number of elements from its array's start")
        match address.root:
            case Symbol() as base:
                return self._store.array(base, type)[elements,]
            case Row(table, entry):
                return replace(self._store.array(table, type, "rows"), strides=(ZERO, ONE), table=True)[entry, elements]
            case LocalArray(name, size, allocated):
                extent = ONE if size is None else size.divided(type.size)
                if (
                    extent is None
                    or self._locals.setdefault(name, Array(name, type, None, (), (extent,), name)).type != type
                ):
                    raise Declined("unsupported-type", span, f"the local array {name} holds values of several types")
                if allocated and any(len(each) > 1 and not is_fixed(Poly(((each, 1),))) for each, _ in elements.terms):
                    reason = "this matrix is allocated inside the loop, so the loops that use it are taken one by one"
                    raise Declined("allocation", span, reason, "allocate it once, before the loop")
                return replace(self._locals[name], extents=(extent,))[elements,]
        raise AssertionError("an object has slots, not elements")


def _place_of(address: Pointer) -> tuple[str, Poly] | None:
    root, offset = address.root, address.offset
    return (root.name, offset) if isinstance(root, Symbol) and offset.invariant else None


def _stored_pointer(span: s.Span) -> Declined:
    return Declined("pointer", span, "a pointer is stored in memory", "keep the pointer in a local variable")


def _refuse_volatile(type: s.Type, span: s.Span) -> None:
    if type.volatile:
        raise Declined("volatile", span, "every access to a volatile object must happen, and in order")
