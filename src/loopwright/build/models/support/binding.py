"""An array model's library, as a function of NumPy arrays. It needs NumPy, and not Loopwright."""

import ctypes
import operator
import os
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

# These mirror `ports.h`.
_MOST_AXES, _UNKNOWN, _MESSAGE = 64, -(1 << 63), 4096


class _Shape(ctypes.Structure):
    _fields_ = (("rank", ctypes.c_long), ("extents", ctypes.c_long * _MOST_AXES))


class _Size(ctypes.Structure):
    _fields_ = (("name", ctypes.c_char_p), ("usual", ctypes.c_long), ("is_fixed", ctypes.c_int))


class _Port(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_char_p) for name in ("name", "type", "declared")),
        *((name, ctypes.c_int) for name in ("rank", "first_axis", "is_stream")),
    )


class _Interface(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_int) for name in ("sizes", "inputs", "ports")),
        ("size", ctypes.POINTER(_Size)),
        ("port", ctypes.POINTER(_Port)),
        ("extent", ctypes.c_void_p),
        ("rounds", ctypes.c_char_p),
        ("call", ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)),
        ("fault", ctypes.CFUNCTYPE(ctypes.c_char_p, ctypes.c_int)),
    )


class FaultError(ValueError):
    """The model refused its sizes, or found too little memory. It has written nothing."""


class Function:
    """`f(a, b)` or `f(a=a, b=b, LIMIT=50)` returns the output, or a tuple of several. Sizes come from the inputs.

    Raises `TypeError` for a wrong name or type, `ValueError` for a wrong shape, and `FaultError`.
    """

    def __init__(self, library: str | os.PathLike[str], symbol: str) -> None:
        self._library = ctypes.CDLL(os.fspath(library))
        self._model = model = _Interface.in_dll(self._library, symbol)
        self._ports = {os.fsdecode(it.name): it for it in model.port[: model.ports]}
        self.inputs = tuple(self._ports)[: model.inputs]
        self.outputs = tuple(self._ports)[model.inputs :]
        self.sizes = tuple(os.fsdecode(it.name) for it in model.size[: model.sizes])

    def __repr__(self) -> str:
        inputs, outputs = (", ".join(map(self._described, names)) for names in (self.inputs, self.outputs))
        return f"<model ({inputs}) -> ({outputs})>"

    def __call__(self, /, *inputs: ArrayLike, **named: Any) -> Any:
        if len(inputs) > len(self.inputs):
            raise TypeError(f"{len(inputs)} inputs were given to {self!r}")
        arrays = dict(zip(self.inputs, inputs, strict=False))
        sizes = {it: named.pop(it) for it in self.sizes if it in named and it not in self._ports}
        if twice := arrays.keys() & named.keys():
            raise TypeError(f"the input `{min(twice)}` is given twice")
        outputs = tuple(self.call(arrays | named, sizes).values())
        return outputs[0] if len(outputs) == 1 else outputs

    def call(self, arrays: Mapping[str, ArrayLike], sizes: Mapping[str, int] | None = None) -> dict[str, NDArray[Any]]:
        """The outputs by name. Those that are among `arrays` are filled in place, and the others are new."""
        sizes = sizes or {}
        if strangers := [
            *(it for it in arrays if it not in self._ports),
            *(it for it in sizes if it not in self.sizes),
        ]:
            raise TypeError(f"`{strangers[0]}` is unknown to {self!r}, whose sizes are {list(self.sizes)}")
        if missing := [it for it in self.inputs if it not in arrays]:
            raise TypeError(f"the input {self._described(missing[0])} is missing")
        ready = [self._input(it, arrays[it]) for it in self.inputs]
        values = (ctypes.c_long * len(self.sizes))(*(_size(it, sizes.get(it)) for it in self.sizes))
        shapes = (_Shape * len(self._ports))(*(_Shape(it.ndim, it.shape) for it in ready))
        labels = (ctypes.c_char_p * len(ready))(*[b"the array"] * len(ready))
        message = ctypes.create_string_buffer(_MESSAGE)
        if self._library.lw_fit(ctypes.byref(self._model), values, shapes, labels, b"", message):
            raise ValueError(os.fsdecode(message.value))
        for name, shape in zip(self.outputs, shapes[len(ready) :], strict=True):
            ready.append(self._output(name, tuple(shape.extents[: shape.rank]), arrays.get(name), ready))
        if fault := self._model.call(values, (ctypes.c_void_p * len(ready))(*(it.ctypes.data for it in ready))):
            raise FaultError(os.fsdecode(self._model.fault(fault)))
        return dict(zip(self.outputs, ready[len(self.inputs) :], strict=True))

    def _described(self, name: str) -> str:
        return f"`{name}`: {os.fsdecode(self._ports[name].declared)}"

    def _input(self, name: str, given: ArrayLike) -> NDArray[Any]:
        """Python's numbers and lists take the port's type, if it is of their kind or wider. Arrays must have it."""
        array, wanted = np.asarray(given), np.dtype(self._ports[name].type.decode())
        widths = {"b": 0, "i": 1, "u": 1, "f": 2, "c": 3}
        if not hasattr(given, "dtype") and widths.get(array.dtype.kind, len(widths)) <= widths[wanted.kind]:
            array = np.array(given, wanted)
        if array.dtype.newbyteorder("=") != wanted:
            raise TypeError(f"the input {self._described(name)} cannot take {array.dtype.name}")
        return np.require(array, wanted, ("C_CONTIGUOUS", "ALIGNED"))

    def _output(self, name: str, shape: tuple[int, ...], given: object, others: list[NDArray[Any]]) -> NDArray[Any]:
        wanted = np.dtype(self._ports[name].type.decode())
        if given is None:
            return np.empty(shape, wanted)
        if not isinstance(given, np.ndarray) or given.dtype != wanted:
            raise TypeError(f"the output `{name}` must be an array of {wanted}")
        if given.shape != shape or not (given.flags.c_contiguous and given.flags.aligned and given.flags.writeable):
            raise ValueError(f"the output `{name}` must have the shape {list(shape)}, and be row-major and writable")
        if any(np.may_share_memory(given, other) for other in others):
            raise ValueError(f"the output `{name}` overlaps another array")
        return given


def _size(name: str, value: int | None) -> int:
    if value is not None and abs(operator.index(value)) >= -_UNKNOWN:
        raise ValueError(f"the size {name} is too large")
    return _UNKNOWN if value is None else operator.index(value)
