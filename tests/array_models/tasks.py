"""Random tasks. Each is made to take the ports that it is offered, and says what comes out."""

from dataclasses import replace
from math import prod

from array_models import tilers
from array_models.functions import TYPES, Function, count
from loopwright.model.formula import STREAM
from loopwright.model.language import Compound, Delay, Elementary, Implementation, Link, Model, Port, Repeated, Reshape

SIZES = {"N": 4, "M": 3, "HALF": "N/2"}
OTHER_SIZES = {"N": 6, "M": 2}
_LARGEST = {"N": 6, "M": 3, "HALF": 3, STREAM: 5}


class Maker:
    def __init__(self, random, file):
        self.random, self.file = random, file
        self.tasks, self.functions = {}, {}
        self.is_symbolic, self.plainness = self.chance(0.45), random.choice([0, 0.5, 1])

    def model(self):
        is_stream = self.chance(0.15)
        ports = [self.port(self.random.choice([0, 1, 1, 2, 2, 2, 3]), 7) for _ in range(self.random.randint(1, 2))]
        if is_stream:
            ports[0] = Port(ports[0].type, (STREAM, *ports[0].shape[:2]))
        make = self.repeated if is_stream or self.chance(0.5) else self.compound
        top = make(ports, depth=self.random.choice([1, 1, 2, 2, 3]), calls=60)
        used = Model(top, self.tasks).reachable()
        return Model(top, {name: self.tasks[name] for name in used}, SIZES if self.is_symbolic else {})

    def chance(self, share):
        return self.random.random() < share

    def extent(self, most):
        if self.is_symbolic and most >= 3 and self.chance(0.4):
            return self.random.choice([name for name in SIZES if _LARGEST[name] <= most])
        return 1 if most < 2 or self.chance(0.08) else self.random.randint(2, most)

    def port(self, rank, most=3, dtype=None):
        return Port(dtype or self.random.choice(TYPES), [self.extent(most) for _ in range(rank)])

    def pattern(self, dtype=None):
        return self.port(self.random.choice([0, 1, 1, 1, 2]), dtype=dtype)

    def add(self, task):
        name = f"{type(task).__name__}{len(self.tasks)}"
        self.tasks[name] = task
        return name

    def task(self, ports, depth, calls, wanted=()):
        """Its inputs are `ports`, in order, and its first outputs are `wanted`."""
        if depth == 0 or calls < 2:
            return self.elementary(ports, wanted)
        if wanted or self.chance(0.35):
            return self.compound(ports, depth, calls, wanted)
        return self.repeated(ports, depth, calls)

    def elementary(self, ports, wanted=(), more=None):
        """It has `more` outputs besides those that are wanted."""
        more = self.random.choice([0, 1] if wanted else [1, 1, 1, 2]) if more is None else more
        inputs, outputs = _named("a", ports), _named("b", [*wanted, *(self.pattern() for _ in range(more))])
        counts = [count(it) for it in (inputs | outputs).values()]
        usual = [*inputs, *outputs]
        parameters = [*sorted({name for it in counts for name in it.names}), *usual]
        if self.chance(0.15):
            self.random.shuffle(parameters)
        is_short = all(it.value is not None and it.value <= 6 for it in counts)
        style = self.random.choice(["sum", "sum", "horner", *["straight"] * 3 * is_short])
        name = f"function{len(self.functions)}"
        self.functions[name] = Function(name, inputs, outputs, tuple(parameters), style, self.random.randrange(100))
        code = Implementation(self.file, name, parameters=None if parameters == usual else parameters)
        return self.add(Elementary(inputs, outputs, [code]))

    def repeated(self, ports, depth, calls):
        inputs, outputs = _named("x", ports), {}
        is_stream = any(STREAM in it.shape for it in ports)
        has_condition = not is_stream and self.chance(0.08)
        over = [STREAM] if is_stream else [self.extent(min(6, calls))]
        while not has_condition and len(over) < 3 and calls >= 2 * _largest(over) and self.chance(0.45 / len(over)):
            over.append(self.extent(min(4, calls // _largest(over))))

        arrays = [*inputs, *self.random.sample(list(inputs), self.chance(0.15))]
        patterns = [self.pattern(inputs[it].type) for it in arrays]
        reads = [self.reading(it, inputs[it], over, patterns[n]) for n, it in enumerate(arrays)]
        dependences = [(-1,)] if has_condition else self.dependences(over) if self.chance(0.25) else []
        starts = [self.random.choice(list(inputs)) for _ in dependences]
        states = [self.pattern(inputs[it].type) for it in starts]
        twins = [self.pattern()] * 2 if not has_condition and self.chance(0.12) else []
        test = [Port(self.random.choice(["uint8", "float32"]), self.random.choice([[], [1]]))] * has_condition
        calls //= _largest(over)
        if has_condition:
            repeat = self.loop_body([*patterns, *states], depth - 1, calls, [*states, *test])
        else:
            repeat = self.task([*patterns, *states], depth - 1, calls, [*states, *twins])
        takes, gives = list(self.tasks[repeat].inputs), list(self.tasks[repeat].outputs)

        def written(names, over):
            array, port = f"y{len(outputs)}", self.tasks[repeat].outputs[names[0]]
            shape, made = tilers.covering(self.random, array, over, port.shape, self.is_plain(), len(names))
            outputs[array] = Port(port.type, shape)
            return dict(zip(names, made, strict=True))

        def last_written(name, dependence):
            """The last `distance` repetitions along one dimension fill an axis of that length, by wrapping around."""
            (moving, distance), *others = ((n, abs(step)) for n, step in enumerate(dependence) if step)
            if others or (distance > 1 and over[moving] == 1) or (is_stream and moving > 0):
                return {}
            tiler = written([name], [1 if n == moving else it for n, it in enumerate(over)])[name]
            if distance > 1:
                port = outputs[tiler.array]
                outputs[tiler.array] = Port(port.type, (distance, *port.shape))
                along = [STREAM if n == moving else it for n, it in enumerate(over)]
                tiler = tilers.streamed(tiler, len(port.shape), along, tiler.fitting)
            return {name: tiler}

        links, delays, defaults = dict(zip(takes, reads, strict=False)), {}, {}
        for name, source, dependence, start, state in zip(
            takes[len(reads) :], gives, dependences, starts, states, strict=False
        ):
            delays[name] = Delay(source, dependence)
            defaults[name] = self.reading(start, inputs[start], over, state)
            if has_condition or self.chance(0.6):
                defaults |= last_written(source, dependence)
            if not has_condition and (source not in defaults or self.chance(0.4)):
                links |= written([source], over)
        if has_condition:
            condition = f"{gives[len(states)]} > {self.random.choice([30, 60, 100])}"
            return self.add(
                Repeated(inputs, outputs, repeat, over, links, delays=delays, defaults=defaults, condition=condition)
            )
        rest = gives[len(states) :]
        for names in [rest[:2]] * bool(twins) + [[it] for it in rest[len(twins) :]]:
            links |= written(names, over)
        return self.add(Repeated(inputs, outputs, repeat, over, links, delays=delays, defaults=defaults))

    def loop_body(self, ports, depth, calls, wanted):
        """A task with just the outputs that are wanted."""
        while len(self.tasks[name := self.task(ports, depth, calls, wanted)].outputs) > len(wanted):
            pass
        return name

    def is_plain(self):
        return self.chance(self.plainness)

    def reading(self, array, port, over, pattern):
        is_stream = STREAM in port.shape
        rank = len(port.shape) - is_stream
        tiler = tilers.reading(self.random, array, rank, over, pattern.shape, self.is_plain())
        return tilers.streamed(tiler, rank, over, pattern.shape, int(self.chance(0.2))) if is_stream else tiler

    def dependences(self, over):
        """All point back in one order of the dimensions, each run in one direction, so there is no cycle."""
        signs = [1 if it == STREAM else self.random.choice([1, 1, -1]) for it in over]
        order, found = self.random.sample(range(len(over)), len(over)), []
        for _ in range(self.random.choice([1, 1, 2])):
            dependence, lead = [0] * len(over), self.random.randrange(len(over))
            dependence[order[lead]] = -signs[order[lead]] * self.random.choice([1, 1, 2])
            for later in order[lead + 1 :]:
                dependence[later] = 0 if over[later] == STREAM else self.random.choice([0, 0, 1, -1])
            found.append(tuple(dependence))
        return found

    def compound(self, ports, depth, calls, wanted=()):
        inputs, parts, links = _named("x", ports), {}, []
        ends, unused = dict(inputs), list(inputs)

        def part(sources, make):
            offered = [self.reshaped(it, ends) if self.chance(0.15) else (ends[it], [Link(it, "")]) for it in sources]
            name = f"part{len(parts)}"
            parts[name] = make([port for port, _ in offered])
            task = self.tasks[parts[name]]
            for key, (_, arriving) in zip(task.inputs, offered, strict=True):
                links.extend(replace(it, target=f"{name}.{key}") for it in arriving)
            ends.update(made := {f"{name}.{key}": port for key, port in task.outputs.items()})
            unused[:] = [*(it for it in unused if it not in sources), *made]

        def fresh(ports):
            known = (it for it in parts.values() if list(self.tasks[it].inputs.values()) == ports)
            if (again := next(known, None)) and self.chance(0.7):
                return again
            return self.repeated(ports, depth, calls // 2) if calls > 3 and self.chance(0.8) else self.elementary(ports)

        for _ in range(self.random.choice([1, 2, 2, 3]) - bool(wanted)):
            sources = unused[-self.random.randint(1, 2) :]
            part(sources + self.random.sample(list(ends), self.chance(0.25)), fresh)
            if self.chance(0.06):
                part(sources, fresh)
        if wanted or any(it in inputs for it in unused):
            part(list(unused), lambda ports: self.elementary(ports, wanted))
        outputs = {}
        for n, source in enumerate(unused + self.random.sample(list(ends), self.chance(0.15))):
            is_reshaped = n >= len(wanted) and self.chance(0.12)
            outputs[f"y{n}"], arriving = (
                self.reshaped(source, ends) if is_reshaped else (ends[source], [Link(source, "")])
            )
            links += [replace(it, target=f"y{n}") for it in arriving]
        return self.add(Compound(inputs, outputs, parts, links))

    def reshaped(self, source, ends):
        """A port, and the links that fill it."""
        alike = [name for name, port in ends.items() if port.type == ends[source].type]
        sources = [source, *self.random.sample(alike, self.chance(0.3))]
        over, pattern = self.port(self.random.randint(1, 2)).shape, self.port(self.random.randint(0, 1)).shape
        shape, targets = tilers.covering(self.random, "", over, pattern, self.is_plain(), len(sources))
        reads = [tilers.reading(self.random, "", len(ends[it].shape), over, pattern, self.is_plain()) for it in sources]
        links = [Link(it, "", Reshape(over, pattern, *pair)) for it, *pair in zip(sources, reads, targets, strict=True)]
        return Port(ends[source].type, shape), links


def _named(letter, ports):
    return {f"{letter}{n}": port for n, port in enumerate(ports)}


def _largest(over):
    return prod(_LARGEST.get(it, it) for it in over)
