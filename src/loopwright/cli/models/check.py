"""`loopwright model check`."""

from argparse import ArgumentParser, Namespace

from loopwright.cli.models import add_sizes
from loopwright.model.check import check
from loopwright.model.files import load
from loopwright.report import messages
from loopwright.report.models.summary import summary


def add_arguments(parser: ArgumentParser) -> None:
    add_sizes(parser)
    parser.add_argument("--reuse", action="store_true", help="say how often each input tiler reads its elements")


def command(arguments: Namespace) -> int:
    model = load(arguments.model)
    checked = check(model, dict(arguments.sizes))
    for warning in checked.warnings:
        messages.warning(warning)
    print(summary(arguments.model, model, checked, arguments.reuse))
    return 0
