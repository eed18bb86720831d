"""A full disk and a kill lose nothing finished, and leave nothing that passes for whole."""

import random
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

import citeprompt
from citeprompt import InputError

resource = pytest.importorskip("resource")

ROOT = Path(__file__).parents[1]
RUN = ROOT / "tests" / "fixtures" / "format-1" / "run"


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch, tiny_bert):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CITEPROMPT_CACHE", "cache")
    monkeypatch.setenv("CITEPROMPT_ENCODER", str(tiny_bert))


@contextmanager
def room_for(size):
    """As a full disk does, fail every write past this many bytes of a file."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def refused(cli, size, *words):
    with room_for(size):
        code, _, err = cli(*words)
    return code == 2 and "File too large" in err and "repeat the command" in err


@pytest.mark.parametrize("ending", ["csv", "jsonl", "json", "parquet", "xlsx", "ttl", "html"])
def test_a_full_disk_keeps_the_earlier_result(cli, tiny_exported, ending):
    out = Path(f"a.{ending}")
    words = ["classify", ROOT / "examples" / "paper.md", "--model", tiny_exported, "--out", out]
    assert cli(*words)[0] == 0
    whole = out.read_bytes()
    assert refused(cli, 500, *words)
    assert (list(Path().iterdir()), out.read_bytes()) == ([out], whole)


@pytest.mark.parametrize(
    "words",
    [
        ["build-verbalizer", "--out", "a.json"],
        ["compare", RUN, "--out", "a.html"],
        ["extract", ROOT / "examples" / "paper.md", "--out", "a"],
        ["distill", RUN, "--no-student", "--max-loss", 100, "--out", "a"],
    ],
    ids=lambda words: words[0],
)
def test_a_command_can_be_repeated_once_there_is_room(cli, words):
    assert refused(cli, 300, *words)
    assert not [path for path in Path().glob("[!.]*") if path.is_file()]
    assert not list(Path().glob("a/*.*"))
    assert cli(*words)[0] == 0


@pytest.mark.parametrize("size", [100, 5000, 150_000])
def test_a_run_that_fills_the_disk_ends_as_an_unbroken_one(cli, tiny_data, monkeypatch, size):
    monkeypatch.setattr("citeprompt.backends.loop.CHECKPOINT_SECONDS", 0)
    words = ["run", "--data", tiny_data, "--set", "few=0", "min_steps=0", "warm_up=8", "--out"]
    assert refused(cli, size, *words, "cut")
    with pytest.raises(InputError, match="not a finished run"):
        citeprompt.compare("cut")
    assert cli(*words, "cut")[0] == cli(*words, "whole")[0] == 0
    assert Path("cut/predictions.csv").read_text() == Path("whole/predictions.csv").read_text()


def test_a_run_that_is_killed_at_random_moments(cli, tiny_data):
    words = ["run", "--data", str(tiny_data), "--backend", "tfidf", "--shots", "3", "--seeds", "40"]
    chance = random.Random(0)
    for _ in range(3):
        command = [sys.executable, "-m", "citeprompt", *words, "--out", "cut"]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as job:
            next((line for line in job.stderr if line.startswith(b"Fit ")), None)
            time.sleep(chance.uniform(0, 0.1))
            job.kill()
    assert cli(*words, "--out", "cut")[0] == cli(*words, "--out", "whole")[0] == 0
    assert Path("cut/predictions.csv").read_text() == Path("whole/predictions.csv").read_text()
    assert {it.name for it in Path("cut").iterdir()} == {it.name for it in Path("whole").iterdir()}
