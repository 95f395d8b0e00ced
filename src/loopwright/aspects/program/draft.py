"""A text and the edits that are queued on it. It knows nothing of C."""

from __future__ import annotations

from bisect import bisect_left, bisect_right, insort
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import count
from operator import attrgetter

from loopwright.source.written.tree import Spanned, Stretch

_ORDER, _START, _OFFSET = attrgetter("order"), attrgetter("owner.start"), attrgetter("start")
_AFTER, _BETWEEN, _BEFORE, _INSTEAD = range(4)
_serial = count()


class Layer(IntEnum):
    """The order of insertions around the same text, from the outside in."""

    BRACES = 0
    BODY = 1
    STATEMENT = 2
    PRAGMA = 3
    OWN = 4
    """Part of the text's own code, as a replacement is."""


class Overlap(Exception):
    """An edit lies in text that has been replaced, or cuts across such text."""


@dataclass(eq=False)
class Edit:
    start: int
    end: int
    text: bytes
    owner: Stretch
    """What it is attached to. It goes when something larger is replaced."""
    layer: Layer
    order: tuple[int, ...]
    respells: bool = False
    """What stood there lives on under another spelling."""
    dropped: Sequence[Edit] = ()
    """The edits that were inside what it replaces."""


class Draft:
    def __init__(self, text: bytes) -> None:
        self.text = text
        self.edits: list[Edit] = []
        """In the order of the text."""
        self.journal: list[Edit] = []
        """In the order of time, with those that were dropped since."""
        self.on_change: Callable[[], None] | None = None
        self._replacements: list[Edit] = []

    def copy(self, span: Spanned | None = None) -> Draft:
        other = Draft(self.text)
        other.edits = list(self.inside(span) if span else self.edits)
        other.journal = list(other.edits if span else self.journal)
        other._replacements = [edit for edit in other.edits if edit.start < edit.end]
        return other

    def superseded(self, replacement: Edit | None = None) -> Draft:
        """With only the edits that one replacement has dropped, or that all have."""
        other = Draft(self.text)
        other.edits = [edit for each in ([replacement] if replacement else self._replacements) for edit in each.dropped]
        return other

    def before(self, span: Spanned, text: bytes, layer: Layer) -> Edit:
        """Insertions keep the order in which they were made, but a later wrap goes around an earlier one."""
        serial = -next(_serial) if layer == Layer.OWN else next(_serial)
        return self._insert(span.start, text, span, layer, (_BEFORE, -span.end, layer, serial))

    def after(self, span: Spanned, text: bytes, layer: Layer) -> Edit:
        return self._insert(span.end, text, span, layer, (_AFTER, -span.start, -layer, next(_serial)))

    def between(self, offset: int, text: bytes, layer: Layer) -> Edit:
        """Attached to neither side. Here the layers only give an order."""
        return self._insert(offset, text, Stretch(offset, offset), Layer.OWN, (_BETWEEN, layer, next(_serial)))

    def _insert(self, offset: int, text: bytes, span: Spanned, layer: Layer, order: tuple[int, ...]) -> Edit:
        owner = Stretch(span.start, span.end)
        covering = self.covering(owner) or self.covering(Stretch(offset, offset))
        if covering and covering.owner != owner:
            raise Overlap
        return self._queued(Edit(offset, offset, text, owner, layer, (offset, *order)))

    def replace(self, span: Spanned, text: bytes, *, respells: bool = False) -> Edit:
        """Edits inside are dropped, so `text` should come from `render` if they are to stay."""
        owner = start, end = Stretch(span.start, span.end)
        if start == end:
            return self.between(start, text, Layer.OWN)
        first = bisect_right(self._replacements, start, key=attrgetter("end"))
        last = bisect_left(self._replacements, end, key=_START)
        if first < last and (self._replacements[first].start < start or self._replacements[last - 1].end > end):
            raise Overlap
        low, high = self._range(owner)
        inner = [edit for edit in self.edits[low:high] if _belongs(edit, owner) or start < edit.start < end]
        gone = set(inner)
        self.edits[low:high] = [edit for edit in self.edits[low:high] if edit not in gone]
        earlier = next((edit for edit in inner if (edit.start, edit.end) == owner and not edit.respells), None)
        edit = Edit(
            start, end, text, owner, Layer.OWN, (start, _INSTEAD), respells, earlier.dropped if earlier else inner
        )
        self._replacements[first:last] = [edit]
        return self._queued(edit)

    def withdraw(self, span: Spanned, keeping: Layer | None = None) -> None:
        """Drop the insertions that are attached to exactly this text."""
        low, high = self._range(span)
        owner = (span.start, span.end)
        kept = (it for it in self.edits[low:high] if it.owner != owner or it.start < it.end or it.layer == keeping)
        self.edits[low:high] = list(kept)

    def withdraw_all(self) -> None:
        self.edits, self._replacements = [], []

    def _queued(self, edit: Edit) -> Edit:
        insort(self.edits, edit, key=_ORDER)
        self.touch(edit)
        return edit

    def touch(self, edit: Edit) -> None:
        """Note that it is new, or has a new text."""
        self.journal.append(edit)
        if self.on_change:
            self.on_change()

    def holds(self, edit: Edit) -> bool:
        at = bisect_left(self.edits, edit.order, key=_ORDER)
        return at < len(self.edits) and self.edits[at] is edit

    def covering(self, span: Spanned) -> Edit | None:
        """The replacement that takes in all of `span`. A bare offset must be strictly inside."""
        at = bisect_right(self._replacements, span.start, key=_START)
        edit = self._replacements[at - 1] if at else None
        if edit is None or span.end > edit.end or (span.start == span.end and span.start in edit.owner):
            return None
        return edit

    def inside(self, span: Spanned, *, around: bool = False) -> Iterator[Edit]:
        """Those that change the code of `span`, and with `around` also those that stand before and after it."""
        owner = Stretch(span.start, span.end)
        edits = (self.edits[at] for at in range(*self._range(owner)))
        return (edit for edit in edits if _belongs(edit, owner) or (around and edit.owner == owner))

    def _range(self, span: Spanned) -> tuple[int, int]:
        return bisect_left(self.edits, span.start, key=_OFFSET), bisect_right(self.edits, span.end, key=_OFFSET)

    def render(self, span: Spanned, *, around: bool = False) -> bytes:
        return self._applied(list(self.inside(span, around=around)), span)[0]

    def applied(self, span: Spanned | None = None) -> tuple[bytes, Shift]:
        """All the edits, which must lie in `span` or at its ends."""
        return self._applied(self.edits, span or Stretch(0, len(self.text)))

    def _applied(self, edits: list[Edit], span: Spanned) -> tuple[bytes, Shift]:
        pieces, shift, done, length = [], Shift(span.start), span.start, 0
        for index, edit in enumerate(edits):
            old = Stretch(edit.start, edit.end)
            if not edit.text and not edit.respells:
                following = edits[index + 1].start if index + 1 < len(edits) else span.end
                old = self._with_its_lines(old, Stretch(done, following), is_first=index == 0)
            pieces += [self.text[done : old.start], edit.text]
            length += old.start - done
            shift.add(edit, old, Stretch(length, length + len(edit.text)))
            done, length = old.end, length + len(edit.text)
        return b"".join([*pieces, self.text[done : span.end]]), shift

    def _with_its_lines(self, removed: Stretch, free: Stretch, is_first: bool) -> Stretch:
        """What is removed leaves no blank line behind."""
        start, end = self.text.rfind(b"\n", 0, removed.start) + 1, self.text.find(b"\n", removed.end) + 1
        is_alone = not (self.text[start : removed.start].strip() or self.text[removed.end : end].strip())
        has_room = (free.start < start or (is_first and free.start == start)) and 0 < end <= free.end
        return Stretch(start, end) if is_alone and has_room and removed.start < removed.end else removed


def _belongs(edit: Edit, span: Stretch) -> bool:
    if edit.owner == span:
        return edit.layer == Layer.OWN
    if edit.owner.start == edit.owner.end:  # at either end, it is a neighbour
        return span.start < edit.start < span.end
    return span.start <= edit.owner.start and edit.owner.end <= span.end


class Shift:
    """Where the bytes of a text are once its edits are applied."""

    def __init__(self, start: int = 0) -> None:
        """The new text begins with what was at `start`."""
        self._start = start
        self.placed: dict[Edit, Stretch] = {}
        """Where the text of each edit is."""
        self._old_starts: list[int] = []
        self._new_starts: list[int] = []
        self._steps: list[tuple[Stretch, Stretch, bool]] = []

    def add(self, edit: Edit, old: Stretch, new: Stretch) -> None:
        self.placed[edit] = new
        self._old_starts.append(old.start)
        self._new_starts.append(new.start)
        self._steps.append((old, new, edit.respells))

    def byte(self, offset: int) -> int | None:
        """None if it was replaced."""
        at = bisect_right(self._old_starts, offset)
        if at == 0:
            return offset - self._start
        old, new, respells = self._steps[at - 1]
        if offset < old.end:
            return new.start if respells else None
        return offset - old.end + new.end

    def origin(self, offset: int) -> int:
        """Where a new byte was, or where the edit that brought it was made."""
        at = bisect_right(self._new_starts, offset)
        if at == 0:
            return offset
        old, new, _ = self._steps[at - 1]
        return old.start if offset < new.end else offset - new.end + old.end
