"""Runs export_parity.py on every model and preset, and on settings that change the graph.

Each model is narrowed and trained for a few steps, so the script takes only minutes.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from checks import Checks
from driver_client import build_driver
from export_parity import check_exports
from processes import run_falconet
from real_data import CORNELL_RGBD, DATASET_BY_MODEL

DATASETS = DATASET_BY_MODEL | {"grasp": CORNELL_RGBD}
RCNN_SETTINGS = (
    "backbone.width=0.125 rpn.channels=16 box.width=32 fpn.channels=16 rpn.test_after_nms=50"
)
POINTSET_SETTINGS = "backbone.width=0.125 fpn.channels=16 detect.min_score=0.005"
POSE_SETTINGS = (
    "pose.class_width=16 pose.shape_width=16 refine.class_width=16 refine.shape_width=16"
)
# Full-width models diverge at the learning rate of TRAINING_SETTINGS.
FULL_WIDTH_SETTINGS = "train.steps=4 train.lr=0.0001"
MODELS = [
    ("faster-rcnn", "small", RCNN_SETTINGS),
    ("faster-rcnn", "paper", f"{RCNN_SETTINGS} rpn.anchor_sides=16,32,64"),
    (
        "faster-rcnn",
        "torchvision",
        f"regions.samples=8 rpn.test_after_nms=50 {FULL_WIDTH_SETTINGS}",
    ),
    ("mask-rcnn", "small", RCNN_SETTINGS),
    ("mask-rcnn", "small", f"{RCNN_SETTINGS} roi.method=corners roi.samples=0 mask.norm=group"),
    ("mask-rcnn", "paper", f"{RCNN_SETTINGS} mask.width=8"),
    ("mask-rcnn", "torchvision", f"regions.samples=4 rpn.test_after_nms=10 {FULL_WIDTH_SETTINGS}"),
    ("yolo", "small", "backbone.width=0.125"),
    ("yolo", "paper", "backbone.width=0.125 yolo.widths=8,16,32 detect.min_score=0.001"),
    ("pointset", "small", POINTSET_SETTINGS),
    (
        "pointset",
        "small",
        f"{POINTSET_SETTINGS} shape.matching=nearest_line contour.convolutions=0",
    ),
    ("pointset", "paper", POINTSET_SETTINGS),
    ("pointset-pose", "small", f"{POINTSET_SETTINGS} {POSE_SETTINGS}"),
    (
        "pointset-pose",
        "small",
        f"{POINTSET_SETTINGS} {POSE_SETTINGS} pose.taps=centre anchors.start=centre",
    ),
    ("pointset-pose", "paper", f"{POINTSET_SETTINGS} {POSE_SETTINGS}"),
    ("grasp", "small", "backbone.width=0.125 grasp.width=32"),
    ("grasp", "paper", "backbone.width=0.0625 grasp.width=32 train.head_only=0"),
]
TRAINING_SETTINGS = (
    "input.size=128 train.steps=60 train.batch_size=2 train.optimizer=adamw train.lr=0.002"
)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="contains pennfudan, bccd, lsp and cornell-rgbd")
    parser.add_argument("--only", default="", help="substring that selects models")
    parser.add_argument("--runs", type=Path, help="cache directory for the trained models")
    args = parser.parse_args()

    build_driver()
    checks = Checks()
    with tempfile.TemporaryDirectory() as directory:
        for index, (model, preset, overrides) in enumerate(MODELS):
            title = f"{model} {preset} {overrides}"
            if args.only not in title:
                continue
            print(f"\n{title}", flush=True)
            data = DATASETS[model]
            run_directory = (args.runs or Path(directory)) / f"{index}-{model}-{preset}"
            settings = dict(
                setting.split("=") for setting in f"{TRAINING_SETTINGS} {overrides}".split()
            )
            flags = [f"--set={key}={value}" for key, value in settings.items()]
            flags += [f"--model={model}", f"--preset={preset}", "--weights=none", "--threads=1"]
            if not run_directory.exists():
                data_path = args.data / (data.val or data.train)
                run_falconet("train", "--data", data_path, "--out", run_directory, *flags)
            images = sorted(args.data.glob(data.image_glob))[:3]
            check_exports(run_directory / "last.safetensors", images, checks)
    print(f"\n{checks.failure_count} checks failed")
    return checks.exit_status


if __name__ == "__main__":
    sys.exit(main())
