"""A library's C header, and the functions that it declares."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from loopwright.build.models.interface import Interface
from loopwright.build.models.names import remark
from loopwright.build.models.tables import parameter_types
from loopwright.model.formula import STREAM
from loopwright.options import Device

_IN_BOTH_LANGUAGES = {"_Bool": "bool", "float _Complex": "LW_COMPLEX(float)", "double _Complex": "LW_COMPLEX(double)"}


DISTRIBUTED = ("distribute", "undistribute", "write", "read")
"""What a library for `mpi` has beside the others."""


class Ranks(NamedTuple):
    device: Device | None
    announces: bool
    """Kernels and holds cover all that the model does with its arrays, so those can stay distributed."""


def header(interface: Interface, parameters: Sequence[str], ranks: Ranks | None) -> str:
    return "".join(f"{line}\n" for line in _header_lines(interface, parameters, ranks))


def definitions(interface: Interface, parameters: Sequence[str], pins: bool, ranks: Ranks | None) -> str:
    """They follow the tables. `pins` says that the run-time is there, and that a device may copy from the memory."""
    name, loops, types = interface.name, interface.loops, parameter_types(interface, parameters)
    names = [f"p{n}" for n in range(len(types))]
    take, give = ("lw_pinned", "lw_unpin") if pins else ("malloc", "free")
    call = f"{loops}({', '.join(names)})"
    body = [f"return {call};"]
    if ranks:
        body = [f"int state = lw_enter_library({int(ranks.announces)}), fault = {call};", "lw_leave_library(state);"]
        body.append("return fault;")
    return f"""
#include {'"../runtime/device.h"' if pins else "<stdlib.h>"}
{_for_ranks(interface, ranks) if ranks else ""}
int {name}({", ".join(map("".join, zip(types, names, strict=True)))}) {{
{"".join(f"    {line}{chr(10)}" for line in body)}}}

const char *{name}_fault(int fault) {{ return {loops}_fault(fault); }}
void *{name}_allocate(size_t bytes) {{ return {take}(bytes); }}
void {name}_release(void *memory) {{ {give}(memory); }}
"""


def _for_ranks(interface: Interface, ranks: Ranks) -> str:
    name, loops = interface.name, interface.loops
    company = f"LW_RANKS | LW_DEVICES, LW_{ranks.device.upper()}" if ranks.device else "LW_RANKS, 0"
    return f"""\
#include "../runtime/distributed.h"

static const lw_company lw_ranks = {{{company}}};
void *{loops}_take(size_t bytes) {{ return lw_intermediate(lw_ranks, (long)bytes); }}
void {loops}_give(void *array) {{ lw_undistribute(array); }}

void *{name}_distribute(size_t bytes) {{ return lw_distribute(lw_ranks, (long)bytes); }}
void {name}_undistribute(void *array) {{ lw_undistribute(array); }}
_Bool {name}_write(void *array, size_t offset, const void *from, size_t bytes) {{
    return lw_write_distributed(array, (long)offset, from, (long)bytes);
}}
_Bool {name}_read(const void *array, size_t offset, void *to, size_t bytes) {{
    return lw_read_distributed(array, (long)offset, to, (long)bytes);
}}

"""


def _header_lines(interface: Interface, parameters: Sequence[str], ranks: Ranks | None) -> Iterator[str]:
    name, types = interface.name, parameter_types(interface, parameters)
    for ours, shared in _IN_BOTH_LANGUAGES.items():
        types = [it.replace(ours, shared) for it in types]
    meanings = [f"{it}, the length of the stream" if it == STREAM else it for it in parameters]
    meanings += [f"{'in' if it.is_input else 'out'} {it.name}: {it.declared}" for it in interface.arrays]
    declared = [f"{it.strip()}{',' * (n < len(types))}" for n, it in enumerate(types, 1)]

    yield f"// The model {remark(interface.model.top)}, for C and C++. Written by Loopwright."
    yield from (f"#ifndef LW_MODEL_{name}_H", f"#define LW_MODEL_{name}_H", "")
    yield from ("#include <stdbool.h>", "#include <stddef.h>", "#include <stdint.h>", "", "#ifdef __cplusplus")
    if any("LW_COMPLEX" in it for it in types):
        yield from ("#include <complex>", "#define LW_COMPLEX(real) std::complex<real>", 'extern "C" {', "#else")
        yield "#define LW_COMPLEX(real) real _Complex"
    else:
        yield 'extern "C" {'
    yield from ("#endif", "")
    yield "// Returns 0, or else a fault, and then it has written nothing."
    yield "// Arrays are row-major, and no output may overlap another array."
    if interface.fixed:
        yield remark(f"// Fixed: {', '.join(f'{size} = {value}' for size, value in interface.fixed.items())}.")
    yield f"int {name}("
    for each, meaning in zip(declared, meanings, strict=True):  # a name here could be a keyword, or the user's macro
        yield f"    {each:{max(map(len, declared))}} // {remark(meaning)}"
    yield from (");", "", "// What a fault means.", f"const char *{name}_fault(int);", "")
    yield "// Any memory will do for the arrays, but a device copies this fastest. Null if there are not so many bytes."
    yield from (f"void *{name}_allocate(size_t);", f"void {name}_release(void *);", "")
    yield from _distributed_lines(name, ranks) if ranks else ()
    yield from ("#ifdef __cplusplus", "}", "#endif", "#endif")


def _distributed_lines(name: str, ranks: Ranks) -> Iterator[str]:
    yield "// An array of so many bytes that stays on the ranks between calls, or null. Only this library may touch it."
    if not ranks.announces:
        yield "// Some of this model runs on rank 0 alone, so each call first brings all such arrays there."
    yield from (f"void *{name}_distribute(size_t);", f"void {name}_undistribute(void *);")
    yield "// The array, an offset in bytes, your memory, and a count of bytes. False unless they all lie in the array."
    yield f"bool {name}_write(void *, size_t, const void *, size_t);"
    yield from (f"bool {name}_read(const void *, size_t, void *, size_t);", "")
