"""Spellings that gcc and Clang both accept, and to which they give different meanings."""

import re
from collections.abc import Iterator, Sequence

from loopwright.source.flags import Dialect
from loopwright.source.tokens import Token, spellings, tokens

_ALWAYS = b""
_OF_A_TARGET = rb"__(?:AVX|S+E\d|FMA|BMI|POPCNT|LZCNT|F16C|AES|PCLMUL|SHA|ARM_FEATURE|OPTIMIZE|\w+_MATH_)"
_OWN_MACROS = (
    b"__GNUC_MINOR__",
    b"__GNUC_PATCHLEVEL__",
    b"__GNUG__",
    b"__clang_major__",
    b"__clang_minor__",
    b"__llvm__",
)
_BEGINNINGS = b"|".join(sorted({name[:end] for name in _OWN_MACROS for end in range(3, len(name))}))
_QUIRKS = (
    # A word that is quick to look for, what else some file must hold, and the spelling.
    (b"scalar_storage_order", _ALWAYS, rb"scalar_storage_order"),  # Clang ignores it
    (b"copy", _ALWAYS, rb"__attribute_*\s*\(\((?:[\w\s,]|\([^()]*\))*\b_*copy_*\s*\("),  # and this
    (b"pack", _ALWAYS, rb"pragma\s+pack\s*\((?:\s*push\s*,)?\s*(?!push\b|pop\b|show\b)[A-Za-z_]"),  # a macro
    (b"_Atomic", _ALWAYS, rb"\b_Atomic[\s(]+(?:struct|union)\b"),  # Clang pads it to a power of two
    (b"lignof", rb"vector_size|__m(?:256|512)", rb"\b(?:_A|a)lignof\b"),  # gcc caps it by the instruction set
    (b"__PRETTY_FUNCTION__", _ALWAYS, rb"\bsizeof[\s(]+__PRETTY_FUNCTION__"),
    (b"__", rb"##", rb"\b(?:%s)\b" % _BEGINNINGS),  # the start of a compiler's own macro, to be pasted to its end
    # gcc defines the pragma's macros when it compiles, but not under -E.
    (b"GCC", _OF_A_TARGET, rb"[Pp]ragma[\s(\"]+GCC\s+(?:target|optimize)"),
)
_PACKED = (b"", _ALWAYS, rb"\b(?:_*aligned_*|_Alignas|alignas)\s*[()]|\b(?:int|unsigned|long|short|char)\s*:\s*0\b")
"""These overrule gcc's -fpack-struct, and not Clang's."""


def quirks_in(texts: Sequence[bytes], dialect: Dialect) -> Iterator[tuple[int, int]]:
    """For each, the number of its text and its offset there."""
    if "__clang__" in dialect.predefined:
        return
    packed = [_PACKED] * ("-fpack-struct" in dialect.clang)
    for word, condition, spelling in (*_QUIRKS, *packed):
        likely = ((number, text) for number, text in enumerate(texts) if word in text)
        found = [(number, match.start()) for number, text in likely for match in re.finditer(spelling, text)]
        if found and any(re.search(condition, text) for text in texts):
            yield from found
    for number, text in enumerate(texts if dialect.recodes else ()):
        if not text.isascii():
            yield from ((number, token.start) for token in tokens(text) if _is_recoded(token))


def _is_recoded(token: Token) -> bool:
    return not b"".join(spellings(token.text)).isascii()
