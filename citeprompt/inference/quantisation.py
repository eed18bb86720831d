"""Turning an ONNX graph's weights into int8, and back for a GPU, which lacks those kernels."""

from collections.abc import Callable
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper

FUSED = "com.microsoft"  # the domain of ONNX Runtime's own operators
_MIN_WEIGHTS = 1000  # a smaller matrix stays as it is
# With 7 bits a weight, the 16-bit sums of processors that lack VNNI can't overflow.
_LARGEST_WEIGHT = 63

Arrays = dict[str, NDArray[Any]]


def in_int8(graph: bytes) -> bytes:
    """Embeddings get a scale a row, and linear layers a scale an output."""

    def quantised(node: NodeProto, arrays: Arrays, opset: int) -> list[NodeProto]:
        out, matrix = node.output[0], node.input[node.op_type == "MatMul"] if node.input else ""
        if matrix not in arrays or arrays[matrix].ndim != 2 or arrays[matrix].size < _MIN_WEIGHTS:
            return [node]
        weights, int8, scale = arrays[matrix], f"{matrix}.int8", f"{matrix}.scale"
        if weights.dtype != np.float32:
            return [node]
        if node.op_type == "Gather" and not any(attribute.i for attribute in node.attribute):
            arrays[int8], arrays[scale] = _rounded(weights, axis=1, largest=127)
            return [
                helper.make_node("Gather", [int8, node.input[1]], [f"{out}.int8"]),
                helper.make_node("Gather", [scale, node.input[1]], [f"{out}.scale"]),
                helper.make_node("Cast", [f"{out}.int8"], [f"{out}.cast"], to=TensorProto.FLOAT),
                helper.make_node("Mul", [f"{out}.cast", f"{out}.scale"], [out]),
            ]
        if node.op_type != "MatMul":
            return [node]
        arrays[int8], scales = _rounded(weights, axis=0, largest=_LARGEST_WEIGHT)
        arrays[scale] = scales[0]
        inputs = [node.input[0], int8, scale]
        product = helper.make_node("DynamicQuantizeMatMul", inputs, [out], domain=FUSED)
        narrows = weights.shape[0] > weights.shape[1]
        return _token_by_token(product, arrays, opset) if narrows else [product]

    return _rewritten(graph, quantised)


def in_float(graph: bytes) -> bytes:
    def restored(node: NodeProto, arrays: Arrays, opset: int) -> list[NodeProto]:
        if node.op_type != "DynamicQuantizeMatMul":
            return [node]
        source, int8, scale = node.input
        arrays[f"{int8}.float"] = arrays[int8] * arrays[scale]
        return [helper.make_node("MatMul", [source, f"{int8}.float"], node.output)]

    return _rewritten(graph, restored)


def _token_by_token(product: NodeProto, arrays: Arrays, opset: int) -> list[NodeProto]:
    """The same product, with each token's input scaled to a peak of one.

    Before a layer that narrows the width, a few tokens have values many times the others'. On one
    scale for all, those would leave the rest almost no bits.
    """
    source, out = product.input[0], product.output[0]
    product.input[0], product.output[0] = f"{out}.level", f"{out}.product"
    arrays["last axis"], arrays["least peak"] = np.array([-1]), np.array(1e-6, np.float32)
    size, peak, divisor = f"{out}.size", f"{out}.peak", f"{out}.divisor"
    return [
        helper.make_node("Abs", [source], [size]),
        helper.make_node("ReduceMax", [size, "last axis"], [peak])
        if opset >= 18
        else helper.make_node("ReduceMax", [size], [peak], axes=[-1]),
        helper.make_node("Add", [peak, "least peak"], [divisor]),
        helper.make_node("Div", [source, divisor], [product.input[0]]),
        product,
        helper.make_node("Mul", [product.output[0], divisor], [out]),
    ]


def _rounded(weights: NDArray[Any], axis: int, largest: int) -> tuple[NDArray[Any], NDArray[Any]]:
    scale = np.maximum(np.abs(weights).max(axis, keepdims=True), 1e-12) / np.float32(largest)
    return np.rint(weights / scale).astype(np.int8), scale


def _rewritten(graph: bytes, rewrite: Callable[[NodeProto, Arrays, int], list[NodeProto]]) -> bytes:
    model = onnx.load_from_string(graph)
    arrays = {it.name: numpy_helper.to_array(it) for it in model.graph.initializer}
    opset = next(it.version for it in model.opset_import if it.domain in ("", "ai.onnx"))
    nodes = [new for node in model.graph.node for new in rewrite(node, arrays, opset)]
    return assembled(nodes, arrays, opset)


def assembled(nodes: list[NodeProto], arrays: Arrays, opset: int = 17) -> bytes:
    """A model from prompts of one length to their label scores."""
    used = {name for node in nodes for name in node.input}
    graph = helper.make_graph(
        nodes,
        "citeprompt",
        [
            helper.make_tensor_value_info("ids", TensorProto.INT64, ["batch", "length"]),
            helper.make_tensor_value_info("readouts", TensorProto.INT64, ["batch"]),
        ],
        [helper.make_tensor_value_info("logits", TensorProto.FLOAT, ["batch", None])],
        [numpy_helper.from_array(array, name) for name, array in arrays.items() if name in used],
    )
    opsets = [helper.make_opsetid("", opset), helper.make_opsetid(FUSED, 1)]
    model: ModelProto = helper.make_model(graph, opset_imports=opsets, ir_version=10)
    return bytes(model.SerializeToString())
