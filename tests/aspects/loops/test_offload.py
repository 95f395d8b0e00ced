import harness
import jobs
import pytest
from loop_bench import Kernels

PRODUCT = """#include <stdio.h>
static void product(int n, double *a, double *b, double *c)
{
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            for (int k = 0; k < n; k++)
                c[i * n + j] += a[i * n + k] * b[k * n + j];
}
int main(void)
{
    static double a[1600], b[1600], c[1600];
    for (volatile int i = 0; i < 1600; i++)
        a[i] = i % 7, b[i] = i % 5;
    product(40, a, b, c);
    printf("%g %g\\n", c[3], c[1599]);
}
"""
OUTPUT = "%g %g\n" % tuple(sum((i * 40 + k) % 7 * ((k * 40 + j) % 5) for k in range(40)) for i, j in ((0, 3), (39, 39)))  # noqa: UP031


def aspect(folder, action: str):
    text = f'aspectdef A\n select function{{"product"}}.loop end\n apply\n {action}\n end\n'
    return harness.write(folder, text + " condition $loop.isOutermost end\nend\n", "a.lara")


def built(folder, action: str):
    return harness.build_optimised(harness.write(folder, PRODUCT), folder, ["--aspect", str(aspect(folder, action))])


def test_optimise_switches_one_loop_on_with_its_choices(tmp_path):
    (tmp_path / "loopwright.toml").write_text("[[rule]]\noptimize = false\n")
    run = harness.run(built(tmp_path, "exec optimise({library: false});"), force=True)
    assert run.output == OUTPUT
    assert [(row["path"], row["functions"]) for row in run.trace] == [("cpu", ["product"])]


@pytest.mark.device("opencl")
def test_offloading_chooses_the_builds_target_and_insists_on_it(tmp_path):
    run = harness.run(
        built(tmp_path, 'exec offload("opencl");'), env={"LOOPWRIGHT_TRACE": str(tmp_path / "optimised.trace")}
    )
    assert run.output == OUTPUT
    assert [row["path"] for row in run.trace] == ["opencl"]


def test_offloading_to_ranks_builds_a_job(tmp_path):
    run = jobs.run(built(tmp_path, 'exec offload("mpi");'), 2, force=True)
    assert run.output == OUTPUT
    assert [(row["path"], row["devices"]) for row in run.trace] == [("mpi", 2)]


def test_weave_says_how_to_build_and_names_the_aspect(tmp_path):
    command = [*harness.LOOPWRIGHT, "weave", aspect(tmp_path, 'exec offload("cuda", {group: 64});'), "--comments"]
    done = harness.execute([*command, harness.write(tmp_path, PRODUCT), "-o", "out"], tmp_path)
    assert "LOOPWRIGHT_TARGET=cuda loopwright cc" in done.stderr
    comment, pragma = (tmp_path / "out/program.c").read_text().splitlines()[3:5]
    assert "a.lara:4" in comment
    assert pragma.startswith("    #pragma loopwright on device(always) group(64) ")


def test_a_refusal_names_both_files_and_writes_nothing(tmp_path):
    source = harness.write(tmp_path, PRODUCT.replace("b[k * n + j]", "c[k * n + j]"))
    command = [*harness.LOOPWRIGHT, "weave", aspect(tmp_path, "exec parallelize();"), source, "-o", "out"]
    done = harness.execute(command, tmp_path, must_succeed=False)
    assert done.returncode == 2
    assert all(each in done.stderr for each in ("a.lara:4", "program.c:4", "dependence on c on line 7"))
    assert not (tmp_path / "out").exists()


def test_handing_over_is_refused(tmp_path):
    bodies = {
        "recurrence": " for (int i = 1; i < n; i++) a[i] = sin(a[i - 1]); ",
        "prints": ' for (int i = 0; i < n; i++) puts("x"); ',
        "plain": " for (int i = 0; i < n; i++) a[i] = sin(b[i]); ",
    }
    bench = Kernels(tmp_path, bodies)
    recurrence, prints, plain = (bench.loops(name)[0] for name in bodies)
    bench.refuses(recurrence.optimize, "cannot be optimised", "flow dependence on a", "(i: 1)")
    for target in ("cuda", "opencl", "mpi"):
        bench.refuses(lambda target=target: recurrence.offload(target), "cannot be offloaded", "flow dependence on a")
    bench.refuses(prints.optimize, "puts()")
    bench.refuses(lambda: plain.optimize({"thread": False}), "did you mean `threads`")
    plain.offload("cuda")
    bench.refuses(lambda: plain.offload("opencl"), "both CUDA and OpenCL")
