"""Score ten examples a label with no scheme file, beside SetFit. Started again, it goes on.

    python scripts/score_own_labels.py PEERS_PYTHON CORPUS --encoder google-bert/bert-base-uncased

A benchmark's training split stands in for a user's table, and a fifth of it is held out. With
--blind, the labels are named by letters and the headings are removed.
"""

import argparse
import json
import logging
import statistics
from pathlib import Path

from benchmark import ask_peer
from sklearn.metrics import f1_score

import citeprompt
from citeprompt.config import Config
from citeprompt.data.dataset import load_dataset
from citeprompt.experiment.protocol import protocol_of, task_of

SHOTS = 10


def users_files(name, blind, folder):
    data = load_dataset(name)
    names = {it: chr(ord("A") + i) if blind else it for i, it in enumerate(data.scheme.names)}
    fields = ("text", "start", "end", "paper", *(() if blind else ("heading", "section")))
    rows = (
        {field: getattr(it, field) for field in fields} | {"label": names[it.label]}
        for it in data.train
    )
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "table.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    (folder / "names.toml").write_text("".join(f"[labels.{it}]\n" for it in names.values()))
    return folder / "table.jsonl", folder / "names.toml"


def setfit(python, table, scheme, seed, saved):
    """Its macro-F1 with the run's own examples and held-out rows. It reads no name or heading."""
    if not saved.exists():
        data, config = load_dataset(table, scheme), Config(shots=SHOTS)
        (fold,) = protocol_of(data, config).folds
        task, scored = task_of(fold.table, (), config, data.scheme, False, seed), fold.scored
        request = {
            "texts": [it.text for it in scored.values()],
            "train_texts": [it.text for it in task.train],
            "train_labels": task.targets(task.train).tolist(),
            "plan": {"num_iterations": 20, "seed": seed},
        }
        gold, found = task.targets(list(scored.values())), ask_peer(python, "setfit", request)
        saved.write_text(str(f1_score(gold, found["intents"], average="macro")))
    return float(saved.read_text())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", help="the interpreter of the peers' environment")
    parser.add_argument("corpus", nargs="*")
    parser.add_argument("--encoder")
    parser.add_argument("--data", nargs="+", default=["acl-arc", "3c"])
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--blind", action="store_true")
    parser.add_argument("--out", type=Path, default=Path("runs/own-labels"))
    given = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("citeprompt").setLevel(logging.INFO)
    options = {"encoder": given.encoder, "corpus": given.corpus, "seeds": given.seeds}
    print("| Data | Rows scored | CitePrompt | SetFit |\n|---|--:|--:|--:|")
    for name in given.data:
        folder = given.out / f"{name}-{'blind' if given.blind else 'named'}"
        table, scheme = users_files(name, given.blind, folder)
        run = citeprompt.run(table, scheme=scheme, shots=SHOTS, out=folder / "run", **options)
        ours = [seed["macro_f1"] for seed in run.metrics["seeds"]]
        theirs = [
            setfit(given.python, table, scheme, seed, folder / f"setfit-{seed}.txt")
            for seed in range(given.seeds)
        ]
        cells = (
            f"{100 * statistics.mean(it):.1f} ({', '.join(f'{100 * one:.1f}' for one in it)})"
            for it in (ours, theirs)
        )
        print(f"| {name} | {run.metrics['data']['rows']['test']} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
