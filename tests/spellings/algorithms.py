"""A nest that is one product with a name in BLAS, in a random spelling."""

from fuzz.calls import Nest, finish
from fuzz.choices import Choices
from fuzz.families.spellings import PRODUCTS, spelling
from fuzz.function import Function


def generate(name: str, choices: Choices, only: str | None = None, *, roomy: bool = False) -> Nest:
    f = Function(name, choices, choices.weighted("element", {"double": 3, "float": 1}))
    f.features.add(f"element: {f.element}")
    spelling(f, only)
    return finish(f, roomy=roomy)


def algorithm_of(nest: Nest) -> str:
    return next(name for name in PRODUCTS if f"algorithm: {name}" in nest.features)
