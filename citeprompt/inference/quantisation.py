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


def in_int8(graph: bytes, keep_narrowing: bool = False) -> bytes:
    """Embeddings get a scale a row, and linear layers a scale an output.

    `keep_narrowing` leaves the layers that narrow the width in float. Their inputs have the
    outliers that int8 handles worst.
    """

    def quantised(node: NodeProto, arrays: Arrays) -> list[NodeProto]:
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
        if node.op_type != "MatMul" or (keep_narrowing and weights.shape[0] > weights.shape[1]):
            return [node]
        arrays[int8], scales = _rounded(weights, axis=0, largest=_LARGEST_WEIGHT)
        arrays[scale] = scales[0]
        inputs = [node.input[0], int8, scale]
        return [helper.make_node("DynamicQuantizeMatMul", inputs, [out], domain=FUSED)]

    return _rewritten(graph, quantised)


def in_float(graph: bytes) -> bytes:
    def restored(node: NodeProto, arrays: Arrays) -> list[NodeProto]:
        if node.op_type != "DynamicQuantizeMatMul":
            return [node]
        source, int8, scale = node.input
        arrays[f"{int8}.float"] = arrays[int8] * arrays[scale]
        return [helper.make_node("MatMul", [source, f"{int8}.float"], node.output)]

    return _rewritten(graph, restored)


def _rounded(weights: NDArray[Any], axis: int, largest: int) -> tuple[NDArray[Any], NDArray[Any]]:
    scale = np.maximum(np.abs(weights).max(axis, keepdims=True), 1e-12) / np.float32(largest)
    return np.rint(weights / scale).astype(np.int8), scale


def _rewritten(graph: bytes, rewrite: Callable[[NodeProto, Arrays], list[NodeProto]]) -> bytes:
    model = onnx.load_from_string(graph)
    arrays = {it.name: numpy_helper.to_array(it) for it in model.graph.initializer}
    nodes = [new for node in model.graph.node for new in rewrite(node, arrays)]
    opset = next(it.version for it in model.opset_import if it.domain in ("", "ai.onnx"))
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
