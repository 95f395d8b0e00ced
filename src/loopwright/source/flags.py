"""The user's compiler flags, and the real compiler's defaults, as arguments for Clang."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Literal

from loopwright import process
from loopwright.errors import InputError
from loopwright.source.libclang import builtin_headers
from loopwright.source.switches import CODE_ONLY, OF_THE_TARGET, SHARED, added_behind, in_force, unmodelled_among

OpenMP = Literal["all", "simd", "none"]
"""Which directives have an effect."""
_PREPROCESSOR = (
    *("-I", "-D", "-U", "-A", "-include", "-imacros", "-isystem", "-iquote", "-idirafter"),
    *("-iprefix", "-iwithprefixbefore", "-iwithprefix"),
)
_ROOTS = ("--sysroot", "-isysroot", "-B")
_JOINED = {"-target": "--target=", "-specs": "-specs=", "--specs": "-specs="}
_IGNORED_WITH_VALUE = (
    *("-MF", "-MT", "-MQ", "-o", "-x", "-L", "-l", "-T", "-u", "-z", "--param", "-mllvm", "-Xlinker", "-Xassembler"),
    "-include-pch",
)
_NOT_JOINED = ("-I-", "-isystem-after")
_ONLY_THE_COMPILERS = re.compile(r"_OPENMP|_OPENACC|__SANITIZE_\w+|__SSP\w*__|__CET__")
"""Macros that come from flags which Clang is not given."""
_VARIANT = re.compile(rb"#pragma omp begin declare variant.*?#pragma omp end declare variant", re.DOTALL)
_C_STANDARDS = {199409: "89", 199901: "99", 201112: "11", 201710: "17"}
_CPP_STANDARDS = {199711: "++98", 201103: "++11", 201402: "++14", 201703: "++17", 202002: "++20"}
_LENIENCE = (
    "-w",
    *(f"-Wno-{name}" for name in ("implicit-function-declaration", "implicit-int", "int-conversion", "return-type")),
    *(f"-Wno-{name}" for name in ("incompatible-function-pointer-types", "c++11-narrowing", "register")),
    *(f"-Wno-{name}" for name in ("reserved-user-defined-literal", "enum-constexpr-conversion", "non-pod-varargs")),
    "-fbracket-depth=1024",
    "-fno-spell-checking",
    "-D__malloc__(...)=__malloc__",  # gcc's omp.h gives this attribute arguments
)


@dataclass(frozen=True)
class Dialect:
    """How one command line makes the real compiler read a file."""

    clang: tuple[str, ...]
    """Arguments that make Clang read it the same way."""
    machine: tuple[str, ...]
    """More of them, which an older Clang may not know."""
    preprocessor: tuple[str, ...]
    """The command that runs the real preprocessor, less `paths`."""
    paths: tuple[str, ...]
    """The flags that name macros, headers and their directories."""
    predefined: Mapping[str, str]
    """The real compiler's own macros."""
    unmodelled: str | None
    """Why the tree may not show what arithmetic or layout means."""
    recodes: bool
    """Whether the real compiler takes the files for another encoding than UTF-8."""
    signed_wraps: bool
    strict_aliasing: bool
    openmp: OpenMP
    headers: Mapping[Path, bytes]
    """What Clang is to read in place of some of the compiler's own."""
    builtins: bool
    not_builtin: frozenset[str]

    @property
    def definitions(self) -> list[bytes]:
        """The value of each `-D`."""
        return [os.fsencode(value) for name, value in pairwise(self.paths) if name == "-D"]

    @property
    def is_draft(self) -> bool:
        """Whether the standard is newer than those whose numbers the compilers agree on."""
        version = self.predefined.get("__cplusplus") or self.predefined.get("__STDC_VERSION__", "199409")
        return int(version.rstrip("L")) not in (_CPP_STANDARDS if "__cplusplus" in self.predefined else _C_STANDARDS)


def dialect(flags: Sequence[str], compiler: Sequence[str], language: str) -> Dialect:
    options = list(_options(flags))
    switches = [option[0] for option in options if len(option) == 1]
    paths = [word for option in options if option[0] in _PREPROCESSOR for word in option]
    roots = [word for option in options if option[0] in _ROOTS for word in option]
    known = (SHARED, OF_THE_TARGET, CODE_ONLY)
    given = [flag for flag in switches if _suits(flag, language) and any(it.fullmatch(flag) for it in known)]
    command = (*compiler, *roots, *given, "-x", language, "-E")
    directories, predefined, log = _defaults(command)
    switches += added_behind(log)
    clang = ["-x", language, *_LENIENCE, _standard(predefined, language)]
    clang += [flag for flag in switches if SHARED.fullmatch(flag) and not flag.startswith(("-std=", "-ansi"))]
    clang += ["-funsigned-char" if "__CHAR_UNSIGNED__" in predefined else "-fsigned-char"]
    clang += [f"-D{name}={value}" for name, value in predefined.items() if _ONLY_THE_COMPILERS.fullmatch(name)]
    unmodelled = unmodelled_among(switches)
    if predefined.get("__SIZEOF_POINTER__") != "8" or predefined.get("__FLT_EVAL_METHOD__", "0") not in ("0", "16"):
        unmodelled = unmodelled or "a target with narrow pointers or excess precision changes what the code means"
    if {option[0] for option in options} & {"-include-pch", "-include"} == {"-include-pch"}:
        unmodelled = "-include-pch hides a header, unless -include names it too"
    charsets = [flag.partition("=")[2] for flag in switches if flag.startswith("-finput-charset=")]
    has_simd = in_force("-fopenmp-simd", [*compiler, *switches])
    return Dialect(
        clang=(*clang, *_as_text(options), *_search_path(directories)),
        machine=tuple(flag for flag in given if flag.startswith(("-m", "--target"))),
        preprocessor=command,
        paths=tuple(_as_text(options) if "__clang__" in predefined else paths),
        predefined=predefined,
        unmodelled=unmodelled,
        recodes=bool(charsets) and charsets[-1].lower() not in ("utf-8", "utf8"),
        signed_wraps=in_force("-fwrapv", switches) or in_force("-fno-strict-overflow", switches),
        strict_aliasing=not in_force("-fno-strict-aliasing", switches),
        openmp="all" if "_OPENMP" in predefined else "simd" if has_simd else "none",
        headers=_without_variants(directories) if "_OPENMP" in predefined else {},
        builtins=not (in_force("-fno-builtin", switches) or "-ffreestanding" in switches),
        not_builtin=frozenset(f.removeprefix("-fno-builtin-") for f in switches if f.startswith("-fno-builtin-")),
    )


def _without_variants(directories: Sequence[Path]) -> dict[Path, bytes]:
    """LLVM's omp.h defines a function once for each device, which Clang accepts only when it obeys the directives."""
    headers = (each / "omp.h" for each in directories)
    texts = {header: header.read_bytes() for header in headers if os.access(header, os.R_OK)}
    return {header: _VARIANT.sub(b"", text) for header, text in texts.items() if _VARIANT.search(text)}


def _options(flags: Sequence[str]) -> Iterator[tuple[str, ...]]:
    """Each flag alone, or paired with its value whether or not the two were written as one word."""
    words = iter(_unwrapped(flags))
    for flag in words:
        if flag in (*_PREPROCESSOR, *_ROOTS, *_IGNORED_WITH_VALUE, *_JOINED):
            if (value := next(words, None)) is None:
                raise InputError(f"the flag {flag} needs a value")
            yield (_JOINED[flag] + value,) if flag in _JOINED else (flag, value)
        elif flag not in _NOT_JOINED and (name := next(filter(flag.startswith, (*_PREPROCESSOR, *_ROOTS)), None)):
            yield name, flag.removeprefix(f"{name}=" if name == "--sysroot" else name)
        else:
            yield (flag[1:] if flag.startswith("--std=") else flag,)


def _unwrapped(flags: Sequence[str]) -> list[str]:
    """What `-Wp,` and its kin pass on reaches the compiler proper last, and so has the last word."""
    pending = list(reversed(flags))
    plain: list[str] = []
    passed: dict[str, list[str]] = {"-Xpreprocessor": [], "-Xclang": []}
    files: set[str] = set()
    while pending:
        flag = pending.pop()
        if flag.startswith("-Wp,"):
            passed["-Xpreprocessor"] += flag.split(",")[1:]
        elif flag in passed and pending:
            passed[flag].append(pending.pop())
        elif flag.startswith("@") and flag not in files:
            files.add(flag)
            pending += reversed(_response_file(Path(flag[1:])))
        else:
            plain.append(flag)
    return [*plain, *passed["-Xpreprocessor"], *passed["-Xclang"]]


def _response_file(path: Path) -> list[str]:
    try:
        return shlex.split(path.read_text())
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: cannot read these flags: {error}") from error


def _as_text(options: Sequence[tuple[str, ...]]) -> Iterator[str]:
    """The preprocessor's flags. Given a plain `-include`, Clang would load a precompiled header in its place."""
    for name, *value in options:
        if name in _PREPROCESSOR:
            yield from ("-Xclang", name, "-Xclang", *value) if name == "-include" else (name, *value)


def _suits(flag: str, language: str) -> bool:
    """gcc only warns about a standard of the other language."""
    return not flag.startswith("-std=") or ("++" in flag) == (language == "c++")


@cache
def _defaults(preprocessor: tuple[str, ...]) -> tuple[tuple[Path, ...], dict[str, str], str]:
    """The real compiler's include directories, its predefined macros, and its log."""
    outcome = process.run([*preprocessor, "-dM", "-v", "-"], env={"LC_ALL": "C"})
    macros, log = os.fsdecode(outcome.stdout), os.fsdecode(outcome.stderr)
    listing = re.search(r"<\.\.\.> search starts here:\n(.*?)End of search list", log, re.DOTALL)
    if outcome.status or not listing:
        cause = next((line for line in log.splitlines() if "error" in line), "it lists no include directories")
        raise InputError(f"cannot use the compiler {preprocessor[0]}: {cause}")
    directories = tuple(Path(os.path.normpath(line.strip())) for line in listing[1].splitlines())
    return directories, dict(re.findall(r"^#define (\w+) ?(.*)$", macros, re.MULTILINE)), log


def _standard(predefined: Mapping[str, str], language: str) -> str:
    """The standard that the real compiler says it follows, under a name that Clang knows."""
    family = "c" if "__STRICT_ANSI__" in predefined else "gnu"
    if language == "c":
        version = int(predefined.get("__STDC_VERSION__", "199409").rstrip("L"))
        return f"-std={family}{_C_STANDARDS.get(version, '2x')}"
    version = int(predefined.get("__cplusplus", "201703").rstrip("L"))
    return f"-std={family}{_CPP_STANDARDS.get(version, '++20' if version < 202002 else '++2b')}"


def _search_path(directories: Sequence[Path]) -> list[str]:
    """The real compiler's directories, with Clang's builtin headers in place of its own, which Clang cannot read."""
    own = next((directory for directory in directories if (directory / "stdarg.h").exists()), None)
    extra = os.environ.get("CPATH", "").split(os.pathsep)  # Clang reads these itself, and not as system directories
    arguments = ["-nostdinc"]
    for directory in directories:
        if str(directory) not in extra:
            arguments += ["-isystem", str(builtin_headers() if directory == own else directory)]
    return [*arguments, "-idirafter", str(own or builtin_headers())]
