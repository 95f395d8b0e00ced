"""Elementary functions as C and as Python. Each output element depends on where each input element is."""

from dataclasses import dataclass

import numpy as np

from loopwright.model.formula import Formula, product
from loopwright.model.language import C_TYPES

TYPES = ("uint8", "uint8", "uint16", "uint32", "uint64", "int32", "float32", "float64")
SMALL = 251
"""Signed and floating values are whole, and stay below this, so that their sums are exact in any order."""


@dataclass(frozen=True)
class Function:
    name: str
    inputs: dict
    outputs: dict
    parameters: tuple
    style: str
    """`sum` and `horner` have loops. `straight` is `sum` written out."""
    salt: int

    def __call__(self, *arguments):
        given = dict(zip(self.parameters, arguments, strict=True))
        for n, name in enumerate(self.outputs):
            j = np.arange(len(given[name]), dtype=np.uint64)
            total = j + self.salt + n
            for k, key in enumerate(self.inputs):
                values = given[key].astype(np.uint64)
                if self.style == "horner":
                    for value in values:
                        total = total * 31 + value
                else:
                    total += _weight(np.arange(len(values), dtype=np.uint64), j[:, None], k + n) @ values
            total %= 1 << 32
            given[name][:] = total if self.outputs[name].type.startswith("u") else total % SMALL

    @property
    def source(self):
        declared = {name: f"const {C_TYPES[it.type]} *{name}" for name, it in self.inputs.items()}
        declared |= {name: f"{C_TYPES[it.type]} *{name}" for name, it in self.outputs.items()}
        body = self._written_out if self.style == "straight" else self._loops
        lines = [line for n, name in enumerate(self.outputs) for line in body(n, name)]
        head = f"void {self.name}({', '.join(declared.get(it, f'long {it}') for it in self.parameters)})"
        return "\n".join([head + " {", *(f"    {line}" for line in lines), "}\n"])

    @property
    def _total_type(self):
        types = {it.type for it in self.inputs.values()}
        return "double" if self.style != "horner" and types and types <= {"float32", "float64"} else "uint32_t"

    def _stored(self, name, total):
        port = self.outputs[name]
        return f"({C_TYPES[port.type]})((uint32_t){total}{'' if port.type.startswith('u') else f' % {SMALL}'})"

    def _loops(self, n, name):
        cast = f"({self._total_type})"
        yield f"for (long j = 0; j < {count(self.outputs[name])}; j++) {{"
        yield f"    {self._total_type} total = {cast}(j + {self.salt + n});"
        for k, (key, port) in enumerate(self.inputs.items()):
            weighted = f"total += {cast}{key}[i] * {cast}(1 + (3 * i + i * j + 5 * j + {k + n}) % 13)"
            step = f"total = total * 31 + {cast}{key}[i]" if self.style == "horner" else weighted
            yield f"    for (long i = 0; i < {count(port)}; i++) {step};"
        yield f"    {name}[j] = {self._stored(name, 'total')};"
        yield "}"

    def _written_out(self, n, name):
        for j in range(count(self.outputs[name]).value):
            terms = [
                f"{_weight(i, j, k + n)} * ({self._total_type}){key}[{i}]"
                for k, (key, port) in enumerate(self.inputs.items())
                for i in range(count(port).value)
            ]
            total = " + ".join([str(j + self.salt + n), *terms])
            yield f"{name}[{j}] = {self._stored(name, f'({total})')};"


def count(port):
    return product(map(Formula.of, port.shape))


def random_array(generator, shape, dtype):
    limit = int(np.iinfo(dtype).max) + 1 if dtype.startswith("u") else SMALL
    return np.asarray(generator.integers(0, limit, shape, dtype=np.uint64)).astype(dtype)


def _weight(i, j, shift):
    return 1 + (3 * i + i * j + 5 * j + shift) % 13
