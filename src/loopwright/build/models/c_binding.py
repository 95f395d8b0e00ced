"""A library's C header, and the functions that it declares."""

from collections.abc import Iterator, Sequence

from loopwright.build.models.interface import Interface
from loopwright.build.models.names import remark
from loopwright.build.models.tables import parameter_types
from loopwright.model.formula import STREAM

_IN_BOTH_LANGUAGES = {"_Bool": "bool", "float _Complex": "LW_COMPLEX(float)", "double _Complex": "LW_COMPLEX(double)"}


def header(interface: Interface, parameters: Sequence[str]) -> str:
    return "".join(f"{line}\n" for line in _header_lines(interface, parameters))


def definitions(interface: Interface, parameters: Sequence[str], pins: bool) -> str:
    """They follow the tables. `pins` says that the run-time is there, and that a device may copy from the memory."""
    name, loops, types = interface.name, interface.loops, parameter_types(interface, parameters)
    names = [f"p{n}" for n in range(len(types))]
    take, give = ("lw_pinned", "lw_unpin") if pins else ("malloc", "free")
    return f"""
#include {'"../runtime/device.h"' if pins else "<stdlib.h>"}

int {name}({", ".join(map("".join, zip(types, names, strict=True)))}) {{
    return {loops}({", ".join(names)});
}}

const char *{name}_fault(int fault) {{ return {loops}_fault(fault); }}
void *{name}_allocate(size_t bytes) {{ return {take}(bytes); }}
void {name}_release(void *memory) {{ {give}(memory); }}
"""


def _header_lines(interface: Interface, parameters: Sequence[str]) -> Iterator[str]:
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
    yield from ("#ifdef __cplusplus", "}", "#endif", "#endif")
