"""The peers' side of benchmark.py and of the parity test. It runs in the peers' environment.

    python scripts/peers.py JOB REQUEST.json ANSWER.json

It imports nothing of CitePrompt. docs/speed.md says how to make that environment.
"""

import json
import os
import resource
import sys
import tempfile
import time
from pathlib import Path

import torch

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
TEMPLATE = '{"placeholder": "text_a"} It has a citation of type {"mask"}.'
BATCH = 40


def rate(count, work):
    """Sentences a second, and what the work returns."""
    began = time.perf_counter()
    result = work()
    return count / (time.perf_counter() - began), result


def full_openprompt(request):
    from openprompt import PromptDataLoader, PromptForClassification
    from openprompt.data_utils import InputExample
    from openprompt.plms import load_plm
    from openprompt.prompts import KnowledgeableVerbalizer, ManualTemplate

    network, tokenizer, _, wrapper = load_plm(request.get("family", "bert"), request["encoder"])
    template = ManualTemplate(tokenizer, request.get("template", TEMPLATE))
    words = request["words"]
    verbalizer = KnowledgeableVerbalizer(tokenizer, classes=list(words))
    verbalizer.label_words = {label: list(listed) for label, listed in words.items()}

    def batches(texts, size, length=512):
        examples = [InputExample(text_a=text, label=0) for text in texts]
        return PromptDataLoader(
            examples, template, None, tokenizer, wrapper, max_seq_length=length, batch_size=size
        )

    return PromptForClassification(network, template, verbalizer), batches


def parity(request):
    """Label scores before and after frequency refinement and calibration, in float32."""
    model, batches = full_openprompt(request)
    verbalizer = model.eval().verbalizer

    def state():
        weights = verbalizer.label_words_weights
        weights.copy_(torch.arange(weights.shape[1]).sin())  # as if they had been learnt
        scores = torch.cat([model(batch) for batch in batches(request["texts"], 8, 64)])
        words = [[word.strip() for word in listed] for listed in verbalizer.label_words]
        return {"words": words, "scores": scores.log_softmax(1).tolist()}

    with torch.no_grad():
        plain = state()
        support = [model.forward_without_verbalize(it) for it in batches(request["texts"], 8, 64)]
        verbalizer.register_calibrate_logits(torch.cat(support).mean(0))
        return request | {"plain": plain, "refined": state()}


def openprompt(request):
    """As the paper runs it: padded to 512. A batch of 40 fits in memory only in parts."""
    model, batches = full_openprompt(request)
    texts = request["texts"][:BATCH]
    with torch.no_grad():
        model.eval()(next(iter(batches(texts[:2], 2))))
        predict, _ = rate(12, lambda: [model(batch) for batch in batches(texts[:12], 4)])
    if not request["train"]:
        return {"predict": predict}
    optimizer = torch.optim.AdamW(model.train().parameters(), 3e-5)

    def step(texts):
        for batch in batches(texts, 2):
            torch.nn.functional.cross_entropy(model(batch), batch["label"]).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
        optimizer.step()
        optimizer.zero_grad()

    step(texts[:2])
    return {"predict": predict, "train": rate(BATCH, lambda: step(texts))[0]}


class PromptedBert(torch.nn.Module):
    """BERT in plain transformers, with the head at the mask alone, as a careful user has it."""

    def __init__(self, request):
        from safetensors.torch import load_file
        from transformers import AutoModelForMaskedLM, AutoTokenizer

        super().__init__()
        self.network = AutoModelForMaskedLM.from_pretrained(
            request.get("model", request["encoder"])
        )
        self.tokenizer = AutoTokenizer.from_pretrained(request["encoder"])
        self.layer = torch.nn.Linear(self.network.config.hidden_size, len(request["words"]))
        if "model" in request:
            self.layer.load_state_dict(load_file(Path(request["model"], "verbalizer.safetensors")))

    def forward(self, ids, mask):
        states = self.network.bert(ids, mask)[0][ids == self.tokenizer.mask_token_id]
        return self.layer(self.network.cls.predictions.transform(states))

    def in_sorted_batches(self, texts, size, work):
        rows = self.tokenizer([f"{text} It has a citation of type [MASK]." for text in texts])
        rows = [ids if len(ids) <= 512 else ids[:500] + ids[-12:] for ids in rows["input_ids"]]
        order, results = sorted(range(len(rows)), key=lambda row: len(rows[row])), {}
        for places in (order[at : at + size] for at in range(0, len(order), size)):
            batch = self.tokenizer.pad(
                {"input_ids": [rows[i] for i in places]}, return_tensors="pt"
            )
            scores = work(batch["input_ids"], batch["attention_mask"])
            results.update(zip(places, scores.argmax(1).tolist(), strict=True))
        return [results[row] for row in range(len(rows))]


def transformers(request):
    model, texts = PromptedBert(request).eval(), request["texts"]
    with torch.no_grad():
        model.in_sorted_batches(texts[:8], 8, model)
        predict, intents = rate(len(texts), lambda: model.in_sorted_batches(texts, 16, model))
    if not request["train"]:
        return {"predict": predict, "intents": intents}
    optimizer = torch.optim.AdamW(model.train().parameters(), 3e-5, fused=True)

    def step(ids, mask):
        scores = model(ids, mask)
        scores.log_softmax(1)[:, 0].mean().neg().backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
        optimizer.step()
        optimizer.zero_grad()
        return scores

    model.in_sorted_batches(texts[:2], 2, step)
    some = texts[: 3 * BATCH]
    train, _ = rate(len(some), lambda: model.in_sorted_batches(some, BATCH, step))
    return {"predict": predict, "train": train}


def onnx_int8(request):
    import onnxruntime
    from onnxruntime.quantization import quantize_dynamic

    model, texts = PromptedBert(request).eval(), request["texts"]
    example = model.tokenizer(
        ["One [MASK].", "A longer [MASK]."], padding=True, return_tensors="pt"
    )
    with tempfile.TemporaryDirectory() as folder:
        torch.onnx.export(
            model,
            (example["input_ids"], example["attention_mask"]),
            f"{folder}/float.onnx",
            input_names=["ids", "mask"],
            dynamic_axes={name: {0: "batch", 1: "length"} for name in ("ids", "mask")},
            dynamo=False,
        )
        quantize_dynamic(
            f"{folder}/float.onnx", f"{folder}/int8.onnx", per_channel=True, reduce_range=True
        )
        session = onnxruntime.InferenceSession(f"{folder}/int8.onnx")

    def score(ids, mask):
        return session.run(None, {"ids": ids.numpy(), "mask": mask.numpy()})[0]

    predict, intents = rate(len(texts), lambda: model.in_sorted_batches(texts, 16, score))
    return {"predict": predict, "intents": intents}


def setfit(request):
    from datasets import Dataset
    from setfit import SetFitModel, Trainer, TrainingArguments

    model = SetFitModel.from_pretrained("sentence-transformers/all-MiniLM-L6-v2")
    data = Dataset.from_dict({"text": request["train_texts"], "label": request["train_labels"]})
    with tempfile.TemporaryDirectory() as folder:
        plan = TrainingArguments(folder, save_strategy="no", report_to="none", **request["plan"])
        fast = torch.cpu._is_avx512_bf16_supported()
        with torch.autocast("cpu", enabled=fast, cache_enabled=False):
            trainer = Trainer(model, plan, data)
            trainer.train_embeddings(data["text"], data["label"])
        trainer.train_classifier(data["text"], data["label"])
    predict, intents = rate(len(request["texts"]), lambda: model.predict(request["texts"]))
    return {"predict": predict, "intents": intents.tolist()}


if __name__ == "__main__":
    job, question, answer = sys.argv[1:]
    jobs = {it.__name__: it for it in (parity, openprompt, transformers, onnx_int8, setfit)}
    found = jobs[job](json.loads(Path(question).read_text()))
    if job != "parity":
        found["gigabytes"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    Path(answer).write_text(json.dumps(found) + "\n")
