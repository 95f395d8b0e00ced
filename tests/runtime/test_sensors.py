"""RAPL energy, on made-up sysfs trees."""

import subprocess

import pytest
from runtime.sysfs import zone
from runtime.workshop import run

from loopwright import runtime

SENSORS = runtime.FOLDER / "sensors.c"


@pytest.fixture(scope="module")
def meter(workshop):
    return workshop.build("gcc", workshop.compile("energy.c"), workshop.compile(SENSORS, "-std=c99", "-pedantic"))


def readings(meter, root, *steps):
    """What the meter says after each step, which sets counters."""
    with subprocess.Popen([meter, root], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        said = [process.stdout.readline().strip()]
        for step in steps:
            for counter, value in step.items():
                counter.write_text(f"{value}\n")
            print(file=process.stdin, flush=True)
            said.append(process.stdout.readline().strip())
    return said[1:] if steps else said


def test_packages_and_memory_count_once(meter, tmp_path):
    gains = {
        ("intel-rapl:0", "package-0"): 1,
        ("intel-rapl:0:0", "core"): 10_000,
        ("intel-rapl:0:1", "uncore"): 10_000,
        ("intel-rapl:0:2", "dram"): 20,
        ("intel-rapl:a", "package-1-die-0"): 300,
        ("intel-rapl:a:0", "dram"): 4000,
        ("intel-rapl:b", "psys"): 10_000,
        ("intel-rapl-mmio:0", "package-0"): 10_000,
        ("intel-rapl-mmio:0:0", "dram"): 10_000,
    }
    step = {zone(tmp_path, *names): 1000 + gain for names, gain in gains.items()}
    assert readings(meter, tmp_path, step) == ["0.004321"]


@pytest.mark.parametrize(("folder", "name"), [("intel-rapl:0", "psys"), ("intel-rapl-mmio:0", "package-0")])
def test_a_zone_that_repeats_others_counts_where_it_is_alone(meter, tmp_path, folder, name):
    assert readings(meter, tmp_path, {zone(tmp_path, folder, name): 3000}) == ["0.002000"]


def test_each_counter_wraps_at_its_own_range(meter, tmp_path):
    package = zone(tmp_path, "intel-rapl:0", "package-0", 262_143_000_000, 262_144_000_000)
    memory = zone(tmp_path, "intel-rapl:0:0", "dram", 9_000_000, 10_000_000)
    steps = {package: 500_000}, {memory: 8_000_000}, {memory: 1_000_000}
    assert readings(meter, tmp_path, *steps) == ["1.500000", "10.500000", "13.500000"]


def test_a_wrap_at_an_unknown_range_is_unavailable(meter, tmp_path):
    counter = zone(tmp_path, "intel-rapl:0", "package-0", limit=None)
    grown, wrapped = readings(meter, tmp_path, {counter: 2000}, {counter: 5})
    assert (grown, wrapped) == ("0.001000", "unavailable: a RAPL counter wrapped at an unknown range")


@pytest.mark.parametrize("energy", [None, "", "n/a", "-5", "9" * 30])
def test_a_sum_with_a_part_missing_is_unavailable(meter, tmp_path, energy):
    zone(tmp_path, "intel-rapl:0", "package-0")
    zone(tmp_path, "intel-rapl:1", "package-1", energy)
    assert readings(meter, tmp_path) == ["unavailable: a RAPL counter cannot be read"]


def test_no_zones_is_unavailable(meter, tmp_path):
    assert readings(meter, tmp_path) == ["unavailable: there are no RAPL counters"]
    zone(tmp_path, "intel-rapl:0:0", "core")
    assert readings(meter, tmp_path) == ["unavailable: there are no RAPL counters"]
    assert readings(meter, "x" * 2000) == ["unavailable: the sysfs root is too long"]


def test_the_environment_gives_the_root(meter, tmp_path):
    zone(tmp_path, "intel-rapl:0", "package-0")
    command = ["sh", "-c", '"$0" </dev/null', meter]
    assert run(*command, LOOPWRIGHT_SYSFS=str(tmp_path)).output == "0.000000\n"


def test_it_is_also_cxx(workshop):
    assert workshop.compile(SENSORS, "-xc++", "-DLW_SENSOR=static inline", compiler="g++").exists()
