"""Occupancy against the size of a group, as bars in the terminal and in SVG."""

from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element

from rich.text import Text

from loopwright.model.advice.findings import Finding
from loopwright.report.models.svg import add, document, label, place

_USUAL_SIZES = (32, 64, 96, 128, 192, 256, 384, 512, 768, 1024)
_LONGEST_BAR = 32
_LEFT, _TOP, _WIDTH, _HEIGHT, _PANEL = 40, 40, 800, 140, 230


def percent(part: float) -> str:
    return f"{round(100 * part, 2):g}%"


def bars(finding: Finding) -> Iterator[Text]:
    for threads, occupancy, role in _points(finding, _USUAL_SIZES):
        bar = f"{'#' * round(occupancy * _LONGEST_BAR):{_LONGEST_BAR}}"
        yield Text(f"  {threads:5} {bar} {percent(occupancy):>6}  {role}".rstrip(), "bold" if role else "")


def occupancy_picture(findings: Sequence[Finding], device: str) -> str:
    """A panel for each, all of which have an occupancy."""
    panels = Element("g")
    for n, finding in enumerate(findings):
        place(panels, _panel(finding), _LEFT, n * _PANEL + _TOP)
    return document(f"Occupancy on {device}", panels, _LEFT + _WIDTH, _PANEL * len(findings))


def _points(finding: Finding, sizes: Sequence[int]) -> list[tuple[int, float, str]]:
    assert finding.occupancy
    roles = {size: "" for size in sizes if size in finding.occupancy.whole_warps} | {finding.threads: "now"}
    roles |= {finding.proposal.group: "proposed"} if finding.proposal else {}
    return [(size, finding.occupancy.at(size), roles[size]) for size in sorted(roles)]


def _panel(finding: Finding) -> Element:
    assert finding.occupancy
    panel, points = Element("g"), _points(finding, finding.occupancy.whole_warps)
    label(panel, 0, -28, f"Occupancy of {finding.label}", "strong")
    for quarter in range(5):
        y = _HEIGHT * (1 - quarter / 4)
        add(panel, "line", "grid", x2=_WIDTH, y1=y, y2=y)
        label(panel, -8, y + 4, percent(quarter / 4), "end quiet")
    step = _WIDTH / len(points)
    for n, (threads, occupancy, role) in enumerate(points):
        middle, top, tip = (n + 0.5) * step, _HEIGHT * (1 - occupancy), f"{threads} threads: {percent(occupancy)}"
        add(panel, "rect", f"bar {role}", tip, x=middle - 0.4 * step, y=top, width=0.8 * step, height=_HEIGHT - top)
        label(panel, middle, _HEIGHT + 14, str(threads), "middle tiny")
        if role:
            label(panel, middle, top - 5, role, "middle")
    label(panel, _WIDTH / 2, _HEIGHT + 34, "threads in a group", "middle quiet")
    return panel
