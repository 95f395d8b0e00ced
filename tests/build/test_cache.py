import os
import signal
import subprocess
import sys

import pytest

from loopwright.build import cache
from loopwright.build.cache import fetch_or_make


@pytest.fixture
def fetch(tmp_path, monkeypatch):
    """A function that fetches one file, and says whether it had to be made."""
    monkeypatch.setenv("LOOPWRIGHT_CACHE", str(tmp_path / "cache"))

    def fetch(*ingredients):
        made, destination = [], tmp_path / "file.o"
        destination.unlink(missing_ok=True)
        fetch_or_make(ingredients, destination, lambda path: made.append(path.write_bytes(b"content")))
        assert destination.read_bytes() == b"content"
        return bool(made)

    return fetch


def test_a_file_is_made_once_for_its_ingredients(fetch):
    assert [fetch(b"ab", b"c"), fetch(b"ab", b"c"), fetch(b"a", b"bc")] == [True, False, True]


def test_a_damaged_entry_is_made_again(fetch, tmp_path):
    fetch(b"a")
    (entry,) = (tmp_path / "cache").glob("*/*")
    entry.write_bytes(entry.read_bytes()[:-3])
    assert [fetch(b"a"), fetch(b"a")] == [True, False]


def test_a_cache_that_cannot_be_written_only_costs_time(fetch, tmp_path):
    (tmp_path / "cache").write_text("a file, not a folder")
    assert [fetch(b"a"), fetch(b"a")] == [True, True]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty cache with room for ten small entries."""
    monkeypatch.setenv("LOOPWRIGHT_CACHE", str(tmp_path))
    monkeypatch.setenv("LOOPWRIGHT_CACHE_SIZE", "40K")
    return tmp_path


def key(number):
    return cache.key_of([b"%d" % number])


def test_the_entries_used_longest_ago_go_first(folder):
    for number in range(10):
        cache.store(key(number), b"x")
        (entry,) = folder.glob(f"*/{key(number)[2:40]}*")
        os.utime(entry, (number, number))
    assert cache.load(key(0)) == b"x"
    cache.store(key(10), b"x")
    assert [number for number in range(11) if cache.load(key(number))] == [0, 4, 5, 6, 7, 8, 9, 10]


def test_only_entries_are_evicted_or_cleared(folder):
    others = [folder / name for name in ("tuning.json", "notes.lw1", "ab/notes", f"ab/{'c' * 38}", "mine/x.lw1")]
    for other in others:
        other.parent.mkdir(exist_ok=True)
        other.write_bytes(bytes(50_000))
    for number in range(40):
        cache.store(key(number), b"x")
        assert 0 < cache.used_space() <= 40 * 1024
    cache.store(key(40), bytes(50_000))
    assert (cache.load(key(39)), cache.load(key(40))) == (b"x", None)
    cache.clear()
    assert cache.used_space() == 0
    assert all(other.exists() for other in others)


def test_an_entry_that_others_could_write_or_that_was_moved_is_not_used(folder):
    for number in range(3):
        cache.store(key(number), b"x")
    first, second, third = (next(folder.glob(f"*/{key(number)[2:40]}*")) for number in range(3))
    first.chmod(0o666)
    second.write_bytes(third.read_bytes())
    assert [cache.load(key(number)) for number in range(3)] == [None, None, b"x"]


def test_size_0_switches_it_off(folder, monkeypatch):
    cache.store(key(0), b"x")
    monkeypatch.setenv("LOOPWRIGHT_CACHE_SIZE", "0")
    cache.store(key(1), b"x")
    assert (cache.load(key(0)), cache.used_space()) == (None, 4096)


@pytest.mark.parametrize(("setting", "size"), [("500M", 500 << 20), ("1.5gb", 3 << 29), ("2 KiB", 2048), ("", 1 << 30)])
def test_sizes(monkeypatch, setting, size):
    monkeypatch.setenv("LOOPWRIGHT_CACHE_SIZE", setting)
    assert cache.size_limit() == size


_WRITER = """
import itertools, sys
from loopwright.build import cache
for number in itertools.count():
    key = cache.key_of([b"%d" % (number % 23)])
    cache.store(key, key.encode() * 100)
    if cache.load(key) not in (None, key.encode() * 100):
        sys.exit("a wrong entry")
    print(flush=True)
"""


def test_writers_side_by_side_that_are_killed_leave_a_sound_cache(folder):
    for turns in (3, 20, 41):
        writers = [subprocess.Popen([sys.executable, "-c", _WRITER], stdout=subprocess.PIPE) for _ in range(3)]
        for writer in writers:
            with writer:
                writer.stdout.read(turns)
                writer.kill()
            assert writer.returncode == -signal.SIGKILL
        assert cache.used_space() <= 40 * 1024
        assert {cache.load(key(number)) == key(number).encode() * 100 for number in range(23)} == {True, False}
    (folder / ".loopwright-draft").write_text("half")
    (folder / ".loopwright-ledger").write_text("damaged")
    cache.store(key(99), b"x")
    assert cache.load(key(99)) == b"x"
    assert [path.name for path in folder.rglob("*") if path.is_file() and path.suffix != ".lw1"] == [
        ".loopwright-ledger"
    ]
