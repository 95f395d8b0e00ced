"""The definition of a model's results, evaluated one element at a time."""

import re

import numpy as np

from loopwright.model.formula import STREAM
from loopwright.model.language import Compound, Elementary, End
from loopwright.model.sizes import Sizes


def evaluate(model, inputs, functions, settings=None):
    """The top task's outputs, by port.

    Each of `functions` is called as the C function of its name is: with flat arrays and sizes, and fills its outputs.
    The length of a stream is `settings["*"]`, or else is read from an input that has a dimension of `*`.
    """
    ports = model.tasks[model.top].inputs
    streams = [np.shape(inputs[name])[it.shape.index(STREAM)] for name, it in ports.items() if STREAM in it.shape]
    sizes = Sizes(model, ({STREAM: streams[0]} if streams else {}) | dict(settings or {}))
    return _Evaluation(model, sizes, functions).task(model.top, {name: np.asarray(it) for name, it in inputs.items()})


def assert_same(found, expected):
    assert found.keys() == expected.keys()
    for name in expected:
        np.testing.assert_array_equal(found[name], expected[name], err_msg=name, strict=True)


def elements(tiler, shape, over, pattern, sizes):
    """A function from a repetition to the index of each element of its pattern, in row-major order."""
    origin, paving, fitting = tiler.spelt_out(len(shape), over, pattern)
    origin = sizes.values(origin)
    columns = [sizes.values(column) for column in (*paving, *fitting)]

    def element(point):
        steps = list(zip(point, columns, strict=True))
        return tuple((origin[axis] + sum(n * column[axis] for n, column in steps)) % shape[axis] for axis in axes)

    axes = range(len(shape))
    return lambda repetition: [element(repetition + index) for index in np.ndindex(*pattern)]


class _WrittenOnce:
    def __init__(self, name, shape, dtype):
        self.name, self.shape = name, shape
        self._values, self._is_written = np.zeros(shape, dtype), np.zeros(shape, bool)

    def write(self, indices, values):
        assert values.dtype == self._values.dtype, f"{self.name} is given {values.dtype}"
        for index, value in zip(indices, values.flat, strict=True):
            assert not self._is_written[index], f"{self.name}{list(index)} is written twice"
            self._values[index], self._is_written[index] = value, True

    def read(self):
        assert self._is_written.all(), f"{self.name}{np.argwhere(~self._is_written)[0].tolist()} is never written"
        return self._values


class _Evaluation:
    def __init__(self, model, sizes, functions):
        self.model, self.sizes, self.functions = model, sizes, functions
        self._shapes = {}

    def task(self, name, inputs):
        task = self.model.tasks[name]
        assert inputs.keys() == task.inputs.keys(), name
        for key, port in task.inputs.items():
            assert (inputs[key].dtype, inputs[key].shape) == (port.type, self.shape(port.shape)), f"{name}.{key}"
        if isinstance(task, Elementary):
            return self.elementary(task, inputs)
        return self.compound(name, task, inputs) if isinstance(task, Compound) else self.repeated(name, task, inputs)

    def shape(self, vector):
        if vector not in self._shapes:
            self._shapes[vector] = self.sizes.values(vector)
        return self._shapes[vector]

    def blank(self, name, port):
        return _WrittenOnce(name, self.shape(port.shape), port.type)

    def elementary(self, task, inputs):
        code = task.implementations[0]
        outputs = {name: np.zeros(self.shape(port.shape), port.type) for name, port in task.outputs.items()}
        arrays = {name: it.flatten() for name, it in inputs.items()} | {n: it.reshape(-1) for n, it in outputs.items()}
        names = task.ports if code.parameters is None else code.parameters
        self.functions[code.function](*(arrays[it] if it in arrays else self.sizes.value(it) for it in names))
        return outputs

    def compound(self, name, task, inputs):
        results = {"": inputs}

        def produced(end):
            if end.part not in results:
                ports = self.model.tasks[task.parts[end.part]].inputs
                arguments = {key: received(End(end.part, key), port) for key, port in ports.items()}
                results[end.part] = self.task(task.parts[end.part], arguments)
            return results[end.part][end.port]

        def received(end, port):
            array = self.blank(f"{name}.{end}", port)
            for link in (it for it in task.links if it.ends[1] == end):
                source = produced(link.ends[0])
                if link.reshape is None:
                    assert _squeezed(source.shape) == _squeezed(array.shape), f"{name}: {link.source} -> {link.target}"
                    array.write(np.ndindex(*array.shape), source)
                    continue
                over, pattern = self.shape(link.reshape.over), self.shape(link.reshape.pattern)
                reads = elements(link.reshape.source, source.shape, over, pattern, self.sizes)
                writes = elements(link.reshape.target, array.shape, over, pattern, self.sizes)
                for repetition in np.ndindex(*over):
                    array.write(writes(repetition), _gathered(source, reads(repetition), pattern))
            return array.read()

        return {key: received(End("", key), port) for key, port in task.outputs.items()}

    def repeated(self, name, task, inputs):
        inner, over = self.model.tasks[task.repeat], self.shape(task.over)
        outputs = {key: self.blank(f"{name}.{key}", port) for key, port in task.outputs.items()}
        patterns = {key: self.shape(port.shape) for key, port in inner.ports.items()}

        def ready(tilers, ports, arrays):
            return {
                key: (arrays[it.array], elements(it, arrays[it.array].shape, over, patterns[key], self.sizes))
                for key, it in tilers.items()
                if key in ports
            }

        reads = ready({**task.tilers, **task.defaults}, inner.inputs, inputs)
        writes, last_writes = ready(task.tilers, inner.outputs, outputs), ready(task.defaults, inner.outputs, outputs)
        space, results = set(np.ndindex(*over)), {}

        def moved(repetition, delay, sign):
            assert not delay.modulo
            return tuple(r + sign * d for r, d in zip(repetition, self.shape(delay.dependence), strict=True))

        def argument(key, repetition):
            if (delay := task.delays.get(key)) and (source := moved(repetition, delay, 1)) in space:
                return results[source][delay.source].reshape(patterns[key])
            array, indices = reads[key]
            return _gathered(array, indices(repetition), patterns[key])

        waiting = sorted(space, reverse=True)
        while waiting:
            if (repetition := waiting.pop()) in results:
                continue
            sources = [moved(repetition, it, 1) for it in task.delays.values()]
            if missing := [it for it in sources if it in space and it not in results]:
                assert len(waiting) <= 2 * len(space), f"the repetitions of {name} wait for each other"
                waiting += [repetition, missing[0]]
                continue
            arguments = {key: argument(key, repetition) for key in inner.inputs}
            results[repetition] = self.task(task.repeat, arguments)
            if task.condition and not self.holds(task.condition, arguments | results[repetition]):
                break

        for repetition, result in results.items():
            for key, (array, indices) in writes.items():
                array.write(indices(repetition), result[key])
            for key, (array, indices) in last_writes.items():
                delay = next((it for it in task.delays.values() if it.source == key), None)
                successor = moved(repetition, delay, -1) if delay else (repetition[0] + 1,)
                if successor not in results:
                    array.write(indices(repetition), result[key])
        return {key: array.read() for key, array in outputs.items()}

    def holds(self, condition, ports):
        python = re.sub(r"!(?!=)", " not ", condition).replace("&&", " and ").replace("||", " or ")
        names = {name: self.sizes.value(name) for name in self.model.sizes}
        return eval(python.strip(), names | {name: it.item() for name, it in ports.items() if it.size == 1})


def _gathered(array, indices, pattern):
    return np.array([array[index] for index in indices], array.dtype).reshape(pattern)


def _squeezed(shape):
    return () if shape == (1,) else shape
