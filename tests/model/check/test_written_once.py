"""The proof that each element is written once, against brute force, and at sizes that no enumeration could reach."""

import json
import re
import subprocess
import sys
from collections import Counter
from itertools import product
from math import prod
from random import Random

import pytest
from model.check.making import filled, mistakes, write

from loopwright.model.check import check, witnesses, written_once
from loopwright.optimiser import isolation

HUGE = 1 << 24
WRITE = r"repetition (\[.*?\])(?: at pattern index (\[.*?\]))?(?: of the reshape from `s(\d+)`)?"


@pytest.fixture(autouse=True)
def _no_memory():
    for each in witnesses.fault, witnesses.is_exact, written_once._is_proved:
        each.cache_clear()


@pytest.fixture
def without_isl(monkeypatch):
    monkeypatch.setattr(witnesses, "_asked", lambda *_: pytest.fail("the symbolic proof should have sufficed"))


def element(shape, each, steps):
    vectors = [*each.paving, *each.fitting]
    reached = (
        start + sum(n * it[axis] for n, it in zip(steps, vectors, strict=True))
        for axis, start in enumerate(each.origin)
    )
    return tuple(it % length for it, length in zip(reached, shape, strict=True))


def counts(shape, writes):
    return Counter(
        element(shape, it, steps) for it in writes for steps in product(*map(range, [*it.over, *it.pattern]))
    )


def confirm(shape, writes, message):
    """That the witness in the message is one."""
    if found := re.search(rf"element (\[.*?\]) of `out` is written twice: by {WRITE} and by {WRITE}$", message):
        both = [found.groups()[n : n + 3] for n in (1, 4)]
        assert both[0] != both[1]
        for repetition, index, number in both:
            each, steps = writes[int(number or 0)], json.loads(repetition) + json.loads(index or "[]")
            assert all(0 <= it < n for it, n in zip(steps, [*each.over, *each.pattern], strict=True))
            assert list(element(shape, each, steps)) == json.loads(found[1])
        return "twice"
    missed = json.loads(re.search(r"element (\[.*?\]) of `out` is never written$", message)[1])
    assert all(0 <= it < n for it, n in zip(missed, shape, strict=True))
    assert tuple(missed) not in counts(shape, writes)
    return "never"


def exact_columns(random, radices):
    """Mixed radices on each axis, with any signs, skewed into the earlier axes."""
    shape, columns = [prod(it) for it in radices], []
    for axis, digits in enumerate(radices):
        for n, extent in enumerate(digits):
            vector = [random.choice([0, 0, 1, -2, 3]) if it < axis else 0 for it in range(len(shape))]
            vector[axis] = random.choice([1, -1]) * prod(digits[:n]) + random.choice([0, 0, 0, 1, -1]) * shape[axis]
            columns.append((vector, extent))
    random.shuffle(columns)
    return shape, columns


def cut(random, origin, columns):
    """In two, one after the other or interleaved."""
    (vector, extent), *rest = random.sample(columns, len(columns))
    if extent == 1:
        return [(origin, columns)]
    if random.random() < 0.5:
        step, first, offset = vector, (n := random.randrange(1, extent)), n
    else:
        step, first, offset = [2 * it for it in vector], (extent + 1) // 2, 1
    second = [a + offset * b for a, b in zip(origin, vector, strict=True)]
    return [(origin, [(step, first), *rest]), (second, [(step, extent - first), *rest])]


def random_case(seed, radix=lambda random: random.randint(1, 4)):
    random = Random(seed)
    radices = [[radix(random) for _ in range(random.randint(1, 2))] for _ in range(random.choice([1, 2, 2, 3]))]
    shape, columns = exact_columns(random, radices)
    if random.random() < 0.3:
        columns = [([random.randint(-4, 4) for _ in shape], extent) for _, extent in columns]
    boxes = [([random.randint(-9, 9) for _ in shape], columns)]
    for _ in range(random.choice([0, 0, 1, 2, 3])):
        boxes += cut(random, *boxes.pop(random.randrange(len(boxes))))
    if random.random() < 0.45:
        origin, columns = boxes.pop(random.randrange(len(boxes)))
        (vector, extent), nudge = columns[0], [random.choice([-1, 0, 1]) for _ in shape]
        moved = [[a + b for a, b in zip(it, nudge, strict=True)] for it in (origin, vector)]
        changes = [(moved[0], vector, extent), (origin, moved[1], extent), (origin, vector, max(1, extent - 1))]
        origin, vector, extent = random.choice([*changes, (origin, vector, extent + 1)])
        boxes.append((origin, [(vector, extent), *columns[1:]]))
    writes = []
    for origin, columns in boxes:
        n = random.randint(0, len(columns))
        writes.append(write(origin, columns[:n], columns[n:]))
    return shape, writes


def verdict(shape, writes):
    written, found = counts(shape, writes), mistakes(filled(shape, writes))
    assert (not found) == (len(written) == written.total() == prod(shape)), (shape, writes, found)
    return confirm(shape, writes, *found) if found else "exact"


def test_random_tilers_agree_with_brute_force(monkeypatch):
    monkeypatch.setattr(witnesses, "MOST_ENUMERATED", 0)
    verdicts = Counter(verdict(*random_case(seed)) for seed in range(800))
    assert min(verdicts[it] for it in ("exact", "twice", "never")) > 20


def test_small_arrays_are_enumerated_when_isl_runs_out(monkeypatch):
    monkeypatch.setattr(witnesses, "OPERATIONS", 1)
    verdicts = Counter(verdict(*random_case(seed)) for seed in range(1000, 1200))
    assert min(verdicts[it] for it in ("exact", "twice", "never")) > 5


@pytest.mark.parametrize("seed", range(4))
def test_skewed_mixed_radices_of_any_size_need_no_isl(seed, without_isl):
    random = Random(seed)
    for _ in range(25):
        radices = [[random.randint(1, 100) for _ in range(random.randint(1, 3))] for _ in range(2)]
        shape, columns = exact_columns(random, radices)
        assert not mistakes(filled(shape, [write([-7, 5], columns[:2], columns[2:])]))


def test_pieces_that_meet_need_no_isl(without_isl):
    rows, columns, inner = ([1, 0], HUGE - 2), ([0, 1], HUGE), ([0, 1], HUGE - 2)
    borders = [write([0, 0], [columns]), write([-1, 0], [columns]), write([1, 0], [rows]), write([1, -1], [rows])]
    assert not mistakes(filled([HUGE, HUGE], [*borders, write([1, 1], [rows, inner])]))
    assert not mistakes(filled([3 * HUGE], [write([n], [([3], HUGE)]) for n in (2, 0, 1)]))
    phases = [write(it, [([2, 0], HUGE), ([0, 2], HUGE)]) for it in product(range(2), range(2))]
    assert not mistakes(filled([2 * HUGE, 2 * HUGE], phases))
    assert not mistakes(filled([500 * HUGE], [write([n * 7 % 500 * HUGE], [([1], HUGE)]) for n in range(500)]))


def test_isl_proves_a_diagonal_that_wraps_over_everything():
    assert not mistakes(filled([HUGE, HUGE + 1], [write([3, 4], [([1, 1], HUGE * (HUGE + 1))])]))
    assert witnesses.is_exact.cache_info().misses == 1


def test_witnesses_in_huge_arrays():
    shape = [HUGE, HUGE]
    overlapping = [write([0, 0], [([1, 1], HUGE), ([0, 4], HUGE // 4)], [([0, 2], 4)])]
    assert confirm(shape, overlapping, *mistakes(filled(shape, overlapping))) == "twice"
    halves = [write([0], [([1], HUGE)]), write([HUGE + 1], [([1], HUGE - 1)])]
    assert mistakes(filled([2 * HUGE], halves))[0].endswith(f"element [{HUGE}] of `out` is never written")


def test_it_says_when_it_cannot_decide(monkeypatch):
    monkeypatch.setattr(witnesses, "OPERATIONS", 1)
    shape, count = [HUGE, HUGE + 1], HUGE * (HUGE + 1)
    assert "it cannot be decided whether" in mistakes(filled(shape, [write([0, 0], [([1, 1], count)])]))[0]
    message = f"`out` has {count} elements, but there are {count - 1} writes to it"
    assert mistakes(filled(shape, [write([0, 0], [([1, 1], count - 1)])]))[0].endswith(message)


def test_a_question_that_isl_would_never_finish_is_refused(monkeypatch):
    monkeypatch.setattr(witnesses, "SECONDS", 0.05)
    monkeypatch.setattr(isolation, "_ran_out", bytearray(1))
    random = Random(1)
    columns = [([random.randrange(HUGE) for _ in range(2)], 8) for _ in range(16)]
    assert "cannot be decided" in mistakes(filled([HUGE, HUGE], [write([0, 0], columns[:8], columns[8:])]))[0]
    assert isolation.has_run_out()


def test_equal_claims_are_proved_once():
    for origin in range(3):
        check(filled([8], [write([origin], [([1], 8)])]), code=False)
    assert written_once._is_proved.cache_info()[:2] == (2, 1)


def test_the_tilers_of_an_ordinary_model_are_proved_without_isl(pytestconfig):
    script = (
        "import sys, pathlib, loopwright.model.check as c, loopwright.model.files as f;"
        "c.check(f.load(pathlib.Path(sys.argv[1])), code=False); print('islpy' in sys.modules)"
    )
    path = pytestconfig.rootpath / "examples/models/downscaler/video.toml"
    assert subprocess.check_output([sys.executable, "-c", script, path], text=True) == "False\n"
