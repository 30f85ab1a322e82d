"""DeepFM's forward pass in ONNX Runtime, with its hidden layers quantized to INT8."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
import onnxruntime
import torch
from onnx import helper, numpy_helper
from onnxruntime.quantization import QuantType, quantize_dynamic
from torch import Tensor

from peers.workers.criteo import COUNT_FIELDS, ID_FIELDS
from peers.workers.pytorch.models import WIDTH, Parameters


def _graph(parameters: Parameters) -> onnx.GraphProto:
    (weights, vectors), linear, deep = parameters
    constants: list[onnx.TensorProto] = []
    nodes: list[onnx.NodeProto] = []

    def add(kind: str, *inputs: str | Tensor, **attributes: object) -> str:
        names = []
        for value in inputs:
            if not isinstance(value, str):
                constants.append(numpy_helper.from_array(value.numpy(), f"c{len(constants)}"))
            names.append(value if isinstance(value, str) else constants[-1].name)
        name = f"{kind}{len(nodes)}"
        nodes.append(helper.make_node(kind, names, [name], name, **attributes))
        return name

    # As in models.py, a logit is |sum of the vectors|^2 / 2 and each id's own term.
    own_terms = (weights - vectors.square().sum(1, keepdim=True) / 2).view(-1)
    flat = add("Flatten", add("Gather", vectors, "ids"))
    # A product adds up the fields faster than ReduceSum does.
    sums = add("Gemm", flat, torch.eye(WIDTH).repeat(ID_FIELDS, 1))
    values = add("Concat", flat, "counts", axis=1)
    for weight, bias in zip(deep[:-2:2], deep[1:-2:2], strict=True):
        values = add("Relu", add("Add", add("MatMul", values, weight.T.contiguous()), bias))
    logits = add(
        "Sum",
        add("Gemm", add("Gather", own_terms, "ids"), torch.ones(ID_FIELDS, 1)),
        add("Gemm", add("Mul", sums, sums), torch.full((WIDTH, 1), 0.5)),
        add("Gemm", "counts", linear[0].reshape(-1, 1), linear[1]),
        add("Gemm", values, deep[-2].reshape(-1, 1), deep[-1]),
    )
    describe, types = helper.make_tensor_value_info, onnx.TensorProto
    inputs = [
        describe("ids", types.INT64, ["rows", ID_FIELDS]),
        describe("counts", types.FLOAT, ["rows", COUNT_FIELDS]),
    ]
    output = describe(add("Sigmoid", logits), types.FLOAT, ["rows", 1])
    return helper.make_graph(nodes, "deepfm", inputs, [output], constants)


class OnnxScorer:
    def __init__(self, parameters: Parameters, _batch_size: int, threads: int) -> None:
        graph = _graph(parameters)
        model = helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 17)])
        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads = threads
        with TemporaryDirectory() as folder:
            path = Path(folder) / "deepfm.onnx"
            # Without VNNI its sums saturate unless the weights have seven bits.
            quantize_dynamic(
                model,
                path,
                nodes_to_quantize=[node.name for node in graph.node if node.op_type == "MatMul"],
                per_channel=True,
                reduce_range=True,
                weight_type=QuantType.QInt8,
            )
            self._session = onnxruntime.InferenceSession(path, settings)

    def score(self, ids: Tensor, counts: Tensor) -> Tensor:
        scores: np.ndarray = self._session.run(
            None, {"ids": ids.numpy(), "counts": counts.numpy()}
        )[0]
        return torch.from_numpy(scores)
