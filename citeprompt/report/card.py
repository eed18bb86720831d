"""The model card that a run leaves beside its model."""

from collections.abc import Mapping
from typing import Any

from citeprompt.report.tables import spread

_USE = """## Use

```
citeprompt classify paper.pdf --model THIS_FOLDER
```
"""


def model_card(metrics: Mapping[str, Any]) -> str:
    config, data = metrics["config"], metrics["data"]
    encoder = f" on `{config['encoder']}`" if config["encoder"] else ""
    lines = [
        "# Citation intent classifier\n",
        f"A CitePrompt `{config['backend']}` model{encoder}, trained on {data['rows']['train']:,} "
        f"labelled rows of `{data['name']}` with seed 0. Its labels are "
        f"{', '.join(map(code, metrics['scheme']['labels']))}.\n",
        _USE,
        f"## Training\n\n```\n{metrics['command']}\n```\n",
        "## Scores\n",
    ]
    if metrics["macro_f1"]:
        seeds = len(metrics["seeds"])
        lines += [
            f"In percent, on {data['scored_on']} ({data['rows']['test']:,} rows), over {seeds} "
            f"seed{'s' * (seeds > 1)}: macro-F1 {spread(metrics['macro_f1'], seeds)}, accuracy "
            f"{spread(metrics['accuracy'], seeds)}.\n",
            label_scores(metrics["labels"], seeds),
        ]
    lines += [f"{note}\n" for note in metrics["notes"]]
    lines.append(
        "## Limits\n\nIt reads one sentence at a time, and knows only these labels. Expect lower "
        "scores in other fields and languages. The licences of the encoder and the data apply.\n"
    )
    return "\n".join(lines)


def label_scores(labels: Mapping[str, Any], seeds: int) -> str:
    rows = ["| Label | Precision | Recall | F1 | Rows |", "|---|--:|--:|--:|--:|"]
    for label, scores in labels.items():
        cells = (spread(scores[name], seeds) for name in ("precision", "recall", "f1"))
        rows.append(f"| {code(label)} | {' | '.join(cells)} | {scores['support']:,} |")
    return "\n".join(rows) + "\n"


def code(text: str) -> str:
    """A user's words as Markdown code, which no renderer takes for markup."""
    return "`" + " ".join(text.split()).replace("`", "'").replace("|", "\\|") + "`"
