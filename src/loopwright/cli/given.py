"""The options and the project that `run`, `explain` and `optimize` share."""

from argparse import Namespace

from loopwright.build.arguments import parse
from loopwright.build.configuration import Configuration
from loopwright.build.project import Project, load_project
from loopwright.build.settings import configuration_for, read_options
from loopwright.options import Options
from loopwright.report import messages
from loopwright.report.terminal import progress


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


def project_of(arguments: Namespace) -> Project:
    with progress() as announce:
        project = load_project(arguments.compiler_words, arguments.compile_commands, announce)
    for note in project.notes:
        messages.note(note)
    for warning in project.warnings:
        messages.warning(warning)
    return project
