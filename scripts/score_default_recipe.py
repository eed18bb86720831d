"""Score the default recipe at several numbers of labels. Started again, it goes on.

python scripts/score_default_recipe.py CORPUS --encoder google-bert/bert-base-uncased
"""

import argparse
import logging
from pathlib import Path

import citeprompt
from citeprompt.data.dataset import load_dataset
from citeprompt.experiment.metrics import scores_of
from citeprompt.report.tables import spread


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="*")
    parser.add_argument("--encoder")
    parser.add_argument("--data", nargs="+", default=["scicite", "acl-arc"])
    parser.add_argument("--shots", nargs="+", default=[0, 1, 2, 5, 10])
    parser.add_argument("--seeds", type=int)
    parser.add_argument("--score-on", default="test")
    parser.add_argument("--out", default="runs/default")
    options = vars(parser.parse_args())
    logging.basicConfig(format="%(message)s")
    logging.getLogger("citeprompt").setLevel(logging.INFO)
    print("| Data | Shots | Seeds | Macro-F1 | Accuracy | Calibration error | Unseen text |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    out, shots = Path(options.pop("out")), options.pop("shots")
    for data in options.pop("data"):
        known = {citation.text for citation in load_dataset(data).train}
        for k in shots:
            run = citeprompt.run(
                data, shots=k, out=out / f"{data}-{k}-{options['score_on']}", **options
            )
            config, rows = run.metrics["config"], run.predictions
            new = scores_of(rows[~rows.text.isin(known)], list(run.metrics["labels"]))["macro_f1"]
            scores = [run.metrics[name] for name in ("macro_f1", "accuracy", "calibration_error")]
            cells = " | ".join(spread(score, config["seeds"]) for score in [*scores, new])
            print(f"| {data} | {k} | {config['seeds']} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
