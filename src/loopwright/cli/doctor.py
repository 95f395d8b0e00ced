"""`loopwright doctor`."""

from argparse import Namespace

from loopwright.build import cache
from loopwright.build.settings import read_options
from loopwright.build.survey import survey
from loopwright.report.survey import survey_text
from loopwright.report.terminal import console


def command(arguments: Namespace) -> int:
    options = read_options(blas=arguments.blas, concepts=arguments.concept)
    if arguments.clear_cache:
        cache.clear()
    console().print(*survey_text(survey(options.blas)), sep="\n")
    return 0
