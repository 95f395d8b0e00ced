"""A model to XMI."""

import shlex
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from xml.etree.ElementTree import Element

from loopwright.model.language import (
    Allocation,
    Compound,
    Elementary,
    End,
    Implementation,
    Model,
    Processor,
    Repeated,
    Task,
    Tiler,
    Vector,
)
from loopwright.model.sizes import mistake
from loopwright.model.spelling import Folder, with_unit
from loopwright.model.uml import FORMAT
from loopwright.model.uml.draft import Draft, id_of
from loopwright.model.uml.structure import fresh
from loopwright.model.uml.values import collection_text, extent_text

_Pin = tuple[Element | None, Element]
"""A part, if there is one, and a port."""


def write(model: Model, path: Path) -> str:
    return _Writer(model, Folder(path)).text()


def _found(elements: Mapping[str, Element], name: str, kind: str, where: str) -> Element:
    """UML refers by id, so it cannot hold a name that stands for nothing."""
    if name not in elements:
        raise mistake(where, f"there is no {kind} `{name}`, so the model cannot be written as UML")
    return elements[name]


class _Writer:
    def __init__(self, model: Model, folder: Folder) -> None:
        self._model, self._folder = model, folder
        self._draft = Draft(model.top)
        self._classes: dict[str, Element] = {}
        self._ports: dict[str, dict[str, Element]] = {}
        self._parts: dict[str, dict[str, Element]] = {}
        self._processors: dict[str, Element] = {}
        self._memories: dict[tuple[str, str | None], Element] = {}

    def text(self) -> str:
        model, draft = self._model, self._draft
        draft.note(draft.model, format=str(FORMAT), top=model.top)
        if model.sizes:
            self._write_sizes(self._package("Sizes"))
        draft.note(application := self._package("Application"), holds="tasks")
        self._declare_tasks(application)
        _found(self._classes, model.top, "task", model.where)
        for name, task in model.tasks.items():
            match task:
                case Elementary() if task.implementations:
                    self._deploy(name, task)
                case Repeated():
                    self._write_repeated(name, task)
                case Compound():
                    self._write_compound(name, task)
        if model.hardware:
            architecture = self._package("Architecture")
            platform = draft.add(architecture, "packagedElement", "Class", fresh("Platform", model.hardware))
            for name, processor in model.hardware.items():
                self._write_processor(architecture, platform, name, processor)
        if model.allocations:
            package = self._package("Allocation")
            for allocation in model.allocations:
                self._allocate(package, allocation)
        return draft.finished()

    def _package(self, name: str) -> Element:
        return self._draft.add(self._draft.model, "packagedElement", "Package", name)

    @cached_property
    def _deployment(self) -> Element:
        return self._package("Deployment")

    def _write_sizes(self, package: Element) -> None:
        for name, extent in self._model.sizes.items():
            if isinstance(extent, int):
                self._draft.add(package, "packagedElement", "LiteralInteger", name, value=str(extent))
            else:
                expression = self._draft.add(package, "packagedElement", "OpaqueExpression", name)
                self._draft.body(expression, extent_text(extent))

    def _declare_tasks(self, package: Element) -> None:
        draft, tasks = self._draft, self._model.tasks
        library = self._package("Types")
        used = dict.fromkeys(port.type for task in tasks.values() for port in task.ports.values())
        types = {name: id_of(draft.add(library, "packagedElement", "PrimitiveType", name)) for name in used}
        for name, task in tasks.items():
            self._classes[name] = draft.add(package, "packagedElement", "Class", name)
            self._declare(name, task, types)

    def _declare(self, name: str, task: Task, types: Mapping[str, str]) -> None:
        draft, owner = self._draft, self._classes[name]
        if task.comment:
            draft.body(draft.add(owner, "ownedComment", "Comment", annotatedElement=id_of(owner)), task.comment)
        self._ports[name] = {}
        for direction, ports in (("in", task.inputs), ("out", task.outputs)):
            for own, port in ports.items():
                element = draft.add(
                    owner, "ownedAttribute", "Port", own, type=types[port.type], aggregation="composite"
                )
                draft.apply("GCM:FlowPort", element, direction=direction)
                if port.shape:
                    self._shape(element, port.shape)
                self._ports[name][own] = element

    def _shape(self, element: Element, shape: Vector) -> None:
        self._draft.apply("RSM:Shaped", element, shape=collection_text(shape))

    def _part(self, owner: Element, name: str, kind: Element) -> Element:
        return self._draft.add(owner, "ownedAttribute", "Property", name, type=id_of(kind), aggregation="composite")

    def _port(self, task: str, name: str, where: str) -> Element:
        return _found(self._ports[task], name, f"port of `{task}` called", where)

    def _connect(self, task: str, name: str, *pins: _Pin) -> tuple[Element, list[Element]]:
        """The connector and its ends."""
        connector = self._draft.add(self._classes[task], "ownedConnector", "Connector", name)
        tags = [{"role": id_of(port)} | ({} if part is None else {"partWithPort": id_of(part)}) for part, port in pins]
        return connector, [self._draft.add(connector, "end", "ConnectorEnd", **each) for each in tags]

    def _tile(self, base: Element, tiler: Tiler) -> None:
        tags = {"origin": tiler.origin, "paving": tiler.paving, "fitting": tiler.fitting}
        self._draft.apply("RSM:Tiler", base, **{tag: collection_text(it) for tag, it in tags.items() if it is not None})

    def _write_repeated(self, name: str, task: Repeated) -> None:
        draft, owner = self._draft, self._classes[name]
        part = self._part(owner, fresh("each", task.ports), _found(self._classes, task.repeat, "task", task.where))
        self._shape(part, task.over)
        if task.group is not None:
            draft.note(part, group=str(task.group))
        for label, tilers in (("tiler", task.tilers), ("default", task.defaults)):
            for port, tiler in tilers.items():
                outer, inner = self._port(name, tiler.array, tiler.where), self._port(task.repeat, port, tiler.where)
                connector, _ = self._connect(name, f"{label} {port}", (None, outer), (part, inner))
                if label == "default":
                    draft.apply("RSM:DefaultLink", connector)
                self._tile(connector, tiler)
        for port, delay in task.delays.items():
            pins = [(part, self._port(task.repeat, each, delay.where)) for each in (delay.source, port)]
            draft.apply(
                "RSM:InterRepetition",
                self._connect(name, f"delay {port}", *pins)[0],
                repetitionShapeDependence=collection_text(delay.dependence),
                isModulo="true" * delay.modulo,
            )
        if task.condition:
            constraint = draft.add(owner, "ownedRule", "Constraint", "while", constrainedElement=id_of(part))
            draft.body(draft.add(constraint, "specification", "OpaqueExpression"), task.condition)
            draft.apply("NFPs:NfpConstraint", constraint)

    def _write_compound(self, name: str, task: Compound) -> None:
        owner = self._classes[name]
        if not (task.parts or task.links):
            self._draft.note(owner, kind="compound")
        self._parts[name] = parts = {
            part: self._part(owner, part, _found(self._classes, kind, "task", task.where))
            for part, kind in task.parts.items()
        }

        def pin(end: End, where: str) -> _Pin:
            part = _found(parts, end.part, "part", where) if end.part else None
            return part, self._port(task.parts[end.part] if end.part else name, end.port, where)

        for link in task.links:
            connector, ends = self._connect(
                name, f"{link.source} to {link.target}", *(pin(end, link.where) for end in link.ends)
            )
            if reshape := link.reshape:
                over, pattern = collection_text(reshape.over), collection_text(reshape.pattern)
                self._draft.apply("RSM:Reshape", connector, repetitonShape=over, patternShape=pattern)
                self._tile(ends[0], reshape.source)
                self._tile(ends[1], reshape.target)

    def _deploy(self, name: str, task: Elementary) -> None:
        package = self._draft.add(self._deployment, "packagedElement", "Package", name)
        function = fresh("function", [it.name for it in task.implementations])
        virtual = self._implementer(package, function, self._classes[name])
        self._draft.apply("Deployment:VirtualIP", virtual)
        for implementation in task.implementations:
            self._write_code(package, self._implementer(package, implementation.name, virtual), implementation)

    def _implementer(self, package: Element, name: str, of: Element) -> Element:
        client = self._draft.add(package, "packagedElement", "Class", name)
        ends = {"client": id_of(client), "supplier": id_of(of)}
        self._draft.apply("Deployment:implements", self._draft.add(package, "packagedElement", "Dependency", **ends))
        return client

    def _write_code(self, package: Element, software: Element, implementation: Implementation) -> None:
        draft, options, parameters = self._draft, implementation.options, implementation.parameters
        files = [self._folder.text(each) for each in (implementation.file, *implementation.sources)]
        targets = collection_text(implementation.targets) if implementation.targets else ""
        draft.apply(
            "Deployment:SoftwareIP", software, entryName=implementation.function, filePath=files[0], targets=targets
        )
        cut = len(options)
        while cut and options[cut - 1].startswith(("-l", "-L", "-Wl,")):
            cut -= 1
        tags = {
            "parametersOrder": "" if parameters is None else collection_text(parameters),
            "compilationDirective": shlex.join(options[:cut]),
            "linkDirective": shlex.join(options[cut:]),
        }
        for n, file in enumerate(files):
            artifact = draft.add(package, "packagedElement", "Artifact", Path(file).name, fileName=file)
            ends = {"client": id_of(artifact), "supplier": id_of(software), "utilizedElement": id_of(software)}
            draft.add(artifact, "manifestation", "Manifestation", **ends)
            draft.apply("Deployment:CodeFile", artifact, **({} if n else tags))

    def _write_processor(self, package: Element, platform: Element, name: str, processor: Processor) -> None:
        draft = self._draft
        resource = draft.add(package, "packagedElement", "Class", name)
        draft.apply("HwGeneral:HwResource", resource, description=processor.role.title())
        self._processors[name] = draft.add(resource, "ownedAttribute", "Property", "processor", aggregation="composite")
        draft.apply("HwComputing:HwProcessor", self._processors[name])
        for space, size in processor.memories.items():
            memory = draft.add(resource, "ownedAttribute", "Property", space, aggregation="composite")
            amount = "" if size is None else "(value={},unit={})".format(*with_unit(size)).replace("=B", "=Byte")
            draft.apply("HwMemory:HwRAM", memory, memorySize=amount)
            self._memories[name, space] = memory
        part = self._part(platform, name, resource)
        if processor.count != 1:
            self._shape(part, [processor.count])

    def _allocate(self, package: Element, allocation: Allocation) -> None:
        subject, memory, where = allocation.subject, allocation.memory, allocation.where
        task, _, member = subject.rpartition(".")
        if memory is None and (subject in self._classes or not task):
            client = _found(self._classes, subject, "task", where)
        else:
            members = (self._ports if memory else self._parts).get(task, {})
            client = _found(members, member, f"{'port' if memory else 'part'} of `{task}` called", where)
        processor = _found(self._processors, allocation.processor, "processor", where)
        supplier = self._memories.get((allocation.processor, memory), processor)
        ends = {"client": id_of(client), "supplier": id_of(supplier)}
        abstraction = self._draft.add(package, "packagedElement", "Abstraction", subject, **ends)
        if memory and supplier is processor:
            self._draft.note(abstraction, memory=memory)
        self._draft.apply("Alloc:Allocate", abstraction)
