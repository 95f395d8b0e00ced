"""Small nests in which an order is as likely to be illegal as legal, called with empty loops and overlapping arrays."""

from random import Random

from fuzz.calls import Nest

_ROW, _SIZE = 16, 400
_TYPES = ["int"] * 5 + ["long", "unsigned", "size_t", "short"]


class _Writer:
    def __init__(self, rng: Random) -> None:
        self.rng, self.type = rng, rng.choice(_TYPES)
        self.declares = rng.random() < 0.5
        self.stride = rng.choice(["ld", "ld", str(_ROW)])
        self.mixing = rng.choice([0, 0.1, 0.3])
        """How often a statement reads what another iteration may write."""
        self.locals = 0

    def header(self, counters: list[str]) -> tuple[str, str]:
        rng, name = self.rng, "ijk"[len(counters)]
        low, high = rng.choice(["0", "0", "1", "lo"]), rng.choice(["n", "n", "m", "m", "5", "*count"])
        if counters and rng.random() < 0.2:
            low, high = rng.choice([(low, counters[-1]), (f"{counters[-1]} + 1", high), (counters[-1], high)])
        forms = {
            f"{low}; {name} < {high}; {name}++": 8,
            f"{low}; {name} <= {high}; ++{name}": 2,
            f"{low}; {high} > {name}; {name} += {rng.choice([2, 3])}": 1,
            f"{high}; {name} > {low}; {name}--": 1.5,
            f"{high}; {name} >= {low}; {name} -= 2": float(self.type in ("int", "long", "short")),
        }
        (form,) = rng.choices(list(forms), list(forms.values()))
        return name, f"for ({f'{self.type} ' * self.declares}{name} = {form})"

    def element(self, array: str, counters: list[str], is_plain: bool) -> str:
        rng, (row, column) = self.rng, ["0", *counters[:2]][-2:]
        if not is_plain and rng.random() < 0.4:
            row, column = rng.choices(counters, k=2)
        row, column = (f"{each} + {1 if is_plain else rng.randrange(3)}" for each in (row, column))
        return f"{array}[({row}) * {self.stride} + {column}]"

    def value(self, counters: list[str], names: list[str]) -> str:
        rng = self.rng
        written = self.element(rng.choice("ab"), counters, is_plain=rng.random() > 2 * self.mixing)
        parts = [self.element("c", counters, is_plain=False), counters[-1], rng.choice([written, written, *names])]
        return f"{parts[0]} * 3u + {parts[1]} + {parts[2]}"

    def statements(self, counters: list[str], names: list[str]) -> list[str]:
        rng = self.rng
        value, target = (
            self.value(counters, names),
            self.element(rng.choice("ab"), counters, rng.random() > self.mixing),
        )
        kind = rng.choices(range(9), [8, 4, 2, 2, 1.5, 1, self.mixing * 3, self.mixing * 3, self.mixing * 2])[0]
        if kind == 3:
            self.locals += 1
            names.append(f"v{self.locals}")
            return [f"unsigned {names[-1]} = {value};"]
        if kind == 2:
            names.append("t")
        return [
            [f"{target} = {value};"],
            [f"{target} += {value};"],
            [f"t = {value};", f"{target} ^= t;"],
            [],
            [f"sum += {value};"],
            [f"if (({value}) & 1) {rng.choice([target, 't', 'sum'])} = {counters[0]};"],
            [f"{target} = t;", f"t = {rng.choice([counters[-1], '7', value])};"],
            [f"{target} = sum++;"],
            [f"if (({value}) % 5 == 0) {rng.choice(['continue', 'continue', 'break'])};"],
        ][kind]

    def loop(self, counters: list[str], names: list[str], header: tuple[str, str]) -> list[str]:
        rng, inside, names = self.rng, [*counters, header[0]], list(names)
        body: list[str] = []
        if len(inside) < 3 and rng.random() < (0.9, 0.35)[len(counters)]:
            is_perfect, inner = rng.random() < 0.6, self.header(inside)
            body += [] if is_perfect or rng.random() < 0.4 else self.statements(inside, names)
            for _ in range(1 if is_perfect else rng.choice([1, 2])):
                body += self.loop(inside, names, inner)
            body += [] if is_perfect or rng.random() < 0.4 else self.statements(inside, names)
        else:
            body = [line for _ in range(rng.choice([1, 1, 2, 3])) for line in self.statements(inside, names)]
        is_bare = len(body) == 1 and not body[0].startswith("unsigned") and rng.random() < 0.6
        return [header[1] + " {" * (not is_bare), *(f"    {each}" for each in body), *["}"] * (not is_bare)]


def generate(name: str, rng: Random) -> Nest:
    writer = _Writer(rng)
    type, header = writer.type, writer.header([])
    lines = ["unsigned t = 3, sum = 1;", *[f"{type} i = 91, j = 92, k = 93;"] * (not writer.declares)]
    lines += [line for _ in range(rng.choice([1, 1, 2])) for line in writer.loop([], [], header)]
    shown = ["sum", *(each for each in ("t", *"ijk" * (not writer.declares)) if rng.random() < 0.35)]
    lines += [f'fuzz_integer("{each}", {each});' for each in shown]
    count = "int" if type in ("int", "long", "short") else "unsigned"
    sizes = ", ".join(f"{type} {each}" for each in ("lo", "n", "m", "ld"))
    parameters = f"{sizes}, const {count} *count, unsigned *a, unsigned *b, unsigned *c"
    calls = []
    for n, m in [(7, 9), (8, 4), (0, 5), (5, 0), (1, 1), (9, 6), (6, 7), (7, 7)]:
        is_odd = len(calls) > 4
        ld, b, c = (
            rng.choice([(3, _SIZE, 2 * _SIZE), (_ROW, 1, 2 * _SIZE), (_ROW, _SIZE, _ROW - 1)])
            if is_odd
            else (_ROW, _SIZE, 2 * _SIZE)
        )
        calls.append(
            f"    for (int x = 0; x < {3 * _SIZE}; x++) memory[x] = x * 2654435761u >> 7;\n"
            f"    {name}({rng.randrange(3)}, {n}, {m}, {ld}, UNTYPED(&six), memory, memory + {b}, memory + {c});\n"
            f"    for (int x = hash = 0; x < {3 * _SIZE}; x++) hash = hash * 31 + memory[x];\n"
            '    fuzz_integer("memory", hash);\n'
        )
    body = "\n".join(f"    {each}" for each in lines)
    driver = (
        f"DRIVER void {name}_calls(void) {{\n    unsigned memory[{3 * _SIZE}], hash, six = 6;\n{''.join(calls)}}}\n"
    )
    return Nest(name, f"void {name}({parameters})", body, driver, 0.0, frozenset())
