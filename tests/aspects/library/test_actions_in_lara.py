"""The actions on functions and data, one after another on one program, as an aspect spells them."""

from pathlib import Path

import harness
import pytest

BLUR = Path(__file__).parents[3] / "examples/aspects/blur.c"
ASPECT = """
aspectdef Main
    select function{"clamp"} end apply exec memoise(64); end
    select function{"window"} end
    apply
        $function.dispatch("radius > 2", $function.clone("wide"));
        exec specialise("narrow", {radius: 1});
    end
    select function{"blur"}.call end apply exec inline; end
    select function{"brightness"}.loop end apply exec outline("add_up"); end
    select function{"main"}.vardecl{"size"} end
    apply
        try { exec partition(2); } catch (error) { println(error.message); }
        exec moveTo("global");
    end
    select call{"blur"} end apply exec wrap("wrapped"); end
    select function{"brightness"} end apply exec addParam("double gain"); $function.body.insertBegin("(void)gain;"); end
    select call{"brightness"} end apply exec addarg("1"); end
    select function{"main"} end apply exec changeType("double", "long double"); end
end
"""


def test_actions_build_on_one_another(tmp_path, weave):
    done = weave(ASPECT, BLUR, flags=["-Wno-unused-function"])
    assert "`size` is not an array variable" in done.stdout and "results change" in done.stderr
    harness.execute(["gcc", BLUR], tmp_path)
    woven, original = (harness.execute([each], tmp_path).stdout.split()[2::3] for each in ("./program", "./a.out"))
    assert list(map(float, woven)) == pytest.approx(list(map(float, original)), abs=2e-6) and len(woven) == 3
