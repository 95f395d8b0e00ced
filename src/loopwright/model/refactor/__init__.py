"""Functions from a checked model to one with the same results: `fusion`, `tiling`, `collapse` and `paving`.

Each raises `InputError` with the reason where it cannot.
"""
