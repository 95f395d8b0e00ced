"""Rules that have lost their loops, as when a function is renamed or lines move."""

import glob
from collections.abc import Iterator, Sequence

from loopwright.optimiser.findings import Translation
from loopwright.options import Rule


def idle_rules(rules: Sequence[Rule], translations: Sequence[Translation]) -> Iterator[str]:
    """A rule is spared if its loops may be in a file that was not read."""
    obeyed = {origin for each in translations for origin in each.obeyed}
    for rule in rules:
        if rule.file is None or not rule.origin or rule.origin in obeyed:
            continue
        files = glob.glob(rule.file, recursive=True, include_hidden=True)  # noqa: PTH207
        is_read = len(files) == 1 and any(each.path.samefile(files[0]) for each in translations)
        if not files:
            yield f"{rule.origin}: this rule's `file` matches nothing"
        elif is_read and (rule.function or rule.line):
            yield f"{rule.origin}: this rule selects no loop"
