"""Time each command and its Python twin on a small input, a usual one and ten times that.

    python scripts/time_commands.py SHARD.jsonl.gz [COMMAND...]

The shard holds at least 1,000 papers as S2ORC. Each figure is a whole process with an empty cache
of ours, and the encoders already downloaded. Run it on an idle machine.
"""

import argparse
import gzip
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

import citeprompt
from citeprompt.data.dataset import load_dataset
from citeprompt.files import remove

ENCODER = "distilbert/distilbert-base-uncased"
ONE_EPOCH = {"epochs": 1, "min_steps": 0}


def papers(shard, count):
    with gzip.open(shard) as lines:
        Path("papers.jsonl").write_bytes(b"".join(islice(lines, count)))
    return "papers.jsonl"


def table(path, citations):
    fields = ("text", "heading", "start", "end", "label")
    lines = (json.dumps({name: getattr(it, name) for name in fields}) + "\n" for it in citations)
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text("".join(lines))
    return path


def splits(count):
    data = load_dataset("scicite")
    table("data/train.jsonl", data.train[:: len(data.train) // count][:count])
    table("data/test.jsonl", data.dev[::10])
    return "data"


def sentences(shard, count):
    rows = citeprompt.extract(papers(shard, 1 + count // 15)).drop_duplicates("text")
    rows[:count].to_csv("sentences.csv", index=False)
    return "sentences.csv"


def runs(count):
    citeprompt.run("scicite", backend="tfidf", shots=5, score_on="dev", out="runs/0")
    for number in range(1, count):
        shutil.copytree("runs/0", f"runs/{number}")
    return "runs"


def teacher(count):
    citeprompt.run(splits(count), backend="tfidf", out="teacher")
    return "teacher"


def jobs(shard):
    """Each command's unit and sizes, and what makes its input, options and settings."""
    return {
        "extract": ("papers", (1, 100, 1000), lambda n: (papers(shard, n), {"out": "o.csv"}, {})),
        "classify": (
            "sentences",
            (1, 1000, 10_000),
            lambda n: (sentences(shard, n), {"out": "o.csv"}, {}),
        ),
        "build-verbalizer": (
            "papers",
            (0, 100, 1000),
            lambda n: (None, {"out": "o.json"} | ({"corpus": papers(shard, n)} if n else {}), {}),
        ),
        "run": (
            "rows",
            (20, 200, 2000),
            lambda n: (
                None,
                {"data": splits(n), "encoder": ENCODER, "out": "o"},
                ONE_EPOCH | {"warm_up": 0},
            ),
        ),
        "compare": ("runs", (1, 4, 40), lambda n: (runs(n), {"out": "o.html"}, {})),
        "distill": (
            "sentences",
            (20, 500, 5000),
            lambda n: (teacher(n), {"max_loss": 100, "out": "o"}, ONE_EPOCH),
        ),
    }


def measured(*words):
    """Wall seconds and peak MB."""
    for path in [*Path().glob("o"), *Path().glob("o.*")]:
        remove(path)
    with tempfile.TemporaryDirectory() as cache:
        timed = ["/usr/bin/time", "-f", "%M", sys.executable, *map(str, words)]
        began, env = time.perf_counter(), os.environ | {"CITEPROMPT_CACHE": cache}
        done = subprocess.run(timed, env=env, capture_output=True, text=True)
        seconds = time.perf_counter() - began
    if done.returncode:
        sys.exit(done.stderr)
    return seconds, int(done.stderr.split()[-1]) / 1024


def both(command, given, options, settings):
    inputs = [given] if given else []
    words = [word for name, it in options.items() for word in (f"--{name.replace('_', '-')}", it)]
    words += ["--set", *(f"{name}={it}" for name, it in settings.items())] * bool(settings)
    call = f"citeprompt.{command.replace('-', '_')}(*{inputs!r}, **{options | settings!r})"
    seconds, megabytes = measured("-m", "citeprompt", command, *inputs, *words)
    return seconds, measured("-c", f"import citeprompt; {call}")[0], megabytes


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shard", type=lambda name: Path(name).resolve())
    parser.add_argument("commands", nargs="*")
    given, home = parser.parse_args(), Path.cwd()
    print("| | Input | Command, s | Python, s | Peak MB |\n|---|--:|--:|--:|--:|")
    for command in given.commands or jobs(given.shard):
        unit, sizes, prepare = jobs(given.shard)[command]
        for size in sizes:
            with tempfile.TemporaryDirectory() as folder:
                os.chdir(folder)
                figures = "{:.1f} | {:.1f} | {:,.0f}".format(*both(command, *prepare(size)))
                os.chdir(home)
            print(f"| `{command}` | {size:,} {unit} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
