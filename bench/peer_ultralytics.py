"""Trains an Ultralytics YOLO11n from random weights for a given time, as `falconet train` would.

Validation during training is disabled. A snapshot is saved after each fifth of the time, and
`falconet eval` evaluates the snapshots afterwards, so that both libraries use one evaluator. The
metrics go to metrics.jsonl. The time starts at the first step, and excludes imports, dataset
conversion and startup.
"""

import argparse
import json
import shutil
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from processes import run_falconet
from pycocotools import mask as mask_utils
from timing import THREAD_COUNT
from ultralytics import YOLO
from ultralytics.data.converter import merge_multi_segment

Json = dict[str, Any]
SNAPSHOT_COUNT = 5


def mask_to_polygon(segmentation: Json) -> np.ndarray:
    """Converts an RLE mask to the single polygon [points, 2] that YOLO's label format allows."""
    if isinstance(segmentation["counts"], list):
        segmentation = mask_utils.frPyObjects(segmentation, *segmentation["size"])
    contours, _ = cv2.findContours(
        mask_utils.decode(segmentation), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
    )
    polygons = [(contour + 0.5).reshape(-1).tolist() for contour in contours if len(contour) >= 3]
    merged = merge_multi_segment(polygons) if len(polygons) > 1 else polygons
    return np.concatenate(merged).reshape(-1, 2)


def get_label_values(annotation: Json, size: np.ndarray, task: str) -> np.ndarray:
    if task == "segment":
        return (mask_to_polygon(annotation["segmentation"]) / size).reshape(-1)
    top_left, box_size = np.reshape(annotation["bbox"], (2, 2))
    box = np.concatenate([(top_left + box_size / 2) / size, box_size / size])
    if task == "detect":
        return box
    keypoints = np.reshape(annotation["keypoints"], (-1, 3))
    keypoints = np.hstack([(keypoints[:, :2] / size).clip(0, 1), keypoints[:, 2:]])
    return np.concatenate([box, keypoints.reshape(-1)])


def convert_dataset(sources: dict[str, Path], task: str, directory: Path) -> Path:
    """Converts the dataset to COCO, then to YOLO's layout. Returns the path of data.yaml."""
    for default_split, source in sources.items():
        file = directory / f"{default_split}.json"
        run_falconet("data", "convert", source, "--to", "coco", "--out", file)
        coco = json.loads(file.read_text())
        labels = {category["id"]: i for i, category in enumerate(coco["categories"])}
        by_image = defaultdict(list)
        for annotation in coco["annotations"]:
            by_image[annotation["image_id"]].append(annotation)
        for image in coco["images"]:
            path = directory / image["falconet"]["path"]
            split = image["falconet"].get("split", default_split)
            for subdirectory in ("images", "labels"):
                (directory / subdirectory / split).mkdir(parents=True, exist_ok=True)
            shutil.copy(path, directory / "images" / split)
            size = np.array([image["width"], image["height"]])
            rows = [
                [labels[annotation["category_id"]], *get_label_values(annotation, size, task)]
                for annotation in by_image[image["id"]]
            ]
            text = "".join(" ".join(map(str, row)) + "\n" for row in rows)
            (directory / "labels" / split / f"{path.stem}.txt").write_text(text)

    config = {"train": "images/train", "val": "images/val"}
    extras: Json = {"names": [category["name"] for category in coco["categories"]]}
    if task == "pose":
        keypoints = coco["categories"][0]["keypoints"]
        opposites = {"left": "right", "right": "left"}
        flipped_names = [
            "_".join(opposites.get(word, word) for word in name.split("_")) for name in keypoints
        ]
        extras |= {
            "kpt_shape": [len(keypoints), 3],
            "flip_idx": list(map(keypoints.index, flipped_names)),
        }
    (directory / "data.yaml").write_text(json.dumps(config | extras))
    return directory / "data.yaml"


def train_model(model: YOLO, config: Path, args: argparse.Namespace) -> list[tuple[float, Path]]:
    """Returns the elapsed seconds and the file of each snapshot."""
    snapshots: list[tuple[float, Path]] = []

    def save_snapshot(trainer: Any) -> None:  # noqa: ANN401
        seconds = time.time() - trainer.train_time_start
        if seconds >= args.seconds * (len(snapshots) + 1) / SNAPSHOT_COUNT or trainer.stop:
            file = args.out / f"snapshot-{len(snapshots)}.pt"
            snapshots.append((seconds, shutil.copy(trainer.last, file)))

    # By default, Ultralytics leaves one core idle.
    model.add_callback("on_train_start", lambda _: torch.set_num_threads(THREAD_COUNT))
    model.add_callback("on_model_save", save_snapshot)
    model.train(
        data=config,
        time=args.seconds / 3600,
        imgsz=args.image_size,
        batch=args.batch_size,
        nbs=args.batch_size,  # The default of one update per 64 images is too few for a short run.
        seed=args.seed,
        project=args.out,
        device="cpu",
        cache="ram",
        pretrained=False,
        deterministic=False,
        val=False,
        plots=False,
    )
    return snapshots


def predict_images(weights: Path, images: Path) -> list[Json]:
    """Returns the detections as COCO result rows."""
    rows = []
    for result in YOLO(weights).predict(
        images, conf=0.001, max_det=100, retina_masks=True, stream=True, verbose=False
    ):
        for i, (x1, y1, x2, y2, score, label) in enumerate(result.boxes.data.tolist()):
            row = {
                "file_name": Path(result.path).name,
                "category": result.names[int(label)],
                "score": score,
                "bbox": [x1, y1, x2 - x1, y2 - y1],
            }
            if result.masks is not None:
                encoded_mask = mask_utils.encode(
                    np.asfortranarray(result.masks.data[i].byte().numpy())
                )
                row["segmentation"] = encoded_mask | {"counts": encoded_mask["counts"].decode()}
            if result.keypoints is not None:
                row["keypoints"] = result.keypoints.data[i].reshape(-1).tolist()
            rows.append(row)
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", choices=["yolo11n", "yolo11n-seg", "yolo11n-pose"])
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--val", type=Path)
    parser.add_argument("--out", type=lambda text: Path(text).resolve(), required=True)
    parser.add_argument("--seconds", type=float, required=True)
    parser.add_argument("--image-size", type=int, default=320)
    parser.add_argument("--batch-size", type=int, default=8)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()

    model = YOLO(f"{args.model}.yaml")
    data = args.out / "data"
    data.mkdir(parents=True)
    sources = {"train": args.data} | ({"val": args.val} if args.val else {})
    lines = []
    for seconds, weights in train_model(model, convert_dataset(sources, model.task, data), args):
        file = weights.with_suffix(".json")
        rows = predict_images(weights, data / "images" / "val")
        if not rows:
            continue
        file.write_text(json.dumps(rows))
        evaluation = run_falconet(
            "eval", "--predictions", file, "--data", args.val or args.data, "--json"
        )
        lines.append(
            json.dumps({"elapsed_seconds": seconds} | json.loads(evaluation.stdout)) + "\n"
        )
    (args.out / "metrics.jsonl").write_text("".join(lines))


if __name__ == "__main__":
    main()
