import os
import signal
from functools import partial

import pytest

from loopwright.ir.refusal import Declined
from loopwright.optimiser.isolation import Crashed, within


def test_the_result_comes_back():
    assert within(60, lambda: list(range(100_000)))[-1] == 99_999


def test_endless_work_is_stopped():
    def endless():
        while True:
            pass

    assert within(0.05, endless) is None


def test_one_process_serves_until_its_time_runs_out():
    first = within(60, os.getpid)
    assert within(60, os.getpid) == first != os.getpid()
    assert within(0.01, partial(sum, range(10**15))) is None
    assert within(60, os.getpid) not in (first, None)


def test_a_refusal_is_raised_again():
    def refuse():
        raise Declined("too-small", None, "why", "what to try")

    with pytest.raises(Declined, match="why") as caught:
        within(60, refuse)
    assert (caught.value.code, caught.value.hint) == ("too-small", "what to try")


@pytest.mark.parametrize("fault", [lambda: 1 / 0, lambda: os.kill(os.getpid(), signal.SIGKILL)])
def test_a_crash_does_not_pass_for_a_timeout(fault):
    with pytest.raises(Crashed):
        within(60, fault)
