"""Reproduce the CitePrompt paper's tables with any encoder. Started again, it goes on.

python scripts/reproduce_citeprompt.py --encoder google-bert/bert-base-uncased
"""

import argparse
import logging
from pathlib import Path

import citeprompt

# Macro-F1 in the paper's Tables 2 to 5: with SciBERT, and with BERT where it gives that.
PUBLISHED = {
    ("acl-arc", None): (68.39, 56.37),
    ("scicite", None): (86.33, 84.22),
    ("scicite", 0): (53.86, None),
    ("scicite", 1): (48.66, None),
    ("scicite", 2): (51.81, None),
    ("scicite", 5): (63.61, None),
    ("scicite", 10): (66.99, None),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--encoder")
    parser.add_argument("--full-seeds", type=int, default=1, help="seeds with every label")
    parser.add_argument("--out", type=Path, default=Path("runs/paper"))
    arguments = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("citeprompt").setLevel(logging.INFO)
    print("| Data | Shots | Seeds | Macro-F1 | Accuracy | Paper, SciBERT | Paper, BERT |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for (data, shots), published in PUBLISHED.items():
        name = "all" if shots is None else shots
        seeds = arguments.full_seeds if shots is None else 5
        out = arguments.out / f"{data}-{name}"
        run = citeprompt.run(
            data, recipe="paper", shots=shots, seeds=seeds, encoder=arguments.encoder, out=out
        )
        scores = [
            f"{100 * score['mean']:.2f}" + f" ± {100 * score['std']:.2f}" * (seeds > 1)
            for score in (run.metrics["macro_f1"], run.metrics["accuracy"])
        ]
        cells = [data, name, seeds, *scores, *(figure or "" for figure in published)]
        print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main()
