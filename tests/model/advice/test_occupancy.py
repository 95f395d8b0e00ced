"""Occupancy, against the worked numbers for a Tesla T10 and against NVIDIA's own calculator."""

from itertools import product

import harness
import pytest

from loopwright.errors import InputError
from loopwright.model.advice.devices import BY_CAPABILITY, described, named
from loopwright.model.advice.occupancy import Occupancy

CALCULATOR = r"""
#include <cuda_occupancy.h>
#include <stdio.h>
int main() {
    cudaOccDeviceProp p;
    cudaOccFuncAttributes f;
    cudaOccDeviceState state;
    cudaOccResult found;
    FILE *in = fopen("questions", "r");
    int threads;
    p.maxThreadsPerBlock = f.maxThreadsPerBlock = 1024, p.warpSize = 32, p.numSms = 1, p.regsPerBlock = 65536;
    p.sharedMemPerBlock = p.sharedMemPerBlockOptin = 48 * 1024;
    while (fscanf(in, "%d %d %d %d %zu %zu %d %d %zu", &p.computeMajor, &p.computeMinor, &p.maxThreadsPerMultiprocessor,
                  &p.regsPerMultiprocessor, &p.sharedMemPerMultiprocessor, &p.reservedSharedMemPerBlock, &threads,
                  &f.numRegs, &f.sharedSizeBytes) == 9) {
        if (cudaOccMaxActiveBlocksPerMultiprocessor(&found, &p, &f, &state, threads, 0)) return 1;
        printf("%d\n", found.activeBlocksPerMultiprocessor * ((threads + 31) / 32));
    }
}
"""


def test_the_vector_product_on_a_tesla_t10():
    occupancy = Occupancy(named("Tesla T10 Processor"), registers=11, shared_bytes=32)
    found = {threads: occupancy.at(threads) for threads in (16, 32, 64, 96, 128, 192, 256)}
    assert found == {16: 0.25, 32: 0.25, 64: 0.5, 96: 0.75, 128: 1.0, 192: 0.9375, 256: 1.0}
    assert occupancy.best(occupancy.whole_warps) == 128


def test_registers_and_shared_memory_limit_a_tesla_t10():
    assert Occupancy(named("1.3"), 32, 0).at(128) == 0.5
    assert Occupancy(named("1.3"), 11, 5000).at(128) == 0.375
    assert Occupancy(named("1.3"), 11, 0).at(1024) == 0


def test_later_generations_agree_with_the_toolkit(tmp_path):
    nvcc = harness.require_nvcc()
    generations = [each for each in BY_CAPABILITY.values() if each.capability >= (3, 0)]
    cases = list(product(generations, (16, 64, 96, 160, 256, 512), (16, 37, 63), (0, 3000, 20_000)))
    lines = (
        f"{it.capability[0]} {it.capability[1]} {it.threads_per_multiprocessor} {it.registers_per_multiprocessor} "
        f"{it.shared_bytes_per_multiprocessor} {it.reserved_shared_bytes_per_group} {threads} {registers} {shared}\n"
        for it, threads, registers, shared in cases
    )
    harness.write(tmp_path, "".join(lines), "questions")
    harness.execute([nvcc, harness.write(tmp_path, CALCULATOR, "ask.cpp"), "--cudart", "none", "-o", "ask"], tmp_path)
    answers = harness.run(tmp_path / "ask").output.split()

    for (limits, threads, *needs), warps in zip(cases, answers, strict=True):
        expected = int(warps) * 32 / limits.threads_per_multiprocessor
        assert Occupancy(limits, *needs).at(threads) == pytest.approx(expected), (limits.capability, threads, needs)


@pytest.mark.parametrize(
    ("name", "capability"),
    [("t10", (1, 3)), ("NVIDIA H100 80GB HBM3", (9, 0)), ("A100-SXM4", (8, 0)), ("A10", (8, 6)), ("8.9", (8, 9))],
)
def test_a_device_is_known_by_name_or_capability(name, capability):
    assert named(name).capability == capability


def test_an_unknown_device():
    with pytest.raises(InputError, match="`T1000` is unknown"):
        named("T1000")
    assert described("pthread", {"multiprocessors": "2", "threads_per_group": "4096"}) is None


def test_a_header_describes_a_card_that_is_not_in_the_table():
    stated = {"threads": "1024", "groups": "4", "shared_bytes": "65536", "registers": "65536"}
    header = {f"{key}_per_multiprocessor": value for key, value in stated.items()}
    assert Occupancy(described("New", {**header, "compute_capability": "14.0"}), 20, 0).at(64) == 0.25
