"""The links of a compound task: they run the right way, agree at both ends, feed each port once, and form no cycle."""

from collections.abc import Mapping, Sequence

from loopwright.errors import InputError
from loopwright.model.check.arrays import Arrays
from loopwright.model.check.findings import Place, stranger
from loopwright.model.check.hierarchy import check_name
from loopwright.model.check.written_once import Writer, check_written_once
from loopwright.model.language import Compound, End, Link, Port, Reshape
from loopwright.model.order import Cycle, parts_in_order


def check_compound(task: Compound, place: Place, arrays: Arrays) -> None:
    findings = arrays.findings
    sources = {End("", name): port for name, port in task.inputs.items()}
    targets = {End("", name): port for name, port in task.outputs.items()}
    for part, name in task.parts.items():
        check_name(part, place.inside(None, "part", part), findings)
        sources |= {End(part, it): port for it, port in arrays.model.tasks[name].outputs.items()}
        targets |= {End(part, it): port for it, port in arrays.model.tasks[name].inputs.items()}
    feeds: dict[End, list[Link]] = {end: [] for end in targets}
    before = len(findings.mistakes)
    for link in task.links:
        with findings.going_on():
            _check_ends(task, link, sources, targets, _place_of(link, place))
            feeds[link.ends[1]].append(link)
        if findings.is_full:
            return
    # A link that goes astray would also be reported as a port that nothing feeds.
    are_all_known = len(findings.mistakes) == before
    for end, links in feeds.items():
        with findings.going_on():
            if links:
                _check_feeds(end, targets[end], links, sources, place, arrays)
            elif are_all_known:
                here = place if end.part else Place(targets[end].where or place.where, place.name)
                raise here.mistake(f"no link feeds `{end}`")
        if findings.is_full:
            return
    if are_all_known:
        _warn_of_waste(task, place, arrays)
        try:
            parts_in_order(task)
        except Cycle as cycle:
            raise Place(cycle.where or place.where, place.name).mistake(cycle.cause) from None


def _place_of(link: Link, place: Place) -> Place:
    return place.inside(link, "link", f"{link.source} -> {link.target}")


def _check_ends(
    task: Compound, link: Link, sources: Mapping[End, Port], targets: Mapping[End, Port], at: Place
) -> None:
    def misplaced(end: End, right: Mapping[End, Port], wrong: Mapping[End, Port], rule: str) -> InputError:
        if end in wrong:
            return at.mistake(f"{rule}, and `{end}` is neither")
        if end.part and end.part not in task.parts:
            return at.mistake(stranger("part", end.part, task.parts))
        return at.mistake(stranger("port", str(end), [str(it) for it in right if it.part == end.part]))

    source, target = link.ends
    if source not in sources:
        raise misplaced(source, sources, targets, "a link starts at an input of the task or an output of a part")
    if target not in targets:
        raise misplaced(target, targets, sources, "a link ends at an output of the task or an input of a part")


def _check_feeds(
    end: End, port: Port, links: Sequence[Link], sources: Mapping[End, Port], place: Place, arrays: Arrays
) -> None:
    if len(links) > 1 and (plain := next((it for it in reversed(links) if it.reshape is None), None)):
        rival = links[1] if links[0] is plain else links[0]
        raise _place_of(plain, place).mistake(f"`{end}` is fed twice, since `{rival.source}` feeds it too")
    writers = []
    for link in links:
        source, here = sources[link.ends[0]], _place_of(link, place)
        if link.reshape is None:
            arrays.check_alike((link.ends[0], source), (end, port), here)
        else:
            arrays.check_types((link.ends[0], source), (end, port), here)
            writers.append(_writer(link.reshape, source, port, here, f"the reshape from `{link.source}`", arrays))
    if writers:
        check_written_once(str(end), port.shape, writers, arrays.openness)


def _writer(reshape: Reshape, source: Port, target: Port, place: Place, name: str, arrays: Arrays) -> Writer:
    place = Place(reshape.where or place.where, place.name)
    arrays.count(reshape.over, place, "repetition")
    arrays.count(reshape.pattern, place, "pattern")
    spaces = reshape.over, reshape.pattern
    arrays.spelt_out(reshape.source, source.shape, *spaces, place.inside(reshape.source, "tiler", "source"), name)
    return arrays.spelt_out(
        reshape.target, target.shape, *spaces, place.inside(reshape.target, "tiler", "target"), name
    )


def _warn_of_waste(task: Compound, place: Place, arrays: Arrays) -> None:
    read = {link.ends[0].part for link in task.links}
    for part in task.parts:
        if part not in read:
            arrays.findings.warn(place.inside(None, "part", part), "nothing uses its results")
