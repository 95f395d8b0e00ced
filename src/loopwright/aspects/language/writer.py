"""JavaScript under construction, each line of which remembers the script's line that it came from."""

from loopwright.aspects.language.script import Script


class Writer:
    def __init__(self, script: Script) -> None:
        self.script = script
        self.lines = [1]
        self._pieces: list[str] = []

    @property
    def text(self) -> str:
        return "".join(self._pieces)

    def add(self, text: str) -> None:
        """Text of our own, on one line."""
        self._pieces.append(text)

    def move_to(self, offset: int) -> None:
        line = self.script.line_of(offset)
        if line != self.lines[-1]:
            self._pieces.append("\n")
            self.lines.append(line)

    def copy(self, start: int, end: int) -> None:
        if start < end:
            self.move_to(start)
            self._pieces.append(self.script.text[start:end])
            self.lines += range(self.lines[-1] + 1, self.script.line_of(end) + 1)
