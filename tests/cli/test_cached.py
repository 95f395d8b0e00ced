"""The commands with a warm cache. What makes it miss is in `build/test_memory.py`."""

import signal
import sys

import harness
from cli.commands import PRODUCT, compiler_that, loopwright, optimiser_that, program, runs_fast, write


def without_optimiser(folder):
    return optimiser_that(folder, "sys.exit('the optimiser ran')")


def test_a_hit_gives_the_same_object_and_warnings_and_loads_nothing_heavy(tmp_path):
    write(tmp_path, {"a.c": program("int unused;"), "copy/a.c": program("int unused;")})
    first = loopwright(tmp_path, "cc", "-Wall", "-c", "a.c")
    command = [sys.executable, "-X", "importtime", "-m", "loopwright", "cc", "-Wall", "-c", "a.c"]
    second = harness.execute(command, tmp_path / "copy", {"LOOPWRIGHT_STRICT": "1", **without_optimiser(tmp_path)})
    assert (tmp_path / "copy/a.o").read_bytes() == (tmp_path / "a.o").read_bytes()
    assert second.stderr.count("[-Wunused-variable]") == first.stderr.count("[-Wunused-variable]") == 1
    imported = {line.rpartition("|")[2].strip() for line in second.stderr.splitlines()}
    assert not imported & {"rich", "clang", "islpy", "loopwright.source", "loopwright.optimiser", "pickle"}
    harness.execute(["gcc", "copy/a.o", "-o", "a"], tmp_path)
    runs_fast(tmp_path / "a")


def test_a_program_is_linked_anew_from_cached_objects(tmp_path):
    write(tmp_path, {"a.c": program('extern int answer; printf("%d", answer);')})
    for answer, env in ((1, {}), (2, without_optimiser(tmp_path))):
        write(tmp_path, {"b.c": f"int answer = {answer};"})
        harness.execute(["gcc", "-c", "b.c"], tmp_path)
        loopwright(tmp_path, "cc", "a.c", "b.o", "-Wl,-Map=map", **env)
        assert runs_fast(tmp_path / "a.out").output == str(answer)
        assert "lw_multiply" in (tmp_path / "map").read_text()


def test_no_kernels_is_remembered_with_its_warning_and_no_loop_needs_no_optimiser(tmp_path):
    write(tmp_path, {"a.c": "void f(int n) { int nested(void) { return n; } while (nested()); }", "b.c": "int b;"})
    first = loopwright(tmp_path, "cc", "-c", "a.c")
    assert "Clang cannot read it" in first.stderr
    assert loopwright(tmp_path, "cc", "-c", "a.c", "b.c", **without_optimiser(tmp_path)).stderr == first.stderr


def test_explain_is_cached_only_in_a_private_folder_and_doctor_clears_it(tmp_path):
    write(tmp_path, {"a.c": PRODUCT, "cache/tuning.json": '{"format": 1, "machines": {}}'})
    (tmp_path / "cache").chmod(0o700)
    env = {"LOOPWRIGHT_CACHE": str(tmp_path / "cache")}
    first = loopwright(tmp_path, "explain", "a.c", **env)
    env |= without_optimiser(tmp_path)
    assert loopwright(tmp_path, "explain", "a.c", **env).stdout == first.stdout
    (tmp_path / "cache").chmod(0o777)
    assert "the optimiser ran" in loopwright(tmp_path, "explain", "a.c", status=2, **env).stderr
    report = loopwright(tmp_path, "doctor", "--clear-cache", LOOPWRIGHT_CACHE_SIZE="5M", **env).stdout
    assert "0.0 of 5.0 MB used" in " ".join(report.split())
    assert [path.name for path in (tmp_path / "cache").rglob("[!.]*") if path.is_file()] == ["tuning.json"]


def test_a_bad_size_is_named(tmp_path):
    write(tmp_path, {"a.c": PRODUCT})
    (line,) = loopwright(tmp_path, "cc", "-c", "a.c", status=2, LOOPWRIGHT_CACHE_SIZE="big").stderr.splitlines()
    assert "LOOPWRIGHT_CACHE_SIZE takes a size" in line


def test_a_kill_before_the_replacement_leaves_the_plain_object(tmp_path):
    write(tmp_path, {"a.c": program('printf("done");')})
    compiler = compiler_that("*kernels.c*", "until gcc a.o 2>/dev/null; do sleep 0.1; done; kill -9 $PPID; exit")
    loopwright(tmp_path, "cc", "-c", "a.c", status=-signal.SIGKILL, TMPDIR=str(tmp_path), **compiler)
    harness.execute(["gcc", "a.o"], tmp_path)
    assert harness.run(tmp_path / "a.out", force=True) == harness.Run("done", "", [])


def test_make_sees_an_edit_that_came_while_the_optimiser_worked(tmp_path):
    write(tmp_path, {"a.c": PRODUCT})
    compiler = compiler_that("*kernels.c*", "until nm a.o >/dev/null 2>&1; do sleep 0.1; done; sleep 0.1; touch a.c")
    loopwright(tmp_path, "cc", "-c", "a.c", **compiler)
    assert b"lw_multiply" in (tmp_path / "a.o").read_bytes()
    assert (tmp_path / "a.o").stat().st_mtime_ns < (tmp_path / "a.c").stat().st_mtime_ns


def test_a_plan_that_ran_out_of_time_is_tried_again(tmp_path):
    write(tmp_path, {"a.c": PRODUCT.replace("multiply", "hurried")})
    spin = "from loopwright.optimiser import findings, isolation; isolation.within(0.01, lambda: sum(range(10**10)))"
    loopwright(
        tmp_path, "cc", "-c", "a.c", **optimiser_that(tmp_path, f"{spin}; return findings.Translation('', b'', '', ())")
    )
    loopwright(tmp_path, "cc", "-c", "a.c")
    assert b"lw_hurried" in (tmp_path / "a.o").read_bytes()
