"""A read-out model as an ONNX graph in float32."""

import logging
import warnings
from typing import Any

import numpy as np
import torch
from onnx import NodeProto, helper
from torch import Tensor, nn

from citeprompt.backends.packed import Layer, first_position, plain_layers
from citeprompt.backends.readout import ReadoutModel
from citeprompt.errors import InputError
from citeprompt.inference.quantisation import FUSED, Arrays, assembled

MAX_WEIGHTS = 500_000_000  # ONNX holds 2 GB in one file


def graph_of(model: ReadoutModel) -> bytes:
    if sum(weight.numel() for weight in model.network.parameters()) > MAX_WEIGHTS:
        raise InputError("this model is too large to export at full size. Distil it instead.")
    layers = plain_layers(model.network.base_model)
    return _fused(model, layers) if layers else _traced(model)


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[NodeProto] = []
        self.arrays: Arrays = {}

    def add(self, op: str, *inputs: str | Tensor | list[int], **attributes: Any) -> str:
        """Append an operator, and return the name of its output."""
        names, out = [], f"{op}{len(self.nodes)}"
        for given in inputs:
            names.append(given if isinstance(given, str) else f"w{len(self.arrays)}")
            if not isinstance(given, str):
                self.arrays[names[-1]] = np.array(torch.as_tensor(given).detach().cpu().numpy())
        self.nodes.append(helper.make_node(op, names, [out], **attributes))
        return out

    def times(self, source: str, linear: Any) -> str:
        """A linear layer without its bias, which the next operator adds at no cost."""
        return self.add("MatMul", source, linear.weight.T)

    def norm(self, source: str, skip: str, norm: Any, *bias: Tensor) -> str:
        terms: list[str | Tensor] = [*bias, skip]
        for added in terms:
            source = self.add("Add", source, added)
        return self.add("LayerNormalization", source, norm.weight, norm.bias, epsilon=norm.eps)


def _fused(model: ReadoutModel, layers: list[Layer]) -> bytes:
    """BERT in ONNX Runtime's fused operators, with the last layer at the read-out alone."""
    graph, body = _Graph(), model.network.base_model
    embeddings, first = body.embeddings, first_position(body.embeddings)
    positions = embeddings.position_embeddings.weight[first : first + model.prompter.max_length]
    if hasattr(embeddings, "token_type_embeddings"):
        positions = positions + embeddings.token_type_embeddings.weight[0]
    placed = graph.add("Slice", positions[None], [0], graph.add("Shape", "ids", start=1), [1])
    words = graph.add("Gather", embeddings.word_embeddings.weight, "ids")
    hidden = graph.norm(words, placed, embeddings.LayerNorm)
    for layer in layers:
        keys, values = graph.times(hidden, layer.key), graph.times(hidden, layer.value)
        if layer is layers[-1]:
            places = graph.add("Reshape", "readouts", [-1, 1, 1])
            hidden = graph.add("GatherND", hidden, places, batch_dims=1)
        biases = torch.cat([layer.query.bias, layer.key.bias, layer.value.bias])
        inputs = (graph.times(hidden, layer.query), keys, values, biases)
        heads = body.config.num_attention_heads
        attended = graph.add("MultiHeadAttention", *inputs, domain=FUSED, num_heads=heads)
        hidden = graph.norm(
            graph.times(attended, layer.mix), hidden, layer.first_norm, layer.mix.bias
        )
        wide = graph.add("BiasGelu", graph.times(hidden, layer.up), layer.up.bias, domain=FUSED)
        hidden = graph.norm(
            graph.times(wide, layer.down), hidden, layer.second_norm, layer.down.bias
        )
    hidden = graph.add("Squeeze", hidden, [1])
    if model.head:  # in all of these encoders it is a dense layer, GELU and a norm
        outside = [it for it in model.network.modules() if it not in set(body.modules())]
        dense = next(it for it in outside if isinstance(it, nn.Linear))
        norm = next(it for it in outside if isinstance(it, nn.LayerNorm))
        hidden = graph.add("BiasGelu", graph.times(hidden, dense), dense.bias, domain=FUSED)
        hidden = graph.add("LayerNormalization", hidden, norm.weight, norm.bias, epsilon=norm.eps)
    graph.add("Gemm", hidden, *model.layer(), transB=1)
    graph.nodes[-1].output[0] = "logits"
    return assembled(graph.nodes, graph.arrays)


class _Traceable(nn.Module):
    def __init__(self, model: ReadoutModel) -> None:
        super().__init__()
        self.model = model

    def forward(self, ids: Tensor, readouts: Tensor) -> Tensor:
        states = self.model.network.base_model(input_ids=ids)[0]
        states = states.gather(1, readouts[:, None, None].expand(-1, 1, states.shape[2]))[:, 0]
        features = self.model.head.features(states) if self.model.head else states
        return nn.functional.linear(features, *self.model.layer())


def _traced(model: ReadoutModel) -> bytes:
    """Any other architecture, through torch's exporter. ONNX Runtime fuses it when it loads."""
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    where, free = model.layer()[0].device, torch.export.Dim.DYNAMIC
    example = (torch.ones(2, 12, dtype=torch.long), torch.ones(2, dtype=torch.long))
    try:
        with warnings.catch_warnings(action="ignore"):
            program = torch.onnx.export(
                _Traceable(model).eval(),
                tuple(tensor.to(where) for tensor in example),
                input_names=["ids", "readouts"],
                output_names=["logits"],
                dynamic_shapes=({0: free, 1: free}, {0: free}),
                dynamo=True,
                verbose=False,
            )
    except torch.onnx.OnnxExporterError:
        kind = model.network.config.model_type
        raise InputError(f"torch can't export a {kind} encoder. Distil it into MiniLM.") from None
    assert program is not None
    for node in (proto := program.model_proto).graph.node:
        del node.metadata_props[:]  # stack traces, with this machine's paths
    return bytes(proto.SerializeToString())
