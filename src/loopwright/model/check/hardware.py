"""Processors, and the allocations to them: they exist, they agree with each other, and the memories suffice."""

from collections import defaultdict
from math import prod
from typing import NamedTuple

from loopwright.model.check.arrays import Arrays
from loopwright.model.check.findings import Place, stranger
from loopwright.model.check.hierarchy import check_name
from loopwright.model.formula import STREAM
from loopwright.model.language import Allocation, Compound, Repeated, Space


class _Instance(NamedTuple):
    task: str
    processor: str
    """Empty where the planner decides."""
    kernel: str
    """The repetition on a device that it is inside, if any."""


def check_hardware(arrays: Arrays) -> None:
    model, findings = arrays.model, arrays.findings
    for name, processor in model.hardware.items():
        check_name(name, place := Place(model.where).inside(processor, "processor", name), findings)
        if processor.count < 1:
            findings.add(place, f"its count is {processor.count}, and must be at least 1")
        for space, size in processor.memories.items():
            if processor.role == "host" and space != "global":
                findings.add(place, f"a host has only global memory, and no {space}")
            if size is not None and size < 1:
                findings.add(place, f"its {space} memory has {size} bytes, and must have at least 1")
    findings.raise_any()
    if model.allocations:
        _Allocations(arrays).check()


class _Allocations:
    def __init__(self, arrays: Arrays) -> None:
        self.model, self.findings, self.openness = arrays.model, arrays.findings, arrays.openness
        self.used = set(self.model.reachable())
        self.tasks: dict[str, Allocation] = {}
        """By subject."""
        self.ports: defaultdict[str, dict[tuple[str, str], Allocation]] = defaultdict(dict)
        """By task, and then by port and processor."""

    def check(self) -> None:
        for each in self.model.allocations:
            with self.findings.going_on():
                self._add(each)
            if self.findings.is_full:
                break
        self.findings.raise_any()
        top = self.tasks.get(self.model.top)
        waiting = [_Instance(self.model.top, top.processor if top else "", "")]
        seen = set()
        while waiting and not self.findings.is_full:
            instance = waiting.pop()
            if (key := (instance.task, instance.processor, bool(instance.kernel))) not in seen:
                seen.add(key)
                with self.findings.going_on():
                    self._check_memories(instance)
                with self.findings.going_on():
                    waiting += self._inside(instance)

    def _place(self, allocation: Allocation) -> Place:
        return Place(self.model.where).inside(allocation, "allocation of", allocation.subject)

    def _add(self, allocation: Allocation) -> None:
        place, (name, dot, member) = self._place(allocation), allocation.subject.partition(".")
        if allocation.processor not in self.model.hardware:
            raise place.mistake(stranger("processor", allocation.processor, self.model.hardware))
        if name not in self.model.tasks:
            raise place.mistake(stranger("task", name, self.model.tasks))
        if name not in self.used:
            return
        if allocation.memory is not None:
            self._add_port(allocation, name, member, place)
            return
        task = self.model.tasks[name]
        if dot and member not in (parts := task.parts if isinstance(task, Compound) else {}):
            is_port = member in task.ports
            raise place.mistake("a port needs a memory" if is_port else stranger("part", member, parts))
        if (first := self.tasks.setdefault(allocation.subject, allocation)).processor != allocation.processor:
            raise place.mistake(f"it is on both `{first.processor}` and `{allocation.processor}`")

    def _add_port(self, allocation: Allocation, name: str, port: str, place: Place) -> None:
        task, memory = self.model.tasks[name], allocation.memory
        if port not in task.ports:
            raise place.mistake(stranger("port", port, task.ports) if port else "only a port can be in a memory")
        if memory != "global" and memory not in self.model.hardware[allocation.processor].memories:
            raise place.mistake(f"`{allocation.processor}` has no {memory} memory")
        if memory == "constant" and port in task.outputs:
            raise place.mistake("an output cannot be in constant memory")
        if (first := self.ports[name].setdefault((port, allocation.processor), allocation)).memory != memory:
            raise place.mistake(f"it is in both the {first.memory} and the {memory} memory of `{first.processor}`")

    def _inside(self, instance: _Instance) -> list[_Instance]:
        task, kernel = self.model.tasks[instance.task], instance.kernel
        if isinstance(task, Repeated) and instance.processor and not kernel:
            kernel = instance.task if self.model.hardware[instance.processor].role == "device" else ""
        parts = task.parts if isinstance(task, Compound) else dict(zip([""], task.uses, strict=False))
        inside = []
        for part, name in parts.items():
            of_part, of_task = self.tasks.get(f"{instance.task}.{part}"), self.tasks.get(name)
            if of_part and of_task and of_part.processor != of_task.processor:
                cause = f"it is on `{of_part.processor}`, but its task `{name}` is on `{of_task.processor}`"
                raise self._place(of_part).mistake(cause)
            own = of_part or of_task
            if own and kernel and own.processor != instance.processor:
                cause = f"it is on `{own.processor}`, but inside the repetition `{kernel}` on `{instance.processor}`"
                raise self._place(own).mistake(cause)
            inside.append(_Instance(name, own.processor if own else instance.processor, kernel))
        return inside

    def _check_memories(self, instance: _Instance) -> None:
        """All ports of a task are in use at once, so they are the least that a memory must hold."""
        allocated = self.ports[instance.task]
        contents: defaultdict[tuple[str, Space], list[str]] = defaultdict(list)
        for (port, processor), each in allocated.items():
            if each.memory != "global" and instance.processor not in ("", processor):
                cause = f"its task runs on `{instance.processor}`, which cannot reach the {each.memory} memory"
                raise self._place(each).mistake(f"{cause} of `{processor}`")
            contents[processor, each.memory or "global"].append(port)
        if instance.processor and not instance.kernel:
            placed = {port for port, _ in allocated}
            ports = self.model.tasks[instance.task].ports
            contents[instance.processor, "global"] += (it for it in ports if it not in placed)
        for (processor, space), names in contents.items():
            self._check_fit(instance.task, names, processor, space)

    def _check_fit(self, name: str, ports: list[str], processor: str, space: Space) -> None:
        task, hardware = self.model.tasks[name], self.model.hardware[processor]
        if not ports or (size := hardware.memories.get(space)) is None:
            return
        allocation = self.ports[name].get((ports[0], processor))
        place = Place(self.model.where).inside(allocation or task, "task", name)
        needed = 0
        for port in map(task.ports.__getitem__, ports):
            step = [it for it in port.shape if not self.openness.is_stream(it)]
            needed += port.item_bytes * prod(map(self.openness.value, step))
            if space != "global":
                self.openness.close(self.openness.names(step) - {STREAM}, place, f"an array must fit in {space} memory")
        if needed > (room := size * (hardware.count if space == "global" else 1)):
            names = ", ".join(f"`{it}`" for it in ports)
            raise place.mistake(
                f"the {space} memory of `{processor}` has {room} bytes, but {needed} are needed for {names}"
            )
