"""Between bytes, XML's characters, and the characters of a model."""

import codecs
import re
from pathlib import Path

from loopwright.errors import InputError

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
    b"<\0": "utf-16-le",
    b"\0<": "utf-16-be",
}
# A tool that re-encodes a file leaves its declaration. One that can be read as ASCII is not UTF-16.
_DECLARED = re.compile(rb"""\s*<\?xml[^>]*?encoding\s*=\s*["'](?!utf-?(?:16|32))([\w.-]+)""", re.IGNORECASE)
_CODE = "x(00[01][0-9A-F]|005F|FFF[EF])"


def decoded(contents: bytes, path: Path) -> str:
    """By the byte order mark, or else by the XML declaration."""
    declared = found[1].decode() if (found := _DECLARED.match(contents[:200])) else "UTF-8"
    encoding = next((name for mark, name in _MARKS.items() if contents.startswith(mark)), declared)
    try:
        return contents.decode(encoding)
    except LookupError:
        raise InputError(f"{path}:1: the encoding `{encoding}` is unknown") from None
    except ValueError as error:
        line = contents.count(b"\n", 0, error.start if isinstance(error, UnicodeDecodeError) else 0) + 1
        raise InputError(f"{path}:{line}: this is not {encoding}; name the encoding in the XML declaration") from None


def escaped(text: str) -> str:
    """XML cannot hold most control characters, even as references, so they are spelt as in `_x001B_`."""
    return re.sub(rf"[\0-\x08\x0b-\x1f\ufffe\uffff]|_(?={_CODE})", lambda found: f"_x{ord(found[0]):04X}_", text)


def unescaped(text: str) -> str:
    return re.sub(f"_{_CODE}_", lambda found: chr(int(found[1], 16)), text) if "_x" in text else text
