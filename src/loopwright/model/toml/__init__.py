"""Models as TOML."""

FORMAT = 1
"""A change that an older reader would misread needs a new number."""
