"""For each task in a log: what it cost, and the shape that would keep the most warps resident."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from math import prod
from typing import NamedTuple

from loopwright.model.advice.attribution import Subject
from loopwright.model.advice.devices import Limits
from loopwright.model.advice.log import Launch, Log, Tally
from loopwright.model.advice.occupancy import Occupancy
from loopwright.model.advice.reshaping import can_reshape, reshaped
from loopwright.model.language import Model, Repeated
from loopwright.model.sizes import Sizes
from loopwright.options import GROUPS


@dataclass(frozen=True)
class Proposal:
    group: int
    tasks: Mapping[str, Repeated]
    """As they would be."""
    launches: int | None = None
    """Set if it changes the task's space, and not its `group`."""

    def applied_to(self, model: Model) -> Model:
        return replace(model, tasks={**model.tasks, **self.tasks})


class Trial(NamedTuple):
    """A task's median seconds without a proposal and with it."""

    before: float
    after: float
    objection: str
    """Why that is no gain; empty if it is one."""


@dataclass(frozen=True)
class Finding:
    label: str
    subject: Subject
    tally: Tally
    share: float | None
    """Of the device's time, copies included."""
    launch: Launch
    """The one that took the most time in all."""
    occupancy: Occupancy | None
    proposal: Proposal | None = None
    trial: Trial | None = None

    @property
    def threads(self) -> int:
        return prod(self.launch.group)

    @property
    def reached(self) -> float | None:
        """The occupancy that it ran with."""
        return self.occupancy.at(self.threads) if self.occupancy else self.launch.occupancy

    @property
    def accepted(self) -> Proposal | None:
        return None if self.trial and self.trial.objection else self.proposal


def findings_of(
    model: Model, sizes: Sizes, log: Log, limits: Limits | None, subject_of: Callable[[Launch], Subject]
) -> list[Finding]:
    """The costliest first."""
    grouped: dict[tuple[str, Subject], dict[Launch, Tally]] = {}
    for launch, tally in log.launches.items():
        subject = subject_of(launch)
        grouped.setdefault((" + ".join(subject) or launch.method, subject), {})[launch] = tally
    found, seconds = [], log.seconds
    for (label, subject), launches in grouped.items():
        tally = Tally(sum(it.count for it in launches.values()), sum(it.seconds for it in launches.values()))
        launch = max(launches, key=lambda each: (launches[each].seconds, launches[each].count))
        needs = launch.registers or 0, launch.shared_bytes or 0
        occupancy = Occupancy(limits, *needs) if limits and launch.group else None
        share = tally.seconds / seconds if seconds else None
        finding = Finding(label, subject, tally, share, launch, occupancy)
        found.append(replace(finding, proposal=_proposal(finding, model, sizes)))
    return sorted(found, key=lambda each: each.tally.seconds, reverse=True)


def _proposal(finding: Finding, model: Model, sizes: Sizes) -> Proposal | None:
    tasks = {name: task for name in finding.subject if isinstance(task := model.tasks[name], Repeated)}
    if not (tasks and (occupancy := finding.occupancy)) or finding.launch.grid == (1,):
        return None
    (name, task), *_ = tasks.items()
    over = sizes.values(task.over, task.where)
    is_space = not finding.launch.site and finding.launch.group == over[:1] and can_reshape(task)
    possible = (it for it in occupancy.whole_warps if (prod(over[:2]) % it == 0 if is_space else it in GROUPS))
    if (group := occupancy.best(possible)) is None or occupancy.at(group) <= occupancy.at(finding.threads):
        return None
    if not is_space:
        return Proposal(group, {each: replace(tasks[each], group=group) for each in tasks})
    limit = occupancy.limits.groups_per_launch
    runs = max(1, round(finding.tally.count / -(-prod(over[1:]) // limit)))
    return Proposal(group, {name: reshaped(task, group)}, runs * -(-(prod(over) // group) // limit))
