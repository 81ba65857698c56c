"""Generates minimal versions of the datasets and models that the docs refer to."""

import json
import os
import struct
import subprocess
import zlib
from pathlib import Path

from pages import DocsError

IMAGE_SIZE = 64
IMAGE_COUNT = 6
TINY_OPTIONS = {"--image-size": "64", "--batch-size": "2", "--weights": "none"}

# Maps a path that a documented command reads, but that no command creates, to its fixture.
FIXTURE_PATHS = {
    "my-dataset": "labeled",
    "cells": "labeled",
    "NEW_PATH": "labeled/labels.json",
    "train.json": "labeled/labels.json",
    "/data/train.json": "labeled/labels.json",
    "val.json": "labeled/labels.json",
    "keypoints.json": "labeled/labels.json",
    "photos/": "labeled/images",
    "images/": "labeled/images",
    "street.png": "labeled/images/0.png",
    "my-scenes": "scenes",
    "new.png": "scenes/pcd0100r.png",
    "new_depth.png": "scenes/pcd0100d.png",
    "camera.json": "camera.json",
    "DIR": "masks",
    "run/best.safetensors": "masks/best.safetensors",
    "runs/a/best.safetensors": "torchvision/best.safetensors",
    "coco.safetensors": "state_dict.safetensors",
}


def run_command(command: list[str], directory: Path) -> str:
    """Returns standard output. Downloads are disabled, and the weights cache is empty."""
    environment = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(directory), "HF_HUB_CACHE": str(directory)}
    result = subprocess.run(
        command, cwd=directory, env=os.environ | environment, capture_output=True, text=True
    )
    if result.returncode != 0:
        last_line = (result.stderr or result.stdout).strip().rpartition("\n")[2]
        raise DocsError(f"`{' '.join(command)}` failed: {last_line}")
    return result.stdout


def write_bar(file: Path, left: int, inside: int, outside: int) -> None:
    """A 16-bit gray PNG of a vertical bar, 20 x 40."""

    def make_chunk(kind: bytes, body: bytes) -> bytes:
        return (
            struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
        )

    def make_row(y: int) -> bytes:
        values = [
            inside if left <= x < left + 20 and 12 <= y < 52 else outside for x in range(IMAGE_SIZE)
        ]
        return struct.pack(f">B{IMAGE_SIZE}H", 0, *values)

    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(
        b"\x89PNG\r\n\x1a\n"
        + make_chunk(b"IHDR", struct.pack(">IIBBBBB", IMAGE_SIZE, IMAGE_SIZE, 16, 0, 0, 0, 0))
        + make_chunk(b"IDAT", zlib.compress(b"".join(map(make_row, range(IMAGE_SIZE)))))
        + make_chunk(b"IEND", b"")
    )


def write_coco(directory: Path) -> None:
    """Bars with boxes, polygons and keypoints."""
    images, annotations = [], []
    for i in range(IMAGE_COUNT):
        x = 10 + 4 * i
        write_bar(directory / f"images/{i}.png", x, 50000, 9000)
        images.append(
            {"id": i, "file_name": f"images/{i}.png", "width": IMAGE_SIZE, "height": IMAGE_SIZE}
        )
        annotations.append(
            {
                "image_id": i,
                "category_id": 1,
                "bbox": [x, 12, 20, 40],
                "segmentation": [[x, 12, x + 20, 12, x + 20, 52, x, 52]],
                "keypoints": [x + 10, 14, 2, x + 2, 50, 2, x + 18, 50, 2],
            }
        )
    bar = {"id": 1, "name": "bar", "keypoints": ["top", "left_foot", "right_foot"]}
    labels = {"images": images, "annotations": annotations, "categories": [bar]}
    (directory / "labels.json").write_text(json.dumps(labels))


def write_cornell(directory: Path) -> None:
    for i in range(IMAGE_COUNT):
        x = 10 + 4 * i
        write_bar(directory / f"pcd010{i}r.png", x, 50000, 9000)
        write_bar(directory / f"pcd010{i}d.png", x, 470, 500)
        corners = f"{x - 4} 28\n{x + 24} 28\n{x + 24} 36\n{x - 4} 36\n"
        (directory / f"pcd010{i}cpos.txt").write_text(corners)
    (directory / "z.txt").write_text("".join(f"010{i} {i} bar\n" for i in range(IMAGE_COUNT)))


def strip_metadata(safetensors: bytes) -> bytes:
    end = 8 + int.from_bytes(safetensors[:8], "little")
    header = json.loads(safetensors[8:end])
    del header["__metadata__"]
    return (
        safetensors[:8]
        + json.dumps(header, separators=(",", ":")).encode().ljust(end - 8)
        + safetensors[end:]
    )


def generate_fixtures(program: str, directory: Path) -> None:
    write_coco(directory / "labeled")
    write_cornell(directory / "scenes")
    camera = {"fx": 60, "fy": 60, "cx": 31.5, "cy": 31.5, "depth_unit": 0.001}
    (directory / "camera.json").write_text(json.dumps(camera))
    tiny = [word for option in TINY_OPTIONS.items() for word in option]
    for options in (
        "--model mask-rcnn --data labeled/labels.json --out masks",
        "--model grasp --data scenes --out grasps",
        "--model mask-rcnn --preset torchvision --data labeled --out torchvision"
        " --set train.evaluations=0",
    ):
        run_command([program, "train", *options.split(), *tiny, "--steps", "1"], directory)
    model = (directory / "torchvision/best.safetensors").read_bytes()
    (directory / "state_dict.safetensors").write_bytes(strip_metadata(model))
