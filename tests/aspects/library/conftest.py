import harness
import pytest


@pytest.fixture
def weave(tmp_path):
    """Weaves as a user does, and builds the result with no flags but warnings. `./program` is then in `tmp_path`."""

    def weave(aspect, *words, compiler="gcc", flags=()):
        if "aspectdef" in str(aspect):
            aspect = harness.write(tmp_path, aspect, "aspect.lara")
        done = harness.execute([*harness.LOOPWRIGHT, "weave", aspect, *words, "-o", "woven"], tmp_path)
        sources = sorted((tmp_path / "woven").glob("*.c*"))
        harness.execute([compiler, "-Wall", "-Wextra", "-Werror", *flags, *sources, "-o", "program"], tmp_path)
        return done

    return weave
