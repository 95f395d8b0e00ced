"""The options that `run`, `explain` and `optimize` share."""

from argparse import Namespace

from loopwright.build.arguments import parse
from loopwright.build.configuration import Configuration
from loopwright.build.settings import configuration_for, read_options
from loopwright.options import Options


def configuration_of(arguments: Namespace) -> Configuration | None:
    return configuration_for(parse(arguments.compiler_words), arguments.settings)


def options_of(arguments: Namespace) -> Options:
    return read_options(
        fp=arguments.fp,
        target=arguments.target,
        blas=arguments.blas,
        concepts=arguments.concept,
        configuration=configuration_of(arguments),
    )
