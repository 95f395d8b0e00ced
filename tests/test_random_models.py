"""Random models, refactored and taken through UML, equal a direct evaluation of their definition."""

import harness
import pytest
from array_models.trial import KINDS, tried


@pytest.mark.parametrize("target", ["cpu", *harness.DEVICE_TARGETS])
@pytest.mark.parametrize("seed", range(1, len(KINDS) + 1))
def test_random_model(seed, target, tmp_path):
    assert target in tried(seed, target, tmp_path).paths
