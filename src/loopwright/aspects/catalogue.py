"""Importing this fills the model with every join point, attribute and action."""

from importlib import import_module
from importlib.util import find_spec

for _name in ("points", "dynamic.value", "loops.members", "functions", "data", "library"):
    if find_spec(f"loopwright.aspects.{_name}"):
        import_module(f"loopwright.aspects.{_name}")
