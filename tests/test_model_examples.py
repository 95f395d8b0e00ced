"""The models in `examples/models`, against NumPy and SciPy."""

import shlex
import shutil

import harness
import numpy as np
import pytest
import scipy.io
import scipy.sparse
import scipy.sparse.linalg
from model_commands import EXAMPLES, QUICK, forced, model, trace_in


def run(folder, example, inputs, outputs, *words):
    """The outputs, and the trace."""
    for name, array in inputs.items():
        np.save(folder / name, array)
    files = ["--in", *(f"{it}={it}.npy" for it in inputs), "--out", *(f"{it}={it}.npy" for it in outputs)]
    model(folder, "run", EXAMPLES / example, *files, *words, **forced(folder))
    trace = trace_in(folder)
    assert not harness.refusals(trace)
    return [np.load(folder / f"{it}.npy") for it in outputs], trace


@pytest.mark.parametrize("name", ["plain", "blocked"])
def test_matrix_product(tmp_path, name):
    random = np.random.default_rng(0)
    a, b = random.random((96, 128)), random.random((128, 80))
    (c,), trace = run(tmp_path, f"product/{name}.toml", {"a": a, "b": b}, "c", "--set", "M=96", "K=128", "N=80")
    np.testing.assert_allclose(c, a @ b, rtol=1e-12)
    assert "gemm" in harness.algorithms(trace)


def test_vector_product(tmp_path):
    a, b = np.random.default_rng(0).random((2, 100_001), np.float32)
    (c,), trace = run(tmp_path, "vectors/vectors.toml", {"a": a, "b": b}, "c", "--set", "N=100001")
    np.testing.assert_array_equal(c, a * b, strict=True)
    assert harness.generated(trace)


def filtered(frames, axis, step, starts):
    length = frames.shape[axis]
    firsts = np.add.outer(np.arange(0, length, step), starts).ravel()
    taps = (
        weight * frames.astype(int).take(firsts + n, axis, mode="wrap") for n, weight in enumerate([1, 5, 10, 10, 5, 1])
    )
    return ((sum(taps) + 16) // 32).astype(np.uint8)


@pytest.mark.parametrize("target", ["cpu", *harness.DEVICE_TARGETS])
def test_video(tmp_path, target):
    random = np.random.default_rng(0)
    planes = {it: random.integers(0, 256, (5, 288, 352), np.uint8) for it in ("red", "green", "blue")}
    found, trace = run(tmp_path, "downscaler/video.toml", planes, [f"small_{it}" for it in planes], "--target", target)
    for small, plane in zip(found, planes.values(), strict=True):
        np.testing.assert_array_equal(
            small, filtered(filtered(plane, 2, 8, [0, 3, 5]), 1, 9, [1, 3, 5, 7]), strict=True
        )
    assert {(row["path"], "video_loops" in row["functions"]) for row in trace} == {(target, True)}
    assert "fourteen_to_four" in harness.functions(trace)


@pytest.fixture(scope="module")
def solver(tmp_path_factory):
    harness.require("gfortran")
    folder = shutil.copytree(EXAMPLES / "solver", tmp_path_factory.mktemp("example") / "solver")
    harness.execute(["make", f"LOOPWRIGHT={shlex.join(harness.LOOPWRIGHT)}", QUICK], folder, {"LOOPWRIGHT_STRICT": "1"})
    return folder / "solve"


@pytest.mark.parametrize("storage", ["csr", "ellpack"])
@pytest.mark.parametrize("symmetry", ["general", "symmetric"])
def test_conjugate_gradient_from_fortran(solver, tmp_path, storage, symmetry):
    scattered = scipy.sparse.random_array((400, 400), density=0.01, rng=np.random.default_rng(0))
    matrix = (scattered @ scattered.T + scipy.sparse.eye_array(400)).tocsc()
    scipy.io.mmwrite(tmp_path / "a.mtx", matrix, symmetry=symmetry)
    steps, *x = harness.execute([solver, storage, "a.mtx"], tmp_path, forced(tmp_path)).stdout.split()
    np.testing.assert_allclose(np.array(x, float), scipy.sparse.linalg.spsolve(matrix, np.ones(400)), atol=1e-8)
    theirs = []
    scipy.sparse.linalg.cg(matrix, np.ones(400), rtol=1e-10, callback=theirs.append)
    assert abs(int(steps) - len(theirs)) <= 1
    trace = trace_in(tmp_path)
    assert f"{storage}_row" in harness.functions(trace)
    assert "dot" in harness.algorithms(trace)
    assert not harness.refusals(trace)


def test_the_solver_refuses_a_damaged_file(solver, tmp_path):
    (tmp_path / "a.mtx").write_text("%%MatrixMarket matrix coordinate real general\n2 2 2\n1 1 1\n3 1 1\n")
    done = harness.execute([solver, "csr", "a.mtx"], tmp_path, must_succeed=False)
    assert (done.returncode, done.stderr) == (2, "a.mtx has an entry outside the matrix\n")
