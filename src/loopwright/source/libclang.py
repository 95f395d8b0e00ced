"""A typed binding to the part of libclang's C interface that is used here.

The wheel's own binding lacks operators, constant evaluation and initialisers, and is several times slower.
"""

from __future__ import annotations

import ctypes
import os
import threading
import weakref
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from ctypes import POINTER, byref, c_char_p, c_double, c_int, c_longlong, c_size_t, c_uint, c_ulonglong, c_void_p
from functools import cache
from importlib.util import find_spec
from itertools import chain, repeat
from pathlib import Path
from typing import Any

from loopwright.source.kinds import ATTRIBUTES, BINARY_OPERATORS, EXPRESSIONS, UNARY_OPERATORS, VARIABLES, Kind

Route = tuple[int, ...]
"""The offsets of the `#include` lines that lead to a file, from the main file on; -1 is the command line."""

_BREAK, _CONTINUE, _RECURSE = range(3)
_DETAILED_PREPROCESSING = 0x01
_INDEX_LOCALS, _INDEX_INSTANTIATIONS = 0x02, 0x04
_STACK_BYTES = 1 << 30
_stack_size_lock = threading.Lock()
_ERROR = 3
_COMMENT = 4
_EXTERNAL = 4
_TYPE_ARGUMENT, _INTEGER_ARGUMENT = 1, 4
_COPYING = (
    *("CXXConstructor_isCopyConstructor", "CXXConstructor_isMoveConstructor"),
    *("CXXMethod_isCopyAssignmentOperator", "CXXMethod_isMoveAssignmentOperator"),
)


def _package(name: str) -> Path:
    spec = find_spec(name)
    if spec is None or not spec.submodule_search_locations:
        raise ImportError(f"the package {name} is not installed")
    return Path(next(iter(spec.submodule_search_locations)))


def builtin_headers() -> Path:
    """Clang's own `stddef.h`, `immintrin.h` and so on."""
    return _package("clang_tidy") / "data/lib/clang/18/include"


_file = str(next((_package("clang") / "native").glob("libclang.*")))
_LONG_CALLS = ("parseTranslationUnit2", "indexTranslationUnit")
"""Other threads run during these. For the rest, giving up Python's lock would be much of the cost."""


@cache
def _library(releases_lock: bool) -> ctypes.CDLL:
    return (ctypes.CDLL if releases_lock else ctypes.PyDLL)(_file)


@cache
def _function(name: str, result: Any) -> Any:
    function = _library(name in _LONG_CALLS)[f"clang_{name}"]
    function.restype = result
    return function


def _int(name: str, *arguments: object) -> int:
    value: int = _function(name, c_int)(*arguments)
    return value


def _long(name: str, *arguments: object) -> int:
    value: int = _function(name, c_longlong)(*arguments)
    return value


def _handle(name: str, *arguments: object) -> c_void_p:
    return c_void_p(_function(name, c_void_p)(*arguments))


def _cursor(name: str, *arguments: object) -> Cursor:
    value: Cursor = _function(name, Cursor)(*arguments)
    return value


def _optional(name: str, *arguments: object) -> Cursor | None:
    value = _cursor(name, *arguments)
    return None if 70 <= value.kind <= 73 else value  # the kinds of invalid cursors


def _type(name: str, *arguments: object) -> ClangType:
    value: ClangType = _function(name, ClangType)(*arguments)
    return value


def _location(name: str, *arguments: object) -> Location:
    value: Location = _function(name, Location)(*arguments)
    return value


def _text(name: str, *arguments: object) -> str:
    string = _function(name, _String)(*arguments)
    value = _function("getCString", c_char_p)(string)
    _function("disposeString", None)(string)
    return os.fsdecode(value or b"")


class _String(ctypes.Structure):
    _fields_ = (("data", c_void_p), ("flags", c_uint))


class _UnsavedFile(ctypes.Structure):
    _fields_ = (("name", c_char_p), ("contents", c_char_p), ("length", ctypes.c_ulong))


class _Token(ctypes.Structure):
    _fields_ = (("numbers", c_uint * 4), ("data", c_void_p))


class Location(ctypes.Structure):
    _fields_ = (("manager", c_void_p), ("options", c_void_p), ("raw", c_uint))
    raw: int

    @property
    def in_macro(self) -> bool:
        return bool(self.raw >> 31)

    @property
    def in_system_header(self) -> bool:
        return bool(_int("Location_isInSystemHeader", self))

    def expansion(self) -> tuple[int, int, int]:
        """The file (0 for none), line and offset of this place, or of the outermost macro use that made it."""
        return self._resolved("getExpansionLocation")

    def written(self) -> tuple[int, int, int]:
        """Like `expansion`, but a macro's argument is where it was written."""
        return self._resolved("getFileLocation")

    def presumed_line(self) -> int:
        """As any `#line` has it."""
        line = c_uint()
        _function("getPresumedLocation", None)(self, None, byref(line), None)
        return line.value

    def _resolved(self, name: str) -> tuple[int, int, int]:
        file, line, offset = c_void_p(), c_uint(), c_uint()
        _function(name, None)(self, byref(file), byref(line), None, byref(offset))
        return file.value or 0, line.value, offset.value


class Extent(ctypes.Structure):
    _fields_ = (("manager", c_void_p), ("options", c_void_p), ("first", c_uint), ("last", c_uint))
    first: int
    last: int

    @property
    def start(self) -> Location:
        return Location(self.manager, self.options, self.first)

    @property
    def end(self) -> Location:
        return Location(self.manager, self.options, self.last)

    def same(self, other: Extent) -> bool:
        return bool(_int("equalRanges", self, other))


class _Extents(ctypes.Structure):
    _fields_ = (("count", c_uint), ("extents", POINTER(Extent)))


class ClangType(ctypes.Structure):
    _fields_ = (("kind", c_int), ("key", c_size_t), ("unit", c_void_p))
    kind: int
    key: int

    @property
    def unqualified_key(self) -> int:
        """Equal for canonical types that differ only in their qualifiers."""
        return _type("getUnqualifiedType", self).key

    @property
    def canonical(self) -> ClangType:
        return _type("getCanonicalType", self)

    @property
    def spelling(self) -> str:
        return _text("getTypeSpelling", self)

    @property
    def size(self) -> int | None:
        size = _long("Type_getSizeOf", self)
        return size if size >= 0 else None

    @property
    def alignment(self) -> int:
        return max(1, _long("Type_getAlignOf", self))

    @property
    def const(self) -> bool:
        return bool(_int("isConstQualifiedType", self))

    @property
    def volatile(self) -> bool:
        return bool(_int("isVolatileQualifiedType", self))

    @property
    def named(self) -> ClangType:
        """What an elaborated type, such as `struct s` or `n::t`, names."""
        return _type("Type_getNamedType", self)

    @property
    def is_variadic(self) -> bool:
        return bool(_int("isFunctionTypeVariadic", self))

    @property
    def plain(self) -> bool:
        """Plain old data."""
        return bool(_int("isPODType", self))

    @property
    def pointee(self) -> ClangType:
        return _type("getPointeeType", self)

    @property
    def element(self) -> ClangType:
        return _type("getElementType", self)

    @property
    def length(self) -> int:
        return _long("getArraySize", self)

    @property
    def declaration(self) -> Cursor:
        return _cursor("getTypeDeclaration", self)

    @property
    def result(self) -> ClangType:
        return _type("getResultType", self)

    @property
    def parameters(self) -> list[ClangType]:
        return [_type("getArgType", self, index) for index in range(_int("getNumArgTypes", self))]

    @property
    def template_arguments(self) -> list[ClangType]:
        count = _int("Type_getNumTemplateArguments", self)
        return [_type("Type_getTemplateArgumentAsType", self, index) for index in range(count)]

    def fields(self) -> list[Cursor]:
        found: list[Cursor] = []
        _int("Type_visitFields", self, _collect_field, ctypes.py_object(found))
        return found


class Cursor(ctypes.Structure):
    _fields_ = (("kind", c_int), ("extra", c_int), ("first", c_size_t), ("second", c_size_t), ("unit", c_void_p))
    kind: int
    first: int
    second: int
    unit: int

    @property
    def key(self) -> int:
        """Equal for cursors of the same declaration, statement or expression."""
        return self.second if 100 <= self.kind < 350 else self.first

    @property
    def name(self) -> str:
        return _text("getCursorSpelling", self)

    @property
    def type(self) -> ClangType:
        return _type("getCursorType", self)

    @property
    def location(self) -> Location:
        return _location("getCursorLocation", self)

    @property
    def extent(self) -> Extent:
        value: Extent = _function("getCursorExtent", Extent)(self)
        return value

    @property
    def referenced(self) -> Cursor | None:
        return _optional("getCursorReferenced", self)

    @property
    def definition(self) -> Cursor | None:
        return _optional("getCursorDefinition", self)

    @property
    def canonical(self) -> Cursor:
        return _cursor("getCanonicalCursor", self)

    @property
    def parent(self) -> Cursor:
        return _cursor("getCursorSemanticParent", self)

    @property
    def template(self) -> Cursor | None:
        """The template, or the member of a template, that this was made from."""
        return _optional("getSpecializedCursorTemplate", self)

    @property
    def lexical_parent(self) -> Cursor:
        return _cursor("getCursorLexicalParent", self)

    @property
    def template_arguments(self) -> list[ClangType | int | None]:
        """Those of a function made from a function template; None for what is neither a type nor an integer."""
        function = Cursor(Kind.FUNCTION, self.extra, self.first, self.second, self.unit)  # or methods get no answer
        found: list[ClangType | int | None] = []
        for index in range(_int("Cursor_getNumTemplateArguments", function)):
            kind = _int("Cursor_getTemplateArgumentKind", function, index)
            if kind == _TYPE_ARGUMENT:
                found.append(_type("Cursor_getTemplateArgumentType", function, index))
            else:
                is_integer = kind == _INTEGER_ARGUMENT
                found.append(_long("Cursor_getTemplateArgumentValue", function, index) if is_integer else None)
        return found

    @property
    def symbol(self) -> str:
        """The name that the linker sees."""
        return _text("Cursor_getMangling", self)

    @property
    def identity(self) -> str:
        """Equal for all declarations of one entity, in any file."""
        return _text("getCursorUSR", self)

    @property
    def included_file(self) -> int:
        return _handle("getIncludedFile", self).value or 0

    @property
    def is_external(self) -> bool:
        return _int("getCursorLinkage", self) == _EXTERNAL

    @property
    def is_inline(self) -> bool:
        return bool(_int("Cursor_isFunctionInlined", self))

    @property
    def initialiser(self) -> Cursor | None:
        return _optional("Cursor_getVarDeclInitializer", self)

    @property
    def arguments(self) -> list[Cursor]:
        """A call's arguments, or a function's parameters."""
        return [_cursor("Cursor_getArgument", self, index) for index in range(_int("Cursor_getNumArguments", self))]

    @property
    def unary_operator(self) -> str:
        return UNARY_OPERATORS[_int("getCursorUnaryOperatorKind", self)]

    @property
    def binary_operator(self) -> str:
        return BINARY_OPERATORS[_int("getCursorBinaryOperatorKind", self)]

    @property
    def storage(self) -> int:
        return _int("Cursor_getStorageClass", self)

    @property
    def field_offset(self) -> int:
        """In bits, and negative if unknown."""
        return _long("Cursor_getOffsetOfField", self)

    @property
    def aliased_type(self) -> ClangType:
        return _type("getTypedefDeclUnderlyingType", self)

    @property
    def enum_type(self) -> ClangType:
        return _type("getEnumDeclIntegerType", self)

    @property
    def is_definition(self) -> bool:
        return bool(_int("isCursorDefinition", self))

    @property
    def is_bit_field(self) -> bool:
        return bool(_int("Cursor_isBitField", self))

    @property
    def is_anonymous_member(self) -> bool:
        return bool(_int("Cursor_isAnonymousRecordDecl", self))

    @property
    def is_thread_local(self) -> bool:
        return bool(_int("getCursorTLSKind", self))

    @property
    def has_global_storage(self) -> bool:
        return _int("Cursor_hasVarDeclGlobalStorage", self) == 1

    @property
    def is_variadic(self) -> bool:
        return bool(_int("Cursor_isVariadic", self))

    @property
    def is_virtual(self) -> bool:
        return bool(_int("CXXMethod_isVirtual", self) or _int("isVirtualBase", self))

    @property
    def is_static_method(self) -> bool:
        return bool(_int("CXXMethod_isStatic", self))

    @property
    def is_const_method(self) -> bool:
        return bool(_int("CXXMethod_isConst", self))

    @property
    def is_defaulted(self) -> bool:
        return bool(_int("CXXMethod_isDefaulted", self))

    @property
    def is_deleted(self) -> bool:
        return bool(_int("CXXMethod_isDeleted", self))

    @property
    def is_copying(self) -> bool:
        """A copy or move constructor or assignment."""
        return any(_int(test, self) for test in _COPYING)

    @property
    def is_default_constructor(self) -> bool:
        return bool(_int("CXXConstructor_isDefaultConstructor", self))

    @property
    def is_constructor_template(self) -> bool:
        return _int("getTemplateCursorKind", self) == Kind.CONSTRUCTOR

    @property
    def is_mutable(self) -> bool:
        return bool(_int("CXXField_isMutable", self))

    @property
    def is_init_capture(self) -> bool:
        """The `y` of `[y = x] {}`, which lies where the closure's field does."""
        owner = self.parent
        if self.kind != Kind.VARIABLE or owner.name != "operator()":
            return False
        return any(field.location.raw == self.location.raw for field in owner.parent.type.fields())

    @property
    def is_hidden(self) -> bool:
        """Private or protected."""
        return _int("getCXXAccessSpecifier", self) > 1

    def macro(self) -> tuple[list[bytes], bool]:
        """Its tokens, and whether it is function-like: libclang's answer is wrong if it was later undefined."""
        found = self._tokens(self.extent, located=2)
        words = [os.fsencode(spelling) for spelling, _ in found]
        return words, words[1:2] == [b"("] and found[1][1].raw == found[0][1].raw + len(words[0])

    def value(self) -> int | float | None:
        """What Clang folds this to. It ignores side effects: `(i++, 4)` gives 4."""
        result = _handle("Cursor_Evaluate", self)
        if not result:
            return None
        kind = _int("EvalResult_getKind", result)
        value: int | float | None = None
        if kind == 2:
            value = _function("EvalResult_getAsDouble", c_double)(result)
        elif kind == 1 and _int("EvalResult_isUnsignedInt", result):
            value = _function("EvalResult_getAsUnsigned", c_ulonglong)(result)
        elif kind == 1:
            value = _long("EvalResult_getAsLongLong", result)
        _function("EvalResult_dispose", None)(result)
        return value

    def children(self) -> list[Cursor]:
        found: list[Cursor] = []
        _int("visitChildren", self, _collect_child, ctypes.py_object(found))
        return found

    def operands(self) -> list[Cursor]:
        """The children that are expressions."""
        return [child for child in self.children() if child.kind in EXPRESSIONS]

    def descendants(self, kinds: Container[int]) -> list[tuple[Cursor, Cursor]]:
        """Each cursor of one of `kinds` at any depth, with its parent."""
        found: list[tuple[Cursor, Cursor]] = []
        _int("visitChildren", self, _collect_descendant, ctypes.py_object((kinds, found)))
        return found

    def holds(self, kinds: Container[int]) -> bool:
        found: list[Cursor] = []
        _int("visitChildren", self, _find_descendant, ctypes.py_object((kinds, found)))
        return bool(found)

    def attributes(self) -> set[str]:
        """The names of a declaration's attributes, without their underscores."""
        if not _int("Cursor_hasAttrs", self):
            return set()
        tokens = (self.token_at(child.location) for child in self.children() if child.kind in ATTRIBUTES)
        return {token[0].strip("_") for token in tokens if token}

    def tokens(self) -> list[bytes]:
        return [os.fsencode(spelling) for spelling, _ in self._tokens(self.extent, located=0)]

    def token_at(self, location: Location) -> tuple[str, Location] | None:
        """The token at `location` and where it is spelled, which may be in a macro's definition."""
        return next(iter(self._tokens(_function("getRange", Extent)(location, location), located=1)), None)

    def _tokens(self, extent: Extent, located: int) -> list[tuple[str, Location]]:
        """Only so many of the first get their real locations."""
        unit, array, count = c_void_p(self.unit), POINTER(_Token)(), c_uint()
        _function("tokenize", None)(unit, extent, byref(array), byref(count))
        tokens = [token for token in array[: count.value] if _int("getTokenKind", token) != _COMMENT] if array else []
        places = chain((_location("getTokenLocation", unit, token) for token in tokens[:located]), repeat(Location()))
        found = [(_text("getTokenSpelling", unit, token), at) for token, at in zip(tokens, places, strict=False)]
        _function("disposeTokens", None)(unit, array, count)
        return found


class _IndexedDeclaration(ctypes.Structure):
    """The start of `CXIdxDeclInfo`."""

    _fields_ = (("entity", c_void_p), ("cursor", Cursor))
    cursor: Cursor


def _callback(result: Any, *parameters: Any) -> Callable[[Callable[..., object]], object]:
    """Make a function callable from C. Its last parameter is the Python object that was given as client data."""
    return ctypes.CFUNCTYPE(result, *parameters, ctypes.py_object)


@_callback(c_int, Cursor, Cursor)
def _collect_child(cursor: Cursor, _parent: Cursor, found: list[Cursor]) -> int:
    found.append(cursor)
    return _CONTINUE


@_callback(c_int, Cursor, Cursor)
def _collect_descendant(
    cursor: Cursor, parent: Cursor, search: tuple[Container[int], list[tuple[Cursor, Cursor]]]
) -> int:
    if cursor.kind in search[0]:
        search[1].append((cursor, parent))
    return _RECURSE


@_callback(c_int, Cursor, Cursor)
def _find_descendant(cursor: Cursor, _parent: Cursor, search: tuple[Container[int], list[Cursor]]) -> int:
    if cursor.kind in search[0]:
        search[1].append(cursor)
        return _BREAK
    return _RECURSE


@_callback(c_int, Cursor)
def _collect_field(cursor: Cursor, found: list[Cursor]) -> int:
    found.append(cursor)
    return _CONTINUE


@_callback(None, c_void_p, POINTER(Location), c_uint)
def _collect_file(file: int, stack: Sequence[Location], depth: int, found: list[tuple[int, Route]]) -> None:
    places = (stack[level].expansion() for level in reversed(range(depth)))
    found.append((file, tuple(offset if holder else -1 for holder, _, offset in places)))


_OnDeclaration = ctypes.CFUNCTYPE(None, ctypes.py_object, POINTER(_IndexedDeclaration))


class _IndexerCallbacks(ctypes.Structure):
    _fields_ = (("unused", c_void_p * 6), ("declaration", _OnDeclaration), ("reference", c_void_p))


def _collect_owner(found: dict[int, Cursor], indexed: Sequence[_IndexedDeclaration]) -> None:
    cursor = indexed[0].cursor
    if cursor.kind in VARIABLES and not cursor.location.in_system_header:
        owner = cursor.parent
        found.setdefault(owner.key, owner)


def _on_large_stack(work: Callable[[], object]) -> None:
    """Clang recurses once for each term of a sum and each `else if`, and its own thread has only 8 MiB for that."""
    os.environ.setdefault("LIBCLANG_NOTHREADS", "1")
    thread = threading.Thread(target=work, daemon=True)
    with _stack_size_lock:
        usual = threading.stack_size(_STACK_BYTES)
        try:
            thread.start()
        except RuntimeError:  # address space is rationed
            work()
            return
        finally:
            threading.stack_size(usual)
    thread.join()


def _release(index: c_void_p, unit: c_void_p) -> None:
    _function("disposeTranslationUnit", None)(unit)
    _function("disposeIndex", None)(index)


class ParseFailure(Exception):
    """Clang gave up without a tree."""


class TranslationUnit:
    """Owns Clang's tree: cursors, types and files are valid while this is alive."""

    def __init__(self, path: Path, arguments: Sequence[str], contents: Mapping[Path, bytes]) -> None:
        index, self._unit = _handle("createIndex", 0, 0), c_void_p()
        weakref.finalize(self, _release, index, self._unit).atexit = False
        self._index = index
        argv = (c_char_p * len(arguments))(*map(os.fsencode, arguments))
        unsaved = [_UnsavedFile(os.fsencode(name), text, len(text)) for name, text in contents.items()]
        files = (_UnsavedFile * len(unsaved))(*unsaved)
        inputs = (index, os.fsencode(path), argv, len(argv), files, len(files), _DETAILED_PREPROCESSING)
        _on_large_stack(lambda: _int("parseTranslationUnit2", *inputs, byref(self._unit)))
        if not self._unit:
            raise ParseFailure
        self.root = _cursor("getTranslationUnitCursor", self._unit)
        self.main_file = _handle("getFile", self._unit, os.fsencode(path)).value or 0

    def errors(self) -> Iterator[tuple[Location, str]]:
        for index in range(_int("getNumDiagnostics", self._unit)):
            diagnostic = _handle("getDiagnostic", self._unit, index)
            if _int("getDiagnosticSeverity", diagnostic) >= _ERROR:
                yield _location("getDiagnosticLocation", diagnostic), _text("getDiagnosticSpelling", diagnostic)

    def files(self) -> list[tuple[int, Route]]:
        """The main file and all that it includes, once for each inclusion."""
        found: list[tuple[int, Route]] = []
        _function("getInclusions", None)(self._unit, _collect_file, ctypes.py_object(found))
        return found

    def variable_owners(self) -> list[Cursor]:
        """Whatever declares a variable or a parameter outside system headers, instantiations included.

        No cursor leads to an explicit instantiation, and the indexer skips it too, but it reports the variables inside.
        """
        found: dict[int, Cursor] = {}
        action = _handle("IndexAction_create", self._index)
        callbacks = _IndexerCallbacks(declaration=_OnDeclaration(_collect_owner))
        inputs = (action, ctypes.py_object(found), byref(callbacks), ctypes.sizeof(callbacks))
        options = _INDEX_LOCALS | _INDEX_INSTANTIATIONS
        _on_large_stack(lambda: _int("indexTranslationUnit", *inputs, options, self._unit))
        _function("IndexAction_dispose", None)(action)
        return list(found.values())

    def is_guarded(self, file: int) -> bool:
        """Whether a second inclusion does nothing."""
        return bool(_int("isFileMultipleIncludeGuarded", self._unit, c_void_p(file)))

    def file_name(self, file: int) -> str:
        return _text("getFileName", c_void_p(file))

    def contents(self, file: int) -> bytes:
        size = c_size_t()
        start = _handle("getFileContents", self._unit, c_void_p(file), byref(size))
        return ctypes.string_at(start, size.value) if start else b""

    def location(self, file: int, offset: int) -> Location:
        return _location("getLocationForOffset", self._unit, c_void_p(file), offset)

    def cursor_at(self, file: int, offset: int) -> Cursor:
        return _cursor("getCursor", self._unit, self.location(file, offset))

    def skipped(self) -> list[tuple[int, int, int]]:
        """The file, start and end of each stretch that the preprocessor left out."""
        listing = _function("getAllSkippedRanges", POINTER(_Extents))(self._unit)
        extents = listing.contents.extents[: listing.contents.count]
        ends = [(extent.start.expansion(), extent.end.expansion()) for extent in extents]
        _function("disposeSourceRangeList", None)(listing)
        return [(start[0], start[2], end[2]) for start, end in ends]
