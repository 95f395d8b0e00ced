"""For transformations that keep the order of iterations, and only need to count them beforehand."""

from __future__ import annotations

from collections.abc import Sequence

from loopwright.aspects.loops.band import slanted
from loopwright.aspects.loops.conditions import Needs
from loopwright.aspects.loops.counted import Counted
from loopwright.aspects.loops.nest import Nest
from loopwright.aspects.loops.proof import Liberties, Proof, prove
from loopwright.aspects.loops.site import Site


def steadiness(site: Site, headers: Sequence[Counted], liberties: Liberties) -> Proof[None]:
    """That no counter wraps around, and that no bound changes. The loops are nested in this order."""

    def judge(nest: Nest) -> tuple[Needs, None]:
        levels = [nest.counted(each) for each in headers]
        for position, level in enumerate(levels):
            if any(level.depends_on(outer) for outer in levels[:position]):
                raise slanted(headers[position])
        return Needs(levels[:1], reorders=False, is_wide=any(each.is_wide for each in headers)), None

    return prove(site, [headers[0].loop], judge, liberties)
