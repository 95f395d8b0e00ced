"""The text that goes into the user's files: declarations on top of the main one, and a call around each region.

It must be valid from C89 to C++20, take no new lines, and use no name that a macro of the user's could have.
"""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from loopwright.ir import types
from loopwright.ir.kernel import Argument
from loopwright.plan.planner import Plan
from loopwright.source.unit import Instance
from loopwright.targets import holding
from loopwright.targets.expressions import Expressions
from loopwright.targets.growth import (
    grower_declaration,
    grower_definition,
    grower_name,
    grower_parameter,
    grown_elements,
)
from loopwright.targets.statements import declared

_FOLDER = Path(__file__).parent
_NARROW = {each.limits: each for each in (types.integer(size, sign) for size in (1, 2, 4) for sign in (True, False))}


@dataclass(frozen=True)
class Site:
    """Where a call goes."""

    language: Literal["c", "c++"]
    instance: Instance | None = None
    """The one instantiation that may make the call. All others must still compile it."""
    conditions: tuple[str, ...] = ()
    """These must hold at the call for the kernel to mean what the loops do."""
    may_be_held: bool = False
    """A hold may be keeping arrays on the device."""


@dataclass(frozen=True)
class Caller:
    declarations: str
    before: str
    after: str
    tested_types: tuple[str, ...]
    needs_helpers: bool
    grown_elements: tuple[str, ...]
    arguments: tuple[tuple[str, str], ...]
    """The spelling of each, and how it is passed."""
    may_be_held: bool


def prelude_of(callers: Sequence[Caller]) -> str:
    """What goes before the main file, and so before every header that holds a call."""
    files = ["linkage.h", *(["templates.h"] if any(each.needs_helpers for each in callers) else [])]
    files += ["growth.h"] if _grown_elements(callers) else []
    growers = map(grower_declaration, _grown_elements(callers))
    tests = (f"{_test_head(spelling)};\n" for spelling in _tested_types(callers))
    declarations = dict.fromkeys(each.declarations for each in callers)
    holds = holding.prelude() if any(each.may_be_held for each in callers) else ""
    return "".join([*((_FOLDER / name).read_text() for name in files), holds, *growers, *tests, *declarations])


def epilogue_of(callers: Sequence[Caller]) -> str:
    """What goes after the main file: a template's arguments may be declared later than the template."""
    tests = (f"{_test_head(it)} {{ return lw_same<lw_T, {it}>::lw_value; }}\n" for it in _tested_types(callers))
    return "".join([*tests, *map(grower_definition, _grown_elements(callers))])


def caller_of(plan: Plan, name: str, checking: bool, site: Site) -> Caller:
    text = Expressions(renamed={each.symbol: f"lw_{each.symbol.name}" for each in plan.arguments})
    own, grown = [_parameter(each, text(each.symbol)) for each in plan.arguments], grown_elements(plan)
    declarations = f"LW_KERNEL int {name}({', '.join([*own, *(grower_parameter('') for _ in grown)]) or 'void'});\n"
    called, growers = name, [grower_name(each) for each in grown]
    arguments = [_passed(each, site) for each in plan.arguments]
    if plan.work.symbols <= {each.symbol for each in plan.arguments}:
        called = f"{name}_if_large"
        parameters = ", ".join(own) or "void"
        passed = ", ".join([*(text(each.symbol) for each in plan.arguments), *growers])
        # The original loops would first have to bring back all that is held.
        is_worthwhile = f"{'lw_held || ' * site.may_be_held}({text(plan.work)}) >= {name}_gate"
        declarations += (
            f"LW_KERNEL double {name}_gate;\n"
            f"static __inline__ __attribute__((__always_inline__, __unused__)) int {called}({parameters})\n"
            f"{{ return __builtin_expect({is_worthwhile}, 0) && {name}({passed}); }}\n"
        )
    else:
        arguments += growers
    conditions = [*_selection(site.instance), *site.conditions]
    call = " && ".join([*conditions, f"{called}({', '.join(arguments)})"])
    results = [(_copy(each), each.spelling) for each in plan.arguments if each.passing == "result"]
    if site.instance:
        copy, assign = "lw_result {0}; ", "lw_copy({0}, {1}); "
    else:
        copy, assign = "__typeof__({1}) {0}; ", "{0} = {1}; "
    done = ""
    if checking:
        declarations += f"LW_KERNEL void {name}_done(void);\n"
        done = f" {{ {''.join(assign.format(*each) for each in results)}{name}_done(); }}"
        done = f" if ({' && '.join(conditions)}){done}" if conditions else done
    if results:
        copies = "".join(copy.format(*each) for each in results)
        handed = "".join(assign.format(*reversed(each)) for each in results)
        claims = "".join(f"lw_use(&{copy}, sizeof {copy}, 1); " for copy, _ in results if site.may_be_held)
        before = f"{{ {copies}{claims}if ({call}) {{ {claims}{handed}}} else {{ "
    else:
        before = f"{{ if (!({call})) {{ "
    before += holding.ORIGINAL_LOOPS * site.may_be_held
    tested = tuple(spelling for _, spelling in site.instance.types) if site.instance else ()
    needs_helpers = bool(site.instance) or any(_is_copied(each, site) for each in plan.arguments)
    passing = tuple((each.spelling, each.passing) for each in plan.arguments)
    return Caller(declarations, before, f"{done} }} }}", tested, needs_helpers, grown, passing, site.may_be_held)


def _selection(instance: Instance | None) -> Iterator[str]:
    for name, spelling in instance.types if instance else ():
        yield f"{_test_name(spelling)}<{name}>()"
    for name, value in instance.values if instance else ():
        yield f"(long){name} == {value}" if value >= 0 else f"{name} == (decltype({name})){value % 2**64}UL"


def _tested_types(callers: Sequence[Caller]) -> list[str]:
    return list(dict.fromkeys(spelling for each in callers for spelling in each.tested_types))


def _grown_elements(callers: Sequence[Caller]) -> list[str]:
    return list(dict.fromkeys(element for each in callers for element in each.grown_elements))


def _test_name(spelling: str) -> str:
    readable = re.sub(r"[^A-Za-z0-9]+", "_", spelling)[:32].strip("_")
    return f"lw_is_{readable}_{hashlib.sha256(spelling.encode()).hexdigest()[:12]}"


def _test_head(spelling: str) -> str:
    return f"template <class lw_T> static inline bool {_test_name(spelling)}()"


def _parameter(argument: Argument, name: str) -> str:
    return declared(_type(argument.symbol.type), name) + " LW_MAYBE_UNSET" * (argument.passing == "value")


def _type(type: types.Type) -> str:
    return "const void *" if type.kind == "pointer" else type.name.replace("_Complex", "__complex__")


def _copy(result: Argument) -> str:
    return f"lw_result_{result.symbol.name}"


def _is_copied(argument: Argument, site: Site) -> bool:
    """No cast suits every type that a template may be given, and none leads from `std::complex` to C's."""
    is_complex = site.language == "c++" and argument.symbol.type.kind == "complex"
    return argument.passing == "value" and (is_complex or bool(site.instance))


def _passed(argument: Argument, site: Site) -> str:
    symbol, spelling = argument.symbol, argument.spelling
    if argument.passing == "result":
        return f"(const void *)&{_copy(argument)}"
    if argument.passing == "address":  # a class may have an `operator&`
        return f"(const void *){f'&{spelling}' if site.language == 'c' else f'__builtin_addressof({spelling})'}"
    if not _is_copied(argument, site):
        return spelling if symbol.type.floating else f"({_type(symbol.type)}){spelling}"
    if not symbol.type.integral:
        return f"lw_bits<{_type(symbol.type)}>({spelling})"
    own = "bool" if symbol.limits == types.BOOL.limits else _NARROW.get(symbol.limits, symbol.type).name
    return f"lw_bits<{own}>({spelling})"
