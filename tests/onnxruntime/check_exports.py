"""Runs exported graphs in ONNX Runtime, and compares their outputs with Falconet's.

The C++ tests save the cases when FALCONET_EXPORT_CASES names a directory: one subdirectory for
each graph, with model.onnx, N.inputs and N.outputs.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from safetensors.numpy import load_file

# Both sides compute in float32, with different kernels and orders of summation.
TOLERANCE = 1e-4


def to_float32(array: NDArray[np.generic]) -> NDArray[np.generic]:
    return array.astype(np.float32) if array.dtype == np.float64 else array


def check_output(name: str, actual: NDArray[np.generic], expected: NDArray[np.generic]) -> None:
    if actual.shape != expected.shape or actual.dtype != expected.dtype:
        raise AssertionError(
            f"{name} is {actual.dtype} {actual.shape}, expected {expected.dtype} {expected.shape}"
        )
    actual_values, expected_values = actual.astype(np.float64), expected.astype(np.float64)
    scale = np.abs(expected_values).max(initial=0)
    tolerance = TOLERANCE * scale if expected.dtype == np.float32 else 0
    error = np.abs(actual_values - expected_values).max(initial=0)
    if not error <= tolerance:
        raise AssertionError(f"{name} has an error of {error:.3g}, above {tolerance:.3g}")


def check_graph(directory: Path) -> int:
    """Returns the number of cases. Raises if any output differs."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(directory / "model.onnx", options)
    input_files = sorted(directory.glob("*.inputs"))
    for input_file in input_files:
        inputs = {name: to_float32(array) for name, array in load_file(input_file).items()}
        expected = load_file(input_file.with_suffix(".outputs"))
        for name, actual in zip(expected, session.run(list(expected), inputs), strict=True):
            check_output(f"case {input_file.stem}: {name}", actual, to_float32(expected[name]))
    return len(input_files)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases_directory", type=Path)
    directories = sorted(parser.parse_args().cases_directory.iterdir())
    onnxruntime.set_default_logger_severity(3)
    case_count = failure_count = 0
    for directory in directories:
        try:
            case_count += check_graph(directory)
        except Exception as error:  # ONNX Runtime's errors have no other common base class.
            print(f"{directory.name}: {error}")
            failure_count += 1
    print(f"ONNX Runtime: {len(directories)} graphs, {case_count} cases, {failure_count} failures")
    return 0 if case_count > 0 and failure_count == 0 else 1


if __name__ == "__main__":
    sys.exit(main())
