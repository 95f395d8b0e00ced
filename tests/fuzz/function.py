"""The function being written: its parameters, its open blocks and its text."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeVar

from fuzz.choices import Choices
from fuzz.index import Index, opaque

if TYPE_CHECKING:
    from fuzz.arrays import Array

T = TypeVar("T")

REALS = ("double", "float")
WRAPPING = ("unsigned", "unsigned long", "size_t")
"""Narrower unsigned types are promoted to int."""


@dataclass(frozen=True)
class Dialect:
    cpp: bool = False
    openmp: bool = False
    pragmas: bool = False
    """Some loops get Loopwright's own pragma."""


PLAIN_C = Dialect()


@dataclass
class Block:
    path: str
    lines: list[str] = field(default_factory=list)
    hoisted: list[str] = field(default_factory=list)
    """Declarations to put before the loop."""
    bumps: list[str] = field(default_factory=list)
    """Expressions to evaluate after each iteration."""
    motion: tuple[Index, Index, int] | None = None
    """The counter, its first value and its step, where pointers may follow it."""
    children: int = 0
    construct: str = ""
    """OpenMP's, or `collapsed` for a loop that the one around it has taken in."""
    may_collapse: bool = False
    collapsed: int = 1
    uses: dict[str, str] = field(default_factory=dict)
    """Of variables from outside: `always set`, `set`, `counts`, a clause, or the operator of a reduction."""


@dataclass(frozen=True)
class Size:
    name: str
    type: str
    most: int
    passing: str

    @property
    def parameter(self) -> str:
        if self.passing == "lengths":
            return f"const std::vector<int> &{self.name.removesuffix('.size()')}"
        return f"const {self.type} &{self.name}" if self.passing == "references" else f"{self.type} {self.name}"

    def argument(self, value: int) -> str:
        return f"std::vector<int>({value})" if self.passing == "lengths" else str(value)


class Function:
    def __init__(self, name: str, choices: Choices, element: str, dialect: Dialect = PLAIN_C) -> None:
        self.name, self.choices, self.element, self.dialect = name, choices, element, dialect
        self.features: set[str] = set()
        self.sizes: list[Size] = []
        self.scalars: list[str] = []
        self.arrays: list[Array] = []
        self.definitions: dict[str, str] = {}
        """Helpers, types and macros, by name."""
        self.locals: dict[str, str] = {}
        self.reports: dict[str, str] = {}
        self.non_negative: list[Index] = []
        """What the caller must see to, for the function to be defined."""
        self.blocks = [Block("")]
        self._names: Counter[str] = Counter()

    def feature(self, name: str, weights: Mapping[T, float], key: str = "") -> T:
        """Make a choice that reports may count."""
        chosen = self.choices.weighted(key or name, weights)
        self.features.add(f"{name}: {chosen}")
        return chosen

    def fresh(self, stem: str) -> str:
        self._names[stem] += 1
        return f"{stem}{self._names[stem]}"

    def size(self, name: str, most: int = 70) -> Index:
        kind = self.feature("size type", {"int": 12, "long": 2, "size_t": 3, "unsigned": 2, "short": 1})
        ways = {"parameters": 9, "globals": 1} | ({"lengths": 3, "references": 1} if self.dialect.cpp else {})
        passing = self.feature("sizes", ways)
        text = {"globals": f"{self.name}_{name}", "lengths": f"{name}.size()"}.get(passing, name)
        self.sizes.append(Size(text, kind, most, passing))
        return Index("size", text=text, wraps=kind in WRAPPING or passing == "lengths")

    def shape(self, names: str, most: int, longest: int) -> tuple[Index, ...]:
        """A size for each letter. Often one of them may reach `longest`, so as to span several tiles."""
        large = self.feature("scale", {"small": 1, "large": 1}) == "large"
        long = self.choices.pick("long axis", names) if large else ""
        return tuple(self.size(name, longest if name == long else most) for name in names)

    @property
    def largest(self) -> int:
        """No size declared so far is greater."""
        return max((size.most for size in self.sizes), default=0)

    def scalar(self, name: str) -> str:
        if name not in self.scalars:
            self.scalars.append(name)
        return name

    def constant(self, value: float) -> str:
        if self.element not in REALS:
            return str(max(1, round(value)) if value > 0 else round(value))
        suffixed = self.element == "float" and not self.choices.chance("double constants", 0.15)
        return f"{float(value)}{'f' * suffixed}"

    def maths(self, name: str) -> str:
        if self.dialect.cpp and not self.choices.chance("C's maths", 0.3):
            return f"std::{name}"
        return name + "f" * (self.element == "float")

    def variable(self, name: str, first: str = "0", *, kind: str = "", reported: bool = True) -> str:
        """Declare a local at the top; a reported one is printed at the end, so it outlives the loops."""
        kind = kind or self.element
        self.locals.setdefault(name, f"{kind} {name} = {first};")
        if reported:
            self.reports[name] = f'fuzz_{"real" if kind in REALS else "integer"}("{name}", {name});'
        return name

    def reduced(self, name: str, operator: str = "+", *, kind: str = "") -> str:
        """A variable that the open loops only accumulate into."""
        self.note_use(name, operator)
        return self.variable(name, kind=kind)

    def note_use(self, name: str, use: str = "set") -> None:
        """For the clauses of the open loops. By default, the innermost block sets it before any of them reads it."""
        for block in reversed(self.blocks):
            block.uses.setdefault(name, "always set" if use == "set" and block is self.blocks[-1] else use)
            if "for" in block.construct:
                break

    def temporary(self, stem: str, value: str, kind: str = "") -> str:
        name, kind = self.fresh(stem), kind or self.element
        place = self.feature("temporary", {"in the loop": 6, "at the top": 2, "live-out": 1}, f"{name}.place")
        if place == "in the loop":
            self.emit(f"{kind} {name} = {value};")
        else:
            self.emit(f"{self.variable(name, kind=kind, reported=place == 'live-out')} = {value};")
            self.note_use(name)
        return name

    def index_temporary(self, stem: str, value: str, limit: Index | int) -> Index:
        return opaque(self.temporary(stem, value, "int"), limit)

    def helper(self, stem: str, template: str, **fields: str) -> str:
        """Define a function from a template in which `@` stands for its name and `$T` for the element type."""
        name = f"{self.name}_{stem}"
        for key, text in ({"T": self.element} | fields).items():
            template = template.replace(f"${key}", text)
        self.definitions[name] = template.replace("@", name)
        return name

    def emit(self, *lines: str) -> None:
        self.blocks[-1].lines.extend(lines)

    def open(self, label: str) -> Block:
        parent = self.blocks[-1]
        parent.children += 1
        self.blocks.append(Block(f"{parent.path}{label}{parent.children}."))
        return self.blocks[-1]

    @contextmanager
    def block(self, head: str) -> Iterator[None]:
        self.open("block")
        yield
        lines = self.blocks.pop().lines
        self.emit(f"{head} {{".lstrip(), *indented(lines), "}")


def indented(lines: list[str]) -> list[str]:
    return [f"    {line}" for line in lines]
