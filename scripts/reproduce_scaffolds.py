"""Run the scaffolds paper's model, ablations and baselines. Started again, it goes on.

python scripts/reproduce_scaffolds.py --encoder google-bert/bert-base-uncased --corpus PAPERS
"""

import argparse
import logging
from pathlib import Path
from typing import Any

import citeprompt

# Each row's options, and the macro-F1 on ACL-ARC that the paper's text gives for it with SciBERT.
ROWS: dict[str, tuple[dict[str, Any], float | None]] = {
    "scaffold": ({"backend": "scaffold"}, 73.2),
    "cohan": ({"backend": "cohan"}, 70.1),  # which is `scaffold` without the cited title
    "no-section-title": ({"backend": "scaffold", "section_title": 0}, 67.5),
    "no-worthiness": ({"backend": "scaffold", "worthiness": 0}, 62.3),
    "bilstm": ({"backend": "bilstm"}, None),
    "bilstm-after-scicite": ({"backend": "bilstm", "scicite": True}, None),
    "representation": ({"backend": "representation"}, None),
    "late-fusion": ({"backend": "late-fusion"}, None),
    "tfidf": ({"backend": "tfidf"}, None),
    "linear": ({"backend": "linear"}, None),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--encoder")
    parser.add_argument("--corpus", nargs="+", help="papers, where SciCite has no scaffold files")
    parser.add_argument("--data", nargs="+", default=["acl-arc", "3c"])
    parser.add_argument("--rows", nargs="+", choices=list(ROWS), default=list(ROWS))
    parser.add_argument("--seeds", type=int, default=3, help="of all rows but tfidf and linear")
    parser.add_argument("--out", type=Path, default=Path("runs/scaffolds"))
    arguments = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("citeprompt").setLevel(logging.INFO)
    print("| Data | Model | Seeds | Macro-F1 | Accuracy | Paper, SciBERT |")
    print("|---|---|--:|--:|--:|--:|")
    for data in arguments.data:
        for name in arguments.rows:
            options, published = ROWS[name]
            seeds = 1 if name in ("tfidf", "linear") else arguments.seeds
            out = arguments.out / Path(data).name / name
            run = citeprompt.run(
                data,
                seeds=seeds,
                encoder=arguments.encoder,
                corpus=arguments.corpus,
                out=out,
                **options,
            )
            scores = [
                f"{100 * score['mean']:.1f}" + f" ± {100 * score['std']:.1f}" * (seeds > 1)
                for score in (run.metrics["macro_f1"], run.metrics["accuracy"])
            ]
            cells = [data, name, seeds, *scores, published if data == "acl-arc" else None]
            print("|", " | ".join(str(cell or "") for cell in cells), "|", flush=True)


if __name__ == "__main__":
    main()
