"""`loopwright explain`."""

import json
import re
from argparse import Namespace
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from loopwright.build.measurement import Measurement, find_program, measure
from loopwright.build.profile import Profile
from loopwright.build.project import Project, analyse
from loopwright.build.settings import tuning_file, with_winners
from loopwright.cli.given import options_of, project_of
from loopwright.errors import InputError
from loopwright.optimiser.findings import Finding
from loopwright.optimiser.idle_rules import idle_rules
from loopwright.optimiser.strictness import with_costs_of_strictness
from loopwright.options import Options
from loopwright.report import messages
from loopwright.report.digest import MOST_IN_FULL, digest_text
from loopwright.report.findings import findings_json, findings_text
from loopwright.report.ranking import profile_json, profile_text
from loopwright.report.terminal import console, progress

_SOURCE_SUFFIX = re.compile(r"\.(?:[ch](?:pp|xx|\+\+)?|cc|hh|inc|inl|[it]pp)", re.IGNORECASE)


def command(arguments: Namespace) -> int:
    options = options_of(arguments)
    options = with_winners(options, tuning_file(arguments.tuning))
    project = project_of(arguments)
    if arguments.rdf is None and arguments.sparql is None:
        _show(project, *_timed_findings(project, options, arguments), arguments)
    else:
        _explain_as_graph(project, options, arguments)
    return 0


def _findings(project: Project, options: Options) -> list[Finding]:
    with progress() as announce:
        analysis = analyse(project, options, announce)
    for warning in (*analysis.warnings, *idle_rules(options.rules, analysis.translations)):
        messages.warning(warning)
    if options.fp != "strict":
        return analysis.findings
    return with_costs_of_strictness(analysis.findings, analyse(project, replace(options, fp="default")).findings)


def _timed_findings(project: Project, options: Options, arguments: Namespace) -> tuple[list[Finding], Profile | None]:
    if not arguments.measure:
        return _findings(project, options), None
    profile = _measurement(project, arguments).profile(_findings(project, options))
    return list(profile.findings), profile


def _measurement(project: Project, arguments: Namespace) -> Measurement:
    program = None if arguments.program is None else find_program(arguments.program)
    with progress() as announce:
        measurement = measure(project, program, arguments.program_words, arguments.timeout, announce)
    for warning in measurement.warnings:
        messages.warning(warning)
    return measurement


def _show(project: Project, findings: list[Finding], profile: Profile | None, arguments: Namespace) -> None:
    if arguments.json:
        report = profile_json(profile) if profile else {"loops": findings_json(findings)}
        print(json.dumps({"format": 1, **report}, indent=2))
    elif profile:
        console().print(*profile_text(profile, arguments.all), sep="\n")
    elif project.database and len(project.sources) > 1 and len(findings) > MOST_IN_FULL and not arguments.all:
        console().print(*digest_text(findings), sep="\n")
    else:
        console().print(*findings_text(findings), sep="\n")


def _explain_as_graph(project: Project, options: Options, arguments: Namespace) -> None:
    """Whatever can be wrong with the options is found before the analysis, which may take long."""
    if find_spec("rdflib") is None:
        raise InputError(
            "--rdf and --sparql need rdflib; in Loopwright's folder, run: .venv/bin/pip install -e '.[rdf]'"
        )
    from loopwright.report import ontology, sparql

    query = None if arguments.sparql is None else sparql.prepared(arguments.sparql)
    output = None if arguments.rdf is None else _checked(Path(arguments.rdf), project, arguments.compiler_words)
    findings, profile = _timed_findings(project, options, arguments)
    graph = ontology.graph_of(findings)
    if output:
        try:
            output.write_bytes(ontology.serialised(graph, output))
        except OSError as error:
            raise InputError(f"--rdf: cannot write {output}: {error.strerror}") from error
    if query:
        print(sparql.answer(graph, query, arguments.json))
    else:
        _show(project, findings, profile, arguments)


def _checked(output: Path, project: Project, words: list[str]) -> Path:
    if output.is_dir():
        raise InputError(f"--rdf: {output} is a folder; name the file to write")
    if not output.parent.is_dir():
        raise InputError(f"--rdf: cannot write {output}: there is no folder {output.parent}")
    if not output.is_file():
        return output
    line = project.line
    inputs = [item.name for item in line.inputs] + [word[1:] for word in words if word.startswith("@")]
    inputs += [header for source in project.sources for header in project.headers(source)]
    inputs += [str(project.database)] if project.database else []
    if any(Path(name).exists() and output.samefile(name) for name in inputs):
        raise InputError(f"--rdf: {output} is an input and would be overwritten; name another file")
    # In `--rdf a.c b.c` the file's name was forgotten, and a.c is no input.
    if _SOURCE_SUFFIX.fullmatch(output.resolve().suffix):
        raise InputError(f"--rdf: {output} is a source file and would be overwritten; name another file")
    return output
