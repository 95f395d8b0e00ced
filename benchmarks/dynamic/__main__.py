"""What a dynamic apply adds to each call, in the processor time of the calling thread."""

import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.table import machine

HERE = Path(__file__).parent
BODIES = ("none", "change", "def", "count", "range", "par")
RUNS = 5


def nanoseconds(body: str, folder: Path) -> float:
    weave = ["weave", HERE / "bodies.lara", HERE / "calls.c", "--arg", f"body={body}", "-o", folder]
    subprocess.run([sys.executable, "-m", "loopwright", *weave], check=True)
    subprocess.run(["gcc", "-O2", folder / "calls.c", "-o", folder / "calls"], check=True)
    return min(float(subprocess.check_output([folder / "calls"])) for _ in range(RUNS))


def main() -> None:
    print(machine())
    with tempfile.TemporaryDirectory() as folder:
        times = {body: nanoseconds(body, Path(folder)) for body in BODIES}
    for body, time in times.items():
        print(f"{body:8}{time:6.2f} ns a call{time - times['none']:+8.2f} ns")


if __name__ == "__main__":
    main()
