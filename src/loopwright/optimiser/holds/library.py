"""What the standard libraries' functions do with the program's memory. Any that is not here may do anything."""

from __future__ import annotations

import re
from typing import Literal

from loopwright.lift import maths
from loopwright.source import syntax as s
from loopwright.source.unit import Wrappable

Effect = Literal[
    "none",
    "reads objects",
    "writes objects",
    "reads buffers",
    "writes buffers",
    "moves",
    "moves a range",
    "assigns a vector",
    "appends",
    "allocates",
    "reads a range",
    "prints",
]
"""All are through the pointers among the arguments. An object is what one points to, and a buffer has any length."""

_NUMERIC = "abs fpclassify signbit lgamma llround llrint nextafter logb ilogb norm arg polar min max clamp"
_C: dict[Effect, str] = {
    "none": "clock rand srand random srandom drand48 srand48 lrand48 difftime omp_get_wtime omp_get_max_threads "
    "putchar fputc putc fflush ferror fclose",
    "writes objects": "time clock_gettime gettimeofday timespec_get frexp frexpf modf modff sincos sincosf",
    "reads buffers": "puts fputs fwrite fopen strlen strcmp strncmp memcmp atoi atol atof getenv",
    "allocates": "malloc calloc free",
    "prints": "printf fprintf",
    "moves": "memcpy memmove memset",
    "writes buffers": "sprintf snprintf strcpy strncpy strcat",
}
_EFFECTS = {name: effect for effect, names in _C.items() for name in names.split()}
_FATAL = frozenset({"abort", "__assert_fail", "trap", "unreachable"})
"""No code of the program's runs after these."""
_ON_NUMBERS = maths.PURE | maths.INTEGER_ABS | {*_NUMERIC.split(), "std::min", "std::max", "std::clamp"}
_OF_CONTAINERS = frozenset(
    {"size", "empty", "data", "operator[]", "at", "front", "back", "begin", "end", "cbegin", "cend"}
)
_VIEW = re.compile(r"(const )?std::(span|unique_ptr|valarray)<")
_OWNER = re.compile(r"(const )?std::unique_ptr<[^,]*>")
_SPAN = re.compile(r"(const )?std::span<")
_ARRAY = re.compile(r"(const )?std::array<")
_ITERATOR = re.compile(r"(?:const )?__gnu_cxx::__normal_iterator<(?:const )?([\w ]+) \*, std::vector<")
_NUMBER = re.compile(r"(?:const )?(float|double|(?:(?:un)?signed )?(?:char|short|int|long|long long))")
_ON_RANGES = ("copy", "fill")
_READERS = {"min_element": 2, "max_element": 2, "accumulate": 3, "inner_product": 4}
"""How many arguments each takes, without a function of the user's."""
_TIME = re.compile(r"(const )?std::chrono::(duration|time_point)<")
_MANIPULATOR = re.compile(r"std::_Set(w|precision|fill<char>)")
_MANIPULATORS = re.compile(rb"(std::)?(endl|flush|fixed|scientific|defaultfloat|left|right|showpos|showpoint)")
_FILE_STREAM = re.compile(r"std::basic_o?fstream<char>")


def is_fatal(function: s.Function) -> bool:
    return function.system and function.name in _FATAL


def is_move(function: s.Function) -> bool:
    name = _plain_name(function)
    return function.system and (name in (*_ON_RANGES, "operator=") or _EFFECTS.get(name) == "moves")


def is_exit(function: s.Function) -> bool:
    return function.system and function.name in ("exit", *_FATAL)


def effect_of(call: s.Call, wrapping: Wrappable) -> Effect | None:
    name, scope = _plain_name(call.function), wrapping.scope(call.function)  # other libraries use the same names
    if name in _ON_NUMBERS and all(_is_number(each.type) for each in call.arguments):
        return "none"
    if scope in ("std", "__gnu_cxx"):
        return _effect_in_std(name, call, wrapping)
    return None if scope else _EFFECTS.get(name)


def _effect_in_std(name: str, call: s.Call, wrapping: Wrappable) -> Effect | None:
    types = [each.type for each in call.arguments]
    objects = [each.element for each in types if each.kind == "pointer" and each.element]
    if name in ("setw", "setprecision") or (name == "setfill" and all(map(_is_number, types))):
        return "none"
    if name in _ON_NUMBERS or (name in ("real", "imag") and len(types) == 1):
        are_numbers = all(map(_is_number, objects)) and all(it.kind == "pointer" or _is_number(it) for it in types)
        return "reads objects" if are_numbers else None
    if name == "swap":
        return "writes objects" if len(objects) == 2 and wrapping.swaps_in_place(call.function) else None
    if len(objects) == 2 and objects[0].vector_of and _is_number(objects[0].vector_of):
        if name == "operator=" and objects[1].vector_of:
            return "assigns a vector"
        if name == "push_back":
            return "appends"
    if name in _OF_CONTAINERS or name == "get":
        is_indexed = len(objects) == 1 and all(each.kind == "int" for each in types[1:])
        if is_indexed and (objects[0].vector_of or _VIEW.match(objects[0].spelling)):
            return "reads objects"
        return "none" if is_indexed and _ARRAY.match(objects[0].spelling) else None
    if name in ("operator*", "operator->") and len(types) == 1:
        return "reads objects" if objects and _OWNER.fullmatch(objects[0].spelling) else None
    if name in ("operator+", "operator-") and objects and all(_ITERATOR.match(each.spelling) for each in objects):
        return "reads objects"
    if name in _ON_RANGES:
        return "moves a range" if _is_plain_range(call) else None
    if len(types) == _READERS.get(name):
        are_plain = all(_number_at(each) or _is_number(each) for each in types)
        return "reads a range" if are_plain else None
    if name in ("now", "count", "duration_cast", "operator-"):
        return "reads objects" if all(map(_is_time, objects or [call.type])) else None
    return None


def only_reads_objects(made: s.Construct) -> bool:
    """A length of time, or a view of numbers."""
    objects = [each.type.element for each in made.arguments if each.type.kind == "pointer" and each.type.element]
    is_view = _SPAN.match(made.type.spelling) and all(_is_number(each) or each.vector_of for each in objects)
    return made.function.system and bool(is_view or _is_time(made.type))


def is_file(type: s.Type) -> bool:
    return bool(type.kind == "pointer" and type.element and type.element.spelling.endswith("_IO_FILE"))


def is_output(call: s.Call) -> bool:
    """Whether it is `<<` or `flush` on a file or one of the standard streams. Others may run the user's code."""
    if not (call.function.system and (call.function.name, len(call.arguments)) in (("operator<<", 2), ("flush", 1))):
        return False
    match call.arguments[0]:
        case s.AddressOf(operand=s.Name(variable=stream)):
            return stream.spelling in ("::std::cout", "::std::cerr", "::std::clog")
        case s.AddressOf(operand=base):
            return file_behind(base) is not None
        case s.Call() as earlier:
            return is_output(earlier)
    return False


def file_behind(stream: s.Expr) -> s.Expr | None:
    """A pointer to the file stream of which this is a base."""
    match stream:
        case s.Unsupported(what=what, parts=(s.Expr() as file,)) if what.startswith("a base class"):
            return file if file.type.element and _FILE_STREAM.fullmatch(file.type.element.spelling) else None
    return None


def is_printed_by_value(value: s.Expr, text: bytes) -> bool:
    if value.type.kind == "pointer" and value.type.element and value.type.element.kind == "other":
        return bool(_MANIPULATORS.fullmatch(text))
    return _is_number(value.type) or bool(_MANIPULATOR.fullmatch(value.type.spelling))


def _plain_name(function: s.Function) -> str:
    """_FORTIFY_SOURCE calls others in their places."""
    return re.sub(r"^__(\w+)_chk$", r"\1", function.name)


def _is_plain_range(call: s.Call) -> bool:
    """Whether a `std::copy` is a `memmove`, or a `std::fill` is a `memset`."""
    match call.function.name, call.arguments:
        case "copy", (first, _, target):
            return _number_at(first.type) is not None and _number_at(first.type) == _number_at(target.type)
        case "fill", (first, _, s.AddressOf(operand=s.Temporary(value=s.Constant(value=value)))):
            return _number_at(first.type) is not None and str(value) in ("0", "0.0")
    return False


def _number_at(iterator: s.Type) -> str | None:
    """The type of the numbers that it runs through, if they are contiguous."""
    element = iterator.element.spelling if iterator.kind == "pointer" and iterator.element else ""
    if found := _ITERATOR.match(iterator.spelling):
        element = found[1]
    return number[1] if (number := _NUMBER.fullmatch(element)) else None


def _is_time(type: s.Type) -> bool:
    return bool(_TIME.match(type.spelling))


def _is_number(type: s.Type) -> bool:
    return type.kind in ("bool", "int", "float", "complex")
