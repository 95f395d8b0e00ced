"""What `model advise` says, in the terminal and in a task's comment."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from rich.console import RenderableType
from rich.text import Text

from loopwright.model.advice.comments import with_advice
from loopwright.model.advice.devices import Limits
from loopwright.model.advice.findings import Finding, Proposal
from loopwright.model.advice.log import Log
from loopwright.model.check.findings import bracketed
from loopwright.model.language import Model
from loopwright.report.figures import duration, table_of
from loopwright.report.models.occupancy_chart import bars, percent
from loopwright.report.terminal import printable

_UNKNOWN = "-"


def device_text(log: Log, limits: Limits | None, stand_in: str | None) -> str:
    name = log.device or "an unnamed device"
    if stand_in:
        return f"{name}, with the limits of {stand_in}"
    return f"{name}, compute capability {limits.capability[0]}.{limits.capability[1]}" if limits else name


def advice_text(findings: Sequence[Finding], log: Log, device: str) -> Iterator[RenderableType]:
    table = table_of(["Task"], ["Time", "Share", "Launches", "Grid", "Group", "Registers", "Occupancy"])
    for each in findings:
        table.add_row(
            printable(each.label),
            *_cost(each.tally.seconds, each.share),
            f"{each.tally.count:,}",
            _shape(each.launch.grid),
            _shape(each.launch.group),
            str(each.launch.registers or _UNKNOWN),
            _UNKNOWN if each.reached is None else percent(each.reached),
        )
    if (copies := log.copies).count:
        share = copies.seconds / log.seconds if log.seconds else None
        table.add_row("(copies)", *_cost(copies.seconds, share), f"{copies.count:,}")
    yield from (Text(printable(f"On {device}"), "bold"), Text(), table)
    for each in (it for it in findings if it.subject and it.occupancy):
        yield from (Text(), Text(printable(each.label), "bold"))
        yield from (Text(printable(f"  {remark}")) for remark in _verdict(each))
        yield from bars(each) if each.proposal else ()


def annotated(model: Model, findings: Sequence[Finding], device: str, is_applied: bool) -> Model:
    tasks = dict(model.tasks)
    for finding in findings:
        remarks = [*_facts(finding), *_verdict(finding), *["This was applied."] * bool(is_applied and finding.accepted)]
        for name in finding.subject:
            tasks[name] = replace(tasks[name], comment=with_advice(tasks[name].comment, device, remarks))
    return replace(model, tasks=tasks)


def _facts(finding: Finding) -> Iterator[str]:
    launch, (time, share) = finding.launch, _cost(finding.tally.seconds, finding.share)
    cost = "" if finding.share is None else f", in {time}, {share} of the device's time"
    yield f"{_launches(finding.tally.count)}{cost}."
    known = {
        "grid": launch.grid and _shape(launch.grid),
        "group": launch.group and _shape(launch.group),
        "registers": launch.registers,
        "occupancy": finding.reached is not None and percent(finding.reached),
    }
    if text := ", ".join(f"{name} {value}" for name, value in known.items() if value):
        yield f"{text.capitalize()}."


def _verdict(finding: Finding) -> Iterator[str]:
    if not (occupancy := finding.occupancy):
        return
    if not (proposal := finding.proposal):
        is_alone = finding.launch.grid == (1,)
        yield "It is a single group." if is_alone else "No other group that it could have gives a higher occupancy."
        return
    was, would_be = percent(occupancy.at(finding.threads)), percent(occupancy.at(proposal.group))
    provided = ", if registers allow" * (not occupancy.registers)
    yield f"Groups of {proposal.group} would raise the occupancy from {was} to {would_be}{provided}."
    yield _change(proposal, finding)
    if trial := finding.trial:
        outcome = f"not advised: {trial.objection}" if trial.objection else f"{trial.before / trial.after:.2f}x as fast"
        yield f"Measured {duration(trial.before)} before and {duration(trial.after)} after; {outcome}."


def _change(proposal: Proposal, finding: Finding) -> str:
    if proposal.launches is None:
        return f"Proposal: group = {proposal.group}."
    (task,) = proposal.tasks.values()
    fewer = f"{_launches(proposal.launches)} in place of {finding.tally.count:,}"
    return f"Proposal: over = {bracketed(task.over)}, with pavings to match, for {fewer}."


def _launches(count: int) -> str:
    return f"{count:,} launch{'es' * (count != 1)}"


def _cost(seconds: float, share: float | None) -> tuple[str, str]:
    return (_UNKNOWN, _UNKNOWN) if share is None else (duration(seconds), percent(share))


def _shape(extents: Sequence[int]) -> str:
    return " x ".join(map(str, extents)) or _UNKNOWN
