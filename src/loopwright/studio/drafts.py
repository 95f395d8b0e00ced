"""The choices of one visit, as rules that are not saved yet."""

import glob
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from loopwright.optimiser.findings import Finding
from loopwright.options import Choices, Rule

Changes = Mapping[str, bool | int | str | None]
"""None takes a change back."""


@dataclass(frozen=True)
class Drafts:
    saved: tuple[Rule, ...]
    unsaved: tuple[Rule, ...] = ()
    """One with no changes removes the saved rule for its loop."""

    @property
    def rules(self) -> tuple[Rule, ...]:
        """Just as they will stand in the file."""
        kept = (each for each in self.saved if not any(_select_alike(each, draft) for draft in self.unsaved))
        return (*kept, *(each for each in self.unsaved if each.changes))

    def changes_of(self, finding: Finding) -> dict[str, bool | int | str]:
        return _changes(self.rules, _selector(finding))

    def changed(self, finding: Finding, wanted: Changes) -> "Drafts":
        """A rule says only what would not hold without it."""
        selector, changes = _selector(finding), self.changes_of(finding)
        others = [each for each in self.rules if not _select_alike(each, selector)]
        contested = {
            key for each in others if fnmatchcase(finding.function, each.function or "*") for key in each.changes
        }
        for key, value in wanted.items():
            if value is None or (key in changes and value == getattr(Choices(), key) and key not in contested):
                changes.pop(key, None)
            elif key in changes or value != getattr(finding.choices, key):
                changes[key] = value
        unsaved = tuple(each for each in self.unsaved if not _select_alike(each, selector))
        # Saving moves a rule to the end, which matters only where another contests it.
        if changes == _changes(self.saved, selector) and contested.isdisjoint(changes):
            return replace(self, unsaved=unsaved)
        return replace(self, unsaved=(*unsaved, replace(selector, changes=changes)))


def described(rule: Rule) -> str:
    """`step, loop 2: generated loops, no threads`."""
    return f"{rule.function}, loop {rule.loop}: {', '.join(_phrases(rule.changes)) or 'no rule'}"


def _phrases(changes: Changes) -> Iterator[str]:
    if changes.get("optimize") is False:
        yield "the original loops"
        return
    for key, value in changes.items():
        if key == "library":
            yield "the library" if value else "generated loops"
        elif isinstance(value, bool):
            yield f"{key} {'on' if value else 'off'}"
        else:
            yield f"{key} {value}"


def _selector(finding: Finding) -> Rule:
    return Rule({}, glob.escape(str(finding.span.path.resolve())), glob.escape(finding.function), finding.number)


def _select_alike(first: Rule, second: Rule) -> bool:
    return replace(first, changes={}, origin="") == replace(second, changes={}, origin="")


def _changes(rules: tuple[Rule, ...], selector: Rule) -> dict[str, bool | int | str]:
    return {key: value for each in rules if _select_alike(each, selector) for key, value in each.changes.items()}
