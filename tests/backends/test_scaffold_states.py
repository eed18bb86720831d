import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
import transformers

from citeprompt import Citation
from citeprompt.backends.encoder import load_network, save_network
from citeprompt.backends.prompter import Prompt
from citeprompt.backends.scaffold import states
from citeprompt.backends.scaffold.states import cached_states, frozen_encoder

PROMPTS = [Prompt((number,) * 4, 0) for number in range(12)]


@pytest.fixture
def encode(tmp_path, monkeypatch):
    monkeypatch.setenv("CITEPROMPT_CACHE", str(tmp_path))
    monkeypatch.setattr(states, "SHARD", 3)

    def encode(prompts):
        encode.seen += prompts
        time.sleep(0.01)  # long enough for another reader to arrive
        return {it: torch.full((4, 256), it.ids[0], dtype=torch.bfloat16) for it in prompts}

    encode.seen = []
    return encode


def are_right(found, prompts):
    return found.keys() == set(prompts) and all((found[it] == it.ids[0]).all() for it in prompts)


def test_each_sentence_is_encoded_once_for_each_encoder(encode):
    for part in (PROMPTS[:5], PROMPTS[3:], PROMPTS[::-2]):
        assert are_right(cached_states("one", part, encode), part)
    assert encode.seen == PROMPTS
    cached_states("another", PROMPTS, encode)
    assert encode.seen == PROMPTS * 2


def test_two_readers_at_once_share_the_work(encode):
    with ThreadPoolExecutor(2) as pool:
        found = list(pool.map(lambda _: cached_states("one", PROMPTS, encode), range(2)))
    assert all(are_right(it, PROMPTS) for it in found)
    assert encode.seen == PROMPTS


def test_the_cache_keeps_its_bound_and_what_it_drops_stays_readable(encode, tmp_path, monkeypatch):
    monkeypatch.setattr(states, "MAX_CACHE_BYTES", 14_000)  # two shards
    assert are_right(cached_states("one", PROMPTS, encode), PROMPTS)
    assert len(list(tmp_path.rglob("*.safetensors"))) == 2
    for part in (PROMPTS[6:9], PROMPTS[:3], PROMPTS[6:9]):  # use keeps a shard
        cached_states("one", part, encode)
    assert encode.seen == PROMPTS + PROMPTS[:3]


def test_a_damaged_shard_is_encoded_again(encode, tmp_path):
    cached_states("one", PROMPTS[:6], encode)
    cut, lost = tmp_path.rglob("*.safetensors")
    cut.write_bytes(cut.read_bytes()[:-9])
    lost.unlink()
    assert are_right(cached_states("one", PROMPTS[:6], encode), PROMPTS[:6])


def test_the_encoder_never_reads_the_heading(tiny_bert):
    rows = [
        Citation("We use [1].", heading="Methods", section="methodology"),
        Citation("We use [1]."),
    ]
    assert len(set(frozen_encoder(str(tiny_bert), 1, 64).prompts(rows))) == 1


@pytest.mark.parametrize("family", ["bert", "distilbert", "modernbert"])
def test_depth_gives_a_lower_layer_s_states_and_survives_saving(family, tmp_path):
    sizes = {"hidden_size": 16, "num_attention_heads": 2, "intermediate_size": 16, "vocab_size": 9}
    config = transformers.AutoConfig.for_model(family, num_hidden_layers=3, pad_token_id=0, **sizes)
    network, ids = transformers.AutoModel.from_config(config).eval(), torch.tensor([[1, 2, 3]])
    second = network(ids, output_hidden_states=True).hidden_states[2]
    expected = network.final_norm(second) if family == "modernbert" else second
    states.keep_layers(network, 2)
    save_network(network, tmp_path)
    torch.testing.assert_close(load_network(str(tmp_path), masked_lm=False)(ids)[0], expected)
