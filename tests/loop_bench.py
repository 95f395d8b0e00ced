"""For tests of loop actions: kernels, and a `main` that calls each on arrays that are apart, overlap or are empty."""

import re

import pytest
from weaving import Bench

from loopwright.aspects import catalogue  # noqa: F401  (it fills the model)
from loopwright.aspects.refusal import Refusal

PARAMETERS = "int n, int m, int ld, double *a, double *b, double *c"
_HEAD = """\
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
int size = 3, calls;
"""
_MAIN = """
int main(void)
{
    static void (*const kernels[])(int, int, int, double *, double *, double *) = {%s};
    static const int cases[][5] = {{7, 9, 10, 300, 600}, {8, 4, 9, 300, 600}, {0, 5, 9, 300, 600}, {5, 0, 9, 300, 600},
                                   {-3, 2, 9, 300, 600}, {1, 1, 1, 300, 600}, {6, 7, 3, 300, 600}, {6, 6, 8, 1, 600},
                                   {6, 6, 8, 300, 7},    {6, 6, 8, 0, 0}};
    static double memory[900];
    unsigned k, t, x;
    for (k = 0; k < sizeof kernels / sizeof *kernels; k++)
        for (t = 0; t < sizeof cases / sizeof *cases; t++) {
            const int *it = cases[t];
            for (x = 0; x < 900; x++)
                memory[x] = (x * 37 %% 101) / 128.0;
            kernels[k](it[0], it[1], it[2], memory, memory + it[3], memory + it[4]);
            printf("kernel %%u, case %%u:", k, t);
            for (x = 0; x < 900; x++)
                if (memory[x] != (x * 37 %% 101) / 128.0)
                    printf(" %%u=%%a", x, memory[x]);
            puts("");
        }
    return 0;
}
"""
_CHECKS = ("-fopenmp", "-fsanitize=undefined", "-fno-sanitize-recover=all")


class Kernels(Bench):
    def __init__(self, folder, bodies: dict[str, str], *flags: str, before: str = "", name: str = "main.c"):
        functions = "".join(f"static void {each}({PARAMETERS})\n{{{body}}}\n" for each, body in bodies.items())
        super().__init__(folder, _HEAD + before + functions + _MAIN % ", ".join(bodies), *flags, name=name)

    def loops(self, function: str) -> list:
        return self.select(f"function:{function}.loop")

    def code(self, function: str) -> str:
        """With single spaces."""
        return " ".join(self.one(f"function:{function}").code.split())

    def line_of(self, text: str) -> int:
        (source,) = self.sources.values()
        return source[: source.index(text)].count("\n") + 1

    def agrees(self, *flags: str) -> bool:
        environment = {"OMP_NUM_THREADS": "3", "OMP_WAIT_POLICY": "passive"}
        return self.run(*_CHECKS, *flags, env=environment) == self.run_original(*_CHECKS)

    def refuses(self, action, *phrases: str) -> None:
        """And leaves the text as it was."""
        before = self.woven()
        with pytest.raises(Refusal, match=".*".join(map(re.escape, phrases))):
            action()
        assert self.woven() == before
