"""Measures the loader: its fraction of a `yolo` epoch on 12-megapixel images, and its memory."""

import json
import tempfile
from pathlib import Path

import numpy as np
from driver_client import build_driver, run_driver
from PIL import Image
from processes import run_falconet
from tables import print_header, print_row

CACHE_MEGABYTES = 32


def write_dataset(directory: Path, image_count: int, width: int, height: int) -> Path:
    """Writes a COCO dataset of smooth random images with ten boxes each. Returns its JSON file."""
    directory.mkdir()
    rng = np.random.default_rng([image_count, width])
    images = []
    annotations: list[dict[str, object]] = []
    for i in range(image_count):
        noise = Image.fromarray(rng.integers(0, 256, (height // 16, width // 16, 3), np.uint8))
        noise.resize((width, height), Image.Resampling.BILINEAR).save(directory / f"{i}.jpg")
        images.append({"id": i, "file_name": f"{i}.jpg", "width": width, "height": height})
        for _ in range(10):
            box = np.array([width, height, width, height]) * rng.uniform(0.1, [0.6, 0.6, 0.4, 0.4])
            annotations.append(
                {"id": len(annotations), "image_id": i, "category_id": 1, "bbox": box.tolist()}
            )
    data = {"images": images, "annotations": annotations, "categories": [{"id": 1, "name": "a"}]}
    (directory / "data.json").write_text(json.dumps(data))
    return directory / "data.json"


def measure_loading_time(directory: Path) -> None:
    data = write_dataset(directory / "images", 24, 4000, 3000)
    settings = {"model": "yolo", "data.train": str(data), "augment.mosaic": 1}
    cases: dict[str, dict[str, object]] = {
        "mosaic": {},
        "mosaic, random weights": {"train.weights": "none"},
        "mosaic, mixup and rotation": {"augment.mixup": 0.5, "augment.rotation": 30},
    }
    print_header("Augmentation", "Epoch", "Loader CPU s", "Model CPU s", "Loader fraction")
    for name, overrides in cases.items():
        output = run_driver("loading", json.dumps(settings | overrides))
        for epoch, line in enumerate(output.splitlines(), 1):
            loader_seconds, model_seconds = map(float, line.split())
            fraction = loader_seconds / (loader_seconds + model_seconds)
            print_row(
                name, epoch, f"{loader_seconds:.3f}", f"{model_seconds:.3f}", f"{fraction:.1%}"
            )


def measure_memory(directory: Path) -> None:
    """Trains one epoch with a new input size at each step. 2,000 decoded images take 460 MB."""
    val = write_dataset(directory / "val", 2, 320, 240)
    print_header("Images", "Cache MB", "CPU s", "Peak MB")
    for image_count, cache_megabytes in [(200, 0), (200, CACHE_MEGABYTES), (2000, CACHE_MEGABYTES)]:
        data = write_dataset(directory / f"{image_count}-{cache_megabytes}", image_count, 320, 240)
        flags = "--model yolo --weights none --epochs 1 --batch-size 1 --image-size 160 --threads 1"
        settings = [
            f"data.cache_mb={cache_megabytes}",
            "augment.mosaic=1",
            "augment.size_jitter=0.4",
        ]
        result = run_falconet(
            *["train", "--data", data, "--val", val, "--out", data.parent / "run"],
            *flags.split(),
            *[f"--set={setting}" for setting in settings],
        )
        print_row(
            image_count,
            cache_megabytes,
            f"{result.cpu_seconds:.2f}",
            f"{result.peak_megabytes:.0f}",
        )


def main() -> None:
    build_driver()
    with tempfile.TemporaryDirectory() as directory:
        measure_loading_time(Path(directory))
        measure_memory(Path(directory))


if __name__ == "__main__":
    main()
