"""Time CitePrompt beside its peers, on the same cores and sentences. Run it on an idle machine.

    python scripts/benchmark.py PEERS_PYTHON
    python scripts/benchmark.py PEERS_PYTHON --model runs/paper/scicite-all/model --corpus PAPERS

The first compares prompting with a base-size encoder. The second compares ways to classify, and
takes the BERT model that reproduce_citeprompt.py trains on all of SciCite.
"""

import argparse
import json
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import onnxruntime
from onnx import helper
from sklearn.metrics import f1_score

import citeprompt
from citeprompt.data.dataset import load_dataset
from citeprompt.data.unlabelled import corpus_citations
from citeprompt.inference.quantisation import assembled, in_int8
from citeprompt.verbalizer.label_words import load_label_words

BERT = "google-bert/bert-base-uncased"
WHOLE_PROCESS = 15_000  # sentences


def ask_peer(python, job, request):
    with tempfile.TemporaryDirectory() as folder:
        question, answer = Path(folder, "request.json"), Path(folder, "answer.json")
        question.write_text(json.dumps(request))
        command = [python, Path(__file__).with_name("peers.py"), job, question, answer]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"The peer {job} failed:\n{done.stderr[-3000:]}")
        return json.loads(answer.read_text())


def rate(count, work):
    began = time.perf_counter()
    result = work()
    return count / (time.perf_counter() - began), result


def prompting(python, encoder, data, words):
    from citeprompt.backends.fine_tune import fine_tune, one_hot
    from citeprompt.backends.recipes import DEFAULT, Recipe
    from citeprompt.backends.task import Stage

    rows = random.Random(0).sample(data.test, 400)
    request = {"encoder": encoder, "words": words, "texts": [it.text for it in rows], "train": True}
    found = {
        "OpenPrompt, as in the paper": ask_peer(python, "openprompt", request),
        "transformers, float32, sorted": ask_peer(python, "transformers", request),
    }
    targets = one_hot([0] * len(rows), len(words))

    def ours(recipe, tuning):
        settings = {"epochs": 1, "min_steps": 0, "warm_up": 0, "terms": 0}
        estimator = citeprompt.CitePromptClassifier(
            encoder=encoder, recipe=recipe, settings=settings
        )
        model = estimator.fit(data.train[:40]).model_.scorer  # a start, as the peers have had
        tuning = tuning.model_copy(update=settings | {"batch_size": 40})
        return {
            "predict": rate(len(rows), lambda: model.logits(rows))[0],
            "train": rate(len(rows), lambda: fine_tune(model, rows, targets, tuning, Stage()))[0],
            "gigabytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20,
        }

    found["CitePrompt, the default recipe"] = ours("default", DEFAULT)  # the smaller peak first
    found["CitePrompt, the paper's recipe"] = ours("paper", Recipe())
    slowest = found["OpenPrompt, as in the paper"]
    print("| | Predicts | Ratio | Trains | Ratio | Peak GiB |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, it in found.items():
        cells = (f"{it[job]:.2f} | {it[job] / slowest[job]:.1f}x" for job in ("predict", "train"))
        print(f"| {name} | {' | '.join(cells)} | {it['gigabytes']:.1f} |")


def whole_process(*words):
    """The seconds of a `citeprompt classify` command."""
    began = time.perf_counter()
    command = [sys.executable, "-m", "citeprompt", "classify", "-q", *map(str, words)]
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - began


def int8_limit(citations):
    """Sentences a second, if the built-in model did nothing but its products at a core's best."""
    width, rows = 384, 512  # MiniLM's width
    arrays = {
        "states": np.ones((rows, width), np.float32),
        "weights": np.ones((width, 4 * width), np.float32),
    }
    nodes = [
        helper.make_node("Gather", ["states", "readouts"], ["read"]),
        helper.make_node("MatMul", ["read", "weights"], ["logits"]),
    ]
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(in_int8(assembled(nodes, arrays)), options)
    given = {"ids": np.zeros((rows, 1), np.int64), "readouts": np.arange(rows)}
    best = max(rate(rows * 4 * width**2, lambda: session.run(None, given))[0] for _ in range(200))
    prompts = citeprompt.load_model().scorer.prompter.prompts(citations)
    tokens = np.mean([len(prompt.ids) for prompt in prompts])
    products = (tokens * (5 * 12 + 2) + 10) * width**2  # the last layer is read at one token
    print(f"int8: {2 * best / 1e9:.0f} GOPS a core; a test sentence has {tokens:.0f} tokens")
    return os.cpu_count() * best / products


def classifying(python, arguments, data, words):
    names = data.scheme.names
    gold, texts = [names.index(it.label) for it in data.test], [it.text for it in data.test]
    request = {"encoder": BERT, "model": str(arguments.model), "words": words, "texts": texts}
    request |= {
        "train": False,
        "train_texts": [it.text for it in data.train],
        "train_labels": [names.index(it.label) for it in data.train],
        "plan": {"num_iterations": 1, "max_steps": arguments.setfit_steps, "max_length": 128},
    }
    found = {"BERT, sorted": ask_peer(python, "transformers", request)}
    same = found["BERT, sorted"]["intents"]  # as the parity test shows
    found["OpenPrompt"] = ask_peer(python, "openprompt", request) | {"intents": same}
    found["BERT, ONNX Runtime, int8"] = ask_peer(python, "onnx_int8", request)
    found["SetFit on MiniLM-L6"] = ask_peer(python, "setfit", request)

    def ours(model):
        speed, chances = rate(len(gold), lambda: model.predict_proba(data.test))
        return {"predict": speed, "intents": chances.argmax(1)}

    found["TF-IDF"] = ours(citeprompt.CitePromptClassifier(backend="tfidf").fit(data.train).model_)
    with tempfile.TemporaryDirectory() as folder:
        forms = citeprompt.distill(arguments.model, student=None, out=Path(folder, "exported"))
        print(forms.to_string(), end="\n\n", flush=True)
        found["CitePrompt, BERT exported"] = ours(citeprompt.load_model(Path(folder, "exported")))
        found["CitePrompt, built-in"] = ours(citeprompt.load_model())
        rows = corpus_citations(arguments.corpus, WHOLE_PROCESS)
        table, one = Path(folder, "rows.jsonl"), Path(folder, "one.jsonl")
        fields = ("text", "heading", "start", "end")
        lines = [json.dumps({name: getattr(it, name) for name in fields}) + "\n" for it in rows]
        table.write_text("".join(lines))
        one.write_text(lines[0])
        some = [it.text for it in random.Random(0).sample(rows, 400)]
        bert = ask_peer(python, "transformers", request | {"texts": some})["predict"]
        speed = len(rows) / whole_process(table, "--out", Path(folder, "out.csv"))
        cold = sorted(whole_process(one) for _ in range(5))[2]
    points = {
        name: (it["predict"], 100 * f1_score(gold, it["intents"], average="macro"))
        for name, it in found.items()
    }
    print("| | Macro-F1 | Sentences a second |\n|---|--:|--:|")
    for name, (pace, score) in sorted(points.items(), key=lambda pair: pair[1]):
        print(f"| {name} | {score:.1f} | {pace:,.2f} |")
    print(f"\nBuilt-in, whole process, {len(rows):,} corpus sentences: {speed:,.0f} a second")
    print(f"Sorted BERT on 400 of them, once loaded: {bert:.1f} a second, so {speed / bert:.0f}x")
    print(f"One sentence from a cold start, median of five: {cold:.2f} s")
    print(f"The limit of the built-in model on the test split: {int8_limit(data.test):,.0f}")
    if arguments.plot:
        plot(points, arguments.plot)


def plot(points, path):
    from matplotlib import pyplot

    pyplot.rcParams["svg.fonttype"] = "none"
    figure, axes = pyplot.subplots(figsize=(8, 4), layout="constrained")
    for place, (name, point) in enumerate(sorted(points.items(), key=lambda pair: pair[1])):
        colour = "#0b62a4" if name.startswith("CitePrompt") else "#666666"
        axes.plot(*point, "o", color=colour)
        offset = (0, 8 if place % 2 else -15)
        axes.annotate(
            name, point, offset, textcoords="offset points", ha="center", color=colour, size=9
        )
    axes.set(xscale="log", xlabel="Sentences a second", ylabel="Macro-F1 on SciCite's test split")
    axes.margins(0.14, 0.16)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, metadata={"Date": None})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", help="the interpreter of the peers' environment")
    parser.add_argument("--encoder", default=BERT)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--corpus", nargs="+", help="papers with 15,000 citing sentences")
    parser.add_argument("--setfit-steps", type=int, default=200)
    parser.add_argument("--plot", type=Path, help="an SVG file; needs matplotlib")
    arguments = parser.parse_args()
    data = load_dataset("scicite")
    words = load_label_words("scicite", data.scheme)
    if arguments.model:
        classifying(arguments.python, arguments, data, words)
    else:
        prompting(arguments.python, arguments.encoder, data, words)


if __name__ == "__main__":
    main()
