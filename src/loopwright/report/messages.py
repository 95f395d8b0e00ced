"""Warnings and errors, in the compilers' manner. Nothing heavy is imported: `cc` starts through here."""

import sys


def note(message: str) -> None:
    sys.stderr.write(f"loopwright: note: {message}\n")


def warning(message: str) -> None:
    sys.stderr.write(f"loopwright: warning: {message}\n")


def error(message: str) -> None:
    sys.stderr.write(f"loopwright: error: {message}\n")
