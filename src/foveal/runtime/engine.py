"""Running an ONNX graph through OpenVINO."""

import os
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import openvino
from numpy.typing import NDArray

from foveal.core.errors import FovealError

Tensors: TypeAlias = Mapping[str, NDArray[Any]]


def joined(batches: Sequence[Tensors]) -> Tensors:
    """Several batches as one."""
    first, *rest = batches
    return {name: np.concatenate([batch[name] for batch in batches]) for name in first} if rest else first


class Processor(NamedTuple):
    name: str
    has_bfloat16: bool


def processor() -> Processor:
    core = openvino.Core()
    # oneDNN's kernels obey this cap, but OpenVINO still reports the instructions that it forbids.
    cap = os.environ.get("ONEDNN_MAX_CPU_ISA", "ALL").upper()
    allowed = any(word in cap for word in ("ALL", "DEFAULT", "BF16", "FP16", "AMX", "AVX10"))
    has_bfloat16 = allowed and "BF16" in core.get_property("CPU", "OPTIMIZATION_CAPABILITIES")
    return Processor(core.get_property("CPU", "FULL_DEVICE_NAME").strip(), has_bfloat16)


class Engine:
    """A compiled graph, which any number of threads may call.

    With `exact`, it computes in float32, as box corners need; otherwise in bfloat16 where that is
    native. With `many`, each core takes a call of its own, which serves a queue best; otherwise all
    cores share each call, which answers soonest.
    """

    def __init__(self, graph: Path, *, exact: bool, many: bool = False) -> None:
        settings = {
            "PERFORMANCE_HINT": "THROUGHPUT" if many else "LATENCY",
            "INFERENCE_PRECISION_HINT": "bf16" if not exact and processor().has_bfloat16 else "f32",
            "ENABLE_CPU_PINNING": "NO",
        }
        core = openvino.Core()
        try:
            network = core.read_model(graph)
        except RuntimeError as error:
            raise FovealError(graph, "is not a whole ONNX model", "Copy the model's folder again") from error
        self._compiled = core.compile_model(network, "CPU", settings)
        self._inputs = [port.any_name for port in self._compiled.inputs]
        # An output also inherits the name of any step before it that compiles to nothing.
        self._outputs = [port.names for port in self._compiled.outputs]
        self._local = threading.local()
        self.streams = int(self._compiled.get_property("OPTIMAL_NUMBER_OF_INFER_REQUESTS"))

    def __call__(self, tensors: Tensors) -> Tensors:
        """The graph's outputs by name. Of `tensors`, it takes those that it has an input for."""
        if not hasattr(self._local, "request"):
            self._local.request = self._compiled.create_infer_request()
        outputs = self._local.request.infer([tensors[name] for name in self._inputs], share_inputs=True)
        return {name: outputs[place] for place, names in enumerate(self._outputs) for name in names}
