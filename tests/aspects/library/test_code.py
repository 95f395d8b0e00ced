"""Timer, Logger and Energy."""

import re

import harness
import pytest
import weave_command
from runtime.sysfs import zone

LANGUAGES = pytest.mark.parametrize(
    ("name", "compiler", "std"), [("main.c", "gcc", "c99"), ("main.cpp", "g++", "c++11")]
)

SLOW = r"""#define _POSIX_C_SOURCE 199309L
#include <time.h>
static int nap(int k) {
    struct timespec length = {0, 20000000};
    if (k > 1) return nanosleep(&length, 0);
    return 0;
}
static int leave(int k) {
    switch (k) {
    case 1: return nap(2);
    default: return 0;
    }
}
int main(void) {
    int slept = nap(2);
    if (!slept) leave(1);
    return leave(0);
}
"""


@LANGUAGES
def test_timers_end_on_every_way_out(tmp_path, weave, name, compiler, std):
    aspect = """
    import lara.code.Timer; import lara.units.TimeUnit;
    aspectdef Main
        var timer = new Timer(), quiet = new Timer(TimeUnit.micro()).setPrint(false);
        select function.call{"nap"} end
        apply timer.time($call, $function.name + " 100%: "); end
        select function{"leave"} end
        apply new Timer("SECONDS", "times.txt").time($function, "leave: "); end
        select function{"main"} end
        apply
            var [$first, $last] = [$function.descendants("vardecl")[0], $function.descendants("if")[0]];
            var figure = quiet.time($first, "", $last);
            new Logger().text("both: ").double(figure).text(quiet.getUnit().getName()).ln().log(quiet.getAfterJp());
        end
    end
    """
    weave(aspect, harness.write(tmp_path, SLOW, name), compiler=compiler, flags=[f"-std={std}"])
    text = harness.execute(["./program"], tmp_path).stdout + (tmp_path / "times.txt").read_text()
    rows = re.findall(r"(.*): ([\d.]+)(\w+)\n", text)
    least = [
        ("main 100%", 20, "ms"),
        ("leave 100%", 20, "ms"),
        ("both", 40e3, "us"),
        ("leave", 0.02, "s"),
        ("leave", 0, "s"),
    ]
    assert [(row[0], row[2]) for row in rows] == [(row[0], row[2]) for row in least]
    assert all(float(row[1]) >= bound for row, (_, bound, _) in zip(rows, least, strict=True))


def test_a_logger_prints_text_as_it_is_and_values_as_asked(tmp_path, weave):
    main = harness.write(
        tmp_path, "void f(long);\nint main(void) { for (int i = 0; i < 2; i++) f(i + 5000000000); }", "main.c"
    )
    other = harness.write(tmp_path, "void f(long k) { if (k & 1) return; }", "f.c")
    aspect = r"""
    import lara.code.Logger;
    aspectdef Main
        var toFile = new Logger(false, "log.txt");
        select call{"f"} end
        apply
            new Logger().text('%s "é" \\ ??/').tab().double("i").string('" x"').hex(255).ln().logBefore($call);
            toFile.text("after").ln().log($call);
        end
        select function{"f"}.param end
        apply toFile.int($param).ln().log($function); end
        condition $function.isImplementation end
    end
    """
    weave(aspect, main, other, flags=["-std=c99"])
    for _ in range(2):
        assert harness.execute(["./program"], tmp_path).stdout == "".join(
            f'%s "é" \\ ??/\t{i}.000000 x0xff\n' for i in range(2)
        )
        assert (tmp_path / "log.txt").read_text() == "5000000000\nafter\n5000000001\nafter\n"


@LANGUAGES
def test_energy_is_what_the_counters_gained(tmp_path, weave, name, compiler, std):
    source = r"""#include <stdio.h>
    static void burn(const char *counter) { FILE *f = fopen(counter, "w"); fputs("250\n", f); fclose(f); }
    int main(int count, char **words) { burn(words[count - 1]); }
    """
    aspect = """import lara.code.Energy;
    aspectdef Main select call{"burn"} end apply new Energy().measure($call, "Energy:"); end end"""
    weave(aspect, harness.write(tmp_path, source, name), compiler=compiler, flags=[f"-std={std}"])
    command = ["./program", zone(tmp_path / "sys", "intel-rapl:0", "package-0", 900, 1000)]
    assert harness.execute(command, tmp_path, {"LOOPWRIGHT_SYSFS": "sys"}).stdout == "Energy:350.000000uJ\n"
    missing = harness.execute(command, tmp_path, {"LOOPWRIGHT_SYSFS": "none"}).stdout
    assert missing == "Energy:unavailable (there are no RAPL counters)\n"


def test_a_timer_within_a_build(tmp_path):
    aspect = """import lara.code.Timer;
    aspectdef Main select function{"main"} end apply new Timer().time($function, "all "); end end"""
    harness.write(tmp_path, aspect, "time.lara")
    harness.execute(
        [*harness.LOOPWRIGHT, "cc", "--aspect", "time.lara", harness.write(tmp_path, SLOW, "main.c")], tmp_path
    )
    assert re.fullmatch(r"all [\d.]+ms\n", harness.execute(["./a.out"], tmp_path).stdout)
    assert not list(tmp_path.glob("*.h"))


@pytest.mark.parametrize(
    ("code", "cause"),
    {
        'new Timer("fortnights");': "`fortnights` is no unit of time",
        'var [$one, $other] = Query.search("call", "nap").get(); new Timer().time($one, "", $other);': "same block",
    }.items(),
)
def test_refusals(tmp_path, code, cause):
    harness.write(tmp_path, f"import lara.code.Timer; import weaver.Query;\naspectdef Main\n{code}\nend", "bad.lara")
    command = [*harness.LOOPWRIGHT, "weave", "bad.lara", harness.write(tmp_path, SLOW, "main.c"), "-o", "woven"]
    done = harness.execute(command, tmp_path, must_succeed=False)
    assert done.returncode == 2 and "bad.lara:3" in done.stderr and cause in done.stderr
    assert not (tmp_path / "woven").exists()


JUMPS = """int f(int k) { return k; }
int main(int count, char **words) {
    if (!words) goto done;
    switch (count) {
    case 0: f(0); break;
    case 1: f(1); break;
    default: return f(2);
    }
    f(3);
done:
    f(4);
    return 0;
}
"""


@LANGUAGES
def test_jumps_may_pass_a_timer(tmp_path, weave, name, compiler, std):
    text = """import lara.code.Timer;
    aspectdef Main select call end apply new Timer().time($call, $call.code + " "); end end"""
    weave(text, harness.write(tmp_path, JUMPS, name), compiler=compiler, flags=[f"-std={std}", "-pedantic"])
    assert harness.execute(["./program"], tmp_path).stdout.split()[::2] == ["f(1)", "f(3)", "f(4)"]


def test_no_jump_may_land_in_a_timer(tmp_path):
    body = 'laraImport("lara.code.Timer"); select call{line == 9} end apply var $from = $call; end\n'
    body += 'select call{line == 11} end apply new Timer().time($from, "", $call); end'
    error = weave_command.refused(tmp_path, weave_command.aspect(body), source=JUMPS)
    assert error.startswith("a.lara:2: p.c:9: a jump leads into this code")
