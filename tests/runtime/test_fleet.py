"""Several devices at once, on PoCL's and on a stand-in for CUDA: counting them, and exact exchanges between them."""

import csv
import json
import signal
from functools import partial

import pytest
from runtime.test_devices import OPENCL, definitions_for, only_row, paths
from runtime.workshop import run

HALO = 198 * 8
ENTRIES = 20_000
THREE = {"POCL_DEVICES": "pthread pthread pthread", "POCL_MAX_PTHREAD_COUNT": "2", "LOOPWRIGHT_CACHE_SIZE": "0"}
EVERY_DRIVER = pytest.mark.parametrize(
    "driver", [pytest.param("pocl", marks=OPENCL), "deferred", pytest.param("card", marks=pytest.mark.device("cuda"))]
)
EVERY_COUNT = pytest.mark.parametrize("count", [2, 3])


def fleet(workshop, target, *flags, has_card=False):
    definitions = definitions_for(workshop, target, False, has_card)
    objects = workshop.compile("fleet.c", *definitions), workshop.compile("exchanges.c", "-O0", *flags)
    return partial(run, workshop.build("gcc", *flags, *objects, "-lm"), LOOPWRIGHT_FORCE="1")


@pytest.fixture(scope="module")
def pocl(workshop):
    """Where OpenCL has a GPU, that is cut into three instead."""
    return partial(fleet(workshop, "opencl"), **THREE, LOOPWRIGHT_LOGICAL_DEVICES="3")


@pytest.fixture(scope="module")
def deferred(workshop, deferred_cuda):
    return partial(fleet(workshop, "cuda"), LD_LIBRARY_PATH=deferred_cuda, CARDS="3")


@pytest.fixture(scope="module")
def card(workshop):
    return partial(fleet(workshop, "cuda", has_card=True), LOOPWRIGHT_LOGICAL_DEVICES="3")


@pytest.fixture
def run_case(request, driver):
    return request.getfixturevalue(driver)


def printed(outcome):
    return {key: value for line in outcome.output.splitlines() for key, value in json.loads(line).items()}


def each_step(run_case, case, *fields, **variables):
    short, long = (only_row(run_case(case, STEPS=steps, **variables)) for steps in "35")
    return [(long[field] - short[field]) / 2 for field in fields]


# ---- Counting ----


@pytest.mark.parametrize(
    ("variables", "taken", "present"),
    [
        ({}, 1, 3),
        ({"LOOPWRIGHT_DEVICES": "0"}, 0, 0),
        ({"LOOPWRIGHT_DEVICES": "2"}, 2, 3),
        ({"LOOPWRIGHT_DEVICES": "99999999999999999999"}, 3, 3),
        ({"ASKED": "2"}, 2, 3),
        ({"ASKED": "2", "LOOPWRIGHT_DEVICES": "1"}, 1, 3),
        ({"ASKED": "2", "LOOPWRIGHT_DEVICES": "3"}, 3, 3),
        ({"LOOPWRIGHT_DEVICES": "3", "LOOPWRIGHT_DEVICE": "1"}, 1, 1),
        ({"LOOPWRIGHT_DEVICES": "3", "LOOPWRIGHT_DEVICE": "0,2"}, 2, 2),
        ({"LOOPWRIGHT_DEVICES": "3", "LOOPWRIGHT_DEVICE": "defer"}, 3, 3),
        ({"LOOPWRIGHT_DEVICES": "3", "LOOPWRIGHT_DEVICE": "abacus"}, 0, 0),
        ({"LOOPWRIGHT_DEVICES": "5", "LOOPWRIGHT_LOGICAL_DEVICES": "2"}, 5, 6),
    ],
)
def test_how_many_devices_start(deferred, variables, taken, present):
    outcome = deferred("counted", **variables)
    found = printed(outcome)
    assert (len(found["devices"]), found.get("contexts", 0), found["present"]) == (taken, taken, present)
    assert not outcome.messages


@pytest.mark.parametrize("name", ["LOOPWRIGHT_DEVICES", "LOOPWRIGHT_LOGICAL_DEVICES"])
@pytest.mark.parametrize("value", ["-1", "two", "2.5"])
def test_a_bad_count_is_named_once(deferred, name, value):
    outcome = deferred("counted", **{name: value})
    assert len(printed(outcome)["devices"]) == 1
    (message,) = outcome.messages.splitlines()
    assert f"{name} is ignored" in message and f"`{value}`" in message


def test_speed_and_room_follow_the_cards(deferred):
    whole, halves = (
        printed(deferred("counted", LOOPWRIGHT_DEVICES="4", LOOPWRIGHT_LOGICAL_DEVICES=each, CARDS="2"))["devices"]
        for each in "12"
    )
    assert whole == [[116 * 113, 2**32], [115 * 112, 2**32]]
    assert halves == [[speed / 2, room / 2] for speed, room in whole] * 2
    assert printed(deferred("counted", LOOPWRIGHT_DEVICE_MEMORY="3M"))["devices"][0][1] == 3 << 20


@OPENCL
def test_the_processor_counts_only_when_it_is_named(workshop):
    count = partial(fleet(workshop, "opencl"), "counted", **THREE, LOOPWRIGHT_DEVICES="9", LOOPWRIGHT_FORCE="")
    named = printed(count(LOOPWRIGHT_DEVICE="pthread"))["devices"] or printed(count(LOOPWRIGHT_DEVICE="cpu"))["devices"]
    assert len(named) == 3 and named[0] == named[1] == named[2]
    assert named[0] not in printed(count())["devices"]


def test_a_thread_starts_only_the_device_that_it_uses(deferred):
    outcome = deferred("only_the_last", LOOPWRIGHT_FORCE="")
    assert (paths(outcome), printed(outcome)["contexts"]) == (["cuda"], 1)


@EVERY_DRIVER
def test_a_hold_follows_its_thread(run_case):
    assert only_row(run_case("a_hold_follows_its_thread"))["uploads"] == 4


# ---- Exchanges ----


@EVERY_DRIVER
@EVERY_COUNT
def test_a_stencil_moves_its_halos_and_no_more(run_case, count):
    moved = each_step(
        run_case, "stencil", "bytes_to_device", "bytes_from_device", "calls", LOOPWRIGHT_DEVICES=str(count)
    )
    assert moved == [2 * (count - 1) * HALO] * 2 + [2 * count]


@EVERY_DRIVER
@pytest.mark.parametrize("fills", [1, 0])
def test_scattered_entries_travel_in_packets(run_case, fills):
    fields = "bytes_to_device", "bytes_from_device", "uploads", "downloads"
    up, down, *copies = each_step(run_case, "scattered", *fields, LOOPWRIGHT_DEVICES="2", FILLS=str(fills))
    listed = 16  # bytes for each entry, either way
    assert (up, down) == (2 * ENTRIES * (8 + 2 * listed), 2 * ENTRIES * (8 if fills else 16))
    assert copies == [8, 4]


@EVERY_DRIVER
@pytest.mark.parametrize("case", ["single_bytes", "interleaved_boxes", "many_boxes"])
def test_just_the_right_bytes_are_stored(run_case, case):
    assert only_row(run_case(case))["path"] != "cpu"


@EVERY_DRIVER
@EVERY_COUNT
@pytest.mark.parametrize("memory", ["", "150K"], ids=["roomy", "cramped"])
def test_random_phases(run_case, count, memory):
    outcome = run_case("random_phases", LOOPWRIGHT_DEVICES=str(count), LOOPWRIGHT_DEVICE_MEMORY=memory, ROUNDS="4")
    assert (len(outcome.rows), outcome.messages) == (1 + bool(memory), "")


@OPENCL
def test_one_opencl_device_can_stand_for_several(pocl):
    assert paths(pocl("stencil", POCL_DEVICES="pthread", LOOPWRIGHT_DEVICES="3", PASSES="1")) == ["opencl"]


# ---- CUDA ----

LAYOUTS = pytest.mark.parametrize("layout", [{}, {"CARDS": "1", "LOOPWRIGHT_LOGICAL_DEVICES": "3"}], ids=["3", "1"])


@LAYOUTS
def test_halos_pass_between_peers_without_waiting(deferred, layout):
    run_case = partial(deferred, LOOPWRIGHT_DEVICES="3", PASSES="1", **layout)
    short, long = (printed(run_case("stencil", STEPS=steps, trace=False)) for steps in "59")

    assert (long["peer_bytes"] - short["peer_bytes"], long["full_waits"]) == (4 * 4 * HALO, short["full_waits"])
    assert each_step(run_case, "stencil", "bytes_to_device", "bytes_from_device") == [0, 0]


def test_cards_that_are_apart_pass_through_the_host(deferred):
    variables = {"LOOPWRIGHT_DEVICES": "3", "PASSES": "1", "APART": "1"}
    assert each_step(deferred, "stencil", "bytes_to_device", "bytes_from_device", **variables) == [4 * HALO] * 2


@pytest.mark.parametrize("eager", [0o000, 0o001, 0o010, 0o101, 0o111])
def test_peers_in_any_order_of_the_queues(deferred, eager):
    run_case = partial(deferred, LOOPWRIGHT_DEVICES="3", EAGER=str(eager), trace=False)
    found = printed(run_case("random_phases", ROUNDS="12", PINNED=str(eager & 1)))
    assert found["direct_bytes"] == found["peer_bytes"] > 0
    assert printed(run_case("stencil", PASSES="1"))["peer_bytes"]


@LAYOUTS
def test_each_device_has_its_own_cublas(deferred, layout):
    outcome = deferred("products", LOOPWRIGHT_DEVICES="3", **layout)
    assert (only_row(outcome)["library_calls"], only_row(outcome)["launches"], outcome.messages) == (3, 0, "")


def test_a_device_that_fails_leaves_the_others_at_work(deferred):
    outcome = deferred("one_device_fails", LOOPWRIGHT_DEVICES="3", FAILING_CARD="1", FAILING_LAUNCH="2")
    assert [row["calls"] for row in outcome.rows] == [7, 2]
    assert outcome.messages.count("a launch failed") == 1


@pytest.mark.parametrize("passes", "01")
def test_a_device_that_fails_with_results_stops_the_program(deferred, passes):
    variables = {"LOOPWRIGHT_DEVICES": "3", "FAILING_CARD": "1", "FAILING_LAUNCH": "5", "PASSES": passes}
    assert "results were lost" in deferred("stencil", status=-signal.SIGABRT, **variables).messages


def test_the_launch_log_tells_the_devices_apart(deferred, tmp_path):
    log = tmp_path / "log.csv"

    deferred("stencil", LOOPWRIGHT_DEVICES="2", LOOPWRIGHT_LAUNCH_LOG=str(log))

    lines = log.read_text().splitlines()
    rows = csv.DictReader(line for line in lines if not line.startswith("#"))
    assert {"# CUDA_DEVICE 0 Deferred", "# CUDA_DEVICE 1 Deferred"} <= set(lines)
    assert sorted(row["streamid"] for row in rows if row["method"] == "scale") == ["0"] * 12 + ["3"] * 12


def test_threads_share_no_state_unguarded(workshop, deferred_cuda, tmp_path):
    """A span's gaps are read while others store there, and peers may both store one value: that is meant."""
    (tmp_path / "meant").write_text("race:copy_unwatched\n")
    watched = partial(
        fleet(workshop, "cuda", "-fsanitize=thread"),
        LD_LIBRARY_PATH=deferred_cuda,
        CARDS="3",
        LOOPWRIGHT_DEVICES="3",
        TSAN_OPTIONS=f"ignore_noninstrumented_modules=1 suppressions={tmp_path / 'meant'}",
    )
    outcomes = [watched("stencil", PASSES=passes) for passes in "01"]
    outcomes += [watched("products"), watched("scattered"), watched("random_phases", ROUNDS="2")]
    assert not any(each.messages for each in outcomes)
