"""Processor time and memory of `loopwright weave`, for the aspects in this folder on programs of several sizes.

python -m benchmarks.weaving [--lines N ...] [--aspect NAME ...]
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.table import machine

ASPECTS = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.lara"))}
_FUNCTION = """
static double step{n}(double *v, int n) {{
    double total = fabs(v[0]);
    for (int i = 0; i < n; i++)
        v[i] = sqrt(fabs(v[i])) + SCALE(i);
    if (n > {n})
        total += step{previous}(v, n - 1);
    else if (fmod(total, 2) > 1)
        total -= floor(total);
    else
        total = ceil(total);
    while (total > 100) {{
        total = log(total);  // keeps it small
    }}
    switch (n % 3) {{
    case 0: total += sin(total); break;
    default: total += cos(total);
    }}
    return total;
}}
"""
_ROW = "{:24}{:>8}{:>12}{:>16}{:>12}"


def program(lines: int) -> str:
    count = max(lines // _FUNCTION.count("\n"), 1)
    functions = "".join(_FUNCTION.format(n=n, previous=max(n - 1, 0)) for n in range(count))
    main = f"int main(void) {{\n    double v[4] = {{1, 2, 3, 4}};\n    return step{count - 1}(v, 4) > 1e9;\n}}\n"
    return f"#include <math.h>\n#include <stdio.h>\n#define SCALE(x) ((x) * 0.5)\n{functions}{main}"


def row(aspect: str, lines: int) -> str:
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder, "program.c"), Path(folder, "woven")
        source.write_text(program(lines))
        weaver = subprocess.Popen(
            [sys.executable, "-m", "loopwright", "weave", ASPECTS[aspect], source, "-o", output, "--timeout", "0"]
        )
        _, status, usage = os.wait4(weaver.pid, 0)
        if status:
            sys.exit(f"{aspect} failed on {lines} lines")
        subprocess.run(["gcc", "-fsyntax-only", output / source.name], check=True)
        insertions = (output / source.name).read_text().count("puts(")
    return _ROW.format(aspect, lines, insertions, f"{usage.ru_utime + usage.ru_stime:.1f}", usage.ru_maxrss // 1024)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.weaving", description=__doc__.partition("\n")[0])
    parser.add_argument("--lines", type=int, nargs="+", default=[2500, 5000, 10000, 20000], metavar="N")
    parser.add_argument("--aspect", nargs="+", choices=ASPECTS, default=list(ASPECTS))
    options = parser.parse_args()
    print(machine())
    print(_ROW.format("aspect", "lines", "insertions", "processor, s", "memory, MB"))
    for aspect in options.aspect:
        for lines in options.lines:
            print(row(aspect, lines), flush=True)


if __name__ == "__main__":
    main()
