"""Compares a model's exports with Falconet's own detections, on real images.

ONNX Runtime runs the graph on the pixels that Falconet preprocessed, as does torchvision for a
model of that preset. Two cases have no detections: an image of size 0 x 0, which also leaves an
R-CNN without proposals, and a score threshold above every score of one image.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import torch
from checks import Checks
from driver_client import build_driver, run_driver
from model_files import read_metadata, read_settings
from numpy.typing import NDArray
from peer_predict import load_exported_model
from processes import run_falconet
from safetensors.numpy import load_file, save_file
from torchvision.models.detection.image_list import ImageList

Arrays = dict[str, NDArray]
TOLERANCE = 1e-3  # Absolute: in pixels, degrees or score.


def write_model_with_settings(model: Path, overrides: dict[str, object], output_file: Path) -> Path:
    metadata = read_metadata(model)
    metadata["settings"] = json.dumps(json.loads(metadata["settings"]) | overrides)
    save_file(load_file(model), output_file, metadata)
    return output_file


def run_falconet_detect(model: Path, images: list[Path], directory: Path) -> list[Arrays]:
    """Falconet's inputs and detections for each image, then for an image of size 0 x 0."""
    run_driver("export_reference", model, directory, *images)
    return [load_file(directory / str(name)) for name in [*range(len(images)), "empty"]]


def run_onnx(model: Path, cases: list[Arrays], directory: Path, *flags: str) -> list[Arrays]:
    file = directory / "model.onnx"
    run_falconet("export", model, "--to", "onnx", "--out", file, *flags)
    onnx.checker.check_model(file, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(file, options)
    names = [output.name for output in session.get_outputs()]
    all_inputs = [{name: case[name] for name in ("image", "image_info")} for case in cases]
    return [dict(zip(names, session.run(names, inputs), strict=True)) for inputs in all_inputs]


def run_torchvision(model: Path, cases: list[Arrays], directory: Path) -> list[Arrays]:
    file = directory / "torchvision.safetensors"
    run_falconet("export", model, "--to", "torchvision", "--out", file)
    torchvision_model = load_exported_model(file)

    results = []
    for case in cases:
        # Skips torchvision's resizing and mask pasting, since the pixels are preprocessed.
        width, height = map(int, case["image_info"][:2])
        images = ImageList(torch.tensor(case["image"]), [(height, width)])
        with torch.no_grad():
            features = torchvision_model.backbone(images.tensors)
            proposals, _ = torchvision_model.rpn(images, features)
            [detections], _ = torchvision_model.roi_heads(features, proposals, images.image_sizes)
        detections["labels"] -= 1
        results.append({name: values.numpy() for name, values in detections.items()})
    return results


def compute_errors(expected: Arrays, actual: Arrays) -> dict[str, float]:
    """The maximum absolute error of each output. Nearly tied scores can sort in either order, so
    detections are matched greedily by their total error."""
    count = len(actual["scores"])
    errors = {}
    for name, values in actual.items():
        error = np.abs(values[:, None] - expected[name][None])
        if name == "grasps":
            error[..., 4] = np.minimum(error[..., 4], 180 - error[..., 4])
        errors[name] = error.reshape(count, count, -1).max(2)
    costs = np.sum(list(errors.values()), 0)
    matches = []
    for row in costs:
        matches.append(row.argmin())
        costs[:, matches[-1]] = np.inf
    return {name: float(error[range(count), matches].max()) for name, error in errors.items()}


def compare_results(title: str, cases: list[Arrays], results: list[Arrays], checks: Checks) -> None:
    counts = [len(case["scores"]) for case in cases]
    mismatch_count = 0
    max_errors: dict[str, float] = {}
    for expected, actual in zip(cases, results, strict=True):
        if any(values.shape != expected[name].shape for name, values in actual.items()):
            mismatch_count += 1
        elif len(expected["scores"]):
            for name, error in compute_errors(expected, actual).items():
                max_errors[name] = float(np.maximum(max_errors.get(name, 0), error))
    checks.check_error(f"{title}: {counts} detections, shape mismatches", mismatch_count, 0)
    for name, error in max_errors.items():
        checks.check_error(f"  {name}", error, TOLERANCE)


def check_exports(model: Path, images: list[Path], checks: Checks) -> None:
    settings = read_settings(model)
    with tempfile.TemporaryDirectory() as temporary_directory:
        directory = Path(temporary_directory)
        cases = run_falconet_detect(model, images, directory)
        max_scores = [float(case["scores"].max(initial=0)) for case in cases]
        if max(max_scores) == 0:
            sys.exit(f"{model}: no detections in these images, so there is nothing to compare")
        if max_scores[-1] > 0:
            sys.exit(f"{model}: detections in an image of size 0 x 0; clip the boxes to the image")
        compare_results("ONNX", cases, run_onnx(model, cases, directory), checks)

        size = "{3}x{2}".format(*cases[0]["image"].shape)
        results = run_onnx(model, cases[:1], directory, "--input-size", size)
        compare_results(size, cases[:1], results, checks)
        if settings["preset"] == "torchvision":
            compare_results("torchvision", cases, run_torchvision(model, cases, directory), checks)
        if "detect.min_score" not in settings:
            return
        # Poses are rescored after thresholding, so the first threshold may not remove them all.
        for threshold in np.linspace(min(min(max_scores[:-1]) + TOLERANCE, 1), 1, 5):
            thresholded_model = write_model_with_settings(
                model, {"detect.min_score": threshold}, directory / "model"
            )
            cases = run_falconet_detect(thresholded_model, images, directory)[:-1]
            if any(len(case["scores"]) == 0 for case in cases):
                break
        results = run_onnx(thresholded_model, cases, directory)
        compare_results(f"min_score {threshold:.3f}", cases, results, checks)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("images", type=Path, nargs="+")
    args = parser.parse_args()

    build_driver()
    checks = Checks()
    check_exports(args.model, args.images, checks)
    return checks.exit_status


if __name__ == "__main__":
    sys.exit(main())
