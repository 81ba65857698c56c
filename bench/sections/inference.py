"""Batch-1 inference of each `small` model, against ONNX Runtime and OpenVINO on its ONNX export."""

import importlib
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnxruntime
from checks import require_close
from driver_client import Channel
from numpy.typing import NDArray
from processes import run_falconet
from real_data import DATASET_BY_MODEL
from tables import format_milliseconds, print_comparison, print_comparison_header
from timing import THREAD_COUNT, Budget, make_benchmark, run_interleaved

from sections import Options
from sections.trained_models import TRAINING_STEPS, get_sample_image, get_trained_model

BUDGET = Budget(min_seconds=0.4, min_calls=5)
TARGET_SPEEDUP = 1.5
SCORE_TOLERANCE = 1e-3

Inputs = dict[str, NDArray]
# Computes every output of the graph, and returns the scores.
Runtime = Callable[[], NDArray]


def make_onnx_runtime(onnx_file: Path, inputs: Inputs) -> Runtime:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = THREAD_COUNT
    session = onnxruntime.InferenceSession(onnx_file, options, ["CPUExecutionProvider"])
    scores_index = [output.name for output in session.get_outputs()].index("scores")
    return lambda: session.run(None, inputs)[scores_index]


def make_openvino_runtime(onnx_file: Path, inputs: Inputs) -> Runtime:
    # OpenVINO would import its conversion tools, which send telemetry and are not needed.
    sys.modules["openvino.tools.ovc"] = None  # type: ignore[assignment]
    config = {
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_PRECISION_HINT": "f32",
        "INFERENCE_NUM_THREADS": THREAD_COUNT,
    }
    core = importlib.import_module("openvino").Core()
    request = core.compile_model(onnx_file, "CPU", config).create_infer_request()
    return lambda: request.infer(inputs, share_inputs=True, share_outputs=True)["scores"]


def compute_score_error(actual: NDArray, expected: NDArray) -> float:
    """The maximum difference between sorted scores. A missing detection has a score of 0."""
    count = max(len(actual), len(expected))
    a, b = (np.pad(np.sort(scores), (count - len(scores), 0)) for scores in (actual, expected))
    return float(np.abs(a - b).max(initial=0))


def benchmark_model(model: str, options: Options) -> None:
    model_file = get_trained_model(model, options)
    exports = {x: options.temporary_directory / f"{model}-{x}.onnx" for x in ("static", "dynamic")}
    run_falconet("export", model_file, "--to", "onnx", "--out", exports["dynamic"])
    with Channel("detect", model_file, get_sample_image(model, options)) as channel:
        arrays = {name: tensor.numpy() for name, tensor in channel.receive_tensors().items()}
        inputs = {name: arrays[name] for name in ("image", "image_info")}
        scores = arrays["scores"].flatten()
        size = "{3}x{2}".format(*arrays["image"].shape)
        run_falconet(
            "export", model_file, "--to", "onnx", "--input-size", size, "--out", exports["static"]
        )

        runtimes = {"ONNX Runtime": make_onnx_runtime(exports["static"], inputs)}
        error = compute_score_error(scores, runtimes["ONNX Runtime"]())
        require_close(model, error, SCORE_TOLERANCE)
        openvino_cells = ["unsupported", ""]
        for input_shape, onnx_file in exports.items():
            try:
                openvino = make_openvino_runtime(onnx_file, inputs)
                error = compute_score_error(scores, openvino())
            except RuntimeError as exception:
                print(f"OpenVINO on {onnx_file.name}: {str(exception).strip()}", file=sys.stderr)
                continue
            runtimes["OpenVINO"] = openvino
            openvino_cells = [input_shape, f"{error:.0e}"]
            break
        peers = {name: make_benchmark(runtime) for name, runtime in runtimes.items()}
        comparison = run_interleaved(channel, peers, BUDGET, options.rounds)
    times = {name: format_milliseconds(x) for name, x in comparison.seconds_by_config.items()}
    cells = times["ONNX Runtime"], times.get("OpenVINO", ""), *openvino_cells, len(scores)
    print_comparison([f"`{model}`", size], comparison, TARGET_SPEEDUP, *cells)


def run_section(options: Options) -> None:
    print("\n## Inference of the `small` presets\n")
    print("From one preprocessed image to its detections, in float32, with weights trained for")
    print(f"{TRAINING_STEPS} steps. The peers run Falconet's ONNX export for that input size.")
    print("OpenVINO falls back to the export with a dynamic input shape.")
    print_comparison_header(
        ["Model", "Input size"],
        *["ONNX Runtime ms", "OpenVINO ms", "OpenVINO input shape", "OpenVINO score error"],
        "Detections",
    )
    for model in DATASET_BY_MODEL:
        benchmark_model(model, options)
