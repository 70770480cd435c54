"""The formats that a model is exported to. Each writes a graph into a folder, and gives its file's name."""

import shutil
from collections.abc import Callable
from pathlib import Path

from foveal.core.errors import FovealError


def _as_onnx(graph: Path, folder: Path) -> str:
    shutil.copyfile(graph, folder / graph.name)
    return graph.name


def _as_openvino(graph: Path, folder: Path) -> str:
    import openvino

    from foveal.runtime.engines.openvino import read_network

    path = folder / graph.with_suffix(".xml").name
    try:
        openvino.save_model(read_network(graph), path, compress_to_fp16=False)
    except RuntimeError as error:
        raise FovealError(path, "can't be written", "Make room there, or choose another place") from error
    return path.name


TARGETS: dict[str, Callable[[Path, Path], str]] = {"onnx": _as_onnx, "openvino": _as_openvino}
