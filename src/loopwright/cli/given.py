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
    database, line = arguments.compile_commands, parse(arguments.compiler_words)
    is_bare = not line.compile_flags and not any(each.name.endswith(".json") for each in line.inputs)
    if (
        database is None
        and is_bare
        and (configuration := configuration_of(arguments))
        and configuration.compile_commands
    ):
        database = "none" if configuration.compile_commands.name == "none" else str(configuration.compile_commands)
    with progress() as announce:
        project = load_project(arguments.compiler_words, database, announce)
    for note in project.notes:
        messages.note(note)
    for warning in project.warnings:
        messages.warning(warning)
    return project
