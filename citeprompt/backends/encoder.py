"""Pretrained encoders: loading one, and running it on prompts."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from tokenizers import Tokenizer
from torch import Tensor, nn
from transformers import AutoModel, AutoModelForMaskedLM, AutoTokenizer
from transformers.utils import logging

from citeprompt.backends.device import autocast, device
from citeprompt.backends.loop import writing_tensors
from citeprompt.backends.packed import first_position, packed_states, plain_layers
from citeprompt.backends.prompter import Prompt, Prompter, Special
from citeprompt.backends.template import Template
from citeprompt.errors import InputError
from citeprompt.files import stamp

_CURE = (
    "Name a folder that holds it, or another encoder, as in: "
    "citeprompt run --encoder google-bert/bert-base-uncased"
)


@dataclass(frozen=True)
class Encoder:
    network: Any  # transformers' model, with its masked-LM head if that was asked for
    tokenizer: Any

    def prompter(self, templates: Sequence[Template], max_length: int, context: bool) -> Prompter:
        backend = Tokenizer.from_str(self.tokenizer.backend_tokenizer.to_str())
        word = self.tokenizer.encode("a", add_special_tokens=False)
        wrapped = self.tokenizer.encode("a")
        start = wrapped.index(word[0])
        special = Special(
            wrapped[:start], wrapped[start + len(word) :], self.tokenizer.mask_token_id
        )
        # SciBERT's tokenizer states no limit, so the position table decides.
        positions = getattr(self.network.config, "max_position_embeddings", None) or max_length
        positions -= first_position(getattr(self.network.base_model, "embeddings", None))
        return Prompter(backend, special, tuple(templates), min(max_length, positions), context)


def load_encoder(name: str, masked_lm: bool = False) -> Encoder:
    """A model by its name on the Hugging Face Hub, or from a folder."""
    network = load_network(name, masked_lm)
    with _loading(name):
        tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    # Given no vocabulary file, transformers makes a tokenizer of special tokens alone.
    if not hasattr(tokenizer, "backend_tokenizer") or len(tokenizer) <= len(
        tokenizer.all_special_ids
    ):
        raise InputError(f"this encoder has no tokenizer.json or vocab.txt. {_CURE}", name)
    return Encoder(network, tokenizer)


def load_network(name: str, masked_lm: bool) -> Any:
    loader: Any = AutoModelForMaskedLM if masked_lm else AutoModel
    with _loading(name):
        network, found = loader.from_pretrained(
            name, dtype=torch.float32, output_loading_info=True, trust_remote_code=False
        )
    if missing := sorted(key for key in found["missing_keys"] if "pooler" not in key):
        in_body = not masked_lm or missing[0].startswith(f"{network.base_model_prefix}.")
        lacks = f"lacks {missing[0]}" if in_body else "has no trained masked-LM head to prompt"
        raise InputError(f"this encoder {lacks}. {_CURE}", name)
    if getattr(network.base_model, "pooler", None) is not None:
        network.base_model.pooler.requires_grad_(False)
    return network.to(device()).eval()


def save_network(network: Any, folder: Path) -> None:
    with _quietly(), writing_tensors(folder):
        network.save_pretrained(folder)


def keep_layers(network: Any, kept: int) -> None:
    """Remove all but an encoder's lowest layers."""
    config = network.config
    for module in network.modules():
        if isinstance(module, nn.ModuleList) and len(module) == config.num_hidden_layers:
            del module[kept:]
            break
    config.num_hidden_layers = kept
    if getattr(config, "layer_types", None):
        config.layer_types = config.layer_types[:kept]


def encoder_key(name: str) -> object:
    """What tells one encoder from another in a cache's key: a folder's files may change."""
    return stamp([Path(name)]) if Path(name).is_dir() else name


@contextmanager
def _loading(name: str) -> Iterator[None]:
    try:
        with _quietly():
            yield
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        reason = str(error).strip().split("\n")[0].rstrip(".")
        raise InputError(f"this encoder can't be loaded ({reason}). {_CURE}", name) from None


@contextmanager
def _quietly() -> Iterator[None]:
    level = logging.get_verbosity()
    logging.set_verbosity_error()
    hook = logging.set_tqdm_hook(
        lambda bar, args, options: bar(*args, **options | {"disable": True})
    )
    try:
        yield
    finally:
        logging.set_verbosity(level)
        logging.set_tqdm_hook(hook)


def batches_by_length(prompts: Sequence[Prompt], tokens: int) -> list[list[int]]:
    """The prompts' places, longest first, in batches of at most `tokens` once padded."""
    batches: list[list[int]] = []
    for place in sorted(range(len(prompts)), key=lambda place: -len(prompts[place].ids)):
        if not batches or (len(batches[-1]) + 1) * len(prompts[batches[-1][0]].ids) > tokens:
            batches.append([])
        batches[-1].append(place)
    return batches


def readout_states(network: Any, prompts: Sequence[Prompt]) -> Tensor:
    """The last hidden state at each prompt's mask."""
    with autocast():
        if _packs(network):
            return packed_states(network.base_model, prompts).float()
        rows = zip(token_states(network, prompts), prompts, strict=True)
        return torch.stack([states[prompt.readout] for states, prompt in rows]).float()


def token_states(network: Any, prompts: Sequence[Prompt]) -> list[Tensor]:
    """Each prompt's last hidden states, one row a token."""
    body, lengths = network.base_model, [len(prompt.ids) for prompt in prompts]
    with autocast():
        if _packs(network):
            return list(packed_states(body, prompts, every_token=True).split(lengths))
        states: dict[int, Tensor] = {}
        # A CPU gains nothing from large batches, and small ones need less padding.
        for batch in batches_by_length(prompts, 512 if device().type == "cpu" else 16384):
            rows = [torch.tensor(prompts[place].ids) for place in batch]
            ids = nn.utils.rnn.pad_sequence(rows, True, body.config.pad_token_id or 0)
            mask = torch.arange(ids.shape[1]) < torch.tensor([len(row) for row in rows])[:, None]
            hidden = body(input_ids=ids.to(device()), attention_mask=mask.long().to(device()))[0]
            states.update(zip(batch, hidden, strict=True))
        return [states[place][:length] for place, length in enumerate(lengths)]


@torch.no_grad()
def readout_width(network: Any) -> int:
    return readout_states(network, [Prompt((1, 2, 3, 4), 0)]).shape[1]


def _packs(network: Any) -> bool:
    return device().type == "cpu" and bool(plain_layers(network.base_model))
