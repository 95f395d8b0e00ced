"""Advice is one paragraph of a task's comment, which later advice replaces."""

import re

OPENING = "Advice from a profile"
_PARAGRAPH = re.compile(rf"(?:\A|\n\n){OPENING}[^\n]*:(?:\n- [^\n]*)+")


def without_advice(comment: str) -> str:
    rest = _PARAGRAPH.sub("", comment)
    return rest.lstrip("\n") if comment.startswith(OPENING) else rest


def advice_in(comment: str) -> str:
    return found[0].lstrip("\n") if (found := _PARAGRAPH.search(comment)) else ""


def with_advice(comment: str, device: str, remarks: list[str]) -> str:
    """It is ASCII, which a file of any encoding can hold."""
    lines = [f"{OPENING}{f' on {device}' * bool(device)}:", *(f"- {each}" for each in remarks)]
    advice = "\n".join(re.sub(r"[^ -~]", "?", each) for each in lines)
    return "\n\n".join(filter(None, (without_advice(comment), advice)))
