"""Random chains of filters, which can be fused far more often than random tasks can."""

from dataclasses import replace

from array_models import tilers
from array_models.tasks import Maker
from loopwright.model.formula import STREAM, Formula
from loopwright.model.language import Compound, Delay, Link, Model, Port, Repeated, Tiler


class PipelineMaker(Maker):
    def model(self):
        self.is_symbolic, is_stream = False, self.chance(0.15)
        sizes = {"N": 4} if self.chance(0.5) else {}
        extents = [4, 6, 12, *["3*N", "3*N/2", "2*N + 2"] * bool(sizes)]
        shape = [self.random.choice(extents) for _ in range(self.random.choice([1, 1, 2]))]
        inputs = {"x": Port("uint16", [STREAM] * is_stream + shape)}
        ends, flowing, exports, parts, links = dict(inputs), ["x"], [], {}, []
        for part in ["a", "b", "c"][: self.random.choice([2, 2, 3])]:
            sources = flowing + ["x"] * self.chance(0.2)
            parts[part] = self.filter([ends[it] for it in sources], ends[flowing[0]], parts.values())
            task = self.tasks[parts[part]]
            links += [Link(it, f"{part}.{port}") for it, port in zip(sources, task.inputs, strict=True)]
            ends |= (made := {f"{part}.{name}": port for name, port in task.outputs.items()})
            flowing = list(made)[: self.random.choice([1, 1, 2])]
            exports += [it for it in made if it not in flowing or self.chance(0.1)]
        outputs = {f"y{n}": it for n, it in enumerate(dict.fromkeys(flowing + exports))}
        links += [Link(it, name) for name, it in outputs.items()]
        top = self.add(Compound(inputs, {name: ends[it] for name, it in outputs.items()}, parts, links))
        used = Model(top, self.tasks).reachable()
        return Model(top, {name: self.tasks[name] for name in used}, sizes | {"M": 3} if sizes else {})

    def filter(self, ports, main, earlier):
        inputs = {f"x{n}": it for n, it in enumerate(ports)}
        extents = [Formula.of(it) for it in main.shape]
        steps = [self.random.choice([1, *(it for it in (2, 3) if _divides(it, extent))]) for extent in extents]
        over = [(extent / step).extent for extent, step in zip(extents, steps, strict=True)]
        if main.shape[0] != STREAM and self.chance(0.15):
            shorter = Formula.of(over[0]) - 1
            over[0] = shorter.extent if _divides(1, shorter) else 2
        arrays = [*inputs, *["x0"] * self.chance(0.2)]
        reads = [self.window(it, inputs[it], steps) for it in arrays]
        if earlier and self.chance(0.25) and len(ports) == 1:
            over, reads = self.retracing(self.tasks[list(earlier)[-1]])
        state = [Port("uint16")] * self.chance(0.15)
        blocks = [[self.random.choice([1, 1, 2, 3]) for _ in over] for _ in range(self.random.choice([1, 1, 2]))]
        results = [Port("uint16", [1 if it == STREAM else n for it, n in zip(over, b, strict=True)]) for b in blocks]
        repeat = self.loop_body([*(port for port, _ in reads), *state], 0, 1, [*results, *state])
        takes, gives = list(self.tasks[repeat].inputs), list(self.tasks[repeat].outputs)
        links, outputs = {name: tiler for name, (_, tiler) in zip(takes, reads, strict=False)}, {}
        for n, port in enumerate(results):
            shape, links[gives[n]] = self.blocks(f"y{n}", over, port.shape)
            outputs[f"y{n}"] = Port("uint16", shape)
        delays = {takes[-1]: Delay(gives[-1], [0] * (len(over) - 1) + [-1])} if state else {}
        defaults = dict.fromkeys(delays, Tiler("x0"))
        return self.add(Repeated(inputs, outputs, repeat, over, links, delays=delays, defaults=defaults))

    def window(self, array, port, steps):
        rank = len(port.shape)
        widths = [1 if it == STREAM else self.random.choice([1, 1, 2, 3, 4]) for it in port.shape]
        widths = [step if self.chance(0.4) else it for it, step in zip(widths, steps + widths, strict=False)]
        origin = [0 if it == STREAM else self.random.choice([0, 0, 0, -1, 1]) for it in port.shape]
        paving = [_along(n, rank, it * self.sign(port.shape[n % rank])) for n, it in enumerate(steps)]
        fitting = [_along(n, rank, self.sign(it)) for n, it in enumerate(port.shape)]
        return Port(port.type, widths), Tiler(array, origin, paving, fitting)

    def retracing(self, producer):
        """Reads just as the producer wrote, however that was."""
        port, tiler = next((port, it) for port, it in producer.tilers.items() if it.array == "y0")
        return list(producer.over), [(self.tasks[producer.repeat].outputs[port], replace(tiler, array="x0"))]

    def blocks(self, array, over, pattern):
        if self.chance(0.15):
            shape, (tiler,) = tilers.covering(self.random, array, over, pattern, is_plain=False)
            if len(shape) == len(over):
                return shape, tiler
        shape = [(Formula.of(it) * n).extent for it, n in zip(over, pattern, strict=True)]
        origin = [0 if it == STREAM else self.random.choice([0, 0, 0, 0, 1, -2]) for it in over]
        paving = [_along(n, len(over), it * self.sign(over[n])) for n, it in enumerate(pattern)]
        return shape, Tiler(array, origin, paving, [_along(n, len(over), self.sign(it)) for n, it in enumerate(over)])

    def sign(self, extent):
        return -1 if extent != STREAM and self.chance(0.12) else 1


def _divides(step, extent):
    return all((extent / step).given({"N": n}).value for n in (4, 6))


def _along(axis, rank, step):
    return [step * (n == axis) for n in range(rank)]
