"""Text that can be written back byte for byte."""

import codecs
from dataclasses import dataclass

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    b"<\0": "utf-16-le",
    b"\0<": "utf-16-be",
}


def codec_of(start: bytes) -> str | None:
    """Of a file in which ASCII does not stand for itself. It leaves the byte order mark in the text."""
    return next((codec for mark, codec in _MARKS.items() if start.startswith(mark)), None)


@dataclass(frozen=True)
class Text:
    """Any narrow encoding but UTF-8 passes through as Latin-1, so what is added should be ASCII."""

    text: str
    """Without the byte order mark, and with plain line ends if all were CRLF."""
    codec: str
    mark: str
    line_end: str

    @staticmethod
    def of(contents: bytes) -> "Text":
        try:
            whole = contents.decode(codec := codec_of(contents) or "utf-8")
        except UnicodeDecodeError:
            whole = contents.decode(codec := "latin-1")
        mark = next((each for each in ("\ufeff", "\xef\xbb\xbf") if whole.startswith(each)), "")
        line_end = "\r\n" if 0 < whole.count("\n") == whole.count("\r\n") else "\n"
        return Text(whole.removeprefix(mark).replace(line_end, "\n"), codec, mark, line_end)

    def encoded(self, text: str) -> bytes:
        return (self.mark + text.replace("\n", self.line_end)).encode(self.codec, "replace")
