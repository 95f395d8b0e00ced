"""What a multiprocessor of each of NVIDIA's generations can hold at once."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace

from loopwright.errors import InputError

_KB = 1024


@dataclass(frozen=True)
class Limits:
    """Named as in the header of a launch log."""

    capability: tuple[int, int]
    threads_per_multiprocessor: int
    groups_per_multiprocessor: int
    shared_bytes_per_multiprocessor: int
    registers_per_multiprocessor: int = 64 * _KB
    reserved_shared_bytes_per_group: int = 0
    threads_per_group: int = 1024
    groups_per_launch: int = 2**31 - 1
    warp: int = 32


_FIRST = Limits((1, 3), 1024, 8, 16 * _KB, 16 * _KB, threads_per_group=512, groups_per_launch=65535)
_GENERATIONS = (
    *(
        replace(_FIRST, capability=(1, minor), threads_per_multiprocessor=768, registers_per_multiprocessor=8 * _KB)
        for minor in (0, 1)
    ),
    replace(_FIRST, capability=(1, 2)),
    _FIRST,
    *(Limits((2, minor), 1536, 8, 48 * _KB, 32 * _KB, groups_per_launch=65535) for minor in (0, 1)),
    *(Limits((3, minor), 2048, 16, 48 * _KB) for minor in (0, 5)),
    Limits((3, 7), 2048, 16, 112 * _KB, 128 * _KB),
    *(Limits(capability, 2048, 32, 64 * _KB) for capability in ((5, 0), (6, 0))),
    *(Limits(capability, 2048, 32, 96 * _KB) for capability in ((5, 2), (6, 1), (7, 0))),
    Limits((7, 5), 1024, 16, 64 * _KB),
    *(
        Limits(capability, threads, groups, shared * _KB, reserved_shared_bytes_per_group=_KB)
        for capability, threads, groups, shared in (
            ((8, 0), 2048, 32, 164),
            ((8, 6), 1536, 16, 100),
            ((8, 7), 1536, 16, 164),
            ((8, 9), 1536, 24, 100),
            ((9, 0), 2048, 32, 228),
            ((10, 0), 2048, 32, 228),
            ((10, 3), 2048, 32, 228),
            ((12, 0), 1536, 24, 100),
        )
    ),
)
BY_CAPABILITY = {"{}.{}".format(*each.capability): each for each in _GENERATIONS}
_CARDS = {
    "1.3": r"T10|[CM]1060|S1070|GTX ?2[6-9][05]",
    "2.0": r"[CM]20[579][05]|GTX ?[45][78]0",
    "3.5": r"K[24]0[cmsX]?",
    "3.7": r"K80",
    "6.0": r"P100",
    "6.1": r"P40?|GTX ?10[5-8]0",
    "7.0": r"V100S?",
    "7.5": r"T4|RTX ?20[6-8]0",
    "8.0": r"A100|A30|A800",
    "8.6": r"A10G?|A40|RTX ?30[5-9]0|RTX ?A[2-6][05]00",
    "8.9": r"L4|L40S?|RTX ?40[5-9]0",
    "9.0": r"H100|G?H200|H800",
    "10.0": r"B100|G?B200",
    "10.3": r"G?B300",
    "12.0": r"RTX ?50[5-9]0",
}


def named(name: str) -> Limits:
    """A card, or a compute capability."""
    if found := BY_CAPABILITY.get(name.strip()) or _of_card(name):
        return found
    cards, capabilities = "T10, V100, A100, H100 or RTX 4090", ", ".join(BY_CAPABILITY)
    raise InputError(f"the device `{name[:60]}` is unknown; name a card such as {cards}, or one of {capabilities}")


def described(name: str, header: Mapping[str, str]) -> Limits | None:
    """From a log. What its header states wins over the table, and is enough for a newer card."""
    stated = {
        each.name: int(value)
        for each in fields(Limits)[1:]
        if re.fullmatch(r"[1-9][0-9]{0,9}", value := header.get(each.name, ""))
    }
    capability = header.get("compute_capability", "")
    if known := BY_CAPABILITY.get(capability) or _of_card(name):
        found = replace(known, **stated)  # type: ignore[arg-type]
    elif (version := re.fullmatch(r"([0-9]{1,3})\.([0-9])", capability)) and stated.keys() >= {
        each.name for each in fields(Limits)[1:5]
    }:
        found = Limits((int(version[1]), int(version[2])), **stated)
    else:
        return None
    return found if found.warp <= found.threads_per_group <= min(found.threads_per_multiprocessor, 4096) else None


def _of_card(name: str) -> Limits | None:
    found = (key for key, cards in _CARDS.items() if re.search(rf"\b(?:{cards})\b", name, re.IGNORECASE))
    return BY_CAPABILITY.get(next(found, ""))
