"""Times loading a large generated COCO file, in Falconet and in pycocotools.

Usage: coco_load.py FALCONET FILE [--images N] [--no-peer]

FILE is generated if it does not exist. Each loader runs in a separate process, whose CPU time,
wall time and peak memory are reported.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import time
from pathlib import Path

from tables import print_header, print_row

OBJECTS_PER_IMAGE = 7.5
PEER_SCRIPT = "import sys; from pycocotools.coco import COCO; print(len(COCO(sys.argv[1]).anns))"


def make_polygon_fields(rng: random.Random) -> str:
    """The JSON fields of one polygon with 6 to 42 vertices (24 on average), to two decimals."""
    left, top = rng.uniform(0, 400), rng.uniform(0, 280)
    width, height = rng.uniform(20, 200), rng.uniform(20, 200)
    coordinates = [
        round(value, 2)
        for _ in range(rng.randint(6, 42))
        for value in (left + rng.uniform(0, width), top + rng.uniform(0, height))
    ]
    box = [round(value, 2) for value in (left, top, width, height)]
    fields = {"segmentation": [coordinates], "area": width * height / 2, "bbox": box}
    return json.dumps(fields)[1:-1]


def write_annotations(path: Path, image_count: int) -> None:
    rng = random.Random(0)
    polygons = [make_polygon_fields(rng) for _ in range(20_000)]  # Neither parser caches repeats.
    image_rows = [
        {"id": i, "file_name": f"{i:012}.jpg", "width": 640, "height": 480}
        for i in range(image_count)
    ]
    categories = [{"id": i, "name": f"class {i}"} for i in range(1, 81)]
    with path.open("w") as file:
        file.write(json.dumps({"images": image_rows, "categories": categories})[:-1])
        file.write(', "annotations": [')
        for i in range(int(image_count * OBJECTS_PER_IMAGE)):
            file.write(
                f'{", " if i else ""}{{{rng.choice(polygons)}, "iscrowd": 0, "id": {i + 1}, '
                f'"image_id": {rng.randrange(image_count)}, "category_id": {rng.randint(1, 80)}}}'
            )
        file.write("]}")


def measure_process(name: str, command: list[str]) -> tuple[str, float, float]:
    """Runs `command`, and returns its standard output, CPU seconds and peak megabytes."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout is not None
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{name} failed")
    cpu_seconds, megabytes = usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6
    wall_seconds = time.perf_counter() - start
    print_row(name, f"{cpu_seconds:.2f}", f"{wall_seconds:.2f}", f"{megabytes:.0f}")
    return output, cpu_seconds, megabytes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("falconet")
    parser.add_argument("file", type=Path)
    parser.add_argument("--images", type=int, default=120_000)
    parser.add_argument("--no-peer", action="store_true")
    arguments = parser.parse_args()
    file = str(arguments.file)
    if not arguments.file.exists():
        write_annotations(arguments.file, arguments.images)

    print_header("Loader", "CPU s", "Wall s", "Peak MB")
    command = [arguments.falconet, "data", "check", file, "--labels-only", "--json", "--threads=1"]
    output, cpu_seconds, megabytes = measure_process("falconet", command)
    summary = json.loads(output)
    if not arguments.no_peer:
        command = [sys.executable, "-c", PEER_SCRIPT, file]
        output, peer_seconds, peer_megabytes = measure_process("pycocotools", command)
        assert int(output.split()[-1]) == summary["objects"]
        print_header("Speedup", "Memory ratio")
        print_row(f"{peer_seconds / cpu_seconds:.1f}x", f"{megabytes / peer_megabytes:.2f}")
    print_header("Images", "Polygons", "JSON MB")
    print_row(summary["images"], summary["objects"], f"{arguments.file.stat().st_size / 1e6:.0f}")


if __name__ == "__main__":
    main()
