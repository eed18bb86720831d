"""The model card that is saved beside a model."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from citeprompt.report.markup import markdown, markdown_text
from citeprompt.report.tables import Table, label_table, percent, spread

_LIMITS = (
    "## Limits\n\nIt reads one sentence at a time, and knows only these labels. Expect lower "
    "scores in other fields and languages. The licences of the encoder and of the data apply.\n"
)


def fitted_card(labels: Iterable[str], about: Mapping[str, Any], *sections: str) -> str:
    config = about.get("config", {})
    encoder = f" on {markdown_text(config['encoder'])}" if config.get("encoder") else ""
    data = f" of {markdown_text(config['data'])}" if config.get("data") else ""
    return "\n".join(
        [
            "# Citation intent classifier\n",
            f"A CitePrompt model that tells why a paper cites another: "
            f"{', '.join(map(markdown_text, labels))}. It was trained with the "
            f"{config.get('backend')} backend{encoder}, on {about.get('labelled', 0):,} labelled "
            f"rows{data}, with seed {about.get('seed')}.\n",
            "## Use\n\n```\nciteprompt classify paper.pdf --model THIS_FOLDER\n```\n",
            *sections,
            _LIMITS,
        ]
    )


def run_card(metrics: Mapping[str, Any], about: Mapping[str, Any]) -> str:
    sections = [f"## Training\n\n    {' '.join(metrics['command'].splitlines())}\n"]
    if metrics["macro_f1"]:
        seeds, data = len(metrics["seeds"]), metrics["data"]
        sections.append(
            f"## Scores\n\nIn percent, on {data['scored_on']} ({data['rows']['test']:,} rows), "
            f"over {seeds} seed{'s' * (seeds > 1)}: macro-F1 "
            f"{spread(metrics['macro_f1'], seeds)}, accuracy "
            f"{spread(metrics['accuracy'], seeds)}.\n\n{markdown([label_table(metrics)])}"
        )
    notes = (f"{note}\n" for note in metrics["notes"])
    return fitted_card(metrics["scheme"]["labels"], about, *sections, *notes)


def distilled_card(labels: Iterable[str], about: Mapping[str, Any]) -> str:
    made = about["distilled"]
    how = "It was exported to ONNX."
    if made["forms"][-1]["form"].startswith("student"):
        how = (
            f"It then taught {markdown_text(made['student'])} on {made['sentences']:,} sentences, "
            "and that student, exported to ONNX, is what this folder holds."
        )
    checked = (
        f"On {made['checked']:,} held-out sentences:\n\n{markdown([forms_table(made['forms'])])}"
    )
    return fitted_card(labels, about, f"## Export\n\n{how} {checked}")


def forms_table(forms: Sequence[Mapping[Any, Any]]) -> Table:
    labelled = forms[0]["macro_f1"] is not None
    rows = [
        [
            form["form"] + " (saved)" * form["saved"],
            f"{form['sentences_per_second']:,.0f}",
            percent(form["agreement"]),
            percent(form["macro_f1"]),
            f"{form['loss']:.1f}",
        ]
        for form in forms
    ]
    measure = "macro-F1 on the dev split" if labelled else "accuracy, as the teacher expects it"
    header = ["Form", "Sentences/s", "Agreement", "Macro-F1", "Loss"]
    return Table(
        "Forms tried",
        header,
        rows,
        f"Agreement is with the teacher. Loss is in points of {measure}.",
    )
