"""The outer space that a producer and its consumer can share, and the block of each that one repetition holds.

The producer is cut along dimensions that write slabs. The consumer is split, by the least factors that make it advance
whole slabs, along dimensions that move across slabs alone. All other dimensions stay inside.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from loopwright.model.formula import ONE, STREAM, ZERO, Formula
from loopwright.model.refactor.algebra import Column, UnknownOrderError, changed, quotient, scaled
from loopwright.model.refactor.draft import Draft
from loopwright.model.refactor.levels import Level, Tiling
from loopwright.model.refactor.slabs import Slabs, slabs


class Split(NamedTuple):
    factor: Formula
    shifts: dict[int, Formula]
    """How far each dimension of the producer that is cut advances, for `factor` repetitions of the consumer."""


class Cut(NamedTuple):
    first: Formula
    length: Formula
    """The repetitions of the producer that the first outer repetition needs."""
    slabs: Mapping[str, Slabs]
    """By array."""


class CommonSpace(NamedTuple):
    cuts: dict[int, Cut]
    """By dimension of the producer."""
    splits: dict[int, Split]
    """By dimension of the consumer. These are the outer dimensions."""


@dataclass(frozen=True)
class Chain:
    draft: Draft
    producer: Level
    consumer: Level
    feeds: Mapping[str, str]
    """The producer's output for each input of the consumer that it feeds."""
    exported: Collection[str]
    """The producer's outputs that others need, which no repetition may write again."""

    @property
    def readers(self) -> list[Tiling]:
        return [it for it in self.consumer.tilings if it.array in self.feeds]

    def common_space(self) -> CommonSpace:
        candidates = {n: found for n in range(len(self.producer.over)) if (found := self._slabs(n))}
        arrays = ", ".join(f"`{it}`" for it in dict.fromkeys(self.feeds.values()))
        reason = (
            f"no dimension of `{self.consumer.name}` that is free of delays steps through {arrays} "
            f"by whole blocks of `{self.producer.name}`"
            if candidates
            else f"no dimension of `{self.producer.name}` that is free of delays writes {arrays} in contiguous blocks"
        ) + ", so every repetition would need all of the producer"
        while splits := {k: it for k in range(len(self.consumer.over)) if (it := self._split(k, candidates))}:
            space = CommonSpace({}, splits)
            for n in (n for n in candidates if any(it.shifts[n] for it in splits.values())):
                try:
                    space.cuts[n] = self._cut(candidates[n], splits)
                    obstacle = self._obstacle(n, space)
                except UnknownOrderError:
                    obstacle = "the blocks that they share depend on the length of the stream"
                if obstacle:
                    reason = obstacle
                    del candidates[n]
                    break
            else:
                return space
        raise self.draft.refusal(reason)

    def block(self, splits: Mapping[int, Split]) -> Column:
        """Of the consumer's repetitions."""
        return tuple(splits[k].factor if k in splits else extent for k, extent in enumerate(self.consumer.over))

    def _slabs(self, n: int) -> dict[str, Slabs] | None:
        arrays = set(self.feeds.values())
        found = {array: it for array in arrays if (it := slabs(self.producer, n, array, self.draft.algebra))}
        return found if len(found) == len(arrays) and self.producer.over[n] != ONE else None

    def _split(self, k: int, candidates: Mapping[int, Mapping[str, Slabs]]) -> Split | None:
        algebra, rates = self.draft.algebra, dict[int, Formula]()
        for reader in self.readers:
            rest = reader.paving[k]
            for n, each in candidates.items():
                axis, _, thickness, sign = each[self.feeds[reader.array]]
                rate = quotient(rest[axis], thickness * sign)
                if rates.setdefault(n, rate) != rate:
                    return None
                rest = changed(rest, axis, ZERO)
            if any(rest):
                return None
        factor = ONE
        for rate in rates.values():
            factor *= ONE if algebra.is_whole(rate * factor) else (rate * factor).fraction[1]
        shifts, outer = {n: rate * factor for n, rate in rates.items()}, self.consumer.over[k] / factor
        is_useful = any(shifts.values()) and outer != ONE and k not in self.consumer.ordered
        divides = algebra.now(factor) > 0 and (STREAM in outer.names or algebra.now(outer).denominator == 1)
        return Split(factor, shifts) if is_useful and divides and all(map(algebra.is_whole, shifts.values())) else None

    def _cut(self, found: Mapping[str, Slabs], splits: Mapping[int, Split]) -> Cut:
        algebra, firsts, lasts = self.draft.algebra, [], []
        for reader in self.readers:
            axis, base, thickness, sign = found[self.feeds[reader.array]]
            span = reader.span(axis, self.block(splits), algebra)
            first, last = [algebra.floor(end - base, thickness) * sign for end in span][::sign]
            firsts.append(first)
            lasts.append(last)
        first, last = algebra.bounds(firsts)[0], algebra.bounds(lasts)[1]
        return Cut(first, last - first + 1, found)

    def _obstacle(self, n: int, space: CommonSpace) -> str:
        algebra, extent, (first, count, _) = self.draft.algebra, self.producer.over[n], space.cuts[n]
        moving = {k: it for k, it in space.splits.items() if it.shifts[n]}
        moves = [(it.shifts[n], self.consumer.over[k] / it.factor) for k, it in moving.items()]
        if self.exported:
            is_alone = len(moves) == 1 and all(sum(map(bool, it.shifts.values())) == 1 for it in moving.values())
            if not is_alone or moves[0][0] not in (count, -count) or moves[0][1] * count != extent:
                return (
                    f"others need `{min(self.exported)}` too, and after fusion some repetitions of "
                    f"`{self.producer.name}` would run twice or never"
                )
        low, high = algebra.span(first, [*moves, (ONE, count)])
        if algebra.is_ordered(ZERO, low) and algebra.is_ordered(high + 1, extent):
            return ""
        # Past its end the producer stands for the repetition that it wraps to, so it must touch what that one does.
        for tiling in self.producer.tilings:
            if not algebra.is_whole_turn(scaled(tiling.paving[n], extent), tiling.shape):
                return (
                    f"`{self.consumer.name}` wraps around what it reads, "
                    f"but `{self.producer.name}` does not wrap around `{tiling.array}` at the same place"
                )
        return ""
