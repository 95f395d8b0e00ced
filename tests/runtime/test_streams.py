"""Streams and pinned memory, on real devices and on a stand-in for CUDA that runs its queues in the worst orders."""

import csv
import json
import signal
from functools import partial

import pytest
from runtime.test_devices import EVERY_TARGET, forced, only_row, paths, program
from runtime.workshop import run

PLANE = 320_000
EVERY_MEMORY = pytest.mark.parametrize("pinned", ["0", "1"], ids=["malloc", "pinned"])
EVERY_ORDER = pytest.mark.parametrize("eager", list("01234567"))


@pytest.fixture(scope="module")
def deferred(workshop, deferred_cuda):
    """Runs a case of `devices.c` on `deferred_cuda.c`."""
    built = program(workshop, "cuda", has_card=False)
    return partial(run, built, LD_LIBRARY_PATH=deferred_cuda, LOOPWRIGHT_FORCE="1", OMP_NUM_THREADS="1")


def traffic(outcome):
    row = only_row(outcome)
    return row["uploads"], row["downloads"], row["bytes_to_device"] / PLANE, row["bytes_from_device"] / PLANE


@EVERY_TARGET
@EVERY_MEMORY
def test_each_frame_travels_once_in_constant_memory(workshop, target, pinned):
    short, long = (forced(workshop, target, "frames", FRAMES=count, PINNED=pinned) for count in ("10", "40"))

    assert traffic(long) == (40, 40, 40, 40)
    assert only_row(long)["device_memory"] == only_row(short)["device_memory"]


@EVERY_TARGET
@EVERY_MEMORY
@pytest.mark.parametrize("case", ["frames_that_are_used_again", "random_streams"])
def test_results(workshop, target, pinned, case):
    outcome = forced(workshop, target, case, PINNED=pinned, ROUNDS="4")
    assert (paths(outcome), outcome.messages) == ([target], "")


@EVERY_MEMORY
@EVERY_ORDER
def test_results_in_any_order_of_the_queues(deferred, pinned, eager):
    run_case = partial(deferred, PINNED=pinned, EAGER=eager, trace=False)
    outcomes = [
        *(run_case("frames", WINDOW=window) for window in "13"),
        *(run_case("frames_that_are_only_read", WINDOW=window) for window in "12"),
        *(run_case("frames_that_are_used_again", LAG=lag) for lag in "1357"),
        run_case("random_streams", ROUNDS="30"),
        run_case("random_streams", LOOPWRIGHT_FORCE="0"),
    ]
    assert all(json.loads(each.output)["side_copies"] and not each.messages for each in outcomes)


@pytest.mark.parametrize("case", ["random_programs", "a_statement_on_the_host_waits_for_pinned_memory"])
def test_pinned_memory_outside_streams(deferred, case):
    assert paths(deferred(case, PINNED="1", ROUNDS="7")) == ["cuda"]


@EVERY_MEMORY
def test_a_steady_stream_overlaps_its_copies_and_never_waits_for_everything(deferred, pinned):
    short, long = (json.loads(deferred("frames", FRAMES=n, PINNED=pinned, trace=False).output) for n in ("50", "100"))

    assert long["full_waits"] == short["full_waits"]
    assert long["most_queued"] == short["most_queued"] > 9
    assert long["side_copies"] - short["side_copies"] == 2 * 50
    assert long["calls"] - short["calls"] <= 10.2 * 50


@EVERY_MEMORY
def test_a_sliding_window_sends_each_frame_once(deferred, pinned):
    short, long = (deferred("frames", FRAMES=count, WINDOW="3", PINNED=pinned) for count in ("10", "40"))

    assert traffic(long) == (40, 40, 42, 40)
    assert only_row(long)["device_memory"] == only_row(short)["device_memory"]


def test_a_stream_makes_do_with_little_memory(deferred):
    assert paths(deferred("frames", LOOPWRIGHT_DEVICE_MEMORY="1500K")) == ["cuda"]


def test_blocks_that_are_freed_in_a_hold_never_come_back(deferred):
    assert traffic(deferred("many_temporaries")) == (1, 1, 1, 1)


def test_a_stream_notices_memory_that_has_gone(deferred):
    assert "cannot be read" in paths(deferred("a_stream_that_overshoots"))[1]


@EVERY_MEMORY
@pytest.mark.parametrize("launch", ["2", "15", "40"])
def test_a_failure_in_a_queued_frame_stops_the_program(deferred, pinned, launch):
    outcome = deferred("frames", PINNED=pinned, FAILING_LAUNCH=launch, status=-signal.SIGABRT, trace=False)
    assert "a launch failed; results were lost" in outcome.messages


def test_the_choice_counts_overlap_and_pinned_memory(deferred):
    def place(work, streams, pinned):
        return deferred("overlap_counts", WORK=work, STREAMS=streams, PINNED=pinned, LOOPWRIGHT_FORCE="0").output[0]

    assert [place("140000", *each) for each in ("00", "01", "10", "11")] == ["c", "c", "c", "d"]
    assert [place("920000", *each) for each in ("00", "01", "10", "11")] == ["c", "d", "d", "d"]


def test_without_a_device_pinned_memory_is_ordinary(deferred):
    outcome = deferred("random_streams", PINNED="1", ROUNDS="1", LOOPWRIGHT_DEVICES="0")
    assert paths(outcome) == ["LOOPWRIGHT_DEVICES is 0"]


def test_the_launch_log_has_what_cuda_tells(deferred, tmp_path):
    log = tmp_path / "log.csv"

    deferred("frames", FRAMES="8", LOOPWRIGHT_LAUNCH_LOG=str(log), trace=False)

    lines = log.read_text().splitlines()
    rows = list(csv.DictReader(line for line in lines if not line.startswith("#")))
    launches = [row for row in rows if row["method"] == "scale"]
    assert {"# CUDA_DEVICE 0 Deferred", "# compute_capability 175.176", "# warp 110"} <= set(lines)
    assert [(row["regperworkitem"], row["stapmemperworkgroup"]) for row in launches] == [("104", "101")] * 16
    assert {(row["gputime"], row["site"]) for row in rows} == {("250.000", "devices.c:1")}
    assert {row["streamid"] for row in rows} == {"0", "1", "2"}
