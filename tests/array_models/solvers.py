"""Random loops over vectors of one length, in which states are often updated in place and neighbours share a nest."""

from array_models.tasks import Maker
from loopwright.model.language import Compound, Delay, Link, Model, Port, Repeated, Reshape, Tiler

VECTOR = Port("uint16", ["N"])


class SolverMaker(Maker):
    def model(self):
        ports = [VECTOR, *(self.value() for _ in range(self.random.randint(0, 2)))]
        top = self.loop(ports, depth=self.random.choice([1, 1, 2]))
        used = Model(top, self.tasks).reachable()
        return Model(top, {name: self.tasks[name] for name in used}, {"N": 4, "M": 3})

    def scalar(self):
        return Port("uint16", self.random.choice([[], [1]]))

    def value(self):
        return VECTOR if self.chance(0.75) else self.scalar()

    def alike(self, port):
        return VECTOR if port == VECTOR else self.scalar()

    def whole(self, array, port):
        """A tiler that gives every repetition all of the array, perhaps turned."""
        return Tiler(array, [1]) if port == VECTOR and self.chance(0.1) else Tiler(array)

    def loop(self, ports, depth):
        inputs = {f"x{n}": it for n, it in enumerate(ports)}
        starts = [name for name in inputs if name == "x0" or self.chance(0.8)]
        starts += self.random.sample(starts, self.chance(0.15))
        constants = [name for name in inputs if name not in starts or self.chance(0.15)]
        results = {f"y{n}": self.alike(inputs[it]) for n, it in enumerate(starts)}
        body = self.graph([self.alike(inputs[it]) for it in starts + constants], list(results.values()), depth)
        takes = list(self.tasks[body].inputs)
        delays, defaults = {}, {name: self.whole(name, port) for name, port in results.items()}
        for name, start, own in zip(takes, starts, results, strict=False):
            rivals = [it for it, port in results.items() if (port == VECTOR) == (inputs[start] == VECTOR)]
            delays[name] = Delay(self.random.choice(rivals) if self.chance(0.1) else own, [-1])
            defaults[name] = self.whole(start, inputs[start])
        tilers = {name: self.whole(it, inputs[it]) for name, it in zip(takes[len(starts) :], constants, strict=True)}
        outputs = {name: self.alike(port) for name, port in results.items()}
        for name in sorted(results.keys() - {it.source for it in delays.values()}):
            del defaults[name]
            outputs[name] = Port("uint16", [3, *results[name].shape])
            tilers[name] = Tiler(name, paving=[[1, *[0] * len(results[name].shape)]])
        return self.add(Repeated(inputs, outputs, body, [3], tilers, delays=delays, defaults=defaults))

    def graph(self, ports, wanted, depth):
        inputs, parts, links = {f"x{n}": it for n, it in enumerate(ports)}, {}, []
        ends = dict(inputs)

        def link(source, target):
            is_reshaped = ends[source] == VECTOR and self.chance(0.06)
            reverse = Reshape(["N"], [], Tiler("", [-1], [[-1]]), Tiler("", [0], [[1]]))
            links.append(Link(source, target, reverse if is_reshaped else None))

        def recent(like):
            known = [name for name, port in ends.items() if (port == VECTOR) == (like == VECTOR)]
            return known[-1] if self.chance(0.5) else self.random.choice(known)

        for n in range(self.random.randint(1, 5)):
            sources = [recent(VECTOR), *self.random.sample(list(ends), min(len(ends), self.random.randint(0, 2)))]
            parts[f"p{n}"] = self.step([self.alike(ends[it]) for it in sources], depth - 1)
            task = self.tasks[parts[f"p{n}"]]
            for source, name in zip(sources, task.inputs, strict=True):
                link(source, f"p{n}.{name}")
            ends |= {f"p{n}.{name}": port for name, port in task.outputs.items() if port.shape in [(), (1,), ("N",)]}
        outputs = {f"y{n}": it for n, it in enumerate(wanted)}
        for name, port in outputs.items():
            link(recent(port), name)
        return self.add(Compound(inputs, outputs, parts, links))

    def step(self, ports, depth):
        if depth and self.chance(0.4):
            return self.loop(ports, depth) if self.chance(0.6) else self.graph(ports, [VECTOR], depth)
        return self.elementary(ports, [self.value()], more=0) if self.chance(0.1) else self.sweep(ports)

    def sweep(self, ports):
        """Element by element, or over a window; perhaps with a running total."""
        inputs = {f"x{n}": it for n, it in enumerate(ports)}
        patterns = [Port("uint16", [2]) if self.chance(0.15) else self.scalar() for _ in ports]
        totals, results = int(self.chance(0.2)), [self.scalar() for _ in range(self.random.choice([1, 1, 2]))]
        states, sums = ([self.scalar()] * totals for _ in range(2))
        repeat = self.elementary(patterns + states, results + sums, more=0)
        tilers = {f"a{n}": self.along(name, port) for n, (name, port) in enumerate(inputs.items())}
        tilers |= {f"b{n}": self.along(f"y{n}", VECTOR) for n in range(len(results))}
        outputs, delays, defaults = {f"y{n}": VECTOR for n in range(len(results))}, {}, {}
        if totals:
            before, after, outputs["total"] = f"a{len(ports)}", f"b{len(results)}", self.scalar()
            delays = {before: Delay(after, [self.random.choice([-1, -1, 1, -2])])}
            defaults = {before: Tiler("x0"), after: Tiler("total")}
            if delays[before].dependence == (-2,):
                del defaults[after], outputs["total"]
        return self.add(Repeated(inputs, outputs, repeat, ["N"], tilers, delays=delays, defaults=defaults))

    def along(self, array, port):
        if port != VECTOR:
            return Tiler(array)
        return Tiler(array, [int(self.chance(0.07))], [[-1 if self.chance(0.07) else 1]])
