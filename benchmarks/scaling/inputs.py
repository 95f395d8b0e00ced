"""Sources of any size. No two of their functions are the same, or the compilers would merge them."""

from itertools import count
from pathlib import Path

FOLDER = Path(__file__).parent
NO_LOOP = '#include <stdio.h>\nint main(void) { return puts("hello") < 0; }\n'

_PARAMETERS = "int n, double *a, const double *b, const double *c"
_NESTS = (
    ("i", "a[i] = b[i] * {0} + c[i];"),
    ("ij", "a[i] += {0} * b[i * n + j] * c[j];"),
    ("ij", "a[i * n + j] = (b[i * n + j - 1] + b[i * n + j + 1] + b[(i - 1) * n + j] + b[(i + 1) * n + j]) / {0};"),
    ("ijk", "a[i * n + j] += {0} * b[i * n + k] * c[k * n + j];"),
    ("i", "a[i] = a[i - 1] * b[i] + {0};"),
)


def _nest(number: int) -> str:
    counters, statement = _NESTS[number % len(_NESTS)]
    lines = [*(f"for (int {it} = 1; {it} < n - 1; {it}++)" for it in counters), statement.format(number + 2.5)]
    return "".join(f"{'    ' * depth}{line}\n" for depth, line in enumerate(lines, 1))


def _function(number: int) -> str:
    return f"void step{number}({_PARAMETERS})\n{{\n{_nest(number)}}}\n\n"


def many_functions(nests: int) -> str:
    return "".join(map(_function, range(nests)))


def one_function(nests: int) -> str:
    """With a call after each nest, so that each is a region of its own."""
    body = "".join(f"{_nest(number)}    report({number}, a);\n" for number in range(nests))
    return f"void report(int, double *);\n\nvoid steps({_PARAMETERS})\n{{\n{body}}}\n"


def numerical(lines: int) -> str:
    functions = []
    for number in count():
        if lines <= 0:
            break
        functions.append(_function(number))
        lines -= functions[-1].count("\n")
    return "".join(functions)


def ordinary(lines: int) -> str:
    text = (FOLDER / "ordinary.c").read_text()
    return "".join(text.replace("1000", str(1000 + copy)) for copy in range(-(-lines // text.count("\n"))))
