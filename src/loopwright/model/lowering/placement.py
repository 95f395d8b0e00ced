"""A model's allocations, as choices for the planner; and why some cannot be obeyed."""

from __future__ import annotations

from loopwright.model.language import Allocation, Elementary, Model, Repeated
from loopwright.options import MOST_DEVICES, Backend


class Placement:
    def __init__(self, model: Model, target: Backend) -> None:
        self._model, self._has_device = model, target != "cpu"
        self._processors = {each.subject: each.processor for each in model.allocations if not each.memory}
        self._memories = {each.subject: each for each in model.allocations if each.memory}
        self._obeyed: set[str] = set()
        self._notes: dict[str, None] = {}
        self.on_device: dict[str, None] = {}
        self.stream_word = "stream" * self._has_device

    def processor_of(self, task: str, part: str = "") -> str | None:
        """A function runs on a device as the body of the repetition around it."""
        found = self._model.tasks[task]
        is_kernel = isinstance(found, Repeated) and isinstance(self._model.tasks[found.repeat], Elementary)
        subjects = [part, task, *([found.repeat] if isinstance(found, Repeated) and is_kernel else [])]
        return next((self._processors[each] for each in subjects if each in self._processors), None)

    def choices(self, name: str, processor: str | None, path: str) -> dict[str, str]:
        """For the pragma of a task's loops."""
        if not self._has_device:
            return {}
        task, choices = self._model.tasks[name], {}
        if processor:
            choices["device"] = "always" if self._is_device(processor) else "never"
            if self._is_device(processor) and (count := self._model.hardware[processor].count) > 1:
                choices["devices"] = str(min(count, MOST_DEVICES))
        if isinstance(task, Repeated):
            if self._is_device(processor):
                self.on_device[path] = None
            if task.group:
                choices["group"] = str(task.group)
            read = [(name, each.array) for each in task.tilers.values() if each.array in task.inputs]
            patterns = [(task.repeat, port) for port in self._model.tasks[task.repeat].ports]
            inputs = [*read, *(each for each in patterns if each[1] in self._model.tasks[task.repeat].inputs)]
            if local := self._in("local", inputs):
                choices["local"] = "on"
            elif len(self._in("global", inputs)) >= len(read) > 0:
                choices["local"] = "off"
            self._obeyed |= local | self._in("private", patterns)
        return choices

    def note_lone_call(self, processor: str | None, path: str) -> None:
        if self._has_device and self._is_device(processor):
            self._notes[f"{path} is allocated to {processor}, but it is one call, so the planner places its loops"] = (
                None
            )

    @property
    def notes(self) -> tuple[str, ...]:
        used = {each.processor: self._model.hardware[each.processor] for each in self._model.allocations}
        devices = {name: each for name, each in used.items() if each.role == "device"}
        if not self._has_device:
            hint = "use --target cuda or --target opencl"
            return tuple(
                f"what is allocated to {name} runs on the CPU, which is the target; {hint}" for name in devices
            )
        several = [
            f"{name} stands for {it.count} devices, and at most {MOST_DEVICES} are used"
            for name, it in devices.items()
            if it.count > MOST_DEVICES
        ]
        ports = [note for each in self._memories.values() if (note := self._disobeyed(each))]
        return (*self._notes, *several, *ports)

    def _disobeyed(self, allocation: Allocation) -> str | None:
        why = {
            "constant": "it is read from global memory, through the cache for data that never changes",
            "local": "only the inputs of a repetition go to local memory",
            "private": "only the patterns of a repeated task fit in private memory",
        }.get(allocation.memory or "")
        if not why or allocation.subject in self._obeyed:
            return None
        return f"{allocation.subject} is allocated to {allocation.memory} memory, but {why}"

    def _in(self, memory: str, ports: list[tuple[str, str]]) -> set[str]:
        subjects = (f"{task}.{port}" for task, port in ports)
        return {each for each in subjects if each in self._memories and self._memories[each].memory == memory}

    def _is_device(self, processor: str | None) -> bool:
        return processor is not None and self._model.hardware[processor].role == "device"
