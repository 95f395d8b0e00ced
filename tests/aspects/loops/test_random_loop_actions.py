from fuzz.loop_actions import campaign


def test_random_sequences_of_legal_actions_change_no_result(tmp_path):
    tally = campaign(range(1, 4), 3, tmp_path)
    assert not tally.faults
    assert tally.nests >= 2
    assert len(tally.applied) >= 4
