"""Profilers' logs, tidy or not."""

import pytest

from loopwright.errors import InputError
from loopwright.model.advice.log import Launch, Tally, read_log

LOG = """# OPENCL_PROFILE_LOG_VERSION 2.0
# OPENCL_DEVICE 0 Tesla T10 Processor
method,gputime,ndrangesizeX,ndrangesizeY,workgroupsizeX,workgroupsizeY,regperworkitem,occupancy,memtransfersize
memcpyHtoDasync,3000000,,,,,,,64
f_KRN_a, 250000,10,1,16,2,11,0.250

f_KRN_a,750000,10,1,16,2,11,0.250,
"""


def read(folder, text, encoding="utf-8"):
    (path := folder / "log.csv").write_bytes(text.encode(encoding))
    return read_log(path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_launches_of_one_shape_add_up(tmp_path, encoding, line_end):
    log = read(tmp_path, LOG.replace("\n", line_end), encoding)
    assert (log.device, log.copies, log.seconds) == ("Tesla T10 Processor", Tally(1, 3.0), 4.0)
    assert log.launches == {Launch("f_KRN_a", "", (10,), (16, 2), 11, None, 0.25): Tally(2, 1.0)}


def test_only_the_method_is_needed(tmp_path):
    assert read(tmp_path, "Method\nf\nf\n").launches == {Launch("f", "", (), (), None, None, None): Tally(2, 0.0)}


def test_the_columns_for_cuda(tmp_path):
    log = read(
        tmp_path, "method,gridsizeX,threadblocksizeX,dynsmemperblock,stasmemperblock,regperthread\nf,3,64,8,32,9"
    )
    assert list(log.launches) == [Launch("f", "", (3,), (64,), 9, 40, None)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "logs no launch"),
        ("method\nmemcpyDtoHasync\n", "logs no launch"),
        ("# a\nname;time\n", r"log.csv:2: .*column names"),
        ("method,gputime\nf,soon\n", r"log.csv:2: `gputime` is `soon`"),
        ("method,gputime\nf,nan\n", "`gputime` is `nan`"),
        ("method,workgroupsizeX\nf,-1\n", "is `-1`"),
        ("method,occupancy\nf,25\n", "from 0 to 1"),
        ("gputime,method\n3\n", "no `method`"),
        pytest.param("x" * 70_000, "at most 65,536 characters", id="long"),
    ],
)
def test_a_broken_log_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)
