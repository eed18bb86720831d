"""Rebuild the built-in models: train a teacher, distil it, score it, and write its card.

    python scripts/build_models.py CORPUS [scicite] [acl-arc]

CORPUS is as for build_verbalizers.py; only its CC BY papers are used. Started again, it goes on.
"""

import argparse
import gzip
import json
import logging
import os
from dataclasses import replace
from pathlib import Path

from build_verbalizers import ROOT, is_open

import citeprompt
from citeprompt.data.dataset import load_dataset
from citeprompt.experiment.metrics import scores_of
from citeprompt.files import atomic
from citeprompt.report.markup import markdown
from citeprompt.report.tables import label_table

TEACHERS = {  # chosen on held-out training rows and the dev splits
    "scicite": {"encoder": "google-bert/bert-base-uncased", "terms": 0},
    "acl-arc": {"encoder": "FacebookAI/roberta-base"},
}
LICENCES = {"google-bert/bert-base-uncased": "Apache-2.0", "FacebookAI/roberta-base": "MIT"}
SENTENCES = {"scicite": 12_000, "acl-arc": 8_000}  # of the corpus, beside the training split
DATA = {
    "scicite": "SciCite (Cohan, Ammar, van Zuylen and Cady, NAACL 2019): sentences from computer "
    "science and medicine, labelled by crowd workers and experts. Its repository is under "
    "Apache-2.0 and states no other licence for the data.",
    "acl-arc": "ACL-ARC (Jurgens, Kumar, Hoover, McFarland and Jurafsky, TACL 2018), as split by "
    "Cohan et al. (NAACL 2019): sentences from the ACL Anthology, labelled by NLP experts. No "
    "licence is stated for the data.",
}
CARD = """\
# The built-in model `{name}`

Tells why a paper cites another: {labels}.

```
citeprompt classify paper.pdf --model {name}
```

## How it was made

`scripts/build_models.py` trained a prompt model on `{encoder}` with the default recipe
(seed 0), which then taught MiniLM-L6 on {sentences:,} sentences. This is that student, in ONNX and
int8{terms}. By `distill`'s check it loses {loss:.1f} points against its teacher, and it was kept
for its speed.

## Scores

In percent, on the test split, which had no part in training or in any choice.

| Input | Macro-F1 | Accuracy | Calibration error |
| :-- | --: | --: | --: |
{scores}

{by_label}
## Data, credits and licences

- Labels: {data}
- Unlabelled sentences: the CC BY and public-domain papers that `verbalizers/CREDITS.md` lists, less
  any sentence that nearly matches a dev or test sentence.
- Encoders: `{encoder}`, under {licence}, and `sentence-transformers/all-MiniLM-L6-v2`,
  under Apache-2.0, as this model is.

## Limits

It reads one English sentence, up to 128 tokens around the marker, and its heading. It has not been
scored on other fields than its data's. A label with few test rows has a very uncertain score.
"""


def open_corpus(corpus: Path, folder: Path) -> Path:
    if not folder.exists():
        with atomic(folder) as draft:
            draft.mkdir()
            for shard in sorted(corpus.glob("*.jsonl.gz")):
                with gzip.open(shard) as lines, (draft / shard.stem).open("wb") as kept:
                    for line in lines:
                        paper = json.loads(line)
                        kept.write(line * is_open(paper["paper_id"], paper["year"]))
    return folder


def scored(model, citations):
    bare = [replace(citation, label=None) for citation in citations]
    rows = citeprompt.classify(bare, model).assign(seed=0, label=[it.label for it in citations])
    return scores_of(rows, model.scheme.names)


def build(name: str, corpus: Path) -> None:
    teacher = citeprompt.run(name, corpus=corpus, out=f"{name}-teacher", **TEACHERS[name])
    student = Path(f"{name}-student")
    if not student.exists():
        options = {"corpus": corpus, "sentences": SENTENCES[name], "max_loss": 100}
        print(citeprompt.distill(teacher.folder, out=student, **options).to_string(), flush=True)
    model, test = citeprompt.load_model(student), load_dataset(name).test
    scores = {
        "Sentence, heading and marker": scored(model, test),
        "Sentence alone": scored(
            model, [citeprompt.Citation(it.text, label=it.label) for it in test]
        ),
        "The teacher, with heading and marker": teacher.metrics,
    }
    keys = ("macro_f1", "accuracy", "calibration_error")
    card = CARD.format(
        name=name,
        encoder=(encoder := TEACHERS[name]["encoder"]),
        licence=LICENCES[encoder],
        terms=", with the teacher's model of terms" * ("tfidf" in model.scorer.kind),
        labels=", ".join(model.scheme.names),
        sentences=model.about["distilled"]["sentences"],
        scores="\n".join(
            f"| {title} | {' | '.join(format(100 * it[key]['mean'], '.1f') for key in keys)} |"
            for title, it in scores.items()
        ),
        loss=model.about["distilled"]["forms"][-1]["loss"],
        by_label=markdown([label_table(teacher.metrics | scores["Sentence, heading and marker"])]),
        data=DATA[name],
    )
    model.save(ROOT.resolve() / "citeprompt" / "shipped" / "models" / name, card)
    print(card, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("names", nargs="*", default=list(DATA))
    parser.add_argument("--work", type=Path, default=Path("runs/built-in"))
    arguments = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("citeprompt").setLevel(logging.INFO)
    corpus = arguments.corpus.resolve()
    arguments.work.mkdir(parents=True, exist_ok=True)
    os.chdir(arguments.work)  # so that the models record no path of the machine that built them
    for name in arguments.names:
        build(name, open_corpus(corpus, Path("corpus")))


if __name__ == "__main__":
    main()
