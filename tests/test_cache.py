import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from citeprompt.cache import cached


@pytest.fixture
def built(tmp_path, monkeypatch):
    monkeypatch.setenv("CITEPROMPT_CACHE", str(tmp_path))
    return []


def entry(key, built, room=None):
    def build(folder):
        built.append(key)
        time.sleep(0.02)  # so that threads meet
        (folder / "file").write_text(key * 1000)

    return cached("kind", key, build, room)


def test_of_several_at_once_one_builds(built):
    with ThreadPoolExecutor(4) as pool:
        texts = pool.map(lambda key: (entry(key, built) / "file").read_text(), "aaab")
    assert list(texts) == [key * 1000 for key in "aaab"]
    assert sorted(built) == ["a", "b"]


@pytest.mark.parametrize("damage", [lambda it: it.write_text("a"), lambda it: it.unlink()])
@pytest.mark.parametrize("name", ["file", ".sizes"])
def test_a_damaged_entry_is_built_again(built, name, damage):
    damage(entry("a", built) / name)
    assert (entry("a", built) / "file").read_text() == "a" * 1000


def test_a_failed_build_leaves_nothing(built, tmp_path):
    def build(folder):
        (folder / "file").touch()
        raise OSError("No space left on device")

    with pytest.raises(OSError, match="No space"):
        cached("kind", "a", build)
    assert not list(tmp_path.rglob("file"))


def test_what_was_used_longest_ago_makes_room(built):
    for key in "abacab":
        entry(key, built, room=2500)
    assert built == list("abcb")
    assert entry("d", built, room=1).exists()
