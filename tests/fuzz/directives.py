"""The pragmas that may stand before a loop: OpenMP's, and Loopwright's own."""

from collections.abc import Iterator
from contextlib import contextmanager

from fuzz.choices import Choices
from fuzz.function import Block, Function, indented
from fuzz.index import Index
from loopwright.options import SWITCHES, VARIANTS

CONSTRUCTS = {"parallel for": 10, "parallel for simd": 1.5, "parallel, for": 3, "simd": 1}
_SCHEDULES = {"": 8, "static": 3, "static, 3": 1, "dynamic": 2, "dynamic, 4": 1, "guided": 1}


def choices_pragma(f: Function, path: str) -> list[str]:
    c = f.choices.within(f"{path}pragma")
    if not (
        f.dialect.pragmas
        and f.choices.chance("has choices", 0.12)
        and c.chance("here", 0.3 if "." in path[:-1] else 0.8)
    ):
        return []
    clauses = [f"{name}(off)" for name in SWITCHES if c.chance(name, 0.25)]
    clauses += ["fp(strict)"] * c.chance("strict", 0.2)
    clauses += [c.pick("device", ["local(on)", "group(8)", "device(always)"])] * c.chance("for devices", 0.3)
    if not clauses or c.chance("has variant", 0.2):
        clauses.append(f"variant({c.integer('variant', 0, len(VARIANTS) - 1)})")
    f.features |= {f"choice: {clause}" for clause in clauses}
    return [f"#pragma loopwright {' '.join(clauses)}"]


def construct_for(f: Function, path: str) -> str:
    """For a loop whose iterations do not race, inside whatever constructs are open. `path` names it."""
    if not f.dialect.openmp:
        return ""
    c, parent = f.choices.within(f"{path}omp"), f.blocks[-2]
    around = " ".join(block.construct for block in f.blocks)
    if parent.may_collapse and not parent.lines and c.chance("collapsed", 0.3):
        parent.collapsed += 1
        return "collapsed"
    if "simd" in around:
        return ""
    if "for" in around:
        return "simd" * c.chance("simd", 0.2)
    if "parallel" in around:
        return "for"
    return f.feature("openmp", CONSTRUCTS, f"{path}construct") * (not c.chance("serial", 0.12))


def with_directive(f: Function, block: Block, trips: Index, lines: list[str]) -> list[str]:
    """`lines` are the loop."""
    if block.construct in ("", "collapsed"):
        return lines
    c = f.choices.within(f"{block.path}omp")
    clauses = _sharing(f, c, block, trips)
    if block.collapsed > 1:
        clauses.append(f"collapse({block.collapsed})")
    if "for" in block.construct and (schedule := c.weighted("schedule", _SCHEDULES)):
        clauses.append(f"schedule({schedule})")
    if block.construct.startswith("parallel for"):
        extras = {"": 8, "default(shared)": 1, "num_threads(2)": 0.5, f"if({f.sizes[0].name} > 20)": 1}
        clauses.append(c.weighted("extra", extras))
    f.features |= {f"clause: {clause.partition('(')[0]}" for clause in clauses if clause}
    if block.construct != "parallel, for":
        return [*pragma(f, " ".join([block.construct, *clauses])), *lines]
    shared = pragma(f, " ".join(["for", *clauses, "nowait" * c.chance("nowait", 0.2)]))
    return [*pragma(f, "parallel"), "{", *indented([*shared, *lines]), "}"]


@contextmanager
def team(f: Function) -> Iterator[None]:
    """A block that every thread runs. Its parallel loops are shared among them."""
    block = f.open("team")
    block.construct = "parallel"
    yield
    f.blocks.pop()
    clauses = (f"private({name})" for name in block.uses)
    f.emit(*pragma(f, " ".join(["parallel", *clauses])), "{", *indented(block.lines), "}")


def pragma(f: Function, words: str) -> list[str]:
    line = f"#pragma omp {words.strip()}"
    return ["#ifdef _OPENMP", line, "#endif"] if f.choices.chance("tests _OPENMP", 0.15) else [line]


def _sharing(f: Function, c: Choices, block: Block, trips: Index) -> list[str]:
    """A last value is defined only if there is a last iteration, and that sets it."""
    has_last = block.collapsed == 1 and all(part.kind not in ("counter", "opaque") for part in trips.parts())
    clauses = []
    for name, use in block.uses.items():
        if use in ("always set", "set", "counts"):
            first, last = block.construct != "simd" and use != "counts", has_last and use != "set"
            use = c.weighted(name, {"private": 5, "firstprivate": first, "lastprivate": 3 * last})
        clauses.append(f"{use}({name})" if use.endswith("private") else f"reduction({use}: {name})")
    if any(clause.startswith("lastprivate") for clause in clauses):
        f.non_negative.append(trips - 1)
    return clauses
