"""`loopwright model`. Each command is a module with `add_arguments` and `command`."""

import re
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

_PURPOSES = {
    "check": "prove that a model is well defined, or say where it is not",
    "run": "build a model, and run it on .npy files",
    "build": "write a program or a library, with a Makefile that needs no Python",
    "convert": "write a model as .toml or as .uml",
    "refactor": "write an equivalent model, with tasks fused, tiled, collapsed or repaved",
    "draw": "draw the graph of tasks, or the elements that a tiler touches",
    "advise": "profile a model on a device, and propose better shapes for its launches",
}


def command(words: Sequence[str]) -> int:
    top = ArgumentParser(prog="loopwright model", description="Array models: ArrayOL, as TOML or as UML with MARTE.")
    group = top.add_subparsers(dest="command", metavar="COMMAND", title="commands", required=True)
    for name, purpose in _PURPOSES.items():
        parser = group.add_parser(
            name, help=purpose, description=f"{purpose[0].upper()}{purpose[1:]}.", allow_abbrev=False
        )
        if name in words[:1]:
            parser.add_argument("model", type=Path, metavar="MODEL", help="a .toml or .uml file")
            import_module(f"{__name__}.{name}").add_arguments(parser)
    arguments = top.parse_args(words)
    status: int = import_module(f"{__name__}.{arguments.command}").command(arguments)
    return status


def add_sizes(parser: ArgumentParser) -> None:
    """`dict(arguments.sizes)` is then the settings."""
    parser.add_argument(
        "--set",
        dest="sizes",
        type=_setting,
        action="extend",
        nargs="+",
        default=[],
        metavar="NAME=V",
        help="set a size",
    )


def _setting(text: str) -> tuple[str, int]:
    if not (found := re.fullmatch(r"\s*([^=\s]+)\s*=\s*([-+]?[0-9]{1,18})\s*", text)):
        raise ArgumentTypeError(f"`{text}` is not NAME=V with a whole number")
    return found[1], int(found[2])
